package forge

import (
	"strings"
	"testing"
)

// Pull requests keep the mark, so its text is spelled out here.
func TestTheMarkNeverChanges(t *testing.T) {
	const stored = "abc\n\n<!-- wvbatch:v1 title=e3b0c44298fc1c14 body=ba7816bf8f01cfea -->"
	if got := markOf(Text{"", "abc"}).putInto("abc"); got != stored {
		t.Errorf("got %q", got)
	}
	closed := PullRequest{State: Closed, Body: strings.Replace(stored, " -->", " withdrawn -->", 1)}
	if markWithdrawn(stored, "") != closed.Body || !closed.IsWithdrawn() {
		t.Errorf("got %q", markWithdrawn(stored, ""))
	}
}

func TestTheLastRunEndsTheMark(t *testing.T) {
	pr := PullRequest{State: Closed, Body: "<!-- wvbatch:v1 title=1a body=2b withdrawn run=ok-1.c -->"}
	if !pr.IsWithdrawn() || pr.LastRun() != "ok-1.c" || markWithdrawn(pr.Body, "ok-1.c") != pr.Body {
		t.Errorf("got %q", markWithdrawn(pr.Body, "ok-1.c"))
	}
}

func TestAMarkForTheLastRunClaimsNoTextOfTheirs(t *testing.T) {
	first, second, theirs := Text{"One", "First"}, Text{"Two", "Second"}, Text{"OPS-1", "Mine"}
	r := revise(theirs, first, first, "a")
	if r.Title != nil || r.isVisible || r.Body == nil || withoutMark(*r.Body) != theirs.Body {
		t.Fatalf("got %+v", r)
	}
	if later := revise(Text{theirs.Title, *r.Body}, second, first, "a"); later.Edit != (Edit{}) || len(later.kept) != 2 {
		t.Errorf("got %+v", later)
	}
}

func TestOnlyOurOwnTextIsRevised(t *testing.T) {
	first, second := Text{"One", "First\nbody"}, Text{"Two", "Second"}
	marked := markOf(first).putInto(first.Body)
	for name, c := range map[string]struct {
		present, wanted Text
		// shown is the text afterwards, without the mark.
		shown  Text
		writes bool
	}{
		"the same":                    {Text{"One", marked}, first, first, false},
		"saved by a browser":          {Text{"WIP: One", strings.ReplaceAll(marked, "\n", "\r\n")}, first, Text{"WIP: One", first.Body}, false},
		"corrected":                   {Text{"One", marked}, second, second, true},
		"their prefix":                {Text{"[WIP] One", marked}, second, Text{"[WIP] One", "Second"}, true},
		"their title":                 {Text{"OPS-1", marked}, second, Text{"OPS-1", "Second"}, true},
		"their line after the mark":   {Text{"One", marked + "Mine"}, second, Text{"Two", first.Body + "\n\nMine"}, true},
		"their body, without a mark":  {Text{"One", "Mine"}, second, Text{"Two", "Mine"}, true},
		"all theirs":                  {Text{"OPS-1", "Mine"}, second, Text{"OPS-1", "Mine"}, false},
		"of 1.1.0, the same":          {first, first, first, false},
		"of 1.1.0, corrected":         {first, second, second, true},
		"withdrawn, and now reopened": {Text{"One", markWithdrawn(marked, "")}, first, first, true},
	} {
		r := revise(c.present, c.wanted, first, "")
		after := c.present
		if r.Title != nil {
			after.Title = *r.Title
		}
		if r.Body != nil {
			after.Body = *r.Body
		}
		if shown := (Text{after.Title, withoutMark(after.Body)}); shown != c.shown || (r.Edit != Edit{}) != c.writes {
			t.Errorf("%s: got %q by %+v", name, after, r)
		}
		if again := revise(after, c.wanted, c.wanted, ""); again.Edit != (Edit{}) || strings.Contains(after.Body, "withdrawn") {
			t.Errorf("%s: %q is not at rest", name, after)
		}
	}
}

func TestALongTitleIsCutAsNoForgeWould(t *testing.T) {
	got := (&server{Descriptor: &Descriptor{}}).asStored(Text{Title: strings.Repeat("é", 300)}).Title
	if len([]rune(MarkDraft(got, "Draft: ", true))) > 255 {
		t.Errorf("got %q", got)
	}
}
