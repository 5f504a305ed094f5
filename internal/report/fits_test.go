package report

import (
	"math"
	"strings"
	"testing"
)

func TestFitsAgreesWithRead(t *testing.T) {
	escaped := strings.Repeat("\x01\xff", 500)
	largest := &FileState{Size: math.MinInt64, Executable: true, Symlink: true, Target: "\x00"}
	for name, r := range map[string]*Result{
		"nothing": {},
		"plain":   {Diff: strings.Repeat("a", 1000)},
		"escapes": {Diff: escaped},
		"message": {Message: escaped},
		"changes": {Changes: []Change{{Path: escaped, Before: largest, After: largest}, {}}},
	} {
		r.Status = Ready
		var line strings.Builder
		if err := NewJSON(&line).Result(r); err != nil {
			t.Fatal(err)
		}
		aside := *r
		if err := (&shelf{inMemory: detailsBudget}).take(&aside); err != nil {
			t.Fatal(err)
		}
		size := int64(line.Len() - 1)
		for limit, want := range map[int64]bool{size - 1: false, size: true, 100 * size: true} {
			read := outcome(strings.NewReader(line.String()), limit) == "1 false"
			if read != want || r.fits(limit) != want || aside.fits(limit) != want {
				t.Errorf("%s, %d bytes, limit %d: read %v, fits %v, set aside %v", name, size, limit, read, r.fits(limit), aside.fits(limit))
			}
		}
	}
}
