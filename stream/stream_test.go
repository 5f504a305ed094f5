package stream

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
	"unicode/utf16"

	"wvbatch/internal/input/spool"
	"wvbatch/internal/planformat/scan"
	"wvbatch/internal/testutil"
	"wvbatch/plan"
)

// cutAll describes each record as "LINE TEXT", or "LINE CODE" if it has no text.
func cutAll(r *Reader) (records []string) {
	for {
		record, err := r.Next()
		if errors.Is(err, io.EOF) {
			return records
		}
		if err != nil {
			records = append(records, "read error")
			continue
		}
		text, err := record.Bytes()
		if problem, ok := errors.AsType[*plan.Error](err); ok {
			text = []byte(problem.Code)
		} else if s := (scan.Scanner{Data: text, GrammarOnly: true}); bytes.Contains(text, []byte("\n")) {
			// A broken document that is the whole input may be left to validation.
			s.Value(scan.Bounds{Depth: 2000})
			if s.Err != nil {
				text = []byte(plan.ErrJSONEncoding)
			}
		}
		records = append(records, fmt.Sprintf("%d %s", record.Line(), text))
	}
}

// expectRecords reads the input whole, in pieces, and through a spool.
func expectRecords(t *testing.T, input string, limits plan.Limits, want []string) {
	t.Helper()
	readers := map[string]*Reader{
		"whole":        NewReader(strings.NewReader(input), limits),
		"byte by byte": NewReader(iotest.OneByteReader(strings.NewReader(input)), limits),
		"in pieces":    NewReader(iotest.DataErrReader(testutil.Chunked(input, 1, 20)), limits),
	}
	for how, r := range readers {
		if got := cutAll(r); !slices.Equal(got, want) {
			t.Fatalf("%q read %s:\n got %q\nwant %q", input, how, got, want)
		}
	}
}

