package unidiff

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func join(plans [][]File) ([]byte, error) {
	var series Series
	for _, files := range plans {
		var diff []byte
		for _, f := range files {
			diff = Append(diff, f)
		}
		series.Add(string(diff))
	}
	var joined bytes.Buffer
	err := series.Flush(&joined)
	return joined.Bytes(), err
}

func edited(random *rand.Rand, text string) string {
	lines := strings.Split(text, "\n")
	for range random.IntN(4) {
		start := random.IntN(len(lines) + 1)
		end := min(len(lines), start+random.IntN(5))
		lines = slices.Replace(lines, start, end, []string{fmt.Sprint(random.IntN(40)), "", "diff --git a/x b/x"}[:random.IntN(4)]...)
	}
	return strings.Join(lines, "\n")
}

func TestGitAppliesRandomSeries(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	plans := make([][]File, 6)
	for dir := range 300 {
		names := []string{fmt.Sprint(dir, "/a"), fmt.Sprint(dir, "/b"), fmt.Sprint(dir, "/c")}
		tree := map[string]string{}
		for _, name := range names[:2] {
			tree[name] = strings.Join(someLines.Example(random.IntN(50)), "")
		}
		for i := range 1 + random.IntN(len(plans)) {
			random.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
			x, y := names[0], names[1]
			_, hasX := tree[x]
			_, hasY := tree[y]
			var files []File
			switch choice := random.IntN(5); {
			case !hasX:
				files = []File{create(x, edited(random, ""))}
			case choice == 0:
				files = []File{remove(x, tree[x])}
			case choice <= 2:
				files = []File{modify(x, tree[x], edited(random, tree[x]))}
			case hasY:
				files = []File{move(x, y, tree[x], edited(random, tree[x])), move(y, x, tree[y], tree[y])}
			default:
				files = []File{move(x, y, tree[x], edited(random, tree[x]))}
			}
			delete(tree, x)
			for _, f := range files {
				tree[f.NewPath] = string(f.New)
			}
			plans[i] = append(plans[i], files...)
		}
	}
	checkWithGit(t, plans)
}

func TestSeriesThatCancelsOut(t *testing.T) {
	diff, err := join([][]File{
		{create("a", "1\n"), move("b", "c", "1\n", "2\n")},
		{remove("a", "1\n"), move("c", "b", "2\n", "1\n")},
	})
	if len(diff) > 0 || err != nil {
		t.Errorf("got %s, %v", diff, err)
	}
}

func TestSeriesRefusesWhatItCannotShow(t *testing.T) {
	diff, err := join([][]File{{create("b", ""), modify("a", "\x001", "\x002")}, {remove("a", "\x002")}})
	if len(diff) > 0 || err == nil || !strings.Contains(err.Error(), `"a" is edited and then deleted`) {
		t.Errorf("got %s, %v", diff, err)
	}
}
