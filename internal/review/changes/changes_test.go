package changes

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"wvbatch/internal/review/reviewtest"
	"wvbatch/internal/text/unidiff"
)

// titles returns each group of a diff once, in words.
func titles(diff string) (lines []string) {
	seen := map[Key]bool{}
	for _, file := range Parse(diff, "r") {
		for _, c := range file.Changes() {
			words := c.Title
			if c.From+c.To != "" {
				words += fmt.Sprintf("[%s|%s]", c.From, c.To)
			}
			if !seen[c.Group] {
				seen[c.Group], lines = true, append(lines, strings.TrimSpace(words+" "+c.Setting))
			}
		}
	}
	return lines
}

func inUTF16(text string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

func TestWhatAnEditIsSaidToDo(t *testing.T) {
	const toCRLF, layout = "Change line ends from LF to CRLF", "Change white space"
	long, huge := strings.Repeat("x = 1; ", 20_000), strings.Repeat("x;", longestBlock/4)
	for _, c := range []struct{ path, before, after, want string }{
		{"a.go", "func f(a interface{}, b map[string]interface{}) {\n", "func f(a any, b map[string]any) {\n", "[interface{}|any]"},
		{"a.go", "d := ioutil.TempDir()\n", "d := os.MkdirTemp()\n", "[ioutil.TempDir|os.MkdirTemp]"},
		{"a.js", "a == b\nold()\n", "a === b\nnew()\n", "[==|===]; [old|new]"},
		{"a.go", "f(a)\n", "f(ctx, a)\n", "[|ctx,]"},
		{"a.go", "one(1, 2, 3)\ntwo[4] = five\n", "if all is different {\nreturn of the lines }\n", "Replace 2 lines with 2 lines"},
		{"a.go", "a\n", "a\nb\nc\n", "Add 2 lines"},
		{"a.go", "loadCfg()\nlog.Println(loaded, name)\n", "loadConfig()\n", "[loadCfg|loadConfig]; [log.Println(loaded, name)|]"},
		{"a.rs", "let c: &'static str = old();\n", "let c: &'static str = new();\n", "[old|new]"},
		{"a.js", huge + "loadCfg;", huge + "loadConfig;", "[loadCfg|loadConfig]"},
		{"a.js", long + "old;" + long, long + "new;" + long, "[old|new]"},

		{"a.go", `f(old, "\"", old, "a old", 'old') // old` + "\n", `f(new, "\"", new, "a new", 'new') // new` + "\n", "[old|new]; [old|new] in quotes; [old|new] in a comment"},
		{"vendor/x/a.go", "old\n", "new\n", "[old|new] in a vendored file"},
		{"api.pb.go", "// old\n", "// new\n", "[old|new] in a comment in a generated file"},
		{"x/testdata/a.go", "old\n", "new\n", "[old|new] in test data"},
		{"README.md", "# It's old\n", "# It's new\n", "[old|new] in documentation"},

		{"a.go", "a\nb\n", "a\r\nb\r\n", toCRLF},
		{"a.go", "a\nold\nb\n", "a\r\nnew\r\nb\r\n", toCRLF + "; [old|new]"},
		{"a.go", "a\nold\nb\n", "a\r\nnew\r\nmore\r\nb\r\n", toCRLF + "; Replace 1 line with 2 lines"},
		{"a.go", "a\nb\n", "a\rb\r", "Change line ends from LF to CR"},
		{"a.go", "a\r\nb\r\n", "a\r\nx\nb\r\n", "[|x]; Add lines that end in LF among lines that end in CRLF"},
		{"a.go", "old\n", "new", "[old|new]; Remove the line end after the last line"},
		{"a.go", "a", "a\n", "Add a line end after the last line"},

		{"a.cs", "a\nb\nc\nd\ne\nold\n", "\ufeffa\nb\nc\nd\ne\nnew\n", "Start the file with a byte order mark; [old|new]"},
		{"a.cs", "\ufeffa\n", "// header\n\ufeffa\n", "No longer start the file with a byte order mark; [|// header]"},
		{"a.cs", inUTF16("a\n"), "a\n", "Change the encoding from UTF-16LE to UTF-8"},
		{"a.cs", "\ufeffa\nold\n", inUTF16("a\nnew\n"), "Change the encoding from UTF-8 to UTF-16LE; [old|new]"},
		{"a.cs", "caf\xe9\nx\nold\n", "café\nx\nnew\n", "Change the encoding from text that is not UTF-8 to UTF-8; [old|new]"},
		{"a.cs", inUTF16("5 €\n"), "5 £\n", "Change the encoding from UTF-16LE to UTF-8; [€|£]"},
		{"a.cs", "\xe9\n", "\ufffd\n", "Change the encoding from text that is not UTF-8 to UTF-8; [\\xe9|\ufffd]"},
		{"a.cs", "a\n", "a\x00\n\x00", "Change the encoding from UTF-8 to binary data; Replace the binary file a.cs"},
		{"a.cs", inUTF16("old\n"), inUTF16("new\n"), "Edit text that is not UTF-8; [old|new]"},
		{"a.cs", "\xe9 \\xe9\n", "\xe9 \xe9\n", "Edit text that is not UTF-8; Change a secret, or bytes that are not UTF-8"},

		{"a.go", "  a:=old( 1 )\n  b\n\n\n", "\ta := new(1)\n\tb\n", "[old|new]; " + layout},
		{"a.js", "f(old, b)\n", "f(\n  new,\n  b\n)\n", "[old|new]; " + layout},
		{"a.go", "  a\n  b\n    \n  c\n  d\n\n  e\n", "\ta\n\tb\n\n\tc\n\td\n\te\n", layout},
		{"a.go", "// note\ncheck()\n", "// note check()\n", "Join or split lines in a comment"},
		{"a.py", "x=1\nreturn\n  g()\n", "x = 1\nreturn g()\n", layout + "; Join or split lines, which has a meaning here"},
		{"a.sh", "rm -r /tmp/x\n", "rm -r / tmp/x\n", "Add or remove a space, which may have a meaning here"},
		{"a.go", "a b\n", "ab\n", "[a b|ab]"},
		{"a.go", `f("a b")` + "\n", `f("a  b")` + "\n", layout + " in quotes"},
		{"a.py", "if a:\n  b\n  c\n", "if a:\n  b\nc\n", "Change the indentation, which has a meaning here"},
	} {
		if got := strings.Join(titles(reviewtest.Edit("r/"+c.path, c.before, c.after)), "; "); got != c.want {
			t.Errorf("%.60q to %.60q in %s:\n got %s\nwant %s", c.before, c.after, c.path, got, c.want)
		}
	}
}

func TestWhatHappensToAWholeFile(t *testing.T) {
	reviewtest.Equal(t, titles(reviewtest.Diff(
		unidiff.File{OldPath: "r/a.yml", NewPath: "r/a.yaml", NewMode: 0o755},
		unidiff.File{OldPath: "r/b.sh", NewPath: "r/b.sh", Old: []byte("old\n"), New: []byte("new\n"), NewMode: 0o755},
		unidiff.File{NewPath: "r/empty"},
		unidiff.File{NewPath: "r/link", New: []byte("/etc"), NewMode: fs.ModeSymlink},
		unidiff.File{OldPath: "r/l", NewPath: "r/l", Old: []byte("old"), New: []byte("new"), OldMode: fs.ModeSymlink, NewMode: fs.ModeSymlink},
		unidiff.File{OldPath: "r/gone", Old: []byte("x\n")},
		unidiff.File{OldPath: "r/logo", NewPath: "r/logo", Old: []byte("\x00\x00\xff"), New: []byte("\x00\x00\xfe")},
	)), "Rename[yml|yaml]", "Make a .yaml file executable", "Make a .sh file executable", "[old|new]", "Create the file empty",
		"Create the symbolic link link", "Point the symbolic link l elsewhere", "Delete the file gone", "Replace the binary file logo")
	reviewtest.Equal(t, titles(""), "The report has no diff for this change; use run --json or check --json --diff")
	reviewtest.Equal(t, titles("not a diff\n"), "This diff cannot be read, so it is shown as it is")
}

func TestAnEditKeepsItsKeysBesideOthers(t *testing.T) {
	alone := Parse(reviewtest.Edit("r/a.go", "x := old(1)\n", "x := new(1)\n"), "r")[0].Hunks[0].Parts[0].Changes[0]
	for _, diff := range []string{
		reviewtest.Edit("s/b.go", "a = 1\nx := old(1)\nb = 2\n", "a = 3\nx := new(1)\nb = 4\n"),
		reviewtest.Edit("s/b.go", "a=1\nx := old(1)\n  b\n", "added\na = 1\nx := new(1)\n\tb\n"),
	} {
		hasVariant := false
		for key := range IndexOf(Parse(diff, "s"), "s").Keys() {
			hasVariant = hasVariant || key.Key() == alone.Variant
		}
		if !hasVariant {
			t.Errorf("the variant is not in\n%s", diff)
		}
	}
}

// Reviews store keys. One that changes would let a change through that was turned down.
func TestTheKeysStay(t *testing.T) {
	var keys []string
	for _, file := range Parse(reviewtest.Edit("r/vendor/a.py", "\ufeffa = 'old'\n  b\nc  d", "a = 'new'\r\nb\nc d\n")+reviewtest.Edit("r/b", "caf\xe9\n", "café\n")+
		reviewtest.Diff(unidiff.File{OldPath: "r/a.yml", NewPath: "r/a.yaml", NewMode: 0o755}, unidiff.File{NewPath: "r/n", New: []byte("n\n")}, unidiff.File{OldPath: "r/o"}), "r") {
		for _, change := range file.Changes() {
			keys = append(keys, string(change.Group[:6]+change.Variant[:6]))
		}
	}
	reviewtest.Equal(t, keys, "9302ed0acd54", "ae764e253998", "b6b9fde0cf39", "4719a4f398d4", "4543fcaffca8", "d000a82279b8",
		"54e1097ccbd5", "54e10915db60", "2ae20fcb07f9", "712d1fd21c06", "ee4f417bf873", "c8032c9cf90b")
}
