package commit_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"wvbatch/commit"
	"wvbatch/plan"
	"wvbatch/validate"
)

type files map[string]string

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (f files) writeTo(t *testing.T, root string) string {
	for name, text := range f {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755))
		check(t, os.WriteFile(filepath.Join(root, name), []byte(text), 0o644))
	}
	return root
}

func filesIn(t *testing.T, root string) files {
	found := files{}
	check(t, fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if name == ".weavatrix" {
			return fs.SkipDir
		}
		if err == nil && !entry.IsDir() {
			data, _ := os.ReadFile(filepath.Join(root, name))
			found[name] = string(data)
		}
		return err
	}))
	return found
}

func (f files) expectIn(t *testing.T, root string) {
	t.Helper()
	if got := filesIn(t, root); !maps.Equal(got, f) {
		t.Fatalf("the root holds %q, want %q", got, f)
	}
}

// rewrite replaces all of a file that has one line of ASCII.
func rewrite(path, from, to string) plan.Operation {
	return plan.Modify{Path: path, SHA256: plan.Hash([]byte(from)), Edits: []plan.Edit{
		{StartLine: 1, EndLine: 1, EndChar: uint32(len(from)), Before: from, After: to, Provenance: plan.LexicalExact}}}
}

func move(from, to, text string) plan.Operation {
	return plan.Rename{From: from, To: to, SHA256: plan.Hash([]byte(text))}
}

func remove(path, text string) plan.Operation {
	return plan.Delete{Path: path, SHA256: plan.Hash([]byte(text))}
}

func planOf(t *testing.T, operations ...plan.Operation) *validate.Plan {
	p, err := validate.Struct(&plan.Plan{Operation: "test", Operations: operations}, validate.Options{})
	check(t, err)
	return p
}

func engineWith(t *testing.T, options commit.Options) *commit.Engine {
	options.NoSync = true
	engine, err := commit.New(options)
	check(t, err)
	return engine
}

func expectError(t *testing.T, err error, code plan.Code, words string) {
	t.Helper()
	if !errors.Is(err, code) || !strings.Contains(err.Error(), words) {
		t.Fatalf("got %v, want %s with %q", err, code, words)
	}
}

func TestPrepareThenCommitOrAbort(t *testing.T) {
	ctx, engine, before := t.Context(), engineWith(t, commit.Options{}), files{"a": "1"}
	root, p := before.writeTo(t, t.TempDir()), planOf(t, rewrite("a", "1", "22"), plan.Create{Path: "new/b"})

	tx, err := engine.Prepare(ctx, root, p)
	check(t, err)
	before.expectIn(t, root)
	_, err = engine.Apply(ctx, root, p)
	expectError(t, err, plan.ErrRootBusy, "another")
	_, err = engine.DryRun(ctx, root, p)
	expectError(t, err, plan.ErrRecoveryRequired, "still running")
	check(t, tx.Abort(ctx))
	_, err = tx.Commit(ctx)
	expectError(t, err, plan.ErrInvalidOptions, "ended")

	tx, err = engine.Prepare(ctx, root, p)
	check(t, err)
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	_, err = tx.Commit(cancelled)
	expectError(t, err, plan.ErrCancelled, "interrupted")
	before.expectIn(t, root)

	tx, err = engine.Prepare(ctx, root, p)
	check(t, err)
	result, err := tx.Commit(ctx)
	check(t, errors.Join(err, tx.Abort(ctx)))
	files{"a": "22", "new/b": ""}.expectIn(t, root)
	state := func(text string) *commit.FileState {
		return &commit.FileState{SHA256: plan.Hash([]byte(text)), Size: int64(len(text))}
	}
	want := []commit.Change{{Path: "a", Kind: plan.KindModify, Before: state("1"), After: state("22")}, {Path: "new/b", Kind: plan.KindCreate, After: state("")}}
	if !reflect.DeepEqual(result.Changes, want) {
		t.Errorf("got %+v, want %+v", result.Changes, want)
	}

	_, err = engine.Apply(ctx, root, new(validate.Plan))
	expectError(t, err, plan.ErrInvalidOptions, "not validated")
}

func TestEditThatKeepsSizeAndTimeIsNoticed(t *testing.T) {
	root := files{"a": "1"}.writeTo(t, t.TempDir())
	info, err := os.Stat(filepath.Join(root, "a"))
	check(t, err)
	tx, err := engineWith(t, commit.Options{}).Prepare(t.Context(), root, planOf(t, rewrite("a", "1", "2")))
	check(t, err)
	edited := files{"a": "x"}
	check(t, os.Chtimes(filepath.Join(edited.writeTo(t, root), "a"), info.ModTime(), info.ModTime()))
	_, err = tx.Commit(t.Context())
	expectError(t, err, plan.ErrConcurrentModification, `"a"`)
	edited.expectIn(t, root)
}

