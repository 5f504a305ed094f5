package unidiff

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func modify(path, before, after string) File { return move(path, path, before, after) }
func create(path, contents string) File      { return move("", path, "", contents) }
func remove(path, contents string) File      { return move(path, "", contents, "") }

func move(from, to, before, after string) File {
	return File{from, to, []byte(before), []byte(after), 0o644, 0o644}
}

func withModes(f File, before, after fs.FileMode) File {
	f.OldMode, f.NewMode = before, after
	return f
}

func TestGitApplies(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs executable bits and quotes in file names")
	}
	var names []File
	for _, name := range []string{"a b", `q"uote`, "é/日本", " lead", "x 2020-01-01 10", "a b/b c", "rtl\u202e", "bad\u0085", "dev/null", "-dash"} {
		names = append(names, modify(name+"1", "a\n", "b\n"), create(name+"2", ""), create(name+"3", "new\n"), remove(name+"4", ""),
			remove(name+"5", "\xff"), move(name+"6", name+"7", "", ""), move(name+"8", "plain/"+fmt.Sprint(len(names)), "a\n", "b\n"))
	}
	var again []File
	for _, f := range names {
		if f.NewPath != "" {
			again = append(again, move(f.NewPath, f.NewPath+"x", string(f.New), "again\n"))
		}
	}
	// Each inner list is one plan.
	for name, plans := range map[string][][]File{
		"names twice":   {names, again},
		"names":         {names},
		"final newline": {{modify("a", "x", "x\n"), modify("b", "x\n", "x"), modify("c", "x\ny", "z\ny"), create("d", "x"), remove("e", "x")}},
		"empty":         {{modify("a", "", "x\n"), modify("b", "x\n", ""), create("c", ""), remove("d", "")}},
		"line ends":     {{modify("a", "x\r\ny\r\n", "x\r\nz\r\n"), modify("b", "x\ry", "x\rz"), modify("c", "x\r\n", "x\n"), create("d", "\r\n")}},
		"like a diff":   {{modify("a", "-- a\n\\ b\n", "++ b\n@@ c\n"), modify("b", "\ufeffx\n", "\ufeffy\n")}},
		"zero bytes":    {{modify("a", "x\x00y\n", "x\x00z\n"), create("b", "\x00")}},
		"binary":        {{remove("a", "\x00\x01"), remove("b", "caf\xe9\n"), move("c", "d/e", "\xff\x00", "\xff\x00")}},
		"modes": {{withModes(create("a", "x\n"), 0, 0o755), withModes(remove("b", "x\n"), 0o755, 0), withModes(modify("c", "x\n", "y\n"), 0o755, 0o755),
			withModes(move("d", "e", "x\n", "x\n"), 0o755, 0o755), withModes(modify("f", "x\n", "x\n"), 0o644, 0o755)}},
		"swap":                  {{withModes(move("a", "b", "1\n", "1\n"), 0o755, 0o755), move("b", "a", "2\n", "3\n")}},
		"chain":                 {{move("a", "b", "1\n", "1\n"), move("b", "c", "2\n", "2\n"), move("c", "d", "3\n", "4\n")}},
		"edit twice":            {{modify("a", "1\n", "2\n")}, {modify("a", "2\n", "3\n")}},
		"edit new":              {{withModes(create("a", "1\n"), 0, 0o755)}, {withModes(modify("a", "1\n", "2\n"), 0o755, 0o755)}},
		"edit moved":            {{move("a", "b", "1\n", "1\n")}, {modify("b", "1\n", "2\n"), create("a", "3\n")}},
		"edit, move":            {{modify("a", "1\n", "2\n")}, {move("a", "b", "2\n", "2\n")}},
		"edit, delete":          {{modify("a", "1\n", "2\n")}, {remove("a", "2\n")}},
		"binary moved, deleted": {{move("a", "b", "\xff", "\xff")}, {create("a", "1\n")}, {remove("b", "\xff")}},
		"file to directory":     {{move("a", "b", "1\n", "1\n")}, {move("b", "a/b", "1\n", "1\n")}},
		"recreate":              {{remove("a", "\xff")}, {create("a", "1\n")}},
	} {
		t.Run(name, func(t *testing.T) { checkWithGit(t, plans) })
	}
}

func describe(contents []byte, mode fs.FileMode) string {
	return fmt.Sprintf("%s %q", gitMode(mode), contents)
}

