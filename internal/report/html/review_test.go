package html

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"wvbatch/internal/report"
	"wvbatch/internal/text/diff"
	"wvbatch/plan"
)

// edit returns the diff of one file.
func edit(path, before, after string) string {
	text := fmt.Sprintf("diff --git %[1]q %[2]q\n--- %[1]q\n+++ %[2]q\n", "a/"+path, "b/"+path)
	for _, h := range diff.Compare(before, after) {
		text += fmt.Sprintf("@@ -%d,%d +%d,%d @@\n", h.OldStart, h.OldCount, h.NewStart, h.NewCount)
		for _, line := range h.Lines {
			if text += string(line.Op) + line.Text; !strings.HasSuffix(text, "\n") {
				text += "\n\\ No newline at end of file\n"
			}
		}
	}
	return text
}

func applied(root, diff string) *report.Result {
	return &report.Result{Root: root, Status: report.Applied, Fingerprint: "of " + root, Operations: 1, Diff: diff}
}

func failed(root string, code plan.Code, message string) *report.Result {
	return &report.Result{Root: root, Status: report.Failed, Error: &plan.Error{Code: code, Message: message}}
}

func reportOf(results ...*report.Result) *report.Report {
	r := &report.Report{Results: results, Summary: report.NewSummary("run")}
	for i, result := range results {
		result.Index = i
		r.Summary.Add(result)
	}
	return r
}

func outline(v *pageData) (lines []string) {
	for _, g := range v.Groups {
		lines = append(lines, fmt.Sprintf("%s%q: %d places, %d variants, in %v", v.Blocks[g.Variants[0].Block].Title, g.Swaps, g.Places, len(g.Variants), g.Repos))
	}
	return lines
}

func equal(t *testing.T, got []string, want ...string) {
	t.Helper()
	if len(got)+len(want) > 0 && !reflect.DeepEqual(got, want) {
		t.Fatalf("\n got %q\nwant %q", got, want)
	}
}

func TestEqualChangesAreGroupedAndTheRareComeFirst(t *testing.T) {
	broken := failed("d", plan.ErrVerifyFailed, "no")
	broken.Diff = edit("d/x", "var a interface{}\n", "never published\n")
	equal(t, outline(dataOf(t,
		applied("a", edit("a/x", "var a interface{}\n", "var a any\n")+edit("a/y", "func f(a interface{}, b interface{})\nvar c interface{}\n", "func f(a any, b any)\nvar c any\n")),
		applied("b", edit("b/x", "// other\r\nvar a interface{}\r\n", "// other\r\nvar a any\r\n")+edit("b/y", "ioutil.TempDir()\n", "os.MkdirTemp()\n")),
		applied("c", edit("c/x", "var a interface{}\n\nx\n", "var a any\n\nx")+edit("c/y", "1\nioutil.TempDir()\n", "1\nos.MkdirTemp()\n")),
		broken,
	)),
		`[["\n" "" ""]]: 1 places, 1 variants, in [2]`,
		`[["ioutil.TempDir" "os.MkdirTemp" ""]]: 2 places, 1 variants, in [1 2]`,
		`[["interface{}" "any" ""]]: 4 places, 3 variants, in [0 1 2]`)
}

func TestCommentsAndQuotesAreGroupsOfTheirOwn(t *testing.T) {
	var text string
	for i, line := range []string{`f(old)`, `f("\"", old)`, `f("a old")`, `f("a \" # old")`, "\t// the \"old", `f() # old`} {
		text += edit(fmt.Sprint("r/", i), line+"\n", strings.Replace(line, "old", "new", 1)+"\n")
	}
	equal(t, outline(dataOf(t, applied("r", text))),
		`[["old" "new" ""]]: 2 places, 2 variants, in [0]`,
		`[["old" "new" "in quotes"]]: 2 places, 2 variants, in [0]`,
		`[["old" "new" "in a comment"]]: 2 places, 2 variants, in [0]`)
}

func TestEveryKindOfChangeIsInAGroup(t *testing.T) {
	const text = `diff --git a/r/a.yml b/r/a.yaml
old mode 100644
new mode 100755
rename from r/a.yml
rename to r/a.yaml
diff --git a/r/empty b/r/empty
new file mode 100644
diff --git a/r/link b/r/link
new file mode 120000
--- /dev/null
+++ b/r/link
@@ -0,0 +1 @@
+/etc/passwd
\ No newline at end of file
diff --git a/r/old b/r/old
deleted file mode 100644
--- a/r/old
+++ /dev/null
@@ -1 +0,0 @@
-x
diff --git a/r/logo b/r/logo
index 1111111..2222222 100644
Binary files a/r/logo and b/r/logo differ
`
	equal(t, outline(dataOf(t, applied("r", text), applied("none", ""), applied("odd", "not a diff\n"), &report.Result{Root: "same", Status: report.Unchanged})),
		`Rename[["yml" "yaml" ""]]: 1 places, 1 variants, in [0]`,
		`Turn the file into an executable file[]: 1 places, 1 variants, in [0]`,
		`Create the file empty[]: 1 places, 1 variants, in [0]`,
		`Create the symbolic link link[]: 1 places, 1 variants, in [0]`,
		`Delete the file old[]: 1 places, 1 variants, in [0]`,
		`Replace the binary file logo[]: 1 places, 1 variants, in [0]`,
		`The report has no diff for this change; use run --json or check --json --diff[]: 1 places, 1 variants, in [1]`,
		`This diff cannot be read, so it is shown as it is[]: 1 places, 1 variants, in [2]`)
}

func TestARootWithAFailureIsNeverApproved(t *testing.T) {
	v := dataOf(t, applied("a", edit("a/x", "1\n", "2\n")), failed("./a", plan.ErrIO, "no"), applied("a/", edit("a/x", "2\n", "3\n")))
	if len(v.Repos) != 1 || len(v.Repos[0].Approval) != 0 || len(v.Groups) != 0 || len(v.Causes) != 1 {
		t.Errorf("%+v", v)
	}
}

func TestMarkingWordsKeepsBothSides(t *testing.T) {
	text := rapid.StringOf(rapid.RuneFrom([]rune("ab é.(\t\r\n😀")))
	rapid.Check(t, func(t *rapid.T) {
		removed, added := text.Draw(t, "removed"), text.Draw(t, "added")
		before, after, _ := compareWords(removed, added)
		if strings.Join(before, "") != removed || strings.Join(after, "") != added {
			t.Fatalf("%q and %q", before, after)
		}
		for i := 0; i < len(before) && len(before) > 1; i += 2 {
			if before[i] != after[i] {
				t.Fatalf("a difference is not marked: %q and %q", before, after)
			}
		}
	})
}
