package patch

import (
	"path/filepath"
	"strings"
	"testing"

	"wvbatch/internal/produce"
	pt "wvbatch/internal/produce/producetest"
	"wvbatch/internal/text/patchfile"
)

var files = pt.Files{"f": "one\n\nthree\n", "dos": "one\r\n\r\n", "open": "one", "é": "one\n", "a b/c d": "one\n", "empty": "", "image": "\x00\xff"}

const (
	hunkF    = "@@ -1,3 +1,3 @@\n-one\n+two\n \n three\n"
	diffF    = "--- a/f\n+++ b/f\n" + hunkF
	gitF     = "diff --git a/f b/f\nindex 1..2 100644\n" + diffF
	plannedF = `modify f 1:0-1:3 "one">"two"`
	oneLine  = "@@ -1 +1 @@\n-one\n+two\n"
	notices  = "Only in production: a cold cache\nBinary files a and b differ\nSubmodule m contains a fix\n* Unmerged path x\n@@ -1 is odd\ndiff -ru shows it\n"
	epoch    = "\t1969-12-31 19:00:00.000000000 -0500\n"
)

func TestDiffs(t *testing.T) {
	tree := pt.Tree(t, files)
	for name, c := range map[string][]string{
		"git":               {gitF, plannedF},
		"mail":              {"Subject: x\n\n- a list\n---\n f | 2 +-\n\n" + gitF + "-- \n2.39.5\n", plannedF},
		"mail with notices": {"From: a@example.com\nSubject: x\n y\n\n" + notices + "---\n" + gitF, plannedF},
		"mailbox": {"From a@example.com Thu Dec 31 10:00:00 2026\nReceived: by h\n\tat noon\nsubject: x\n\n" + notices + "\ndiff -ru a/f b/f\n" + diffF + "Only in b: y\n",
			plannedF, "refuse y: the diff lacks..."},
		"mails in a row": {"Subject: [PATCH 0/2] x\n\n" + notices + "\nFrom: a@example.com\nSubject: [PATCH 1/2] x\n\n" + gitF +
			"From: a@example.com\nSubject: [PATCH 2/2] x\n\n" + notices + "---\n n | 1 +\n 1 file changed\n\ndiff --git a/n b/n\nnew file mode 100644\n--- /dev/null\n+++ b/n\n@@ -0,0 +1 @@\n+n\n",
			plannedF, `create n "n\n"`},
		"mail with two kinds of entry": {"Subject: x\n--- /dev/null\n+++ b/n\n@@ -0,0 +1 @@\n+n\n" + gitF, plannedF, `create n "n\n"`},
		"mail of diff -r": {"Subject: [PATCH 0/2]\n\n" + notices + "---\nBinary files a/image and b/image differ\ndiff -ru a/f b/f\n" + diffF +
			"Subject: more\n\n---\nOnly in b: y\n", plannedF, "refuse image: " + patchfile.ReasonBinary, "refuse y: the diff lacks..."},
		"mail that names git's line": {"Subject: x\n\ndiff --git a/x b/x is how it starts\n\n" + gitF, plannedF},
		"mail without a diff":        {"Subject: x\n\n1c1\n", `error: line 1 of the diff: "Subject: x" starts no unified diff...`},
		"no prefix":                  {"diff --git f f\n--- f\n+++ f\n" + hunkF, plannedF},
		"go fix, repeated":           {strings.Repeat("--- "+tree.Dir()+"/f (old)\n+++ "+tree.Dir()+"/f (new)\n"+hunkF, 2), plannedF},
		"gofmt":                      {"diff f.orig f\n--- f.orig\n+++ f\n" + hunkF, plannedF},
		"deep prefixes":              {"--- /tmp/old/f\t2026-01-01 00:00:00 +0000\n+++ /tmp/new/f\t2026-01-01 00:00:00 +0000\n" + hunkF, plannedF},
		"git diff --no-index": {"diff --git a/new/e b/new/e\nnew file mode 100644\nindex 0000000..e69de29\ndiff --git a/old/f b/new/f\n--- a/old/f\n+++ b/new/f\n" + hunkF,
			`create e ""`, plannedF},
		"uneven directories": {"diff -ruN ./a b/c d ../x/new/a b/c d\n--- \"./a b/c d\"\n+++ \"../x/new/a b/c d\"\n" + oneLine +
			"diff -ruN ./n ../x/new/n\n--- ./n" + epoch + "+++ ../x/new/n\n@@ -0,0 +1 @@\n+n\n", `modify a b/c d 1:0-1:3 "one">"two"`, `create n "n\n"`},
		"deeper old side":   {"diff -ru /tmp//old/f new/f\n--- /tmp//old/f\n+++ new/f\n" + hunkF, plannedF},
		"new side outside":  {"--- f\n+++ /dev/fd/63\n" + hunkF, plannedF},
		"names only":        {diffF + "Files a/dos and b/dos differ\n", plannedF, "refuse dos: the diff does not say how..."},
		"trimmed context":   {strings.Replace(gitF, "\n \n", "\n\n", 1), plannedF},
		"no last line feed": {strings.TrimSuffix(gitF, "\n"), plannedF},
		"converted":         {strings.ReplaceAll(gitF, "\n", "\r\n"), plannedF},
		"converted CRLF":    {"--- a/dos\r\n+++ b/dos\r\n@@ -1,2 +1,2 @@\r\n-one\r\n+two\r\n\r\n", `modify dos 1:0-1:3 "one">"two"`},
		"quoted":            {`diff --git "a/\303\251" "b/\303\251"` + "\n" + `--- "a/\303\251"` + "\n" + `+++ "b/\303\251"` + "\n" + oneLine, `modify é 1:0-1:3 "one">"two"`},
		"spaces":            {"diff --git a/a b/c d b/a b/c d\n--- a/a b/c d\t\n+++ b/a b/c d\t\n" + oneLine, `modify a b/c d 1:0-1:3 "one">"two"`},
		"final newline":     {"--- a/open\n+++ b/open\n@@ -1 +1 @@\n-one\n\\ No newline at end of file\n+one\n", `modify open 1:3-1:3 "">"\n"`},
		"no context":        {"--- a/f\n+++ b/f\n@@ -0,0 +1 @@\n+-- x\n@@ -3,0 +5 @@\n+four\n", `modify f 1:0-1:0 "">"-- x\n" 4:0-4:0 "">"four\n"`},
		"diff -N": {"--- old/n" + epoch + "+++ new/n" + epoch + "@@ -0,0 +1 @@\n+n\n--- old/é\n+++ new/é" + epoch + "@@ -1 +0,0 @@\n-one\n" +
			"--- old/f" + epoch + "+++ new/f" + epoch + hunkF + "--- old/empty" + epoch + "+++ new/empty\n@@ -0,0 +1 @@\n+e\n",
			`modify empty 1:0-1:0 "">"e\n"`, plannedF, `create n "n\n"`, "delete é"},
		"without hunks": {"diff --git a/n b/n\nnew file mode 100755\nindex 0000000..e69de29\ndiff --git a/empty b/empty\ndeleted file mode 100644\n" +
			"diff --git a/image b/image\ndeleted file mode 100644\nindex ba01f6b..0000000\nBinary files a/image and /dev/null differ\n",
			"delete empty", "delete image", `create n "" executable`},
		"a copy reads the old file": {gitF + "diff --git a/f b/g\ncopy from f\ncopy to g\n", plannedF, `create g "one\n\nthree\n"`},
		"swap": {"diff --git a/f b/dos\nrename from f\nrename to dos\n--- a/f\n+++ b/dos\n" + hunkF + "diff --git a/dos b/f\nrename from dos\nrename to f\n",
			"rename dos f", `rename f dos 1:0-1:3 "one">"two"`},

		"modes and links": {"diff --git a/dos b/dos\nold mode 100644\nnew mode 100755\n" +
			"diff --git a/é b/é\ndeleted file mode 100644\n--- a/é\n+++ /dev/null\n@@ -1 +0,0 @@\n-one\n" +
			"diff --git a/é b/é\nnew file mode 120000\n--- /dev/null\n+++ b/é\n@@ -0,0 +1 @@\n+f\n\\ No newline at end of file\n",
			"modify dos +x", "delete é", `create é "f" link`},
		"inexpressible": {gitF + "diff --git a/image b/image\nindex 1..2 100644\nBinary files a/image and b/image differ\n" +
			"diff --git a/m b/m\nindex 1..2 160000\n--- a/m\n+++ b/m\n" + oneLine,
			plannedF, "refuse image: " + patchfile.ReasonBinary, "refuse m: " + produce.ReasonSubmodule},
		"other binary": {"diff --git a/image b/image\nindex 1..2 100644\nGIT binary patch\nliteral 1\nIcmZPo000310RR91\n\n",
			"error: line 1 of the diff: image: it has other contents..."},
		"damaged binary": {"diff --git a/image b/image\nindex ba01f6b..2 100644\nGIT binary patch\nliteral 1\nIcmZPo000320RR91\n\n",
			"error: line 1 of the diff: image: the binary patch is damaged..."},
		"trailing spaces": {"diff --git a/f b/f \nindex 1..2 100644 \n--- a/f \n+++ b/f \n" + strings.Replace(hunkF, "@@\n", "@@ \n", 1) +
			"diff --git a/é b/n \nsimilarity index 100% \nrename from é \nrename to n \n", plannedF, "rename é n"},
		"trailing spaces, no git": {"--- a/f  \n+++ b/f  \n" + hunkF + "--- /dev/null \n+++ b/n \n@@ -0,0 +1 @@\n+n\n", plannedF, `create n "n\n"`},
		"notices": {"Only in a/d: x\ndiff -ru a/f b/f\n" + diffF + "Binary files a/image and b/image differ\nOnly in b: y\n",
			plannedF, "refuse d/x: the diff lacks...", "refuse image: " + patchfile.ReasonBinary, "refuse y: the diff lacks..."},
		"reserved": {diffF + "--- /dev/null\n+++ b/.git/x\n@@ -0,0 +1 @@\n+x\n", plannedF, "refuse .git/x: a plan cannot name..."},

		"empty":              {"\n", "error: nothing to change"},
		"not a diff":         {"1c1\n< one\n---\n> two\n", `error: line 1 of the diff: "1c1" starts no unified diff...`},
		"translated notice":  {"diff -ru a/f b/f\n" + diffF + "Nur in b: y.\n", `error: line 9 of the diff: "Nur in b: y." may stand for a change...`},
		"colour":             {"\x1b[1m" + gitF, "error: line 1 of the diff: the diff is in colour..."},
		"bare CR":            {strings.ReplaceAll(gitF, "\n", "\r"), "error: the lines of the diff end in a bare CR..."},
		"merge":              {"diff --cc f\n", "error: line 1 of the diff: the diff of a merge..."},
		"stale context":      {strings.Replace(diffF, "three", "3", 1), `error: line 1 of the diff: f: the hunk on line 3 does not fit: line 3 is "three\n", but the diff has "3\n"...`},
		"past the end":       {"--- a/open\n+++ b/open\n@@ -1,0 +2 @@\n+x\n", "error: line 1 of the diff: open: the hunk on line 3 starts past the end..."},
		"early end":          {"--- a/f\n+++ b/f\n" + oneLine + "\\ No newline at end of file\n", "error: line 1 of the diff: f: the hunk on line 3 ends the file..."},
		"miscounted":         {diffF + "+four\n", "error: line 8 of the diff: the hunk has more lines..."},
		"after a blank line": {diffF + "\n+four\n", "error: line 9 of the diff: the hunk has more lines..."},
		"series":             {gitF + gitF, `error: line 10 of the diff: line 1 changes "f" too...`},
		"missing":            {"--- a/g\n+++ b/g\n" + oneLine, `error: line 1 of the diff: there is no file "g"...`},
		"outside":            {"--- a/../f\n+++ b/../f\n" + oneLine, `error: line 1 of the diff: "...`},
		"deletes other text": {"--- a/f\n+++ /dev/null\n@@ -1 +0,0 @@\n-one\n", "error: line 1 of the diff: f has other contents..."},
		"deletes other data": {"diff --git a/image b/image\ndeleted file mode 100644\nindex 1234567..0000000\n", "error: line 1 of the diff: image has other contents..."},
	} {
		t.Run(name, func(t *testing.T) {
			pt.Expect(t, pt.Describe(Draft(t.Context(), tree, []byte(c[0]), GuessDepth)), c[1:]...)
		})
	}
	pt.Expect(t, pt.Describe(Draft(t.Context(), tree, []byte("--- a/x/f\n+++ b/x/f\n"+hunkF), 2)), plannedF)
	pt.Expect(t, pt.Describe(Draft(t.Context(), tree, []byte(diffF), 2)), `error: line 1 of the diff: "a/f" has too few directories for -p 2`)
}

