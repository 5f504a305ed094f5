package decode

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"wvbatch/internal/testutil"
	"wvbatch/plan"
)

// randomRun returns edits in order that mostly repeat one change, and its text.
func randomRun(s *testutil.Speller, count int) (edits, rest string) {
	rest = `,"before":` + s.Spell(s.Text()) + `,"after":"new` + strings.Repeat("w", s.IntN(70)) + `","provenance":"RESOLVED"` +
		[]string{"", "", `,"symbol":{"b":[1.0],"a":"é"}`, `,"endM":1, "a":[]`}[s.IntN(4)] + "}"
	list, line := make([]string, count), 0
	for i := range list {
		line += 1 + s.IntN([]int{3, 3, 3000, 1_000_000}[s.IntN(4)])
		char := s.IntN([]int{1, 10, 200, 200, 200_000_000}[s.IntN(5)])
		list[i] = fmt.Sprintf(`{"startLine":%d,"startChar":%d,"endLine":%[1]d,"endChar":%[3]d`, line, char/(1+s.IntN(1000)), char) + rest
		if s.IntN(10) == 0 {
			list[i] = strings.Replace(list[i], "new", "now", 1)
		}
	}
	return strings.Join(list, ","), rest
}

func TestVectorsReadAndWriteRunsAsWordsDo(t *testing.T) {
	read := 0
	for seed := range uint64(4000) {
		s := testutil.NewSpeller(seed, "")
		text, rest := randomRun(s, 1+s.IntN(6))
		text += "]}}"[:s.IntN(4)]
		if s.IntN(2) == 0 {
			// Most of the rules are about the head, so aim there.
			at := min(s.IntN(70), len(text)-1)
			text = text[:at] + []string{"", "0", "7", "00", ",", ".", " ", "\xb0"}[s.IntN(8)] + text[at+s.IntN(2):]
		}
		data, room := []byte(text), 1+s.IntN(6)
		got, want := make([]edit, room), make([]edit, room)
		whole, end := readRun(data, 0, []byte(rest), 3, got)
		if wantWhole, wantEnd := readRunWords(data, 0, []byte(rest), 3, want); whole != wantWhole || end != wantEnd || !slices.Equal(got, want) {
			t.Fatalf("%s\n got %d to %d, %v\nwant %d to %d, %v", text, whole, end, got, wantWhole, wantEnd, want)
		}
		read += whole
		if whole == 0 {
			continue
		}
		var pieces template
		for i := range pieces {
			pieces[i] = slices.Grow([]byte(s.Text()+s.Text()+"."), templateSlack)
		}
		if got, want := appendRun([]byte("x"), data, &pieces, got[:whole]), appendRunWords([]byte("x"), data, &pieces, want[:whole]); string(got) != string(want) {
			t.Fatalf("%s\n got %s\nwant %s", text, got, want)
		}
	}
	if read < 1000 {
		t.Errorf("only %d edits were read as runs", read)
	}
}

func planOfEdits(edits string) string {
	return fmt.Sprintf(`{"schemaVersion":%q,"operation":"x","operations":[{"kind":"modify","value":{"path":"a","sha256":%q,"edits":[%s]}}]}`, plan.Schema, plan.Hash(nil), edits)
}

func TestRunsMeanWhatSingleEditsDo(t *testing.T) {
	for seed := range uint64(300) {
		s := testutil.NewSpeller(seed, "")
		edits, _ := randomRun(s, []int{2, 5, 20, 20, 300}[s.IntN(5)])
		text := planOfEdits(edits)
		p := crossCheck(t, text)
		if p == nil {
			t.Fatalf("%s was refused", text)
		}
		general := Reader{decoder: newDecoder()}
		general.decoder.in.generalOnly = true
		got, _ := new(Reader).Read(p, 0)
		if want, err := general.Read(p, 0); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s\n got %v\nwant %v, %v", text, got, want, err)
		}
		crossCheck(t, s.Damage(text))

		// A limit must be met at the same edit.
		var options Options
		limit := []plan.Limit{plan.MaxFileEdits, plan.MaxExtensionValues, plan.MaxExtensionBytes}[s.IntN(3)]
		if err := options.Limits.Set(limit, 1+s.Int64N([]int64{30, 1500}[s.IntN(2)])); err != nil {
			t.Fatal(err)
		}
		_, fast := decodeWith(&options, text, false)
		if _, want := decodeWith(&options, text, true); !reflect.DeepEqual(fast, want) {
			t.Fatalf("%s\nfast path: %v\n  general: %v", text, fast, want)
		}
	}
}
