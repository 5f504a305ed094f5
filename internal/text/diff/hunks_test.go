package diff

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestHunksRebuildTheFile(t *testing.T) {
	someLines := rapid.SliceOfN(rapid.Map(rapid.IntRange(0, 30), func(n int) string { return fmt.Sprintln(n) }), 0, 300)
	rapid.Check(t, func(t *rapid.T) {
		before, after := someLines.Draw(t, "before"), someLines.Draw(t, "after")
		got := slices.Clone(before)
		for _, h := range slices.Backward(CompareFile([]byte(strings.Join(before, "")), []byte(strings.Join(after, "")))) {
			var lines []string
			for _, line := range h.Lines {
				if line.Op != '-' {
					lines = append(lines, line.Text)
				}
			}
			if start := h.NewStart - min(h.NewCount, 1); !slices.Equal(lines, after[start:start+h.NewCount]) {
				t.Fatalf("the new side of %v is misplaced", h)
			}
			got = slices.Replace(got, h.Skipped(), h.Skipped()+h.OldCount, lines...)
		}
		if !slices.Equal(got, after) {
			t.Fatalf("got %q", got)
		}
	})
}

func TestManyChangesStaySmall(t *testing.T) {
	const n = 5000
	for name, block := range map[string][2]string{
		"no line is unique":      {"{\nerr\n}\n", "{\nfailure\n}\n"},
		"no line is on one side": {"func #\nerr\nfailure\nerr\n", "func #\nfailure\nfailure\nerr\n"},
	} {
		var before, after strings.Builder
		for i := range n {
			before.WriteString(strings.ReplaceAll(block[0], "#", fmt.Sprint(i)))
			after.WriteString(strings.ReplaceAll(block[1], "#", fmt.Sprint(i)))
		}
		removed, added := 0, 0
		for _, change := range Lines(Split(before.String()), Split(after.String())) {
			removed, added = removed+change.End-change.Start, added+change.NewEnd-change.NewStart
		}
		if removed != n || added != n {
			t.Errorf("%s: %d lines removed and %d added, want %d of each", name, removed, added, n)
		}
	}
}
