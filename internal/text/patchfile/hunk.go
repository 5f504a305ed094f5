package patchfile

import (
	"strconv"
	"strings"

	"wvbatch/internal/text/diff"
	"wvbatch/internal/ui/words"
)

// body reads the two name lines and the hunks.
func (p *parser) body(e *Entry) error {
	before, after := p.names(e)
	if !strings.HasPrefix(p.peek(0), "@@ -") {
		return p.errorf("a hunk must follow the names of a file")
	}
	for strings.HasPrefix(p.peek(0), "@@ -") {
		e.HunkLines = append(e.HunkLines, p.next+1)
		h, err := p.hunk()
		if err != nil {
			return err
		}
		e.Hunks = append(e.Hunks, h)
	}
	// A file's real time may be the epoch that diff -N gives a missing one.
	first := e.Hunks[0]
	emptied := len(e.Hunks) == 1 && first.NewStart == 0 && first.NewCount == 0
	e.Created = e.Created || before.name == "" || before.absent() && first.OldStart == 0
	e.Deleted = e.Deleted || after.name == "" || after.absent() && emptied
	if emptied && !e.Deleted && after.translated() {
		p.next = e.Line - 1
		return p.errorf("%s may mean that the file is deleted; make the diff with LC_ALL=C", words.Quote(after.stamp))
	}

	p.skipBlank()
	// The exception starts the signature of a mail.
	if line := p.peek(0); line != "" && isOp(line[0]) && !p.atNames() && trim(line) != "--" {
		return p.errorf("the hunk has more lines than its header says")
	}
	return nil
}

func (p *parser) names(e *Entry) (before, after side) {
	before = parseSide(p.peek(0)[len("--- "):], " (old)")
	after = parseSide(p.peek(1)[len("+++ "):], " (new)")
	if e.Old == "" {
		e.Old, e.New = before.name, after.name
	}
	p.next += 2
	return before, after
}

func (p *parser) skipBlank() {
	for p.next < len(p.lines) && p.trimmed(p.next) == "" {
		p.next++
	}
}

func isOp(c byte) bool { return c == ' ' || c == '-' || c == '+' }

func (p *parser) hunk() (h diff.Hunk, err error) {
	start := p.next + 1
	ranges, _, closed := strings.Cut(strings.TrimPrefix(p.peek(0), "@@ -"), " @@")
	oldRange, newRange, _ := strings.Cut(ranges, " +")
	if !closed || !parseRange(oldRange, &h.OldStart, &h.OldCount) || !parseRange(newRange, &h.NewStart, &h.NewCount) {
		return h, p.errorf("%s is no hunk header", words.Quote(p.peek(0)))
	}
	p.next++
	for oldLeft, newLeft := h.OldCount, h.NewCount; oldLeft > 0 || newLeft > 0; {
		if p.next == len(p.lines) {
			return h, p.errorf("the diff ends inside a hunk")
		}
		line := diff.Line{Op: p.lines[p.next][0], Text: p.lines[p.next][1:]}
		if p.peek(0) == "" { // context whose space was trimmed
			line = diff.Line{Op: ' ', Text: p.lines[p.next]}
		}
		if line.Op != '+' {
			oldLeft--
		}
		if line.Op != '-' {
			newLeft--
		}
		if !isOp(line.Op) || oldLeft < 0 || newLeft < 0 {
			return h, p.errorf("the hunk has other lines than its header on line %d says", start)
		}
		p.next++
		if strings.HasPrefix(p.peek(0), `\`) {
			line.Text = strings.TrimSuffix(line.Text, "\n")
			p.next++
		}
		h.Lines = append(h.Lines, line)
	}
	return h, nil
}

// parseRange reads "start,count", or "start" for one line.
func parseRange(text string, start, count *int) bool {
	first, second, counted := strings.Cut(text, ",")
	if !counted {
		second = "1"
	}
	a, errA := strconv.ParseUint(first, 10, 30)
	b, errB := strconv.ParseUint(second, 10, 30)
	*start, *count = int(a), int(b)
	return errA == nil && errB == nil
}
