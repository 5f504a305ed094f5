package unidiff

import (
	"slices"
	"strings"

	"wvbatch/internal/text/diff"
)

// sketch is a file as far as hunks reveal it. That is enough: each line near a
// net change was in some hunk, as context if nothing else.
type sketch struct {
	original []string // "" for a line that no hunk has shown
	current  []sketchLine
}

// sketchLine is a line of the original, or else an added text.
type sketchLine struct {
	original int
	added    string
}

// sketchOf returns a sketch whose current lines are all known.
func sketchOf(contents string) (s sketch) {
	for line := range strings.Lines(contents) {
		s.current = append(s.current, sketchLine{added: line})
	}
	return s
}

// reveal returns a current line, and notes its text if that is given.
func (s *sketch) reveal(index int, text string) sketchLine {
	if index == len(s.current) {
		s.current = append(s.current, sketchLine{original: len(s.original)})
		s.original = append(s.original, "")
	}
	line := s.current[index]
	if line.added == "" && text != "" {
		s.original[line.original] = text
	}
	return line
}

func (s *sketch) apply(hunks []diff.Hunk) {
	var next []sketchLine
	taken := 0
	for _, h := range hunks {
		for ; taken < h.Skipped(); taken++ {
			next = append(next, s.reveal(taken, ""))
		}
		for _, line := range h.Lines {
			if line.Op == '+' {
				next = append(next, sketchLine{added: line.Text})
				continue
			}
			if old := s.reveal(taken, line.Text); line.Op == ' ' {
				next = append(next, old)
			}
			taken++
		}
	}
	s.current = append(next, s.current[taken:]...)
}

// originalOf returns the whole original, given the whole of the current contents.
func (s *sketch) originalOf(current []byte) []byte {
	for i, line := range diff.Split(string(current)) {
		s.reveal(i, line)
	}
	return []byte(strings.Join(s.original, ""))
}

// changes returns the current lines, and where they differ from the original.
func (s *sketch) changes() (after []string, changes []diff.Change) {
	var next diff.Change // its starts are the first lines not yet accounted for
	reach := func(line int) {
		next.End = line
		next.NewEnd = len(after)
		if !slices.Equal(s.original[next.Start:line], after[next.NewStart:]) {
			changes = append(changes, next)
		}
		next = diff.Change{Start: line + 1, NewStart: len(after) + 1}
	}
	for _, line := range s.current {
		text := line.added
		if text == "" {
			reach(line.original)
			text = s.original[line.original]
		}
		after = append(after, text)
	}
	reach(len(s.original))
	return after, changes
}
