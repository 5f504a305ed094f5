package textedit

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"wvbatch/plan"
)

// offsetsOf is the naive model: every valid position with its byte offset.
func offsetsOf(text string) (map[Position]int, []Position) {
	offsets, order := map[Position]int{}, []Position{}
	line, char := uint32(1), uint32(0)
	for offset, r := range text + "$" {
		offsets[At(line, char)], order = offset, append(order, At(line, char))
		char += uint32(utf16.RuneLen(r))
		if r == '\n' {
			line, char = line+1, 0
		}
	}
	return offsets, order
}

func model(text string, edits []Edit) (string, plan.Reason, int) {
	offsets, _ := offsetsOf(text)
	for _, e := range edits {
		_, start := offsets[e.Start]
		if _, end := offsets[e.End]; !start || !end {
			return "", plan.ReasonPositionOutOfRange, e.Index
		}
	}
	for _, e := range edits {
		if text[offsets[e.Start]:offsets[e.End]] != string(e.Before) {
			return "", plan.ReasonBeforeMismatch, e.Index
		}
	}
	for _, e := range slices.Backward(edits) {
		text = text[:offsets[e.Start]] + string(e.After) + text[offsets[e.End]:]
	}
	return text, "", 0
}

func randomText(random *rand.Rand, most int) string {
	pieces := []string{"a", "bc", "\n", "\n", "\r\n", "\r", "é", "中", "😀", "\ufeff", strings.Repeat("x", 70)}
	var text strings.Builder
	for range random.IntN(most) {
		text.WriteString(pieces[random.IntN(len(pieces))])
	}
	return text.String()
}

// randomEdits are sorted and do not overlap. Now and then one does not fit.
func randomEdits(random *rand.Rand, text string) []Edit {
	offsets, valid := offsetsOf(text)
	points := make([]Position, 2*random.IntN(6))
	for i := range points {
		points[i] = valid[random.IntN(len(valid))]
		if random.IntN(40) == 0 {
			points[i] += []Position{1, 100, At(1, 0), At(500, 0)}[random.IntN(4)]
		}
	}
	slices.Sort(points)
	var edits []Edit
	for pair := range slices.Chunk(points, 2) {
		e := Edit{Start: pair[0], End: pair[random.IntN(2)], After: []byte(randomText(random, 4)), Index: len(edits)}
		if start, end := offsets[e.Start], offsets[e.End]; start <= end && random.IntN(40) > 0 {
			e.Before = []byte(text[start:end])
		}
		edits = append(edits, e)
	}
	return edits
}

func compareWithModel(t *testing.T, text string, seed uint64) plan.Reason {
	edits := randomEdits(rand.New(rand.NewPCG(seed, 0)), text)
	want, reason, index := model(text, edits)
	got, rejection := Apply(nil, []byte(text), edits)
	if rejection != nil || reason != "" {
		if rejection == nil || rejection.Reason != reason || rejection.Index != index {
			t.Fatalf("%q with %v: got %+v, want %q for edit %d", text, edits, rejection, reason, index)
		}
		return reason
	}
	if string(got) != want || Growth(edits) != int64(len(want)-len(text)) {
		t.Fatalf("%q with %v: got %q, want %q", text, edits, got, want)
	}
	if back, ok := Revert(nil, got, edits); !ok || string(back) != text {
		t.Fatalf("%q with %v: reverted to %q, %v", text, edits, back, ok)
	}
	// Whatever Revert makes of another text, the edits must lead back to that text.
	if back, ok := Revert(nil, []byte(text), edits); ok {
		if again, _, _ := model(string(back), edits); again != text {
			t.Fatalf("%q with %v: reverted to %q, which gives %q", text, edits, back, again)
		}
	}
	return ""
}

func TestAgreesWithModel(t *testing.T) {
	outcomes := map[plan.Reason]int{}
	for seed := range uint64(3000) {
		random := rand.New(rand.NewPCG(seed, 1))
		outcomes[compareWithModel(t, randomText(random, 1+random.IntN(150)), seed)]++
	}
	if len(outcomes) != 3 {
		t.Errorf("the outcomes were only %v", outcomes)
	}
}

func FuzzApply(f *testing.F) {
	f.Add("a\r\n😀b\n\n"+strings.Repeat("line\n", 80), uint64(1))
	f.Fuzz(func(t *testing.T, text string, seed uint64) {
		if utf8.ValidString(text) {
			compareWithModel(t, text, seed)
		}
	})
}

func TestManyEditsOnOneLine(t *testing.T) {
	edits := make([]Edit, 100_000)
	for i := range edits {
		edits[i] = Edit{Start: At(1, uint32(3*i+2)), End: At(1, uint32(3*i+3)), Before: []byte("a"), After: []byte("bb")}
	}
	got, rejection := Apply(nil, []byte(strings.Repeat("😀a", len(edits))), edits)
	if rejection != nil || string(got) != strings.Repeat("😀bb", len(edits)) {
		t.Errorf("got %.30q, %v", got, rejection)
	}
}
