package replace

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"

	"wvbatch/internal/produce"
	pt "wvbatch/internal/produce/producetest"
)

// replaced returns the new contents, then any obstacle and the lines in doubt.
func replaced(t *testing.T, o Options, contents string) string {
	search, err := New(o)
	pt.Must(t, err)
	file := &produce.File{Data: []byte(contents)}
	found, err := search.pattern.search(t.Context(), file)
	pt.Must(t, err)
	if file.Obstacle != nil && len(found.edits) > 0 {
		return "left out"
	}
	result := produce.Edited(file.Data, found.edits)
	for _, note := range found.doubts {
		result += fmt.Sprint(" doubt ", note.Line)
	}
	return result
}

type example struct {
	Options
	text, want string
}

func wide(text string, bigEndian bool) (encoded string) {
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		pair := []byte{byte(unit), byte(unit >> 8)}
		if bigEndian {
			slices.Reverse(pair)
		}
		encoded += string(pair)
	}
	return encoded
}

func TestAFileGivesOneResultHoweverItIsSaved(t *testing.T) {
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	for _, c := range []example{
		{Options{Pattern: "a.", With: "$1"}, "a.a.ab", "$1$1ab"},
		{Options{Pattern: "err", With: "x", Word: true}, "err errs _err éerr err\u0301 😀err(err)", "x errs _err éerr err\u0301 😀x(x)"},
		{Options{Pattern: "a a", With: "x", Word: true}, "ba a a", "ba x"},
		{Options{Pattern: `(\w+)\.(?P<call>\w+)`, With: "${call}($1)$$", Regex: true}, "a.b c.d", "b(a)$ d(c)$"},
		{Options{Pattern: `(a|ab)(c)?`, With: "<$1$2>", Regex: true, Word: true}, "ab a éa ac", "<ab> <a> éa <ac>"},
		{Options{Pattern: `^`, With: "> ", Regex: true}, "a\nb\n", "> a\n> b\n"},
		{Options{Pattern: `$`, With: ";", Regex: true}, "a\nb", "a;\nb;"},
		{Options{Pattern: `\z`, With: "c\n", Regex: true}, "a\n", "a\nc\n"},
		{Options{Pattern: `\Aa`, With: "x", Regex: true, Word: true}, "a a\na", "x a\na"},
		{Options{Pattern: `b*`, With: "x", Regex: true, Word: true}, "a  b", "a x x"},
		{Options{Pattern: `^port=.*$`, With: "port=2", Regex: true}, "port=1\nhost\n", "port=2\nhost\n"},
		{Options{Pattern: `[ \t]+$`, Regex: true}, "a \n\t\nb ", "a\n\nb"},
		{Options{Pattern: `^b\n`, Regex: true}, "a\nb\nc\n", "a\nc\n"},
		{Options{Pattern: `(?s)<(.*)>`, With: `[\n$1\t\\]`, Regex: true, Escapes: true}, "😀<a\nb>", "😀[\na\nb\t\\]"},
		{Options{Pattern: "a\nb", With: "b\nc\na"}, "a\nb\n", "b\nc\na\n"},
		{Options{Pattern: "b", With: "b\nc"}, "a\nb", "a\nb\nc"},
		{Options{Pattern: "a", With: `\n`}, "a\n", "\\n\n"},
		{Options{Pattern: `\bcaf\b`, With: "bar", Regex: true}, "caf café écaf 😀caf", "bar café écaf 😀bar"},
		{Options{Pattern: `\bété\b|\Bé`, With: "x", Regex: true}, "été café é", "x cafx é"},
		{Options{Pattern: `(a){0}b`, With: "<$1>", Regex: true}, "b", "<>"},
	} {
		for name, save := range map[string]func(string) string{
			"plain":    func(text string) string { return text },
			"CRLF":     crlf,
			"BOM":      func(text string) string { return "\ufeff" + text },
			"UTF-16LE": func(text string) string { return wide(crlf(text), false) },
			"UTF-16BE": func(text string) string { return wide(text, true) },
		} {
			if got := replaced(t, c.Options, save(c.text)); got != save(c.want) {
				t.Errorf("%+v on %q as %s gave %q, want %q", c.Options, c.text, name, got, save(c.want))
			}
		}
	}
}

