package diff

// Comparing files that may be large. Numbering the lines of a text takes several times
// its size, so of a large one only the stretches that differ are compared.

import (
	"bytes"
	"iter"
)

// largeText is the size from which files are cut. Where lines repeat, an edit may then
// get another place than [Edits] gives it, so a fingerprint depends on this too.
const largeText = 16 << 20

// EditsOfFile is [Edits] for a file of any size.
func EditsOfFile(before, after []byte) (edits []Edit) {
	for s := range stretches(before, after, largeText) {
		for _, edit := range Edits(string(before[s.from.a:s.to.a]), string(after[s.from.b:s.to.b])) {
			edits = append(edits, Edit{s.from.a + edit.Start, s.from.a + edit.End, edit.Text})
		}
	}
	return edits
}

// CompareFile returns the hunks that turn one file into another.
func CompareFile(before, after []byte) []Hunk { return compareFile(before, after, largeText) }

func compareFile(before, after []byte, large int) (hunks []Hunk) {
	var counted, passed pair // bytes, and the lines in them
	for s := range stretches(before, after, large) {
		lead := lastLines(before[:s.from.a], contextLines)
		trail := firstLines(before[s.to.a:], contextLines)
		start := pair{s.from.a - len(lead), s.from.b - len(lead)}
		passed.a += countLines(before[counted.a:start.a])
		passed.b += countLines(after[counted.b:start.b])
		counted = start

		a := Split(string(before[start.a : s.to.a+len(trail)]))
		b := Split(string(after[start.b : s.to.b+len(trail)]))
		// A change that slid into the context would have too little of it.
		head := countLines(lead)
		tail := len(Split(string(trail)))
		changes := Lines(a[head:len(a)-tail], b[head:len(b)-tail])
		for i, c := range changes {
			changes[i] = Change{c.Start + head, c.End + head, c.NewStart + head, c.NewEnd + head}
		}
		for _, h := range Hunks(a, b, changes) {
			h.OldStart += passed.a
			h.NewStart += passed.b
			hunks = append(hunks, h)
		}
	}
	return hunks
}

// stretch is whole lines of each text, as offsets in bytes.
type stretch struct{ from, to pair }

// meetingLines lie between two stretches, so that their hunks cannot touch.
const meetingLines = 2*contextLines + 1

// stretches yields all that differs, in order. Texts below a size make one stretch.
func stretches(a, b []byte, large int) iter.Seq[stretch] {
	return func(yield func(stretch) bool) {
		from := pair{}
		end := pair{len(a), len(b)}
		if max(len(a), len(b)) < large {
			yield(stretch{from, end})
			return
		}
		head := commonHead(a, b)
		tail := commonTail(a[head:], b[head:])
		from = pair{head, head}
		end = pair{len(a) - tail, len(b) - tail}
		for from != end {
			meeting := meet(a[from.a:end.a], b[from.b:end.b])
			to := pair{from.a + meeting.a, from.b + meeting.b}
			if !yield(stretch{from, to}) {
				return
			}
			same := commonHead(a[to.a:end.a], b[to.b:end.b])
			from = pair{to.a + same, to.b + same}
		}
	}
}

// meet returns a place where two texts go on with the same lines, or else their ends. It
// takes only lines that are not repeated nearby, and looks twice as far each time.
func meet(a, b []byte) pair {
	for reach := 256; reach < len(a); reach *= 2 {
		start := reach + len(firstLines(a[reach:], 1))
		lines := firstLines(a[start:], meetingLines)
		if countLines(lines) < meetingLines {
			break
		}
		probe, near := a[start-1:start+len(lines)], 2*(start+len(lines)) // with the line end before them
		inB := onlyPlace(b[:min(near, len(b))], probe)
		if inB >= 0 && onlyPlace(a[:min(near, len(a))], probe) >= 0 {
			return pair{start, inB + 1}
		}
	}
	return pair{len(a), len(b)}
}

func onlyPlace(text, part []byte) int {
	place := bytes.Index(text, part)
	if place < 0 || bytes.Contains(text[place+1:], part) {
		return -1
	}
	return place
}

// commonHead returns the length of the whole lines that two texts start with.
func commonHead(a, b []byte) int {
	return bytes.LastIndexByte(a[:commonPrefix(a, b)], '\n') + 1
}

// commonTail returns the length of the lines that two texts end with, after a common line end.
func commonTail(a, b []byte) int {
	n := commonSuffix(a, b)
	return n - len(firstLines(a[len(a)-n:], 1))
}

func countLines(text []byte) int { return bytes.Count(text, []byte("\n")) }

func firstLines(text []byte, count int) []byte {
	rest := text
	for range count {
		_, rest, _ = bytes.Cut(rest, []byte("\n"))
	}
	return text[:len(text)-len(rest)]
}

// lastLines takes a text of whole lines.
func lastLines(text []byte, count int) []byte {
	start := len(text)
	for ; count > 0 && start > 0; count-- {
		start = bytes.LastIndexByte(text[:start-1], '\n') + 1
	}
	return text[start:]
}
