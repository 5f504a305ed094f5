package changes

// Cutting the changed lines of a hunk into small blocks, so that an edit stays the same
// edit beside another one, and in a file that a formatter has been through.

import (
	"slices"
	"strings"

	"wvbatch/internal/text/diff"
)

// editing is what the edits of one file have in common.
type editing struct {
	place             string
	spacingThatCounts spacing
	// recoding is nil unless the file's encoding changes.
	recoding *Change
}

// splitter makes the parts of one hunk.
type splitter struct {
	editing
	parts []Part
	// usualEnds are those of the lines that stay.
	usualEnds lineEnds
	// markChange is nil unless the next block is the one that gains or loses the byte order mark.
	markChange *Change
	// mayJoin says that the last part is a block that replaces no words.
	mayJoin bool
}

func (e editing) splitHunk(from diff.Hunk) Hunk {
	s := splitter{editing: e, markChange: e.byteOrderMarkChange(from)}
	for _, line := range from.Lines {
		if line.Op == ' ' {
			s.usualEnds |= lineEndsOf(line.Text)
		}
	}
	for rest := from.Lines; len(rest) > 0; {
		size := slices.IndexFunc(rest, isAnchor)
		if size < 0 {
			size = len(rest)
		}
		size = max(size, 1)
		s.addSection(rest[:size])
		rest = rest[size:]
	}
	for i := range s.parts {
		if s.parts[i].Changes != nil {
			s.parts[i].nameVariants()
		}
	}
	return Hunk{Old: max(from.OldStart, 1), New: max(from.NewStart, 1), Parts: s.parts}
}

// isAnchor is true of a line that stays, unless it is one such as "}", which a diff may have matched by chance.
func isAnchor(line diff.Line) bool {
	return line.Op == ' ' && (strings.ContainsFunc(line.Text, isInWord) || mayHideBytes(line.Text))
}

// addSection takes an anchor, or the lines between two. Where a formatter has been, a diff
// may match the wrong empty line, and so add some lines before it and remove them after it.
func (s *splitter) addSection(lines []diff.Line) {
	isMatchedAnew := countUnevenRuns(lines) > 1
	var removed, added []string
	for _, line := range lines {
		if line.Op == ' ' && !isMatchedAnew {
			s.addRun(removed, added)
			removed, added = removed[:0], added[:0]
			s.addSame(line.Text)
			continue
		}
		if line.Op != '+' {
			removed = append(removed, line.Text)
		}
		if line.Op != '-' {
			added = append(added, line.Text)
		}
	}
	s.addRun(removed, added)
}

// countUnevenRuns counts those that do not add as many lines as they remove.
func countUnevenRuns(lines []diff.Line) (count int) {
	growth := 0
	for i, line := range lines {
		switch line.Op {
		case '-':
			growth--
		case '+':
			growth++
		}
		if endsRun := line.Op == ' ' || i == len(lines)-1; endsRun && growth != 0 {
			count, growth = count+1, 0
		}
	}
	return count
}

func (s *splitter) addSame(line string) {
	s.parts = append(s.parts, Part{Same: line})
	s.mayJoin = false
}

// addRun first pairs the lines that differ only in white space.
func (s *splitter) addRun(removed, added []string) {
	if len(removed) == 0 || len(added) == 0 || len(removed)+len(added) == 2 {
		s.addStretch(removed, added)
		return
	}
	done, doneAdded := 0, 0
	end := diff.Change{Start: len(removed), End: len(removed), NewStart: len(added), NewEnd: len(added)}
	for _, stretch := range append(diff.Lines(squeezeEach(removed), squeezeEach(added)), end) {
		for ; done < stretch.Start; done, doneAdded = done+1, doneAdded+1 {
			s.addLines(removed[done:done+1], added[doneAdded:doneAdded+1])
		}
		s.addStretch(removed[stretch.Start:stretch.End], added[stretch.NewStart:stretch.NewEnd])
		done, doneAdded = stretch.End, stretch.NewEnd
	}
}

// addStretch goes line by line where it can. Lines that are written anew stay together.
func (s *splitter) addStretch(removed, added []string) {
	if len(removed) != len(added) {
		s.addUneven(removed, added)
		return
	}
	isReflowed := func() bool { return squeeze(strings.Join(removed, "")) == squeeze(strings.Join(added, "")) }
	if len(removed) < 2 || isReflowed() {
		s.addLines(removed, added)
		return
	}
	done := 0
	for i := range removed {
		if compared := compareWords(removed[i], added[i]); !compared.isRewrite {
			s.addLines(removed[done:i], added[done:i])
			s.addBlock(removed[i], added[i], compared)
			done = i + 1
		}
	}
	s.addLines(removed[done:], added[done:])
}

// addUneven looks among lines that are written anew for those that have only been edited.
func (s *splitter) addUneven(removed, added []string) {
	const mostPairs = 400
	before, after := strings.Join(removed, ""), strings.Join(added, "")
	if whole := compareWords(before, after); !whole.isRewrite || len(removed)*len(added) > mostPairs {
		s.addBlock(before, after, whole)
		return
	}
	done, doneAdded := 0, 0
	for i := range removed {
		for j := doneAdded; j < len(added); j++ {
			if compared := compareWords(removed[i], added[j]); compared.keepsHalf && !compared.isRewrite {
				s.addLines(removed[done:i], added[doneAdded:j])
				s.addBlock(removed[i], added[j], compared)
				done, doneAdded = i+1, j+1
				break
			}
		}
	}
	s.addLines(removed[done:], added[doneAdded:])
}

func (s *splitter) addLines(removed, added []string) {
	if before, after := strings.Join(removed, ""), strings.Join(added, ""); before != "" || after != "" {
		s.addBlock(before, after, compareWords(before, after))
	}
}

func (s *splitter) addBlock(before, after string, compared comparison) {
	if before == after && !mayHideBytes(before) {
		s.addSame(before)
		return
	}
	block := Part{Removed: compared.removed, Added: compared.added, Changes: s.changesOf(before, after, compared)}
	replacesNoWords := len(compared.swaps) == 0
	isOneGroup := func(a, b Change) bool { return a.Group == b.Group }
	if last := len(s.parts) - 1; s.mayJoin && replacesNoWords && slices.EqualFunc(s.parts[last].Changes, block.Changes, isOneGroup) {
		s.parts[last].Removed = joinPieces(s.parts[last].Removed, block.Removed)
		s.parts[last].Added = joinPieces(s.parts[last].Added, block.Added)
		return
	}
	s.parts = append(s.parts, block)
	s.mayJoin = replacesNoWords
}

// joinPieces keeps unchanged and changed text in turn, with an empty change between the two.
func joinPieces(first, second []string) []string { return append(append(first, ""), second...) }

func squeezeEach(lines []string) []string {
	squeezed := make([]string, len(lines))
	for i, line := range lines {
		squeezed[i] = squeeze(line)
	}
	return squeezed
}

func squeeze(text string) string {
	return strings.Map(func(r rune) rune {
		if isBlank(r) {
			return -1
		}
		return r
	}, text)
}
