package rerun

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestTheRule(t *testing.T) {
	const (
		on, off, other = "f:0>1 ", "f:1>0 ", "x:0>1 "
		create, move   = "a:->5 ", "a:5>-,b:->5 "
	)
	for name, runs := range map[string][][2]string{
		"taken back by an earlier run":  {{on + other + off, "aaa"}, {on, "a"}},
		"taken back by the same input":  {{on + other + off, "aaa"}, {on + other + off, "ddd"}},
		"a plan that comes twice":       {{on + off + on + off, "aaaa"}, {on + off + on + off + on, "dddda"}},
		"moved away by the same input":  {{create + move, "aa"}, {create + other + move, "dad"}},
		"moved away by a separate run":  {{create, "a"}, {move, "a"}, {create + move, "dd"}, {create, "a"}},
		"moved away, and built on":      {{create + move, "aa"}, {"b:5>6", "a"}, {create + move, "dd"}},
		"moved away, and deleted":       {{create + move, "aa"}, {"b:5>-", "a"}, {create + move, "aa"}},
		"built on":                      {{on, "a"}, {"f:1>2", "a"}, {on, "d"}},
		"repeated in the input":         {{create + create + move + move, "adad"}, {create + create + move + move, "dddd"}},
		"another plan comes between":    {{on + off, "aa"}, {on + "f:1>2 f:2>1 " + off, "aaaa"}},
		"started over":                  {{create + move + create + move, "aaaF"}, {create + move + create + move, "dddF"}},
		"a failure stays one":           {{on + "f:1>2,x:0>1", "aa"}, {"f:2>0", "a"}, {on + "f:1>2,x:0>1", "aF"}, {on + "f:1>2,x:0>1", "dF"}},
		"a directory where a file was":  {{"f:0>- f/g:->1", "aa"}, {"f:0>- f/g:->1", "dd"}},
		"a file where a directory was":  {{"d/g:->1 d/g:1>-,d:->2", "aa"}, {"d/g:->1 d/g:1>-,d:->2", "dd"}},
		"a series that others built on": {{on + off + on + "f:1>2", "aaaa"}, {"f:2>3", "a"}, {on + off + on + "f:1>2", "dddd"}},
	} {
		w := newWorld(files{"f": 0, "x": 0})
		for _, run := range runs {
			if input := parse(run[0]); w.run(input, len(input), true) != run[1] {
				t.Errorf("%s: the last run should give %s:%s", name, run[1], w.story())
				break
			}
		}
	}
}

func TestAfterAReset(t *testing.T) {
	start := files{"f": 0, "x": 0}
	w, input := newWorld(start), parse("f:0>1 x:0>1 f:1>0")
	w.run(input, 3, true)
	w.reset(start)
	if w.run(input, 3, true) != "aaa" || w.run(input, 3, true) != "ddd" {
		t.Error(w.story())
	}
	// git checkout restores x, and leaves b, which it does not track.
	w, input = newWorld(start), parse("a:->5 x:0>1 a:5>-,b:->5")
	w.run(input, 3, true)
	w.reset(files{"f": 0, "x": 0, "b": 5})
	if w.run(input, 3, true) != "dad" || w.run(input, 3, true) != "ddd" {
		t.Error(w.story())
	}
}

func TestABrokenInputDecidesNothing(t *testing.T) {
	w, input := newWorld(files{}), parse("a:->5 a:5>-,b:->5")
	w.run(input, 2, true)
	broken := errors.New("broken")
	_, err := new(Series).Find(w, input[0].String(), true, func(yield func(Plan, error) bool) { yield(Plan{}, broken) })
	if _, undecided := errors.AsType[*Undecided](err); !undecided || !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
}

// In the model, a series that fits the tree leads to one tree, whatever happened
// in the root before, and however often it is cut off, undone or reset on the way.
func TestAgainstTheModel(t *testing.T) {
	for seed := range histories() {
		random := rand.New(rand.NewPCG(seed, 11))
		w := newWorld(files{"a": 0})
		fail := func(format string, args ...any) {
			t.Fatalf("seed %d: %s%s", seed, fmt.Sprintf(format, args...), w.story())
		}
		var known []change
		for range 3 {
			series, trees := randomSeries(random, w.files, known)
			known = append(known, series...)
			n, before := len(series), len(w.entries)
			for range 5 {
				switch random.IntN(6) {
				case 0:
					w.reset(trees[0])
					before = len(w.entries)
				case 1:
					for range random.IntN(4) {
						if len(w.entries) > before && !w.undo() {
							fail("the undo does not fit")
						}
					}
				case 2, 3:
					if strings.Contains(w.run(series, random.IntN(n+1), true), "F") {
						fail("a plan failed")
					}
				default:
					if strings.Contains(w.run(series, n, true), "F") || !maps.Equal(w.files, trees[n]) {
						fail("the run should give %v", trees[n])
					}
					outcomes := w.run(series, n, true)
					if strings.Contains(outcomes, "F") || !maps.Equal(w.files, trees[n]) {
						fail("the rerun should give %v", trees[n])
					}
					// Plans may run again if a reset left them able to, but only once.
					if strings.Contains(outcomes, "a") && w.run(series, n, true) != strings.Repeat("d", n) {
						fail("the reruns do not come to rest")
					}
				}
			}
		}
	}
}

var seeds = flag.Uint64("seeds", 1500, "the number of random histories in each test of the model")

func histories() uint64 {
	if testing.Short() {
		return *seeds / 10
	}
	return *seeds
}

// A caller that cannot tell what follows still finishes a series that it repeats.
func TestWithoutLaterPlans(t *testing.T) {
	for seed := range histories() {
		random := rand.New(rand.NewPCG(seed, 12))
		w := newWorld(files{"a": 0})
		series, trees := randomSeries(random, w.files, nil)
		n := len(series)
		for range 2 {
			w.run(series, random.IntN(n+1), false)
			for range 2 {
				if strings.Contains(w.run(series, n, false), "F") || !maps.Equal(w.files, trees[n]) {
					t.Fatalf("seed %d: the run should give %v%s", seed, trees[n], w.story())
				}
			}
			w.reset(trees[0])
		}
	}
}

func TestALongSeriesCostsInProportion(t *testing.T) {
	const n = 2000
	var counting, apart []change
	for i := range n {
		counting = append(counting, change{{"f", i, i + 1}})
		apart = append(apart, change{{"f", i % 2, (i + 1) % 2}, {fmt.Sprint("g", i%7), i/7 - 1, i / 7}})
	}
	for name, series := range map[string][]change{"counting": counting, "toggling": slices.Repeat(parse("f:0>1 f:1>0"), n/2), "several files": apart} {
		w := newWorld(files{"f": 0})
		w.run(series, n-301, true)
		if w.run(series, n, true) != strings.Repeat("d", n-301)+strings.Repeat("a", 301) || w.reads > 30*n {
			t.Errorf("%s: %d transactions and %d reads for %d plans", name, w.made, w.reads, n)
		}
	}
}
