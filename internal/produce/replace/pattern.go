package replace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"

	"wvbatch/internal/produce"
)

// pattern is what to look for, and what to put in its place.
type pattern struct {
	literal []byte   // nil for a regular expression
	program *program // nil for a literal
	word    bool
	// foreign matches where the pattern's letters outside ASCII may stand in
	// another encoding. It is nil if there are none.
	foreign *program

	with     string
	withCRLF string         // for a match on a line that ends so
	expander *regexp.Regexp // nil if with names no group

	// A pattern that names a CR or a byte order mark sees them in the files.
	namesCR, namesMark bool
	// namesEnd says that it may match after the last line feed.
	namesEnd bool

	// mostEdits ends the search of a file with errTooManyEdits.
	mostEdits int64
}

var errTooManyEdits = errors.New("too many edits")

func newPattern(o Options) (p *pattern, err error) {
	p = &pattern{word: o.Word, with: o.With, mostEdits: math.MaxInt64}
	if o.Escapes {
		p.with, err = unescape(o.With)
		if err != nil {
			return nil, err
		}
	}
	p.withCRLF = strings.ReplaceAll(strings.ReplaceAll(p.with, "\r\n", "\n"), "\n", "\r\n")
	parsed := &syntax.Regexp{Op: syntax.OpLiteral, Rune: []rune(o.Pattern)}
	named := parsed.Rune
	if o.Regex {
		parsed, err = p.setRegexp(o.Pattern)
		if err != nil {
			return nil, err
		}
		named = namedRunes(o.Pattern)
	} else {
		p.literal = []byte(o.Pattern)
	}
	p.namesCR = slices.Contains(named, '\r')
	p.namesMark = slices.Contains(named, '\ufeff')
	if blurForeign(parsed) {
		p.foreign, err = compile(parsed)
	}
	return p, err
}

func (p *pattern) setRegexp(source string) (parsed *syntax.Regexp, err error) {
	parsed, err = syntax.Parse(source, syntax.Perl&^syntax.OneLine)
	if err == nil {
		p.program, err = compile(parsed)
	}
	if err != nil {
		return nil, fmt.Errorf("--regex: %w", err)
	}
	p.namesEnd = strings.Contains(source, `\z`)
	if !strings.ContainsAny(p.with, `$\`) {
		return parsed, nil
	}
	p.expander, err = regexp.Compile(source)
	if err != nil {
		return nil, fmt.Errorf("--regex: %w", err)
	}
	return parsed, checkGroups(p.expander, p.with)
}

// namedRunes returns the characters that a valid regular expression spells out,
// plainly or by an escape. Its parse cannot tell: \s and [^\n] hold a CR too.
func namedRunes(source string) []rune {
	named := []rune(source)
	for _, escape := range regexp.MustCompile(`(?s)\\(?:Q.*?(?:\\E|$)|x\{\w+\}|x\w\w|[0-7]{1,3}|.)`).FindAllString(source, -1) {
		if parsed, err := syntax.Parse(escape, syntax.Perl); err == nil && parsed.Op == syntax.OpLiteral {
			named = append(named, parsed.Rune...)
		}
	}
	return named
}

// blurForeign makes each literal character outside ASCII match any byte that is
// not UTF-8, and reports whether there was one.
func blurForeign(re *syntax.Regexp) (found bool) {
	if re.Op == syntax.OpLiteral {
		re.Rune = slices.Clone(re.Rune) // the program shares them
		for i, r := range re.Rune {
			if r >= utf8.RuneSelf && r != utf8.RuneError {
				re.Rune[i], found = utf8.RuneError, true
			}
		}
	}
	for _, sub := range re.Sub {
		found = blurForeign(sub) || found
	}
	return found
}

// subject returns a source as the pattern sees it.
func (p *pattern) subject(source []byte) *subject {
	if p.namesCR || p.literal != nil && bytes.IndexByte(p.literal, '\n') < 0 {
		return &subject{text: source}
	}
	return withoutCR(source)
}

// edits returns the replacements in a source, of which s is the subject.
func (p *pattern) edits(ctx context.Context, s *subject, source []byte) (edits []produce.Edit, err error) {
	ends := lineEnds{source: source}
	addsLines := !p.namesCR && p.with != p.withCRLF
	var changing int64
	add := func(start, end int, groups []int) (hasRoom bool) {
		edit := produce.Edit{Start: s.inSource(start), End: s.inSource(end), Text: p.with}
		if addsLines && ends.isCRLF(edit.Start) {
			edit.Text = p.withCRLF
		}
		if p.expander != nil {
			for i, pos := range groups {
				groups[i] = s.inSource(pos) // -1 stays
			}
			edit.Text = string(p.expander.Expand(nil, []byte(edit.Text), source, groups))
		}
		edits = append(edits, edit)
		if edit.Text != string(source[edit.Start:edit.End]) {
			changing++
		}
		return changing <= p.mostEdits
	}
	if p.literal != nil {
		for start := p.index(s, 0); start >= 0 && add(start, start+len(p.literal), nil); {
			start = p.index(s, start+len(p.literal))
		}
	} else {
		err = p.program.eachMatch(ctx, s, p.word, func(match []int) bool {
			// To ^ and $, what follows the last line feed would be one more line.
			text := s.text
			isOnALine := match[0] < len(text) || p.namesEnd || len(text) > 0 && text[len(text)-1] != '\n'
			return !isOnALine || add(match[0], match[1], match)
		})
	}
	if changing > p.mostEdits {
		return nil, errTooManyEdits
	}
	return edits, err
}

// index returns the next match of a literal, or -1.
func (p *pattern) index(s *subject, from int) int {
	for {
		i := indexOf(s.text[from:], p.literal)
		if i < 0 {
			return -1
		}
		start := from + i
		if !p.word || !s.wordBefore(start) && !s.wordAfter(start+len(p.literal)) {
			return start
		}
		from = start + 1
	}
}
