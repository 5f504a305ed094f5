package patch

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"wvbatch/internal/text/diff"
	"wvbatch/internal/ui/words"
)

// placer finds where in one file each hunk belongs.
//
// A hunk belongs at the line that it names, and otherwise at the one place where
// it matches. Context that is missing on one side ties it to that end of the
// file: without that rule, a hunk that appends would fit again after every run.
type placer struct {
	lines []string
	// certain says that the file is the one that the diff was made from.
	certain  bool
	backward bool
	// fills says that a hunk at line 0 is for an empty file.
	fills bool

	moved   bool
	matched int
	shifted bool             // whether the last hunk lay at another line
	index   map[string][]int // the places of each line, made on demand
}

// Errors continue "the hunk on line N".
var errPastEnd = errors.New("starts past the end of the file")

// place returns the number of lines before the hunk's old ones.
func (p *placer) place(h diff.Hunk) (start int, err error) {
	var old []string
	for _, line := range h.Lines {
		if line.Op != '+' {
			old = append(old, line.Text)
		}
	}
	start, err = p.find(h, old)
	if err == nil {
		p.shifted = start != h.Skipped()
		p.moved = p.moved || p.shifted
		p.matched += len(old)
	}
	return start, err
}

func (p *placer) find(h diff.Hunk, old []string) (int, error) {
	named := h.Skipped()
	last := len(p.lines) - len(old)
	head, tail, hasContext := edges(h.Lines)
	switch {
	case p.certain && p.matches(old, named):
		return named, nil
	case len(old) == 0:
		return named, p.checkInsertion(named)
	case !hasContext:
	case len(tail) > 0 && p.matches(old, last) && (len(head) == 0 || last == 0):
		return last, nil
	case onlyAdds(tail):
		return 0, p.mismatchAt(old, named, "adds to the end of the file, which has other lines there")
	case onlyAdds(head) && named == 0 && p.matches(old, 0):
		return 0, nil
	case onlyAdds(head) && named == 0:
		return 0, p.mismatchAt(old, 0, "")
	case len(tail) > 0:
		p.moved = true // the file goes on where the diff saw it end
	}
	if !p.shifted && p.matches(old, named) {
		return named, nil
	}
	// A rerun would find a bare deletion's lines somewhere else, and delete those too.
	if !hasContext && (h.NewCount == 0 || p.backward) {
		return 0, p.mismatchAt(old, named, "has no context, and the lines above it have moved")
	}
	switch places := p.search(old); len(places) {
	case 0:
		return 0, p.mismatchAt(old, named, "")
	case 1:
		return places[0], nil
	default:
		return 0, fmt.Errorf("has moved, and matches both at line %d and at line %d; make the diff against this checkout, or with more context", places[0]+1, places[1]+1)
	}
}

func (p *placer) checkInsertion(named int) error {
	switch {
	case named > len(p.lines):
		return errPastEnd
	case p.shifted:
		return errors.New("has no context, and the lines above it have moved; make the diff against this checkout")
	case named == 0 && p.fills && len(p.lines) > 0:
		return errors.New("fills an empty file, but the file has lines; to add lines at the top, make the diff with context")
	}
	return nil
}

// edges returns the changed lines before a hunk's first line of context, and
// those after its last.
func edges(lines []diff.Line) (head, tail []diff.Line, hasContext bool) {
	first := slices.IndexFunc(lines, isContext)
	if first < 0 {
		return nil, nil, false
	}
	end := len(lines)
	for !isContext(lines[end-1]) {
		end--
	}
	return lines[:first], lines[end:], true
}

func isContext(line diff.Line) bool { return line.Op == ' ' }

// lacksContext reports whether a hunk has no context, though there are lines above it.
func lacksContext(h diff.Hunk) bool {
	return h.Skipped() > 0 && !slices.ContainsFunc(h.Lines, isContext)
}

func onlyAdds(lines []diff.Line) bool {
	return len(lines) > 0 && !slices.ContainsFunc(lines, func(line diff.Line) bool { return line.Op != '+' })
}

func (p *placer) matches(old []string, start int) bool {
	return start >= 0 && start+len(old) <= len(p.lines) && slices.Equal(p.lines[start:start+len(old)], old)
}

// search returns up to two places at which old matches. It tries only those of
// its rarest line, so many hunks do not each walk the whole file.
func (p *placer) search(old []string) (places []int) {
	if p.index == nil {
		p.index = make(map[string][]int, len(p.lines))
		for i, line := range p.lines {
			p.index[line] = append(p.index[line], i)
		}
	}
	rarest := 0
	for i, line := range old {
		if len(p.index[line]) < len(p.index[old[rarest]]) {
			rarest = i
		}
	}
	for _, at := range p.index[old[rarest]] {
		if p.matches(old, at-rarest) {
			places = append(places, at-rarest)
			if len(places) == 2 {
				break
			}
		}
	}
	return places
}

// mismatchAt names the first line from start on that differs from old, or else
// gives the other reason.
func (p *placer) mismatchAt(old []string, start int, otherwise string) error {
	advice := "make the diff against this checkout"
	for i, wanted := range old {
		line := max(start, 0) + i
		if line >= len(p.lines) {
			return fmt.Errorf("does not fit: the file ends where the diff has %s on line %d; %s", words.Quote(wanted), line+1, advice)
		}
		if found := p.lines[line]; found != wanted {
			if strings.TrimRight(found, "\r\n") == strings.TrimRight(wanted, "\r\n") {
				advice = "the line ends differ"
			}
			return fmt.Errorf("does not fit: line %d is %s, but the diff has %s; %s", line+1, words.Quote(found), words.Quote(wanted), advice)
		}
	}
	if otherwise == "" {
		otherwise = "names a line that no file has"
	}
	return fmt.Errorf("%s; %s", otherwise, advice)
}
