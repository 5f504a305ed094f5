package commit_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"wvbatch/commit"
	"wvbatch/plan"
	"wvbatch/validate"
)

// runSeries previews and applies the first plans of an input, and demands that both
// say the same. It returns a letter for each, applied or done, and the results.
func runSeries(t *testing.T, options commit.Options, root string, input []*validate.Plan, cut int) (letters string, results []*commit.Result) {
	t.Helper()
	options.NoSync = true
	engine := engineWith(t, options)
	preview, series := engine.NewPreview(), engine.NewSeries()
	defer preview.Close()
	var predicted []string
	for i, p := range input[:cut] {
		predicted = append(predicted, describeOutcome(preview.Predict(t.Context(), root, p, commit.LaterPlans(input[i+1:]), nil, "")))
	}
	for i, p := range input[:cut] {
		result, err := series.Apply(t.Context(), root, p, commit.LaterPlans(input[i+1:]), nil)
		if happened := describeOutcome(result, err); err != nil || happened != predicted[i] {
			t.Fatalf("after %q, predicted %s, and got %s", letters, predicted[i], happened)
		}
		letters, results = letters+map[bool]string{false: "a", true: "d"}[result.AlreadyApplied], append(results, result)
	}
	return letters, results
}

func TestAPlanThatAnEarlierRunTookBack(t *testing.T) {
	root := files{"flag": "off", "other": "1"}.writeTo(t, t.TempDir())
	on := planOf(t, rewrite("flag", "off", "on"))
	input := []*validate.Plan{on, planOf(t, rewrite("other", "1", "2")), planOf(t, rewrite("flag", "on", "off"))}
	for _, want := range []string{"aaa", "ddd"} {
		if got, _ := runSeries(t, commit.Options{}, root, input, 3); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	_, err := engineWith(t, commit.Options{}).ApplyAll(t.Context(), root, on)
	check(t, err)
	files{"flag": "on", "other": "2"}.expectIn(t, root)
}

// The rule has a model of its own. This holds the engine and the preview to it, with
// real files, real undos, and files and directories that take each other's places.
func TestSeriesOnDisk(t *testing.T) {
	options := commit.Options{KeepUndo: true}
	check(t, options.Limits.Set(plan.MaxUndoReceipts, 1000))
	for seed := range rounds(12) {
		random := rand.New(rand.NewPCG(seed, 2))
		start := files{"a/x": "0", "b": "1"}
		model, root := start.writeTo(t, t.TempDir()), start.writeTo(t, t.TempDir())
		engine := engineWith(t, commit.Options{NoSync: true})
		var input []*validate.Plan
		for range 12 {
			if p, err := randomPlan(random, filesIn(t, model)); err == nil {
				// Without its history, a root takes every plan that fits.
				check(t, os.RemoveAll(filepath.Join(model, ".weavatrix")))
				if results, err := engine.ApplyAll(t.Context(), model, p); err == nil && !results[0].AlreadyApplied {
					input = append(input, p)
				}
			}
		}
		for range 3 {
			letters, results := runSeries(t, options, root, input, random.IntN(len(input)+1))
			switch random.IntN(3) {
			case 0:
				for i := len(letters) - 1; i >= 0 && letters[i] == 'a' && random.IntN(4) > 0; i-- {
					check(t, engine.UndoRollback(t.Context(), root, results[i].UndoID))
				}
			case 1:
				for _, top := range []string{"a", "b", "c"} {
					check(t, os.RemoveAll(filepath.Join(root, top)))
				}
				start.writeTo(t, root)
			}
		}
		runSeries(t, options, root, input, len(input))
		if letters, _ := runSeries(t, options, root, input, len(input)); strings.Contains(letters, "a") {
			t.Errorf("seed %d: the rerun gives %s", seed, letters)
		}
		filesIn(t, model).expectIn(t, root)
	}
}

func TestASeriesLongerThanTheHistory(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes 500 transactions; internal/transaction/rerun tries the same with a short history")
	}
	root := files{"n": "0", "first": "0"}.writeTo(t, t.TempDir())
	count := func(from, to int) (plans []*validate.Plan) {
		for i := from; i < to; i++ {
			plans = append(plans, planOf(t, rewrite("n", fmt.Sprint(i), fmt.Sprint(i+1))))
		}
		return plans
	}
	expect := func(input []*validate.Plan, cut int, want string) {
		t.Helper()
		if got, _ := runSeries(t, commit.Options{}, root, input, cut); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
	input := slices.Concat([]*validate.Plan{planOf(t, remove("first", "0")), planOf(t, plan.Create{Path: "a"})}, count(0, 262), []*validate.Plan{planOf(t, move("a", "b", ""))})
	expect(input, 260, strings.Repeat("a", 260))
	expect([]*validate.Plan{planOf(t, plan.Create{Path: "unrelated"})}, 1, "a")
	expect(input, 265, strings.Repeat("d", 260)+strings.Repeat("a", 5))

	// Even its oldest plans are done only while their results are there.
	files{"first": "0"}.writeTo(t, root)
	expect(input, 265, "a"+strings.Repeat("d", 264))
	files{"n": "262", "b": "", "unrelated": ""}.expectIn(t, root)

	// Once it has left the history, nothing is kept of it.
	expect(count(262, 522), 260, strings.Repeat("a", 260))
	if kept, _ := filepath.Glob(filepath.Join(root, ".weavatrix/wvbatch/.older/*")); len(kept) != 4 {
		t.Errorf("%d journals are kept beyond the history, want those 4 of the last series", len(kept))
	}
}

func ExampleEngine_ApplyAll() {
	root, _ := os.MkdirTemp("", "example")
	defer func() { _ = os.RemoveAll(root) }()
	create, _ := validate.Struct(&plan.Plan{Operation: "create", Operations: []plan.Operation{plan.Create{Path: "draft", Contents: "text"}}}, validate.Options{})
	rename, _ := validate.Struct(&plan.Plan{Operation: "rename", Operations: []plan.Operation{
		plan.Rename{From: "draft", To: "final", SHA256: plan.Hash([]byte("text"))},
	}}, validate.Options{})

	engine, _ := commit.New(commit.Options{})
	for _, series := range [][]*validate.Plan{{create, rename}, {create, rename}, {create}} {
		results, err := engine.ApplyAll(context.Background(), root, series...)
		if err != nil {
			fmt.Println(err)
			return
		}
		fmt.Println("already applied:", results[0].AlreadyApplied)
	}
	// Output:
	// already applied: false
	// already applied: true
	// already applied: false
}