func TestNewFilesAloneDoNotSettleTheDepth(t *testing.T) {
	tree := pt.Tree(t, files)
	path := filepath.Base(tree.Dir()) + "/n"
	diff := []byte("diff -ruN x/" + path + " y/" + path + "\n--- x/" + path + epoch + "+++ y/" + path + "\n@@ -0,0 +1 @@\n+n\n")
	pt.Expect(t, pt.Describe(Draft(t.Context(), tree, diff, GuessDepth)),
		`error: "`+filepath.Base(tree.Dir())+`" may be the root or a directory in it; give -p 2 for the root, or else -p 1`)
	pt.Expect(t, pt.Describe(Draft(t.Context(), tree, diff, 2)), `create n "n\n"`)
}

func TestNewFilesOfGitDiffNoIndex(t *testing.T) {
	base := pt.Tree(t, pt.Files{"root/a": "", "root/src/a": "", "copy/a": "", "copy/n": "", "docs/n": ""}).Dir()
	tree := pt.Open(t, filepath.Join(base, "root"))
	for name, ambiguous := range map[string]bool{"copy/n": true, "app.new/n": true, "other/src/n": true, "docs/n": false, "src/n": false, ".github/x/n": false} {
		diff := []byte("diff --git a/" + name + " b/" + name + "\nnew file mode 100644\nindex 0000000..e69de29\n")
		want := "create " + name + ` ""`
		pt.Expect(t, pt.Describe(Draft(t.Context(), tree, diff, 1)), want)
		if dir, _, _ := strings.Cut(name, "/"); ambiguous {
			want = `error: "` + dir + `" may be the root or a directory in it; give -p 2 for the root, or else -p 1`
		}
		pt.Expect(t, pt.Describe(Draft(t.Context(), tree, diff, GuessDepth)), want)
	}
	deletion := "diff --git a/old/a b/old/a\ndeleted file mode 100644\nindex e69de29..0000000\n"
	pt.Expect(t, pt.Describe(Draft(t.Context(), tree, []byte(deletion), GuessDepth)), `error: line 1 of the diff: there is no file "old/a"...`)
}

func TestAnEntryCutShortGivesNoPlan(t *testing.T) {
	tree := pt.Tree(t, pt.Files{"f": files["f"], "g": "one\n"})
	const first = "--- a/g\n+++ b/g\n" + oneLine
	for _, entry := range []string{
		gitF, diffF,
		"diff --git a/n b/n\nnew file mode 100644\nindex 0000000..1234567\n--- /dev/null\n+++ b/n\n@@ -0,0 +1 @@\n+text\n",
		"diff --git a/f b/n\nsimilarity index 60%\nrename from f\nrename to n\nindex 1..2 100644\n--- a/f\n+++ b/n\n" + hunkF,
	} {
		for size := 1; size < len(entry)-1; size++ {
			if got := pt.Describe(Draft(t.Context(), tree, []byte(first+entry[:size]), GuessDepth)); !strings.HasPrefix(got, "error: ") {
				t.Errorf("%q gave %s", entry[:size], got)
			}
		}
	}
}
