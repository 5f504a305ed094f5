package decode

// The short cuts for edits, which are nearly all of a plan's bytes. Each gives
// up at anything unusual, and leaves it to the general path.

import (
	"encoding/binary"

	"wvbatch/internal/planformat/scan"
	"wvbatch/plan"
)

// repeatable is what followed the numbers of the last edit.
type repeatable struct {
	rest            []byte
	extensionValues int64
}

const (
	// These bound the time in assembly, which cannot be preempted.
	longestRest = 1024
	longestRun  = 256
)

// readUsualEdits reads up to most edits that start as [readRun] needs: all that
// repeat the last one, or else one that does not. It reports false for none.
func (r *operationReader) readUsualEdits(last *repeatable, most int64) bool {
	op := &r.op
	count := len(r.op.edits)
	op.edits = withRoom(op.edits, longestRun)
	room := op.edits[count : count+int(min(most, longestRun))]
	if r.extensions.values+longestRun*last.extensionValues > r.limit(plan.MaxExtensionValues) {
		last.rest = nil // so that the limit is met on the general path
	}
	first := &room[0]
	first.ends = [4]uint8{}
	if whole, end := readRun(r.Data, r.Pos, last.rest, int32(len(op.changes)-1), room); whole > 0 {
		op.edits, r.Pos = op.edits[:count+whole], end
		r.extensions.values += int64(whole) * last.extensionValues
		return true
	}
	start := r.Pos + int(first.ends[3])
	counted := r.extensions.values
	if start == r.Pos || r.Data[start] != ',' {
		return false
	}
	op.edits = op.edits[:count+1]
	first.change = int32(len(op.changes))
	r.Pos = start

	f := editFields{seen: 1<<len(editFields{}.numbers) - 1}
	if r.Literal(`,"before":"`) {
		f.add(0, r.openedText())
		if r.Literal(`,"after":"`) {
			f.add(1, r.openedText())
			if r.Literal(`,"provenance":"`) {
				f.add(2, r.openedText())
			}
		}
	}
	r.readEditMembers(&f, first.offset, r.Next('}'))
	*last = repeatable{}
	if r.Pos-start <= longestRest {
		*last = repeatable{r.Data[start:r.Pos], r.extensions.values - counted}
	}
	return true
}

func (f *editFields) add(index int, text scan.Text) {
	f.texts[index] = text
	f.seen |= 1 << (len(f.numbers) + index)
}

// openedText reads a string whose opening quote was just passed.
func (r *operationReader) openedText() scan.Text {
	r.Pos--
	return r.Text()
}

// readUsualModify reads as many of a modify's members as stand in the usual
// order, and reports whether there was one.
func (r *operationReader) readUsualModify() bool {
	op := &r.op
	if !r.Literal(`"path":"`) {
		return false
	}
	op.texts[source] = r.openedText()
	op.seen = 1 << source
	if r.Literal(`,"sha256":"`) {
		op.texts[sourceHash] = r.openedText()
		op.seen |= 1 << sourceHash
		if r.Literal(`,"edits":`) {
			op.seen |= 1 << edits
			r.readEdits()
		}
	}
	return true
}

// label is a text of 8 to 16 bytes, to be compared as two words.
type label struct {
	head, tail, tailMask uint64
	length               int
}

func newLabel(text string) label {
	var padded [16]byte
	copy(padded[:], text)
	return label{binary.LittleEndian.Uint64(padded[:]), binary.LittleEndian.Uint64(padded[8:]), 1<<(8*(len(text)-8)) - 1, len(text)}
}

func (l *label) at(window *[16]byte) bool {
	return binary.LittleEndian.Uint64(window[:]) == l.head && binary.LittleEndian.Uint64(window[8:])&l.tailMask == l.tail
}

// readKnownMembers reads members of editMembers, in any order and layout, for as
// long as nothing is odd about them. It reports whether there was one, and then
// stops after a value.
func (r *operationReader) readKnownMembers(f *editFields) bool {
	data, start := r.Data, r.Pos
	for i := scan.SkipSpace(data, start); len(data)-i >= 16; i = scan.SkipSpace(data, i+1) {
		window := (*[16]byte)(data[i:])
		label := &editLabels[labelSlot(window[:])]
		if label.length == 0 || f.seen&(1<<label.index) != 0 || !label.at(window) {
			break
		}
		i += label.length
		if data[i] == ' ' {
			i++
		}
		if label.index >= len(f.numbers) && data[i] != '"' {
			break
		}
		if label.index < len(f.numbers) {
			value, end := digits(data, i, maxPosition)
			if end == i || end == len(data) || data[end] != ',' && data[end] != '}' && !scan.IsSpace(data[end]) {
				break
			}
			f.numbers[label.index] = uint32(value)
			r.Pos = end
		} else {
			r.Pos = i
			f.texts[label.index-len(f.numbers)] = r.Text()
		}
		f.seen |= 1 << label.index
		i = r.Pos
		if i == len(data) || data[i] != ',' {
			break
		}
	}
	return r.Pos != start
}

// editLabels holds each of editMembers with its quotes and colon.
var editLabels = func() (table [32]struct {
	label
	index int
}) {
	for index, name := range editMembers {
		text := `"` + name + `":`
		slot := &table[labelSlot([]byte(text))]
		slot.label = newLabel(text)
		slot.index = index
	}
	return table
}()

// labelSlot is a hash that differs for each of editMembers.
func labelSlot(label []byte) byte { return (label[0] + label[7]) % 32 }
