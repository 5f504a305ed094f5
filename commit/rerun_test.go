package commit_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"wvbatch/commit"
	"wvbatch/plan"
	"wvbatch/validate"
)

func TestReruns(t *testing.T) {
	engine := engineWith(t, commit.Options{KeepUndo: true})
	run := func(root string, p *validate.Plan, wantAlready bool) *commit.Result {
		t.Helper()
		result, err := engine.Apply(t.Context(), root, p)
		check(t, err)
		if result.AlreadyApplied != wantAlready {
			t.Fatalf("already applied is %v", result.AlreadyApplied)
		}
		return result
	}
	t.Run("a plan that fits again because its result moved on", func(t *testing.T) {
		root, first := t.TempDir(), planOf(t, plan.Create{Path: "f", Contents: "1"})
		id := run(root, first, false).UndoID
		run(root, planOf(t, move("f", "g", "1")), false)
		engine = engineWith(t, commit.Options{KeepUndo: true})
		if again := run(root, first, true); again.UndoID != id {
			t.Errorf("the rerun names the commit %q, want %q", again.UndoID, id)
		}
		check(t, os.Remove(filepath.Join(root, "g")))
		engine = engineWith(t, commit.Options{KeepUndo: true})
		run(root, first, false)
	})
	t.Run("a plan that another took back", func(t *testing.T) {
		for _, oneRun := range []bool{true, false} {
			root, p := files{"x": "0", "y": "0"}.writeTo(t, t.TempDir()), planOf(t, rewrite("x", "0", "1"))
			for _, next := range []*validate.Plan{p, planOf(t, rewrite("x", "1", "0"), rewrite("y", "0", "1")), p} {
				run(root, next, false)
				if !oneRun {
					engine = engineWith(t, commit.Options{KeepUndo: true})
				}
			}
		}
	})
	t.Run("a receipt without a record", func(t *testing.T) {
		root, p := t.TempDir(), planOf(t, plan.Create{Path: "f"})
		id := run(root, p, false).UndoID
		records, _ := filepath.Glob(filepath.Join(root, ".weavatrix/wvbatch/done-*"))
		check(t, os.Remove(records[0]))
		if again := run(root, p, true); again.UndoID != id {
			t.Errorf("the rerun names the commit %q, want %q", again.UndoID, id)
		}
	})
	t.Run("a reset tree", func(t *testing.T) {
		before := files{"a": "1", "b": "2"}
		root, p := before.writeTo(t, t.TempDir()), planOf(t, remove("a", "1"), remove("b", "2"))
		run(root, p, false)
		run(root, p, true)
		run(before.writeTo(t, root), p, false)
		_, err := engine.Apply(t.Context(), files{"b": "2"}.writeTo(t, root), p)
		expectError(t, err, plan.ErrPathMissing, `"a"`)
	})
	t.Run("an undone commit", func(t *testing.T) {
		root, p := files{"a": "1"}.writeTo(t, t.TempDir()), planOf(t, remove("a", "1"))
		check(t, engine.UndoRollback(t.Context(), root, run(root, p, false).UndoID))
		check(t, os.Remove(filepath.Join(root, "a")))
		_, err := engine.Apply(t.Context(), root, p)
		expectError(t, err, plan.ErrPathMissing, `"a"`)
	})
	t.Run("a plan taken back by its inverse", func(t *testing.T) {
		root, p := files{"a": "1"}.writeTo(t, t.TempDir()), planOf(t, rewrite("a", "1", "2"))
		run(root, p, false)
		run(root, planOf(t, rewrite("a", "2", "1")), false)
		run(root, p, false)
	})
	t.Run("the history is bounded", func(t *testing.T) {
		if testing.Short() {
			t.Skip("it takes 260 transactions")
		}
		root, engine := t.TempDir(), engineWith(t, commit.Options{})
		for i := range 260 {
			_, err := engine.Apply(t.Context(), root, planOf(t, plan.Create{Path: fmt.Sprint(i)}))
			check(t, err)
		}
		if records, _ := filepath.Glob(filepath.Join(root, ".weavatrix/wvbatch/done-*")); len(records) != 256 || !strings.Contains(records[0], "done-000005") {
			t.Errorf("%d records are kept, from %s on", len(records), records[0])
		}
	})
}

// rounds is for tests on disk, which are slow under an emulator.
func rounds(usual uint64) uint64 {
	if testing.Short() {
		return usual / 6
	}
	return usual
}