func TestLineEndsAndEncodings(t *testing.T) {
	for _, c := range []example{
		{Options{Pattern: "a", With: "b\nc"}, "a\r\na\na", "b\r\nc\r\nb\nc\nb\nc"},
		{Options{Pattern: `a(\r?)$`, With: "b$1\nc", Regex: true}, "a\r\n", "b\r\nc\n"},
		{Options{Pattern: `\x0D\n`, With: "\n", Regex: true}, "a\r\n", "a\n"},
		{Options{Pattern: `\\r.*`, With: "x", Regex: true}, "\\r\r\n", "x\r\n"},
		{Options{Pattern: "\r\n", With: "\n"}, "a\r\n", "a\n"},
		{Options{Pattern: "\n", With: "\r\n"}, "a\r\nb\n", "a\r\nb\r\n"},
		{Options{Pattern: `\A\x{FEFF}`, Regex: true}, "\ufeffa", "a"},

		{Options{Pattern: `^(.*)=old$`, With: "$1=new", Regex: true}, "caf\xe9=old\n", "caf\xe9=new\n"},
		{Options{Pattern: "caf", With: "bar", Word: true}, "caf\ncaf\xe9", "bar\ncaf\xe9 doubt 2"},
		{Options{Pattern: `\bcaf\b`, With: "bar", Regex: true}, "caf\xe9 caf", "caf\xe9 bar doubt 1"},
		{Options{Pattern: "café", With: "bar"}, "\ncaf\xe9", "\ncaf\xe9 doubt 2"},
		{Options{Pattern: "café", With: "thé"}, "café \xff", "thé \xff"},
		{Options{Pattern: `\`, With: "/"}, "a\\b\n\x95\\\\", "a/b\n\x95\\/ doubt 2"}, // in Shift JIS, 表 ends in a backslash
		{Options{Pattern: "2020", With: "2026"}, "\xa92020", "\xa92026"},
		{Options{Pattern: "s", With: "z"}, "caf\xe9s caf\xe9.", "caf\xe9z caf\xe9."},
		{Options{Pattern: "a", With: "é"}, "a\xe9", "left out"},
		{Options{Pattern: "a", With: "b"}, wide("a", false) + "\x00\xd8x", "left out"},
		{Options{Pattern: "a", With: "b"}, wide("\x00a", false), wide("\x00a", false)},
	} {
		if got := replaced(t, c.Options, c.text); got != c.want {
			t.Errorf("%+v on %q gave %q, want %q", c.Options, c.text, got, c.want)
		}
	}
}

func TestHint(t *testing.T) {
	for _, c := range []struct {
		Options
		wanted bool
	}{
		{Options{With: `a\nb`}, true},
		{Options{With: `"a"\tb`, Pattern: `\t`, Regex: true}, true},
		{Options{With: `a\nb`, Escapes: true}, false},
		{Options{With: `print("a\n")`}, false},
		{Options{With: `b\n`, Pattern: `a\n`}, false},
		{Options{With: `a\\n`}, false},
	} {
		if hint := c.Hint(); (hint != "") != c.wanted {
			t.Errorf("%+v gave %q", c.Options, hint)
		}
	}
}

func TestLiteralAndRegexAgree(t *testing.T) {
	piece := rapid.SampledFrom([]string{"a", "a", "é", "-", " ", "\n", "\r\n", "😀", "_"})
	rapid.Check(t, func(r *rapid.T) {
		o := Options{Pattern: strings.Join(rapid.SliceOfN(piece, 1, 3).Draw(r, "pattern"), ""), With: "x\n", Word: rapid.Bool().Draw(r, "word")}
		text := strings.Join(rapid.SliceOf(piece).Draw(r, "text"), "")
		literal := replaced(t, o, text)
		o.Pattern, o.Regex = regexp.QuoteMeta(o.Pattern), true
		if regex := replaced(t, o, text); literal != regex {
			r.Fatalf("literal %q, regex %q", literal, regex)
		}
	})
}

func randomRegexp(t *rapid.T, depth int) string {
	atoms := []string{"a", "b", "ab", "€", ".", `(?s:.)`, `[^a]`, `(?i:A)`, "^", "$", `\b`, `\B`, `\A`, `\z`, `\n`, ""}
	if depth == 0 {
		return rapid.SampledFrom(atoms).Draw(t, "atom")
	}
	form := rapid.SampledFrom([]string{"XY", "XY", "(X|Y)", "(X)*Y", "(?:X)+Y", "X(Y)?", "(X)*?Y", "(X){1,2}?Y", "(?:X|Y)*", "X"}).Draw(t, "form")
	return strings.NewReplacer("X", randomRegexp(t, depth-1), "Y", randomRegexp(t, depth-1)).Replace(form)
}

func TestTheMachineAgreesWithPackageRegexp(t *testing.T) {
	piece := rapid.SampledFrom([]string{"a", "a", "b", "€", " ", "\n", strings.Repeat("a", pagePlaces-3)})
	rapid.Check(t, func(t *rapid.T) {
		source := "(?m)" + randomRegexp(t, rapid.IntRange(0, 3).Draw(t, "depth"))
		parsed, err := syntax.Parse(source, syntax.Perl)
		if err != nil {
			t.Fatal(err)
		}
		program, err := compile(parsed)
		if err != nil {
			t.Fatal(err)
		}
		re := regexp.MustCompile(source)
		for range 5 {
			text := []byte(strings.Join(rapid.SliceOfN(piece, 0, 8).Draw(t, "text"), ""))
			got, _ := program.matches(context.Background(), &subject{text: text}, false)
			if want := re.FindAllSubmatchIndex(text, -1); !slices.EqualFunc(got, want, slices.Equal) {
				t.Fatalf("%s: got %v, want %v", source, got, want)
			}
		}
	})
}

// counted is a context that is asked once in 65,536 steps of a machine.
type counted struct {
	context.Context
	calls, most int
}

func (c *counted) Err() error {
	c.calls++
	if c.calls > c.most {
		return context.Canceled
	}
	return nil
}

func TestALongLineTakesLinearTimeAndCanBeInterrupted(t *testing.T) {
	const n = 60_000
	text := []byte(strings.Repeat("old(1);", n))
	for _, source := range []string{`old(.*never)?`, `(\w*)*\(|.*never`} {
		p, err := newPattern(Options{Pattern: source, With: "x\n", Regex: true})
		pt.Must(t, err)
		if edits, err := p.edits(&counted{most: 20 * len(text) >> 16}, p.subject(text), text); len(edits) != n || err != nil {
			t.Errorf("%s: %d edits, %v", source, len(edits), err)
		}
		if edits, err := p.edits(&counted{}, p.subject(text), text); len(edits) >= n || !errors.Is(err, context.Canceled) {
			t.Errorf("%s, interrupted: %d edits, %v", source, len(edits), err)
		}
	}
}
