package diff

// contextLines is how many unchanged lines a hunk shows around a change.
const contextLines = 3

// Hunk is a run of changes with the lines around them. Its numbers are those of
// a unified diff: lines count from 1, and a side with no lines starts at the
// line before the hunk.
type Hunk struct {
	OldStart, OldCount int
	NewStart, NewCount int
	Lines              []Line
}

// Line is one line of a hunk.
type Line struct {
	// Op is ' ' for a line of both sides, '-' for an old one and '+' for a new one.
	Op byte
	// Text includes the line end, which only a file's last line may lack.
	Text string
}

// Skipped returns the number of old lines before the hunk.
func (h Hunk) Skipped() int { return h.OldStart - min(h.OldCount, 1) }

// Hunks gives changes their context, and joins those whose context would touch.
func Hunks(before, after []string, changes []Change) (hunks []Hunk) {
	for len(changes) > 0 {
		n := 1
		for n < len(changes) && changes[n].Start-changes[n-1].End <= 2*contextLines {
			n++
		}
		first, last := changes[0], changes[n-1]
		lead := min(contextLines, first.Start)
		trail := min(contextLines, len(before)-last.End)
		var h Hunk
		h.OldStart, h.OldCount = span(first.Start-lead, last.End+trail)
		h.NewStart, h.NewCount = span(first.NewStart-lead, last.NewEnd+trail)
		h.Lines = make([]Line, 0, h.OldCount+n)
		next := first.Start - lead
		for _, change := range changes[:n] {
			h.add(' ', before[next:change.Start])
			h.add('-', before[change.Start:change.End])
			h.add('+', after[change.NewStart:change.NewEnd])
			next = change.End
		}
		h.add(' ', before[next:next+trail])
		hunks = append(hunks, h)
		changes = changes[n:]
	}
	return hunks
}

func span(from, to int) (start, count int) { return min(from+1, to), to - from }

func (h *Hunk) add(op byte, lines []string) {
	for _, text := range lines {
		h.Lines = append(h.Lines, Line{op, text})
	}
}
