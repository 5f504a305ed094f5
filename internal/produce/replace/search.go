package replace

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"wvbatch/internal/produce"
)

// A finder returns the edits for one file's contents.
type finder func(data []byte) []produce.Edit

// notWord matches the characters for which isWord is false.
const notWord = `[^\pL\pM\pN_]`

func isWord(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsNumber(r) || r >= utf8.RuneSelf && unicode.IsMark(r)
}

func findLiteral(literal, with string, word bool) finder {
	needle := []byte(literal)
	return func(data []byte) (edits []produce.Edit) {
		for from := 0; ; {
			i := bytes.Index(data[from:], needle)
			if i < 0 {
				return edits
			}
			start, end := from+i, from+i+len(needle)
			if word {
				before, _ := utf8.DecodeLastRune(data[:start])
				after, _ := utf8.DecodeRune(data[end:])
				if isWord(before) || isWord(after) {
					from = start + 1
					continue
				}
			}
			edits, from = append(edits, produce.Edit{Start: start, End: end, Text: with}), end
		}
	}
}

func findRegexp(pattern, with string, word bool) (finder, error) {
	parsed, err := syntax.Parse(pattern, syntax.Perl&^syntax.OneLine)
	if err != nil {
		return nil, fmt.Errorf("--regex: %w", err)
	}
	re, err := regexp.Compile(parsed.String())
	if err != nil {
		return nil, fmt.Errorf("--regex: %w", err)
	}
	if err := checkGroups(re, with); err != nil {
		return nil, err
	}
	matches := func(data []byte) [][]int { return re.FindAllSubmatchIndex(data, -1) }
	if word {
		if matches, err = wordMatches(re); err != nil {
			return nil, fmt.Errorf("--regex: %w", err)
		}
	}
	template, wantsEnd := []byte(with), strings.Contains(pattern, `\z`)
	return func(data []byte) (edits []produce.Edit) {
		for _, match := range matches(data) {
			// To ^ and $, what follows the last line feed would be one more line.
			if match[0] == len(data) && !wantsEnd && (len(data) == 0 || data[len(data)-1] == '\n') {
				break
			}
			edits = append(edits, produce.Edit{Start: match[0], End: match[1], Text: string(re.Expand(nil, template, data, match))})
		}
		return edits
	}, nil
}

// wordMatches finds the matches of re that have no word character on either
// side. Filtering plain matches would miss "ab" in a|ab, and \b knows only
// ASCII, so the neighbours become part of the expression.
func wordMatches(re *regexp.Regexp) (func([]byte) [][]int, error) {
	body := `(` + re.String() + `)(?:` + notWord + `|\z)`
	first, err := regexp.Compile(`(?:\A|` + notWord + `)` + body)
	if err != nil {
		return nil, err
	}
	later := regexp.MustCompile(notWord + body)
	return func(data []byte) (matches [][]int) {
		if !re.Match(data) {
			return nil
		}
		for from, next := 0, first; ; next = later {
			match := next.FindSubmatchIndex(data[from:])
			if match == nil {
				return matches
			}
			match = match[2:]
			for i := range match {
				if match[i] >= 0 {
					match[i] += from
				}
			}
			matches = append(matches, match)
			// The last character of a match may be the next one's neighbour.
			_, size := utf8.DecodeLastRune(data[match[0]:match[1]])
			from = match[1] - size
		}
	}, nil
}

var groupReference = regexp.MustCompile(`\$(?:\$|\{([\pL\p{Nd}_]+)\}|([\pL\p{Nd}_]+)|\{)`)

var sedReference = regexp.MustCompile(`\\(?:g<)?([1-9])`)

// checkGroups refuses a reference that Expand would replace with nothing, or
// copy into the files as it stands.
func checkGroups(re *regexp.Regexp, template string) error {
	references := groupReference.FindAllStringSubmatch(template, -1)
	if sed := sedReference.FindStringSubmatch(template); sed != nil && len(references) == 0 && re.NumSubexp() > 0 {
		return fmt.Errorf("--with has %s, which would be plain text; write ${%s} for the group, or (?:...) in --regex if the text is meant", sed[0], sed[1])
	}
	for _, reference := range references {
		if reference[0] == "${" {
			return errors.New("--with has a ${ that names no group; write ${1} or ${name}, and $$ for a dollar sign")
		}
		name := reference[1] + reference[2]
		number, err := strconv.Atoi(name)
		numbered := err == nil && number <= re.NumSubexp() && strconv.Itoa(number) == name
		if name != "" && !numbered && re.SubexpIndex(name) < 0 {
			return fmt.Errorf("--with has %s, but --regex has no group %q; write ${1}x for group 1 before x, and $$ for a dollar sign", reference[0], name)
		}
	}
	return nil
}