func TestFraming(t *testing.T) {
	const broken = "JSON_ENCODING"
	for name, c := range map[string]struct {
		input string
		want  []string
	}{
		"nothing":                          {" \r\n\n", nil},
		"lines":                            {"{\"a\":1}\r\n\r\n  {\"b\":2}  ", []string{`1 {"a":1}`, `3 {"b":2}`}},
		"joined files with marks":          {"\ufeff{}\n\ufeff{}\n", []string{"1 {}", "2 {}"}},
		"documents":                        {"{\n}{\n \"a\":1\n}\n{}", []string{"1 {\n}", "2 {\n \"a\":1\n}", "5 {}"}},
		"first line ends in a brace":       {"{\"a\":{}\n,\"b\":1}\n{}", []string{"1 {\"a\":{}\n,\"b\":1}", "3 {}"}},
		"array on one line":                {`[{"a":"]"} , {},3]`, []string{`1 {"a":"]"}`, "1 {}", "1 3"}},
		"two arrays":                       {"[\n{}\n]\n[{}]\n", []string{"2 {}", "4 {}"}},
		"empty array":                      {"[ ]", nil},
		"array cut off":                    {"[{},\n{}", []string{"1 {}", "2 {}", "2 " + broken}},
		"array with a last comma":          {"[{},]\n{}", []string{"1 {}", "1 " + broken}},
		"error in an array":                {"[{},\n{x},\n{}\n]", []string{"1 {}", "2 " + broken}},
		"log line first":                   {"[INFO] go\n{}\n", []string{"1 [INFO] go", "2 {}"}},
		"cut inside a string":              {"{\"a\":\"x\n{}\n", []string{`1 {"a":"x`, "2 {}"}},
		"cut after a bracket":              {"{\"a\":[\n{}\n{}\n", []string{`1 {"a":[`, "2 {}", "3 {}"}},
		"cut after one byte":               {"{\n{}\n", []string{"1 {", "2 {}"}},
		"two cut lines":                    {"{\"a\":[\n{\"b\":\n{}\n", []string{`1 {"a":[`, `2 {"b":`, "3 {}"}},
		"raw line end in a string":         {"{\"a\":\"x\ny\"}\n{}\n", []string{`1 {"a":"x`, `2 y"}`, "3 {}"}},
		"two values on a line":             {"{}{}\n{}\n", []string{"1 {}{}", "2 {}"}},
		"repeated name in a document":      {"{\n\"a\":1,\"a\":1\n}\n{}", []string{"1 {\n\"a\":1,\"a\":1\n}", "4 {}"}},
		"error in a document":              {"{\n \"root\":x,\n \"plan\":\n{}\n}\n{}\n", []string{"1 " + broken}},
		"error on a document's line 1":     {"{\"root\":x,\"p\":\n  {}\n}\n", []string{"1 " + broken}},
		"unindented broken document":       {"{\"a\":[\n{},\n{x},\n{}\n]}\n", []string{"1 " + broken}},
		"document closed too early":        {"{\"plan\":{\n}},\"root\":\"x\"}\n", []string{"1 " + broken}},
		"job closed too early in an array": {`[{"plan":{}},"root":"x"}]`, []string{"1 " + broken}},
		"job closed a line too early":      {"{\n\"plan\":{}\n}\n,\"root\":\"x\"}", []string{"1 " + broken}},
		"jobs without roots in an array":   {`[{"plan":{}}, {"plan":{}}]`, []string{`1 {"plan":{}}`, `1 {"plan":{}}`}},
		"job cut before its plan":          {"{\"root\":\"x\",\"plan\":\n{\"schemaVersion\":1}\n{}\n", []string{"1 " + broken, "3 {}"}},
		"job cut before the next job":      {"{\"root\":\"x\",\"plan\":\n{\"plan\":{}}\n", []string{`1 {"root":"x","plan":`, `2 {"plan":{}}`}},
		"job cut before a note":            {"{\"root\":\"x\",\"plan\":\n{\"unchanged\":true}\n", []string{`1 {"root":"x","plan":`, `2 {"unchanged":true}`}},
		"end of a job without its head":    {"\"plan\":\n{\n\"schemaVersion\":1\n}\n}", []string{"1 " + broken}},
	} {
		t.Run(name, func(t *testing.T) { expectRecords(t, c.input, plan.Limits{}, c.want) })
	}
}

func TestEncodings(t *testing.T) {
	const text = "{\"a\":\"é😀\"}\r\n{}\r\n"
	want := []string{`1 {"a":"é😀"}`, "2 {}"}
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		wide, _ := binary.Append(nil, order, utf16.Encode([]rune("\ufeff"+text)))
		expectRecords(t, string(wide), plan.Limits{}, want)
		expectRecords(t, zip(string(wide)), plan.Limits{}, want)
		// A lone surrogate must spoil its record, not turn into U+FFFD.
		lone, _ := binary.Append(nil, order, []uint16{0xfeff, '"', 0xd800, '"', '\n', '{', '}'})
		expectRecords(t, string(lone), plan.Limits{}, []string{"1 \"\xff\"", "2 {}"})
	}
	expectRecords(t, zip("{}\n")+zip("{}\n"), plan.Limits{}, []string{"1 {}", "2 {}"})
	whole := zip("{}\n{\"a\":")
	expectRecords(t, whole[:len(whole)-3], plan.Limits{}, []string{"1 {}", "read error"})
}

func zip(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, text)
	w.Close()
	return out.String()
}

func TestRecordLimit(t *testing.T) {
	var limits plan.Limits
	if err := limits.Set(plan.MaxRecordBytes, 8); err != nil {
		t.Fatal(err)
	}
	expectRecords(t, "{\"a\":12}\r\n{\"a\":123}\n{\"a\":\"much longer\"}\n{}", limits, []string{`1 {"a":12}`, "2 PLAN_TOO_LARGE", "3 PLAN_TOO_LARGE", "4 {}"})
	for _, start := range []string{`{"a":"`, "{\n\"a\":\"", `[{"a":"`, ""} {
		for _, filler := range []endless{'x', ' '} {
			got := cutAll(NewReader(io.MultiReader(strings.NewReader(start), filler), limits))
			if len(got) != 1 || !strings.HasSuffix(got[0], "PLAN_TOO_LARGE") {
				t.Errorf("%q and %q for ever gave %q", start, filler, got)
			}
		}
	}
}

