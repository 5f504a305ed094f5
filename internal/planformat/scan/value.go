package scan

import (
	"bytes"
	"math"
	"strconv"
	"unicode/utf8"

	"wvbatch/internal/ui/words"
)

// Bounds limit one value.
type Bounds struct {
	Depth  int // of objects and arrays inside each other
	Values int // of any kind, in all; 0 for no bound
}

// Shape is what [Scanner.Value] learns about a value.
type Shape struct {
	Start, End int
	Values     int
	// Depth counts the value itself as 1, and scalars too.
	Depth int
	// Canonical says that the span is its own RFC 8785 form. It may be false for
	// one that is.
	Canonical bool
	// Unsafe is the offset of the first number that is negative zero or beyond
	// 2^53-1, and Infinite of the first that is beyond a float64; or -1.
	Unsafe, Infinite int
	// LongestName is in bytes.
	LongestName int
}

// Value reads and checks any value.
func (s *Scanner) Value(bounds Bounds) Shape {
	s.Peek()
	shape := Shape{Start: s.Pos, Canonical: true, Unsafe: -1, Infinite: -1}
	s.value(&shape, bounds, 1)
	shape.End = s.Pos
	return shape
}

func (s *Scanner) value(shape *Shape, bounds Bounds, depth int) {
	before := s.Pos
	c := s.Peek()
	shape.Canonical = shape.Canonical && s.Pos == before
	shape.Depth = max(shape.Depth, depth)
	shape.Values++
	switch {
	case bounds.Values > 0 && shape.Values > bounds.Values:
		s.Fail(TooMany, s.Pos, "there are too many values")
	case (c == '{' || c == '[') && depth > bounds.Depth:
		s.Fail(TooDeep, s.Pos, "objects and arrays are nested too deeply")
	case c == '{':
		s.object(shape, bounds, depth)
	case c == '[':
		for more := s.open(shape, ']'); more; more = s.next(shape, ']') {
			s.value(shape, bounds, depth+1)
		}
	case c == '"':
		if s.Text().Form == Irregular {
			shape.Canonical = false
		}
	case c == '-' || c-'0' < 10:
		s.number(shape)
	default:
		s.word(c)
	}
}

// open and next are Open and Next, noting any white space.
func (s *Scanner) open(shape *Shape, closer byte) bool {
	s.noteSpace(shape, s.Pos+1)
	return s.Open(closer)
}

func (s *Scanner) next(shape *Shape, closer byte) bool {
	s.noteSpace(shape, s.Pos)
	return s.Next(closer)
}

func (s *Scanner) noteSpace(shape *Shape, offset int) {
	if offset < len(s.Data) && s.Data[offset] <= ' ' {
		shape.Canonical = false
	}
}

func (s *Scanner) object(shape *Shape, bounds Bounds, depth int) {
	first := len(s.names)
	var index map[string]struct{}
	for more := s.open(shape, '}'); more; more = s.next(shape, '}') {
		before := s.Pos
		name, offset := s.Name()
		shape.LongestName = max(shape.LongestName, len(name))
		earlier := s.names[first:]
		// A name without escapes or spaces around it takes two quotes and a colon more.
		if s.Pos-before != len(name)+3 || len(earlier) > 0 && CompareNames(earlier[len(earlier)-1], name) >= 0 {
			shape.Canonical = false
		}
		if !s.GrammarOnly {
			// While the value is canonical its names ascend, so none repeats.
			if !shape.Canonical && repeats(name, earlier, &index) {
				s.Repeated(name, offset)
			}
			s.names = append(s.names, name)
		}
		s.value(shape, bounds, depth+1)
	}
	clear(s.names[first:])
	s.names = s.names[:first]
}

// repeats searches a few names one by one, and many through an index.
func repeats(name []byte, earlier [][]byte, index *map[string]struct{}) bool {
	if len(earlier) <= 16 {
		for _, other := range earlier {
			if bytes.Equal(other, name) {
				return true
			}
		}
		return false
	}
	if *index == nil {
		*index = make(map[string]struct{})
	}
	for _, other := range earlier[len(*index):] {
		(*index)[string(other)] = struct{}{}
	}
	_, found := (*index)[string(name)]
	return found
}

