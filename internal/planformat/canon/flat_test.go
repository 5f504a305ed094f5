package canon

import (
	"fmt"
	"strings"
	"testing"

	"wvbatch/internal/planformat/scan"
	"wvbatch/internal/testutil"
)

func TestFlatAgreesWithTheGeneralPath(t *testing.T) {
	scalars := strings.Fields(`"" "a" "é" "\n" true false null tru 0 -0 -0.5 7 01 1. 1.0 0.875 0.0000001 1e2 - 9007199254740993 123456789012345 [] {}`)
	names := strings.Fields(`a b ab B é  \u0061 z0 z1 z2 z3 z4 z5 z6`)
	taken := 0
	for seed := range uint64(20_000) {
		s := testutil.NewSpeller(seed, "")
		items, brackets := make([]string, 1+s.IntN(1+s.IntN(10))), []string{"[]", "{}", "{}"}[s.IntN(3)]
		for i := range items {
			items[i] = scalars[s.IntN(1+s.IntN(len(scalars)))]
			if brackets == "{}" {
				items[i] = fmt.Sprintf(`"%s":%s`, names[s.IntN(len(names))], items[i])
			}
		}
		text := []string{brackets[:1] + strings.Join(items, ",") + brackets[1:], items[0]}[s.IntN(5)/4]
		if s.IntN(3) == 0 {
			text = s.Damage(text)
		}
		data := []byte(text + strings.Repeat(",", s.IntN(2)*40))
		got, end, values := new(Flat).Read(data, 0)
		if got == nil {
			continue
		}
		taken++
		general, w := scan.Scanner{Data: data}, Writer{held: true}
		shape := general.Value(scan.Bounds{Depth: FlatDepth})
		if general.Err == nil {
			w.Value(&general, shape.Start, shape.End, false)
		}
		if general.Err != nil || shape.Unsafe >= 0 || string(got) != string(w.Buf) || end != shape.End || values != shape.Values {
			t.Fatalf("%s: got %s, ending at %d with %d values; want %s, %+v, %v", data, got, end, values, w.Buf, shape, general.Err)
		}
	}
	if taken < 2000 {
		t.Errorf("only %d values were flat", taken)
	}
}
