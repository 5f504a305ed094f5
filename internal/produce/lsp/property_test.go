package lsp

import (
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"wvbatch/internal/produce"
	"wvbatch/internal/produce/producetest"
	"wvbatch/plan"
)

// TestPlanEqualsSteps takes random steps on a plain map of strings, and expects
// the plan to give the same files.
func TestPlanEqualsSteps(t *testing.T) {
	start := producetest.Files{"a": "\ufeffone 😀\r\ntwo\rthree\n", "b": "", "d/a": "é\n\nx", "d/b": "b\r\n"}
	tree := producetest.Tree(t, start)
	paths := []string{"a", "b", "c", "d/a", "d/b", "e/a", "e/b"}
	texts := []string{"", "x", "😀", "\n", "\r\n", "\r", "two\n"}
	seeds := uint64(1000)
	if testing.Short() {
		seeds = 100
	}
	for seed := range seeds {
		random := rand.New(rand.NewPCG(seed, 0))
		want := maps.Clone(start)
		var all []string
		for range 1 + random.IntN(10) {
			path, other := paths[random.IntN(len(paths))], paths[random.IntN(len(paths))]
			text, exists := want[path]
			switch choice := random.IntN(8); {
			case !exists || choice == 0:
				all, want[path] = append(all, creating(path, "overwrite")), ""
			case choice == 1:
				all = append(all, deleting(path))
				delete(want, path)
			case choice == 2:
				delete(want, path)
				all, want[other] = append(all, renaming(path, other, "overwrite")), text
			case choice == 3 && path[0] == 'd':
				all = append(all, renaming("d", "e", "overwrite"))
				for _, name := range []string{"/a", "/b"} {
					delete(want, "e"+name)
					if text, ok := want["d"+name]; ok {
						want["e"+name] = text
					}
					delete(want, "d"+name)
				}
			default:
				var edits []string
				at := boundaries(text)
				for end := len(at); end > 0 && len(edits) < 3; {
					to := random.IntN(end)
					from, insert := random.IntN(to+1), texts[random.IntN(len(texts))]
					edits = append(edits, edit(at[from].line, at[from].char, at[to].line, at[to].char, insert))
					text, end = text[:at[from].offset]+insert+text[at[to].offset:], from
				}
				all, want[path] = append(all, editing(path, edits...)), text
			}
		}
		drafted, err := draft(tree, steps(all...), Options{BOM: BOMCounted})
		producetest.Must(t, err)
		got := maps.Clone(start)
		if result, err := drafted.Finish(false); err == nil {
			got = applied(start, result.Plan)
		} else if !errors.Is(err, produce.ErrNothingToChange) {
			t.Fatalf("seed %d: %v", seed, err)
		}
		if !maps.Equal(got, want) {
			t.Fatalf("seed %d: %s\ngot  %q\nwant %q", seed, all, got, want)
		}
	}
}

// TestBatchesEqualSteps gives one document many small steps, most of which join a batch.
func TestBatchesEqualSteps(t *testing.T) {
	start := producetest.Files{"a": "\ufeffone 😀 two é three four five\r\nsix seven eight\rnine\n\nten eleven"}
	tree := producetest.Tree(t, start)
	texts := []string{"", "", "x", "😀", "long text", "long text", "\n"}
	for seed := range uint64(400) {
		random, text := rand.New(rand.NewPCG(seed, 1)), start["a"]
		var all []string
		for range 12 {
			at := boundaries(text)
			from := random.IntN(len(at))
			to, insert := min(from+random.IntN(5), len(at)-1), texts[random.IntN(len(texts))]
			past := 0 // a position past the end of its line means that end
			if end := at[to].offset; end == len(text) || text[end] == '\n' || text[end] == '\r' {
				past = random.IntN(9)
			}
			all = append(all, editing("a", edit(at[from].line, at[from].char, at[to].line, at[to].char+past, insert)))
			text = text[:at[from].offset] + insert + text[at[to].offset:]
		}
		drafted, err := draft(tree, steps(all...), Options{BOM: BOMCounted})
		producetest.Must(t, err)
		result, err := drafted.Finish(false)
		producetest.Must(t, err)
		if got := applied(start, result.Plan)["a"]; got != text {
			t.Fatalf("seed %d: %s\ngot  %q\nwant %q", seed, all, got, text)
		}
	}
}

// TestOneLongLine passes the limit on steps, or is a hundred times slower, if an
// edit costs the length of its line.
func TestOneLongLine(t *testing.T) {
	const count = 8000
	tree := producetest.Tree(t, producetest.Files{"a": strings.Repeat("old é"+strings.Repeat(";", 95), count)})
	var together, rising, falling []string
	for i := range count {
		together = append(together, edit(0, i*100, 0, i*100+3, "x"))
		rising = append(rising, editing("a", edit(0, i*98, 0, i*98+3, "x")))
		falling = append(falling, editing("a", together[i]))
	}
	slices.Reverse(falling)
	for _, input := range []string{steps(editing("a", together...)), steps(rising...), steps(falling...)} {
		drafted, err := draft(tree, input, Options{})
		producetest.Must(t, err)
		result, err := drafted.Finish(false)
		producetest.Must(t, err)
		if last := result.Plan.Operations[0].(plan.Modify).Edits[count-1]; last.StartChar != (count-1)*100 || last.Before != "old" {
			t.Errorf("the last edit is %+v", last)
		}
	}
}

type boundary struct{ offset, line, char int }

// boundaries lists the positions that the protocol can name.
func boundaries(text string) []boundary {
	var all []boundary
	var line, char int
	for offset, r := range text + " " {
		if r == '\n' && strings.HasSuffix(text[:offset], "\r") {
			continue
		}
		all = append(all, boundary{offset, line, char})
		char += utf16.RuneLen(r)
		if r == '\n' || r == '\r' {
			line, char = line+1, 0
		}
	}
	return all
}

func applied(before producetest.Files, p *plan.Plan) producetest.Files {
	edited := func(text string, edits []plan.Edit) string {
		for _, e := range slices.Backward(edits) {
			lines := strings.SplitAfter(text, "\n")
			head := strings.Join(lines[:e.StartLine-1], "") + string(utf16.Decode(utf16.Encode([]rune(lines[e.StartLine-1]))[:e.StartChar]))
			text = head + e.After + strings.TrimPrefix(text[len(head):], e.Before)
		}
		return text
	}
	kept, written := maps.Clone(before), producetest.Files{}
	for _, operation := range p.Operations {
		switch op := operation.(type) {
		case plan.Modify:
			written[op.Path] = edited(before[op.Path], op.Edits)
		case plan.Create:
			written[op.Path] = op.Contents
		case plan.Delete:
			delete(kept, op.Path)
		case plan.Rename:
			delete(kept, op.From)
			written[op.To] = edited(before[op.From], op.Edits)
		}
	}
	maps.Copy(kept, written)
	return kept
}