func TestRefusalsSayWhy(t *testing.T) {
	limited := func(limit plan.Limit, value int64) (options commit.Options) {
		check(t, options.Limits.Set(limit, value))
		return options
	}
	tree := files{"a": "12", "b": "34", "crlf": "x\r\ny\r\n", "lf": "x\ny\n"}
	both := []plan.Operation{rewrite("a", "12", "123"), rewrite("b", "34", "345")}
	for _, c := range []struct {
		options    commit.Options
		operations []plan.Operation
		code       plan.Code
		words      string
	}{
		{commit.Options{}, []plan.Operation{remove("crlf", "x\ny\n")}, plan.ErrSourceHashMismatch, "would match with LF"},
		{commit.Options{}, []plan.Operation{remove("lf", "x\r\ny\r\n")}, plan.ErrSourceHashMismatch, "would match with CRLF"},
		{commit.Options{}, []plan.Operation{rewrite("a", "0", "12"), both[1]}, plan.ErrSourceHashMismatch, "already has this change"},
		{commit.Options{}, []plan.Operation{plan.Create{Path: "a/b"}}, plan.ErrPathExists, `"a" is not a directory`},
		{commit.Options{}, []plan.Operation{plan.Create{Path: "new/" + strings.Repeat("n", 256)}}, plan.ErrIO, "too long"},
		{limited(plan.MaxFileSourceBytes, 1), both, plan.ErrSourceTooLarge, "file-source-bytes"},
		{limited(plan.MaxPlanSourceBytes, 3), both, plan.ErrTransactionTooLarge, "plan-source-bytes"},
		{limited(plan.MaxFileOutputBytes, 2), both, plan.ErrTransactionTooLarge, "file-output-bytes"},
		{limited(plan.MaxPlanOutputBytes, 5), both, plan.ErrTransactionTooLarge, "plan-output-bytes"},
	} {
		root, engine, p := tree.writeTo(t, t.TempDir()), engineWith(t, c.options), planOf(t, c.operations...)
		_, err := engine.DryRun(t.Context(), root, p)
		expectError(t, err, c.code, c.words)
		_, err = engine.Apply(t.Context(), root, p)
		expectError(t, err, c.code, c.words)
		tree.expectIn(t, root)
	}
}

func TestFirstErrorIsTheSameForAnyWorkers(t *testing.T) {
	tree, operations := files{}, []plan.Operation{}
	for i := 299; i >= 0; i-- {
		name := fmt.Sprintf("%c/%03d", "aB"[i%2], i)
		tree[name], operations = "1", append(operations, rewrite(name, "1", "2"))
		if i > 250 {
			tree[name] = "stale"
		}
	}
	root := tree.writeTo(t, t.TempDir())
	for _, workers := range []int{1, 2, 8} {
		_, err := engineWith(t, commit.Options{Workers: workers}).DryRun(t.Context(), root, planOf(t, operations...))
		expectError(t, err, plan.ErrSourceHashMismatch, `"a/252"`)
	}
}

func TestReruns(t *testing.T) {
	engine := engineWith(t, commit.Options{KeepUndo: true})
	run := func(root string, p *validate.Plan, wantAlready bool) *commit.Result {
		t.Helper()
		result, err := engine.Apply(t.Context(), root, p)
		if check(t, err); result.AlreadyApplied != wantAlready {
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
				if run(root, next, false); !oneRun {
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
	t.Run("the record is bounded", func(t *testing.T) {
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
	for _, seed := range []uint64{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 13, 17, 66, 83, 199, 227, 311, 503, 534, 558, 577, 1400} {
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
					if t.Log(when, i, p.Fingerprint()[:4], describeOutcome(result, err)); err != nil {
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
	for seed := range uint64(60) {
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

func TestDeletedBackupsAreNotReportedAsRestored(t *testing.T) {
	for _, pattern := range []string{".weavatrix", ".weavatrix/wvbatch/active-*"} {
		root := files{"a": "1"}.writeTo(t, t.TempDir())
		_, err := engineWith(t, commit.Options{}).ApplyIf(t.Context(), root, planOf(t, rewrite("a", "1", "2")), func(context.Context, []commit.Change) error {
			found, _ := filepath.Glob(filepath.Join(root, pattern))
			return os.RemoveAll(found[0])
		})
		expectError(t, err, plan.ErrRollbackFailed, "deleted the backups")
	}
}

func TestUndoLeavesAnotherProgramsDirectoryAlone(t *testing.T) {
	root, engine := files{"d/a": "1"}.writeTo(t, t.TempDir()), engineWith(t, commit.Options{KeepUndo: true})
	result, err := engine.Apply(t.Context(), root, planOf(t, remove("d/a", "1")))
	check(t, errors.Join(err, os.Mkdir(filepath.Join(root, "d"), 0o700)))
	expectError(t, engine.UndoRollback(t.Context(), root, result.UndoID), plan.ErrUndoConflict, "another mode")
}

func TestPreviewKnowsWhatTheHostRefuses(t *testing.T) {
	root, preview := t.TempDir(), engineWith(t, commit.Options{}).NewPreview()
	defer preview.Close()
	_, err := preview.DryRun(t.Context(), root, planOf(t, plan.Create{Path: "d/a"}))
	check(t, err)
	_, err = preview.DryRun(t.Context(), root, planOf(t, plan.Create{Path: "d/" + strings.Repeat("n", 300)}))
	expectError(t, err, plan.ErrIO, "too long")
}