type endless byte

func (e endless) Read(p []byte) (int, error) {
	p[0] = byte(e)
	for n := 1; n < len(p); n *= 2 {
		copy(p[n:], p[:n])
	}
	return len(p), nil
}

func TestRecordsComeBeforeTheInputEnds(t *testing.T) {
	for _, first := range []string{"{\"a\":1}\n", "{\n\"a\":1\n}\n", `[{"a":1}`} {
		in := io.MultiReader(strings.NewReader(first), readerFunc(func() { t.Errorf("%q: the reader waited for more", first) }))
		if _, err := NewReader(in, plan.Limits{}).Next(); err != nil {
			t.Error(err)
		}
	}
}

type readerFunc func()

func (f readerFunc) Read([]byte) (int, error) {
	f()
	return 0, io.EOF
}

func TestSpoolGivesTheSameRecordsAndLeavesNoFile(t *testing.T) {
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	long := `{"a":"` + strings.Repeat("x", 3*chunkSize) + `"}`
	for _, input := range []string{long + "\n{}\n" + long, "[" + long + "," + long + "]", "{\n" + long[1:] + "\n{}", "{\"a\":[\n" + long + "\n{}\n"} {
		r := NewReader(testutil.Chunked(input, 1, 100_000), plan.Limits{})
		r.in.spoolAbove = 1000
		if got, want := cutAll(r), cutAll(NewReader(strings.NewReader(input), plan.Limits{})); len(want) < 2 || !slices.Equal(got, want) {
			t.Errorf("got %.30q, want %.30q", got, want)
		}
	}
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("the spool has a name: %v", left)
	}
}

func TestASpoolThatCannotGrowEndsTheInputWithAnError(t *testing.T) {
	long := `{"a":"` + strings.Repeat("x", 4*chunkSize) + `"}`
	for _, input := range []string{"{}\n" + long + "\n{}\n", "[{}," + long + ",{}]", "{}\n{\n" + long[1:] + "\n{}"} {
		for works := range 3 {
			r := NewReader(testutil.Chunked(input, 1, 100_000), plan.Limits{})
			r.in.spoolAbove = 1000
			r.in.extend = func(file *spool.File, view *spool.View, data []byte) ([]byte, error) {
				works--
				if works < 0 {
					return nil, syscall.ENOMEM
				}
				return extendSpool(file, view, data)
			}
			if got, want := cutAll(r), []string{"1 {}", "read error"}; !slices.Equal(got, want) {
				t.Errorf("%.10q: got %.30q, want %q", input, got, want)
			}
		}
	}
}

func randomInput(seed uint64) string {
	s := testutil.NewSpeller(seed, " \n")
	var records []string
	for range 4 {
		records = append(records, s.Spell(testutil.Object{"plan", s.Value(3, true), "b", testutil.Object{}}))
	}
	input := strings.Join(records, "\n")
	if s.IntN(4) == 0 {
		input = "[" + strings.Join(records, ",") + "]"
	}
	for range s.IntN(3) {
		input = s.Damage(input)
	}
	return input
}

func TestChunkingChangesNothing(t *testing.T) {
	for seed := range uint64(400) {
		input := randomInput(seed)
		expectRecords(t, input, plan.Limits{}, cutAll(NewReader(strings.NewReader(input), plan.Limits{})))
	}
}

func FuzzChunking(f *testing.F) {
	for seed := range uint64(20) {
		f.Add(randomInput(seed))
	}
	f.Fuzz(func(t *testing.T, input string) {
		if len(input) < 2000 && !strings.HasPrefix(input, "\x1f\x8b") {
			expectRecords(t, input, plan.Limits{}, cutAll(NewReader(strings.NewReader(input), plan.Limits{})))
		}
	})
}
