package claim

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func slotsOf(rules Rules, operations []Operation) ([]Slot, *Conflict) {
	return Slots(rules, len(operations), func(i int) Operation { return operations[i] })
}

func TestRules(t *testing.T) {
	for text, want := range map[string]struct{ portable, extended bool }{
		"a>a b>c c>b":    {true, true},
		"a>A":            {false, true},
		">a >A":          {false, true},
		"a> >a":          {false, true},
		"a>b >a":         {false, true},
		"a> >a/b":        {false, true},
		"a>a/b":          {false, true},
		"a/b> a/c> >a":   {false, true},
		"a> >A/b >a.c":   {false, true},
		"a> a>b":         {false, false},
		"a>a >a":         {false, false},
		"a>c b>c":        {false, false},
		">a >a.b >a/b":   {false, false},
		"a> >a/b a/b/c>": {false, false},
		"a> >a >a/b":     {false, false},
		"a> >a/b a/c>":   {false, false},
	} {
		var operations []Operation
		for op := range strings.FieldsSeq(text) {
			from, to, _ := strings.Cut(op, ">")
			operations = append(operations, Operation{from, to})
		}
		_, portable := slotsOf(Portable, operations)
		_, extended := slotsOf(Extended, operations)
		if (portable == nil) != want.portable || (extended == nil) != want.extended {
			t.Errorf("%s: got %v and %v, want %+v", text, portable, extended, want)
		}
	}
}

func TestSlotsOfOneKeyAreNeighbours(t *testing.T) {
	slots, _ := slotsOf(Extended, []Operation{{"b", "B"}, {"", "a"}, {"C", "b"}})
	want := []Slot{{"a", -1, 1, "a"}, {"B", -1, 0, "b"}, {"b", 0, 2, "b"}, {"C", 2, -1, "c"}}
	if !slices.Equal(slots, want) {
		t.Errorf("got %v, want %v", slots, want)
	}
}

func TestSetAgreesWithSlots(t *testing.T) {
	paths := []string{"", "", "", "a", "A", "a.b", "a/b", "a/B", "a/b.c", "a/b/c", "a/b/c/d", "A/b", "b", "b/a"}
	for seed := range uint64(2000) {
		random, rules := rand.New(rand.NewPCG(seed, 0)), Rules(seed%2)
		set := NewSet(rules)
		var held []Operation
		for range 12 {
			op := Operation{paths[random.IntN(len(paths))], paths[random.IntN(len(paths))]}
			if len(held) > 0 && op == (Operation{}) {
				set.Remove(held[0])
				held = held[1:]
			} else if op != (Operation{}) {
				_, want := slotsOf(rules, append(held, op))
				if got := set.Add(op); (got == nil) != (want == nil) {
					t.Fatalf("rules %d, %v and then %v: got %v, want %v", rules, held, op, got, want)
				} else if got == nil {
					held = append(held, op)
				}
			}
		}
	}
}
