package decode

import "wvbatch/internal/text/textedit"

// A run is a sequence of edits that differ only in their numbers, as a rename
// makes them:
//
//	{"startLine":3,"startChar":5,"endLine":3,"endChar":8,"before":…},{"startLine":…
//	└────────────────────── head ──────────────────────┘└── rest ──┘
//
// The functions here define how one is read and written. With AVX2, readRun and
// appendRun do the same in a few vector steps for each edit.

const (
	headWindow = 64 // a head is shorter than this
	headRoom   = 96 // and is read only where this much follows its start
	mostDigits = 7
)

var headLabels = [4]label{newLabel(`{"startLine":`), newLabel(`,"startChar":`), newLabel(`,"endLine":`), newLabel(`,"endChar":`)}

// readRunWords reads the edits from pos on that have a head and then rest, as
// many as fit, and returns how many and where the last ends. If it finds only
// the head of an edit, it still fills that in. rest is empty, or 32 bytes or more.
func readRunWords(data []byte, pos int, rest []byte, change int32, edits []edit) (whole, end int) {
	for end = pos; len(data)-pos >= headRoom; pos = end + 1 {
		e := edit{offset: pos, change: change}
		head := (*[headRoom]byte)(data[pos:])
		i := 0
		var numbers [4]uint64
		for n := range numbers {
			start := i + headLabels[n].length
			if !headLabels[n].at((*[16]byte)(head[i:])) {
				return whole, end
			}
			numbers[n], i = digits(head[:], start, maxPosition)
			if i == start || i-start > mostDigits || i >= headWindow || head[i]-'0' < 10 {
				return whole, end
			}
			e.ends[n] = uint8(i)
		}
		e.start = textedit.At(uint32(numbers[0]), uint32(numbers[1]))
		e.end = textedit.At(uint32(numbers[2]), uint32(numbers[3]))
		edits[whole] = e
		next := pos + i + len(rest)
		if len(rest) == 0 || next >= len(data) || string(data[pos+i:next]) != string(rest) {
			break
		}
		whole, end = whole+1, next
		if whole == len(edits) || data[end] != ',' {
			break
		}
	}
	return whole, end
}

// template is a comma and a canonical edit, cut at its numbers: endChar,
// endLine, startChar and startLine.
type template [5][]byte

// templateSlack is how far past a piece, or past its copy, a vector may reach.
const templateSlack = 32

// appendRunWords appends edits that readRun read, copying their numbers from data.
func appendRunWords(out, data []byte, t *template, edits []edit) []byte {
	for i := range edits {
		e := &edits[i]
		head := data[e.offset:]
		out = append(append(out, t[0]...), head[int(e.ends[2])+headLabels[3].length:e.ends[3]]...)
		out = append(append(out, t[1]...), head[int(e.ends[1])+headLabels[2].length:e.ends[2]]...)
		out = append(append(out, t[2]...), head[int(e.ends[0])+headLabels[1].length:e.ends[1]]...)
		out = append(append(out, t[3]...), head[headLabels[0].length:e.ends[0]]...)
		out = append(out, t[4]...)
	}
	return out
}
