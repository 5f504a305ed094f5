// Package testutil helps the tests: it finds outside programs, and spells JSON in
// all the ways that mean the same.
package testutil

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"unicode/utf16"
)

// Object keeps its members in order, as pairs of a name and a value.
type Object []any

// Number is written as it stands.
type Number string

// Speller writes values. Each of its habits is off unless set.
type Speller struct {
	*rand.Rand
	Shuffle, Escape bool
	Space           string // the characters that may stand between tokens
}

// NewSpeller returns a speller with random habits.
func NewSpeller(seed uint64, space string) *Speller {
	s := &Speller{Rand: rand.New(rand.NewPCG(seed, 0))}
	s.Shuffle = s.IntN(2) == 0
	s.Escape = s.IntN(2) == 0
	if s.IntN(2) == 0 {
		s.Space = space
	}
	return s
}

// Spell returns JSON for an Object, []any, string, Number, int, bool or nil.
func (s *Speller) Spell(value any) string {
	var items []string
	switch v := value.(type) {
	case Object:
		for i := 0; i < len(v); i += 2 {
			items = append(items, s.gap()+s.Spell(v[i])+s.gap()+":"+s.gap()+s.Spell(v[i+1])+s.gap())
		}
		if s.Shuffle {
			s.Rand.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
		}
		return "{" + strings.Join(items, ",") + s.gap() + "}"
	case []any:
		for _, item := range v {
			items = append(items, s.gap()+s.Spell(item)+s.gap())
		}
		return "[" + strings.Join(items, ",") + s.gap() + "]"
	case string:
		return s.quote(v)
	case nil:
		return "null"
	}
	return fmt.Sprint(value)
}

func (s *Speller) gap() string {
	if s.Space == "" || s.IntN(2) == 0 {
		return ""
	}
	return string(s.Space[s.IntN(len(s.Space))])
}

func (s *Speller) quote(text string) string {
	var out strings.Builder
	for _, r := range text {
		short := strings.IndexRune("\"\\\b\f\n\r\t/", r)
		switch odd := s.Escape && s.IntN(6) == 0; {
		case odd && r != '/' || short < 0 && r < ' ':
			for _, unit := range utf16.Encode([]rune{r}) {
				fmt.Fprintf(&out, []string{`\u%04x`, `\u%04X`}[s.IntN(2)], unit)
			}
		case short >= 0 && (r != '/' || odd):
			out.WriteString(`\` + `"\bfnrt/`[short:short+1])
		default:
			out.WriteRune(r)
		}
	}
	return `"` + out.String() + `"`
}

// Text returns a short string of the characters that trip JSON readers.
func (s *Speller) Text() string {
	alphabet := []rune("aab19 /\"\\{}[]:,\n\t\x00\x1f\x7fé\u2028\ue000\uffff😀\U0010ffff")
	text := make([]rune, s.IntN(1+s.IntN(40)))
	for i := range text {
		text[i] = alphabet[s.IntN(len(alphabet))]
	}
	return string(text)
}

// Value returns a value of at most the depth. With safe, its numbers may stand in a plan.
func (s *Speller) Value(depth int, safe bool) any {
	switch kind := s.IntN(7); {
	case kind == 0 && depth > 1:
		object := Object{}
		seen := map[string]bool{}
		for range s.IntN(1 + s.IntN(30)) {
			if name := s.Text(); !seen[name] {
				object = append(object, name, s.Value(depth-1, safe))
				seen[name] = true
			}
		}
		return object
	case kind == 1 && depth > 1:
		array := make([]any, s.IntN(5))
		for i := range array {
			array[i] = s.Value(depth-1, safe)
		}
		return array
	case kind == 2:
		return []any{true, false, nil}[s.IntN(3)]
	case kind == 3:
		return s.IntN(2000) - 1000
	case kind == 4:
		return s.number(safe)
	}
	return s.Text()
}

func (s *Speller) number(safe bool) Number {
	value := s.NormFloat64() * math.Pow10(s.IntN(24)-12)
	if anyBits := math.Float64frombits(s.Uint64()); !safe && !math.IsNaN(anyBits) && !math.IsInf(anyBits, 0) {
		value = []float64{anyBits, value * 1e12, math.Copysign(0, -1)}[s.IntN(3)]
	}
	digits := -1
	if value > 0 && s.IntN(2) == 0 {
		digits = s.IntN(12)
	}
	return Number(strconv.FormatFloat(value, "eEff"[s.IntN(4)], digits, 64))
}

// Damage deletes, repeats or inserts a few bytes.
func (s *Speller) Damage(text string) string {
	at := s.IntN(len(text))
	end := min(len(text), at+1+s.IntN(1+s.IntN(20)))
	switch s.IntN(3) {
	case 0:
		return text[:at] + text[end:]
	case 1:
		return text[:end] + text[at:]
	}
	junk := []string{`"`, `\`, `,`, `:`, `{`, `}`, `[`, `]`, `0`, `-`, `.`, `e`, ` `, "\x01", "\xff", "\xed\xa0\x80", `\ud800`, `\udc00`, `1e999`, `null`}
	return text[:at] + junk[s.IntN(len(junk))] + text[at:]
}

// Chunked returns a reader that gives text in pieces of random size, up to most.
func Chunked(text string, seed uint64, most int) io.Reader {
	return &chunked{strings.NewReader(text), rand.New(rand.NewPCG(seed, 1)), most}
}

type chunked struct {
	text   io.Reader
	random *rand.Rand
	most   int
}

func (c *chunked) Read(p []byte) (int, error) {
	return c.text.Read(p[:min(len(p), 1+c.random.IntN(c.most))])
}
