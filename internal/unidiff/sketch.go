package unidiff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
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

func (s *sketch) apply(hunks string) {
	var next []sketchLine
	taken := 0
	take := func() sketchLine {
		if taken == len(s.current) {
			s.current, s.original = append(s.current, sketchLine{original: len(s.original)}), append(s.original, "")
		}
		taken++
		return s.current[taken-1]
	}
	lines := splitLines([]byte(hunks))
	for i, line := range lines {
		text := line[1:]
		if i+1 < len(lines) && lines[i+1][0] == '\\' {
			text = strings.TrimSuffix(text, "\n")
		}
		switch line[0] {
		case '@':
			// Only a hunk of an empty file has no old line, and it starts at 0.
			var start int
			_, _ = fmt.Sscanf(line, "@@ -%d", &start)
			for taken < start-1 {
				next = append(next, take())
			}
		case '+':
			next = append(next, sketchLine{added: text})
		case ' ', '-':
			old := take()
			if old.added == "" {
				s.original[old.original] = text
			}
			if line[0] == ' ' {
				next = append(next, old)
			}
		}
	}
	s.current = append(next, s.current[taken:]...)
}

// changes returns the current lines, and where they differ from the original.
func (s *sketch) changes() (after []string, changes []lcs.Diff) {
	var settled pair
	reach := func(line int) {
		if !slices.Equal(s.original[settled.a:line], after[settled.b:]) {
			changes = append(changes, lcs.Diff{Start: settled.a, End: line, ReplStart: settled.b, ReplEnd: len(after)})
		}
		settled = pair{line + 1, len(after) + 1}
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