func checkWithGit(t *testing.T, plans [][]File) {
	dir, want := t.TempDir(), map[string]string{}
	for _, files := range plans {
		for _, f := range files {
			if _, written := want[f.OldPath]; !written && f.OldPath != "" {
				path := filepath.Join(dir, f.OldPath)
				must(t, os.MkdirAll(filepath.Dir(path), 0o755))
				must(t, os.WriteFile(path, f.Old, f.OldMode))
			}
			delete(want, f.OldPath)
		}
		for _, f := range files {
			if f.NewPath != "" {
				want[f.NewPath] = describe(f.New, f.NewMode)
			}
		}
	}
	diff, err := join(plans)
	must(t, err)
	if !utf8.Valid(diff) {
		t.Errorf("the diff is not UTF-8: %q", diff)
	}
	git := exec.Command("git", "apply")
	git.Dir, git.Stdin = dir, bytes.NewReader(diff)
	git.Env = append(git.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CEILING_DIRECTORIES="+filepath.Dir(dir))
	if output, err := git.CombinedOutput(); err != nil {
		t.Fatalf("git apply: %v\n%s\n%s", err, output, diff)
	}
	got := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		must(t, err)
		contents, err := os.ReadFile(filepath.Join(dir, path))
		got[path] = describe(contents, info.Mode())
		return err
	}))
	if !maps.Equal(got, want) {
		t.Errorf("got  %v\nwant %v\n%s", got, want, diff)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var someLines = rapid.SliceOfN(rapid.Map(rapid.IntRange(0, 30), func(n int) string { return fmt.Sprintln(n) }), 0, 300)

func TestGitAppliesRandomChanges(t *testing.T) {
	var files []File
	for i := range 200 {
		before := someLines.Example(i)
		after := slices.Clone(before)
		for j := i % 7; j < len(after); j += 1 + i%13 {
			after = slices.Replace(after, j, j+1, []string{"new\n", "1\n"}[:j%3]...)
		}
		files = append(files, modify(fmt.Sprint(i), strings.Join(before, "")+"end"[:i%2], strings.Join(after, "")+"end"[:i%3]))
	}
	checkWithGit(t, [][]File{files})
}

func TestChangesRebuildTheFile(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before, after := someLines.Draw(t, "before"), someLines.Draw(t, "after")
		got := slices.Clone(before)
		for _, c := range slices.Backward(compare(before, after)) {
			got = slices.Replace(got, c.Start, c.End, after[c.ReplStart:c.ReplEnd]...)
		}
		if !slices.Equal(got, after) {
			t.Fatalf("got %q", got)
		}
	})
}

func TestManyChangesStaySmall(t *testing.T) {
	const n = 5000
	for name, block := range map[string][2]string{
		"no line is unique":      {"{\nerr\n}\n", "{\nfailure\n}\n"},
		"no line is on one side": {"func #\nerr\nfailure\nerr\n", "func #\nfailure\nfailure\nerr\n"},
	} {
		var before, after strings.Builder
		for i := range n {
			before.WriteString(strings.ReplaceAll(block[0], "#", fmt.Sprint(i)))
			after.WriteString(strings.ReplaceAll(block[1], "#", fmt.Sprint(i)))
		}
		diff := string(Append(nil, modify("a", before.String(), after.String())))
		if removed, added := strings.Count(diff, "\n-")-1, strings.Count(diff, "\n+")-1; removed != n || added != n {
			t.Errorf("%s: %d lines removed and %d added, want %d of each", name, removed, added, n)
		}
	}
}

func TestLayout(t *testing.T) {
	got := Append(nil, move("a b", "c", "1\n2\n3\n4\n5\n6\n7\n8\n9\n10", "0\n1\n2\n3\n4\n5\n6\n7\n8\n9\n"))
	got = Append(got, modify("same", "x\n", "x\n"))
	got = Append(got, File{OldPath: "d", NewPath: "e"})
	want := "diff --git a/a b b/c\nrename from a b\nrename to c\n--- a/a b\t\n+++ b/c\n" +
		"@@ -1,3 +1,4 @@\n+0\n 1\n 2\n 3\n@@ -7,4 +8,3 @@\n 7\n 8\n 9\n-10\n\\ No newline at end of file\n" +
		"diff --git a/d b/e\nrename from d\nrename to e\n"
	if string(got) != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
