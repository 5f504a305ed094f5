package seal

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"wvbatch/internal/git"
)

// The branches that earlier versions pushed must stay ours.
func TestTheSealNeverChanges(t *testing.T) {
	const headers = "tree t\nparent p\nauthor A <a> 1 +0000\ngpgsig x\n \n parent q\n\n"
	const stored = "Fix\n\nWvbatch-Plan: f\nWvbatch-Seal: v1:aaef21ee74f4586589b4c5e215cc77f1a128e72bbac7036a01289286f3dea65f\n"
	if got := Open(git.ParseCommit(headers+stored), "b"); got == nil || got.Text != "Fix" || got.Author != "A <a>" || got.Base+got.Digest != "" {
		t.Errorf("a commit of 1.1.0 is read as %+v", got)
	}

	ours := Add(git.Commit{Tree: "t", Parents: "p", Message: "Fix"}, "b", "main", "d", "r")
	if got := Open(ours, "b"); got == nil || got.Text != "Fix" || got.Base != "main" || got.Digest != "d" {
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
		if Open(theirs, "b") != nil {
			t.Errorf("a commit that was %s counts as ours", what)
		}
	}
	if Open(ours, "main") != nil {
		t.Error("a commit that was merged into another branch counts as ours there")
	}
}

func TestTrailersJoinTheUsers(t *testing.T) {
	for message, want := range map[string]string{
		"fix: x\n":                   "fix: x\n\nWvbatch-Recipe",
		"Fix\n\nThe reason: it is.":  "Fix\n\nThe reason: it is.\n\nWvbatch-Recipe",
		"Fix\n\nSigned-off-by: Me\n": "Fix\n\nSigned-off-by: Me\nWvbatch-Recipe",
		"Fix\n\nWvbatch-Base: other": "Fix\n\nWvbatch-Base: other\nWvbatch-Recipe",
	} {
		commit := Add(git.Commit{Message: message}, "b", "main", "d", "r")
		if !strings.HasPrefix(commit.Message, want) {
			t.Errorf("got %q, want %q", commit.Message, want)
		}
		if got := Open(commit, "b"); got.Text != strings.TrimSpace(message) || got.Base != "main" {
			t.Errorf("%q is read as %+v", commit.Message, got)
		}
	}
}

// Approvals and pushed commits hold the digest, so its text is spelled out here.
func TestTheChangeDigestNeverChanges(t *testing.T) {
	a, moved := git.Blob{Path: "a", Mode: "100644", ID: "11"}, git.Blob{Path: "z/é", Mode: "100755", ID: "22"}
	link := git.Difference{Old: git.Blob{Path: "b", Mode: "100644", ID: "33"}, New: git.Blob{Path: "b", Mode: "120000", ID: "44"}}
	want := fmt.Sprintf("%x", sha256.Sum256([]byte("wvbatch.change.v1\x00"+
		"a\x00100644 11\x00none\x00"+"b\x00100644 33\x00120000 44\x00"+"z/é\x00none\x00100755 22\x00")))
	for _, differences := range [][]git.Difference{{link, {Old: a, New: moved}}, {{Old: a}, link, {New: moved}}} {
		if got := Digest(differences); got != want {
			t.Errorf("%v has the digest %s, want %s", differences, got, want)
		}
	}
}
