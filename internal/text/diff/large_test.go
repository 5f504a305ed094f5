package diff

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// drawTexts edits a few places of a text in which each line has one of so many numbers.
func drawTexts(random *rand.Rand, numbers int) (before, after string) {
	line := func() string { return fmt.Sprintln("line", random.IntN(numbers)) }
	lines := make([]string, random.IntN(600))
	for i := range lines {
		lines[i] = line()
	}
	before = strings.Join(lines, "")
	for range random.IntN(6) {
		start := random.IntN(len(lines) + 1)
		added := make([]string, random.IntN(40)/(1+random.IntN(20)))
		for i := range added {
			added[i] = line()
		}
		lines = slices.Replace(lines, start, min(start+random.IntN(4), len(lines)), added...)
	}
	after = strings.Join(lines, "")
	if random.IntN(4) == 0 {
		before = strings.TrimSuffix(before, "\n")
	}
	if random.IntN(4) == 0 {
		after = strings.TrimSuffix(after, "\n")
	}
	return before, after
}

func TestStretchesGiveTheHunksOfTheWholeText(t *testing.T) {
	random, severalStretches := rand.New(rand.NewPCG(1, 2)), 0
	for range 2000 {
		before, after := drawTexts(random, 1<<40)
		a, b := Split(before), Split(after)
		if got, want := compareFile([]byte(before), []byte(after), 0), Hunks(a, b, Lines(a, b)); !reflect.DeepEqual(got, want) {
			t.Fatalf("from %q to %q:\n got %v\nwant %v", before, after, got, want)
		}
		if len(slices.Collect(stretches([]byte(before), []byte(after), 0))) > 1 {
			severalStretches++
		}
	}
	if severalStretches < 500 {
		t.Errorf("only %d texts were cut in the middle", severalStretches)
	}
}

func TestStretchesOfRepeatedLinesGiveHunksThatApply(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		before, after := drawTexts(random, 1+random.IntN(4))
		old, done := Split(before), 0
		var got strings.Builder
		for _, h := range compareFile([]byte(before), []byte(after), 0) {
			got.WriteString(strings.Join(old[done:h.Skipped()], ""))
			done = h.Skipped()
			if h.NewStart-min(h.NewCount, 1) != len(Split(got.String())) {
				t.Fatalf("from %q to %q: the new side of %v is misplaced", before, after, h)
			}
			trailing := 0
			for _, line := range h.Lines {
				trailing++
				if line.Op != ' ' {
					trailing = 0
				}
				if line.Op != '+' {
					done++
				}
				if line.Op != '-' {
					got.WriteString(line.Text)
				}
			}
			// Git takes a hunk with less context for one at the end of the file.
			if trailing < contextLines && done < len(old) {
				t.Fatalf("from %q to %q: %v has too little context", before, after, h)
			}
		}
		got.WriteString(strings.Join(old[done:], ""))
		if got.String() != after {
			t.Fatalf("from %q to %q: got %q", before, after, &got)
		}
	}
}

func TestEditsOfALargeFileAreInTheirPlaces(t *testing.T) {
	var text []byte
	for i := 0; len(text) < largeText; i++ {
		text = fmt.Appendf(text, "row %d of a table that has many of them\n", i)
	}
	before := string(text)
	after := strings.NewReplacer("row 7 ", "line 7 ", "row 300000 ", "row three ").Replace(before)
	first, second := strings.Index(before, "row 7 "), strings.Index(before, "300000")
	want := []Edit{{first, first + 3, "line"}, {second, second + 6, "three"}}
	if got := EditsOfFile(text, []byte(after)); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
