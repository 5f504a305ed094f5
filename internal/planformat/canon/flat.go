package canon

import "wvbatch/internal/planformat/scan"

// Flat reads the values that most extensions are, and finds their canonical form
// in the same pass: a scalar, or a short array or object of scalars, without
// spaces or escapes. Its twin is [scan.Scanner.Value] followed by [Writer.Value].
type Flat struct {
	members [mostFlat]flatMember
	sorted  []byte
}

const (
	mostFlat   = 8       // items in one value
	mostSorted = 1 << 20 // bytes between two calls of Reset
)

// The bounds of what [Flat.Read] takes.
const (
	FlatDepth       = 2
	LongestFlatName = scan.LongestPlain
)

// flatMember is where a name starts, after its quote, and where it and its value end.
type flatMember struct{ name, nameEnd, end int }

// Reset makes earlier results of Read invalid.
func (f *Flat) Reset() { f.sorted = f.sorted[:0] }

// Read returns the canonical form of the value at start, where it ends, and how
// many values it is made of. It returns nil for one that is not flat or not sound.
func (f *Flat) Read(data []byte, start int) (text []byte, end, values int) {
	if start >= len(data) {
		return nil, 0, 0
	}
	switch data[start] {
	case '{':
		return f.object(data, start)
	case '[':
		for end, values = start, 2; values <= mostFlat; values++ {
			end = scan.PlainScalar(data, end+1)
			if end == 0 || data[end] != ',' {
				break
			}
		}
		if end == 0 || data[end] != ']' {
			return nil, 0, 0
		}
		return data[start : end+1], end + 1, values
	}
	end = scan.PlainScalar(data, start)
	if end == 0 {
		return nil, 0, 0
	}
	return data[start:end], end, 1
}

func (f *Flat) object(data []byte, start int) (text []byte, end, values int) {
	count, moved := 0, false
	for end = start; count == 0 || data[end] == ','; count++ {
		m := flatMember{name: end + 2}
		if count == mostFlat || m.name >= len(data) || data[end+1] != '"' {
			return nil, 0, 0
		}
		m.nameEnd = scan.PlainScalar(data, end+1) - 1
		if m.nameEnd < 0 || data[m.nameEnd+1] != ':' {
			return nil, 0, 0
		}
		end = scan.PlainScalar(data, m.nameEnd+2)
		if end == 0 {
			return nil, 0, 0
		}
		at := count
		for m.end = end; at > 0; at-- {
			earlier := f.members[at-1]
			if order := scan.CompareNames(data[earlier.name:earlier.nameEnd], data[m.name:m.nameEnd]); order == 0 {
				return nil, 0, 0
			} else if order < 0 {
				break
			}
			f.members[at], moved = earlier, true
		}
		f.members[at] = m
	}
	if data[end] != '}' || moved && len(f.sorted) > mostSorted {
		return nil, 0, 0
	}
	if !moved {
		return data[start : end+1], end + 1, count + 1
	}
	from := len(f.sorted)
	separator := byte('{')
	for _, m := range f.members[:count] {
		f.sorted = append(append(f.sorted, separator), data[m.name-1:m.end]...)
		separator = ','
	}
	f.sorted = append(f.sorted, '}')
	return f.sorted[from:], end + 1, count + 1
}
