package fleet

import (
	"strings"
	"testing"

	"wvbatch/internal/git"
)

var sealedOutcome = &Outcome{Base: "main", Change: &Change{Digest: "d"}}

// The branches that earlier versions pushed must stay ours.
func TestTheSealNeverChanges(t *testing.T) {
	const headers = "tree t\nparent p\nauthor A <a> 1 +0000\ngpgsig x\n \n parent q\n\n"
	const stored = "Fix\n\nWvbatch-Plan: f\nWvbatch-Seal: v1:aaef21ee74f4586589b4c5e215cc77f1a128e72bbac7036a01289286f3dea65f\n"
	if got := unseal(git.ParseCommit(headers+stored), "b"); got == nil || got.text != "Fix" || got.Author != "A <a>" || got.base+got.digest != "" {
		t.Errorf("a commit of 1.1.0 is read as %+v", got)
	}

	ours := sealed(git.Commit{Tree: "t", Parents: "p", Message: "Fix"}, "b", sealedOutcome)
	if got := unseal(ours, "b"); got == nil || got.text != "Fix" || got.base != "main" || got.digest != "d" {
		t.Fatalf("%q is read as %+v", ours.Message, got)
	}
	for what, theirs := range map[string]git.Commit{
		"amended":    {Tree: "t2", Parents: "p", Message: ours.Message},
		"rebased":    {Tree: "t", Parents: "p2", Message: ours.Message},
		"merged":     {Tree: "t", Parents: "p p2", Message: ours.Message},
		"reworded":   {Tree: "t", Parents: "p", Message: strings.Replace(ours.Message, "Fix", "Fix it", 1)},
		"signed off": {Tree: "t", Parents: "p", Message: ours.Message + "Signed-off-by: Reviewer\n"},
		"unsealed":   {Tree: "t", Parents: "p", Message: "Fix\n"},
	} {
		if unseal(theirs, "b") != nil {
			t.Errorf("a commit that was %s counts as ours", what)
		}
	}
	if unseal(ours, "main") != nil {
		t.Error("a commit that was merged into another branch counts as ours there")
	}
}

func TestTrailersJoinTheUsers(t *testing.T) {
	for message, want := range map[string]string{
		"fix: x\n":                   "fix: x\n\nWvbatch-Change",
		"Fix\n\nThe reason: it is.":  "Fix\n\nThe reason: it is.\n\nWvbatch-Change",
		"Fix\n\nSigned-off-by: Me\n": "Fix\n\nSigned-off-by: Me\nWvbatch-Change",
		"Fix\n\nWvbatch-Base: other": "Fix\n\nWvbatch-Base: other\nWvbatch-Change",
	} {
		commit := sealed(git.Commit{Message: message}, "b", sealedOutcome)
		if !strings.HasPrefix(commit.Message, want) {
			t.Errorf("got %q, want %q", commit.Message, want)
		}
		if got := unseal(commit, "b"); got.text != strings.TrimSpace(message) || got.base != "main" {
			t.Errorf("%q is read as %+v", commit.Message, got)
		}
	}
}