// randomPlan works on a few paths, where files and directories take each
// other's places. It may be invalid, or fail.
func randomPlan(random *rand.Rand, now files) (*validate.Plan, error) {
	paths := []string{"a", "b", "a/x", "a/y", "a/x/z", "c/d/e"}
	var operations []plan.Operation
	for range 1 + random.IntN(2) {
		path, other, text := paths[random.IntN(len(paths))], paths[random.IntN(len(paths))], fmt.Sprint(random.IntN(3))
		choices := []plan.Operation{plan.Create{Path: path, Contents: text}}
		if old, ok := now[path]; ok {
			choices = []plan.Operation{rewrite(path, old, text), move(path, other, old), remove(path, old)}
		}
		operations = append(operations, choices[random.IntN(len(choices))])
	}
	return validate.Struct(&plan.Plan{Operation: "test", Operations: operations}, validate.Options{})
}

// A stream is run to a random point, then whole, then again, and all that once
// more after a reset of the files. Every whole run must succeed and give one tree.
func TestTheSameStreamAgainFinishesTheJob(t *testing.T) {
	// TestWithoutLaterPlans in internal/transaction/rerun tries thousands of series in memory.
	seeds := []uint64{13, 17, 66, 83, 199, 227, 311, 503, 534, 558, 577, 1400}
	for _, seed := range seeds[:rounds(uint64(len(seeds)))] {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 1))
			start := files{"a/x": "0", "b": "1"}
			first, root, engine := start.writeTo(t, t.TempDir()), start.writeTo(t, t.TempDir()), engineWith(t, commit.Options{})
			var plans []*validate.Plan
			for range 12 {
				if p, err := randomPlan(random, filesIn(t, first)); err == nil {
					if result, err := engine.Apply(t.Context(), first, p); err == nil && !result.AlreadyApplied {
						plans = append(plans, p)
					}
				}
			}
			run := func(when string, plans []*validate.Plan) {
				engine := engineWith(t, commit.Options{})
				for i, p := range plans {
					result, err := engine.Apply(t.Context(), root, p)
					t.Log(when, i, p.Fingerprint()[:4], describeOutcome(result, err))
					if err != nil {
						t.FailNow()
					}
				}
			}
			for _, when := range []string{"at first", "after a reset"} {
				run(when, plans[:random.IntN(len(plans)+1)])
				for range 2 {
					run(when, plans)
					filesIn(t, first).expectIn(t, root)
				}
				for _, top := range []string{"a", "b", "c"} {
					check(t, os.RemoveAll(filepath.Join(root, top)))
				}
				start.writeTo(t, root)
			}
		})
	}
}

func TestPreviewPredictsApply(t *testing.T) {
	engine, seen := engineWith(t, commit.Options{}), map[string]int{}
	for seed := range rounds(24) {
		random := rand.New(rand.NewPCG(seed, 0))
		start := files{"a/x": "0", "b": "1"}
		applied, previewed, preview := start.writeTo(t, t.TempDir()), start.writeTo(t, t.TempDir()), engine.NewPreview()
		var plans []*validate.Plan
		for range 25 {
			now := filesIn(t, applied)
			p, err := randomPlan(random, now)
			switch {
			case err == nil:
				plans = append(plans, p)
			case len(plans) > 0:
				p = plans[random.IntN(len(plans))]
			default:
				continue
			}
			predicted, happened := describeOutcome(preview.DryRun(t.Context(), previewed, p)), describeOutcome(engine.Apply(t.Context(), applied, p))
			if predicted != happened {
				t.Fatalf("seed %d, in %q:\npredicted %s\n happened %s", seed, now, predicted, happened)
			}
			seen[strings.Fields(happened)[0]]++
		}
		start.expectIn(t, previewed)
		check(t, preview.Close())
	}
	if seen["true"] == 0 || seen["false"] == 0 || seen["PATH_EXISTS:"] == 0 {
		t.Errorf("the outcomes were only %v", seen)
	}
}

func describeOutcome(result *commit.Result, err error) string {
	if err != nil {
		return err.Error()
	}
	text := fmt.Sprint(result.AlreadyApplied)
	for _, change := range result.Changes {
		text += fmt.Sprint(" ", change.Path, change.Kind, change.Before, change.After)
	}
	return text
}
