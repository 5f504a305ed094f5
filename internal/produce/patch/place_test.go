package patch

import (
	"errors"
	"strings"
	"testing"

	"wvbatch/internal/produce"
	pt "wvbatch/internal/produce/producetest"
	"wvbatch/internal/text/patchfile"
)

const applied = "(applied)"

// patched returns what hunks make of a file, or the error.
func patched(t *testing.T, contents, hunks string) string {
	diff, err := patchfile.Parse("--- a/f\n+++ b/f\n" + hunks)
	pt.Must(t, err)
	result, err := choose(namer{tree: pt.Tree(t, pt.Files{"f": contents}), depth: 1}, diff.Entries)
	if err != nil {
		return "error: " + err.Error()
	}
	if result.backward {
		return applied
	}
	return string(result.items[0].now.Data)
}

// Each letter stands for a line.
func TestWhereAHunkBelongs(t *testing.T) {
	const (
		change  = "@@ -1,3 +1,3 @@\n a\n-o\n+n\n b\n"
		appends = "@@ -1,2 +1,3 @@\n a\n b\n+c\n"
		top     = "@@ -1,2 +1,3 @@\n+n\n a\n b\n"
		fills   = "@@ -0,0 +1 @@\n+a\n"
	)
	lines := func(letters string) (text string) {
		for _, letter := range letters {
			text += string(letter) + "\n"
		}
		return text
	}
	for _, c := range []struct{ file, hunks, want string }{
		{"aobaob", change, "anbaob"},
		{"xyaob", change, "xyanb"},
		{"xaobaob", change, "matches both at line 2 and at line 5"},
		{"xanbaob", change, "may be applied already"},
		{"aobanb", change, "anbanb"},
		{"axb", change, `line 2 is "x\n"`},
		{"xaobcpd", change + "@@ -9,3 +9,3 @@\n c\n-p\n+q\n d\n", "xanbcqd"},
		{"xaobcpdcpd", change + "@@ -5,3 +5,3 @@\n c\n-p\n+q\n d\n", "matches both"},
		{"cpdaob", change + "@@ -4,3 +4,3 @@\n c\n-p\n+q\n d\n", "lies above it"},
		{"ab", appends, "abc"},
		{"abab", appends, "ababc"},
		{"abx", appends, "adds to the end of the file"},
		{"aa", "@@ -1,2 +1,3 @@\n a\n a\n+a\n", "aaa"},
		{"aoxao", "@@ -1,2 +1,2 @@\n a\n-o\n+n\n", "aoxan"},
		{"ab", top, "nab"},
		{"xab", top, `line 1 is "x\n"`},
		{"xob", "@@ -1,2 +1,2 @@\n-o\n+n\n b\n", "xnb"},
		{"", fills, "a"},
		{"x", fills, "fills an empty file"},
		{"a", "@@ -1 +0,0 @@\n-a\n", ""},
		{"abc", "@@ -2,0 +3 @@\n+n\n", "abnc"},
		{"abc", "@@ -2 +2 @@\n-c\n+n\n", "abn"},
		{"abc", "@@ -2 +1,0 @@\n-c\n", `line 2 is "b\n"`},
	} {
		got := patched(t, lines(c.file), c.hunks)
		// Once a hunk has moved, too little may be left to tell that it was applied.
		mayRefuse := c.want == "aoxan" || c.want == "abn"
		if strings.Contains(c.want, " ") {
			if !strings.HasPrefix(got, "error: ") || !strings.Contains(got, c.want) {
				t.Errorf("%s with %q gave %q, want %q", c.file, c.hunks, got, c.want)
			}
		} else if got != lines(c.want) {
			t.Errorf("%s with %q gave %q, want %s", c.file, c.hunks, got, c.want)
		} else if again := patched(t, got, c.hunks); again != applied && (!mayRefuse || !strings.HasPrefix(again, "error: ")) {
			t.Errorf("%s with %q gave %q the second time", c.file, c.hunks, again)
		}
	}
}

func TestAnLFDiffOfACRLFCheckout(t *testing.T) {
	for _, c := range []struct{ file, hunks, want string }{
		{"a\r\no\r\nb", "@@ -1,3 +1,4 @@\n a\n-o\n+n\n+m\n b\n\\ No newline at end of file\n", "a\r\nn\r\nm\r\nb"},
		{"a\r\nb\r\n", "@@ -1,0 +2 @@\n+n\n", "a\r\nn\r\nb\r\n"},
		{"a\no\r\nb\r\n", "@@ -1,3 +1,3 @@\n a\n-o\n+n\n b\n", "a\nn\r\nb\r\n"},
		{"a\r\n", "@@ -1 +1 @@\n-a\r\n+a\n", "a\n"},
		{"a\n", "@@ -1 +1 @@\n-a\n+a\r\n", "a\r\n"},
	} {
		if got := patched(t, c.file, c.hunks); got != c.want {
			t.Errorf("%q with %q gave %q", c.file, c.hunks, got)
		} else if again := patched(t, got, c.hunks); again != applied {
			t.Errorf("%q with %q gave %q the second time", c.file, c.hunks, again)
		}
	}
}

func TestADiffThatIsPartlyAppliedIsRefused(t *testing.T) {
	const second = "--- a/é\n+++ b/é\n" + oneLine
	_, err := Draft(t.Context(), pt.Tree(t, pt.Files{"f": "two\n\nthree\n", "é": "one\n"}), []byte(diffF+second), GuessDepth)
	if err == nil || errors.Is(err, produce.ErrNothingToChange) {
		t.Errorf("got %v", err)
	}
}
