package decision

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"wvbatch/internal/review/changes"
)

var (
	api    = Subject{"example.com/api", "main", "d1"}
	rename = changes.Key(strings.Repeat("a", 40))
)

func at(second int64) time.Time { return time.Unix(second, 0).UTC() }

func TestVerdictsDoNotDependOnTheOrderOfDecisions(t *testing.T) {
	approval, refusal := Decision{Kind: Approved, Subject: api, At: at(1)}, Decision{Kind: TurnedDown, Subject: api, At: at(2)}
	against := Decision{Kind: TurnedDown, Change: rename, At: at(2)}
	index := &changes.Index{Groups: []changes.IndexedGroup{{Key: "group", Occurrences: []changes.Occurrence{{Variant: rename.Sum()}}}}}
	for i, c := range []struct {
		want      string
		decisions []Decision
	}{
		{"waiting", nil},
		{"approved", []Decision{approval}},
		{"waiting", []Decision{{Kind: Approved, Subject: Subject{"example.com/api", "main", "d2"}}, {Kind: Approved, Subject: Subject{"example.com/other/api", "main", "d1"}}}},
		{"down", []Decision{refusal, {Kind: Approved, Subject: api, At: at(9)}}},
		{"approved", []Decision{approval, refusal, {Kind: TurnedDown, TakenBack: true, Subject: api, At: at(3)}}},
		{"down", []Decision{approval, refusal, {Kind: TurnedDown, TakenBack: true, Subject: api, At: at(2)}}},
		{"down", []Decision{approval, refusal, {Kind: TurnedDownWithAll, TakenBack: true, Subject: api, At: at(3)}}},
		{"down", []Decision{against}},
		{"down", []Decision{against, {Kind: Approved, Subject: api, At: at(3)}}},
		{"approved", []Decision{against, {Kind: Approved, Subject: api, At: at(4)}, {Kind: LetThrough, Subject: api, At: at(3), Despite: []changes.Key{rename}}}},
		{"down", []Decision{against, approval, {Kind: LetThrough, Subject: api, At: at(1), Despite: []changes.Key{rename}}}},
		{"down", []Decision{approval, {Kind: TurnedDownWithAll, Subject: api, List: "new", At: at(2)}, {Kind: TurnedDownWithAll, TakenBack: true, Subject: api, At: at(3)}}},
	} {
		for range 2 {
			verdict := new(Set).With(c.decisions...).Judge(api, index)
			got := map[Verdict]string{{}: "waiting", {IsApproved: true}: "approved"}[verdict]
			if verdict.WhyTurnedDown != "" {
				got = "down"
			}
			if got != c.want {
				t.Errorf("case %d is %s, want %s", i, got, c.want)
			}
			slices.Reverse(c.decisions)
		}
	}
}

func TestAnImportLeavesNothingApprovedThatItsMakerTurnedDown(t *testing.T) {
	corrected := Subject{api.Repository, api.Base, "d2"}
	approval, refusal := Decision{Kind: Approved, Subject: corrected, At: at(2)}, Decision{Kind: TurnedDown, Subject: api, At: at(1)}
	for name, c := range map[string]struct {
		own, imported []Decision
		isApproved    bool
	}{
		"from the page of an earlier run": {[]Decision{approval}, []Decision{refusal}, false},
		"by one who knew of the approval": {[]Decision{approval}, []Decision{refusal, approval}, true},
		"a second time":                   {[]Decision{refusal, approval}, []Decision{refusal}, true},
		"that approves only in passing":   {[]Decision{refusal}, []Decision{{Kind: Approved, Subject: corrected}}, false},
		"of a report, after a taking back": {
			[]Decision{approval, {Kind: TurnedDown, TakenBack: true, Subject: corrected, At: at(99)}}, []Decision{{Kind: TurnedDown, Subject: corrected}}, false,
		},
	} {
		own := new(Set).With(c.own...)
		if got := own.With(own.ToImport(new(Set).With(c.imported...), at(5))...).Judge(corrected, nil); got.IsApproved != c.isApproved {
			t.Errorf("an import %s gives %+v", name, got)
		}
	}
}

// stored is a review as this format has it. Every later version must read it so.
const stored = `{"schemaVersion":"wvbatch.review.v1"}
{"decision":"turned_down","change":"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa","title":"a → <b>","at":"2026-01-02T03:04:05.006Z","in":["d1","d2"]}
{"decision":"approved","repository":"example.com/api","base":"main","digest":"d1","seen":["aaaaaaaaaaaa"]}
{"decision":"let_through","repository":"example.com/api","base":"main","digest":"d1","at":"2026-01-02T03:04:06Z","despite":["aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"]}
{"decision":"turned_down_with_all","takenBack":true,"repository":"example.com/api","base":"main","digest":"d1","list":"new","at":"2026-01-02T03:04:07Z"}
`

func load(t *testing.T, text string) (*Set, error) {
	name := filepath.Join(t.TempDir(), "review.jsonl")
	if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return NewStore(name).Load(context.Background())
}

func TestTheFileAsPeopleSaveIt(t *testing.T) {
	for _, text := range []string{stored, "\ufeff" + strings.ReplaceAll(stored, "\n", "\r\n\r\n"), strings.TrimSpace(stored), stored + stored} {
		set, err := load(t, text)
		if err != nil {
			t.Fatal(err)
		}
		if again, _ := set.marshal(); string(again) != stored {
			t.Errorf("%q is written as %q", text, again)
		}
		if !set.Judge(api, nil).IsApproved || set.Judge(Subject{"example.com/web", "main", "d2"}, nil).WhyTurnedDown == "" {
			t.Errorf("%q has lost its meaning", text)
		}
	}
}

func TestADamagedFileIsNotTakenForNoReview(t *testing.T) {
	for text, want := range map[string]string{
		"":                      "no line names the format",
		stored[:len(stored)-20]: "line 5 is no decision",
		stored + "<<<<<<< HEAD": "line 6 starts a merge conflict",
		`{"schemaVersion":"wvbatch.review.v2","more":1}`:       "use the version that wrote it",
		strings.Replace(stored, "turned_down", "turn_down", 1): `line 2: the decision "turn_down" is not known`,
		strings.Replace(stored, "despite", "spite", 1):         `line 4 is no decision: json: unknown field "spite"`,
		strings.Replace(stored, `"digest":"d1",`, "", 1):       "line 3: the decision names neither",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}

func TestWritersAtOnceLoseNothing(t *testing.T) {
	dir, ctx := t.TempDir(), context.Background()
	name := filepath.Join(dir, "review.jsonl")
	reader := NewStore(name)
	if set, err := reader.Load(ctx); set != nil || err != nil {
		t.Fatal(set, err)
	}
	const writers = 12
	var all sync.WaitGroup
	for i := range writers {
		all.Go(func() {
			if err := NewStore(name).Add(ctx, []Decision{{Kind: TurnedDown, Subject: Subject{Repository: fmt.Sprint(i), Digest: "d"}}}); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	set, err := reader.Load(ctx)
	if files, _ := filepath.Glob(filepath.Join(dir, "*.new")); err != nil || len(set.All()) != writers || files != nil {
		t.Errorf("%d decisions, %v, %v", len(set.All()), files, err)
	}
}