// Repeated fails because a name stands twice in one object.
func (s *Scanner) Repeated(name []byte, offset int) {
	s.Fail(Content, offset, "the name "+words.Quote(name)+" is repeated in one object")
}

func (s *Scanner) number(shape *Shape) {
	start := s.Pos
	token, integer := s.Number()
	if s.GrammarOnly || s.Err != nil || Exact(token, integer) {
		return
	}
	shape.Canonical = false
	value := Float(token)
	if shape.Unsafe < 0 && (math.Abs(value) > 1<<53-1 || value == 0 && math.Signbit(value)) {
		shape.Unsafe = start
	}
	if shape.Infinite < 0 && math.IsInf(value, 0) {
		shape.Infinite = start
	}
}

// Exact reports whether a number is safe and canonical as it stands. A float64
// keeps 15 digits, so it prints a plain decimal that short as it was written.
func Exact(token []byte, integer bool) bool {
	if len(token) > 15 {
		return false
	}
	if integer {
		return string(token) != "-0"
	}
	// ECMAScript drops zeros at the end, and takes an exponent below 1e-6.
	zeros := 0
	for _, c := range token {
		if c > '9' {
			return false
		}
		if c == '0' {
			zeros++
		}
	}
	return zeros <= 6 && token[len(token)-1] != '0'
}

// Float returns the value of a scanned number, an infinity if it is too large.
func Float(token []byte) float64 {
	value, _ := strconv.ParseFloat(string(token), 64) // a range error comes with the infinity
	return value
}

func (s *Scanner) word(first byte) {
	for _, word := range [...]string{"true", "false", "null"} {
		if word[0] != first {
			continue
		}
		for i := range len(word) {
			if !s.Literal(word[i : i+1]) {
				s.Unexpected(s.Pos, "the rest of "+word)
			}
		}
		return
	}
	s.Unexpected(s.Pos, "a value")
}

// CompareNames orders names by their UTF-16 code units, as RFC 8785 does.
func CompareNames(a, b []byte) int {
	for i := range min(len(a), len(b)) {
		if x, y := a[i], b[i]; x != y {
			// UTF-8 sorts the same, except that characters beyond U+FFFF (first
			// byte 0xF0 and up) are surrogates, and precede U+E000 (0xEE) to U+FFFF.
			if x >= 0xEE && y >= 0xEE && (x >= 0xF0) != (y >= 0xF0) {
				return int(y) - int(x)
			}
			return int(x) - int(y)
		}
	}
	return len(a) - len(b)
}

// Check returns the first thing wrong with data as one JSON value, or nil.
func Check(data []byte, depth int, release func()) (Shape, *Error) {
	s := Scanner{Data: data, Release: release}
	shape := s.Value(Bounds{Depth: depth})
	s.End()
	return shape, s.Err
}

// Pointer returns the RFC 6901 pointer of the innermost value or name that
// begins at or before offset. The data must be sound up to there.
func Pointer(data []byte, offset int, release func()) string {
	// Each level is skipped over once, so keep only enough for a name at offset.
	s := Scanner{Data: data[:min(len(data), offset+32<<10)], Release: release, GrammarOnly: true}
	var pointer []byte
	for c := s.Peek(); (c == '{' || c == '[') && s.Pos < offset; c = s.Peek() {
		step, found := s.descend(c+2, offset) // '}' and ']' come two after their partners
		if !found {
			break
		}
		step = bytes.ReplaceAll(bytes.ReplaceAll(step, []byte("~"), []byte("~0")), []byte("/"), []byte("~1"))
		pointer = append(append(pointer, '/'), bytes.ToValidUTF8(step, []byte(string(utf8.RuneError)))...)
	}
	return string(pointer)
}

// descend moves to the value of the item that holds offset.
func (s *Scanner) descend(closer byte, offset int) (step []byte, found bool) {
	index := int64(0)
	for more := s.Open(closer); more; more = s.Next(closer) {
		s.Peek()
		if s.Pos > offset {
			break
		}
		if closer == '}' {
			step, _ = s.Name()
		} else {
			step = strconv.AppendInt(step[:0], index, 10)
		}
		if s.Err != nil {
			break
		}
		start := s.Pos
		s.Skip()
		if s.Pos > offset || s.Err != nil {
			s.Pos, s.Err = start, nil
			return step, true
		}
		index++
	}
	return nil, false
}
