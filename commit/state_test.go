package commit_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"wvbatch/commit"
	"wvbatch/internal/fs/vfs"
	"wvbatch/internal/transaction/state"
	"wvbatch/plan"
)

// interrupted returns a copy of a root as a kill leaves it once a plan's files are in place.
func interrupted(t *testing.T, before files, at string, operations ...plan.Operation) string {
	top, killed := before.writeTo(t, t.TempDir()), filepath.Join(t.TempDir(), "killed")
	_, err := engineWith(t, commit.Options{}).ApplyIf(t.Context(), filepath.Join(top, at), planOf(t, operations...), func(context.Context, []commit.Change) error {
		return os.CopyFS(killed, os.DirFS(top))
	})
	check(t, err)
	// The copy's modes went through the umask, and the journal names them.
	check(t, filepath.WalkDir(killed, func(path string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			err = os.Chmod(path, 0o644)
		}
		return err
	}))
	return killed
}

func TestDryRunSeesARootAsRecoveryWouldLeaveIt(t *testing.T) {
	before := files{"a": "1", "old/b": "2"}
	operations := []plan.Operation{rewrite("a", "1", "3"), move("old/b", "new/b", "2")}
	root, engine := interrupted(t, before, "", operations...), engineWith(t, commit.Options{})
	preview := engine.NewPreview()
	defer preview.Close()
	for _, dryRun := range []func() (*commit.Result, error){
		func() (*commit.Result, error) { return engine.DryRun(t.Context(), root, planOf(t, operations...)) },
		func() (*commit.Result, error) { return preview.DryRun(t.Context(), root, planOf(t, operations...)) },
		func() (*commit.Result, error) {
			return preview.DryRun(t.Context(), root, planOf(t, rewrite("a", "3", "4")))
		},
	} {
		result, err := dryRun()
		check(t, err)
		if result.AlreadyApplied {
			t.Error("a plan that recovery would take back is already applied")
		}
	}
	files{"a": "3", "new/b": "2"}.expectIn(t, root)
	expectError(t, state.RequireSettled(vfs.OS, root), plan.ErrRecoveryRequired, "wvbatch recover")
}

func TestRootsInsideAndAroundAnInterruptedOne(t *testing.T) {
	before, engine := files{"sub/a": "1", "other/b": "1", "c": "1"}, engineWith(t, commit.Options{})
	for _, c := range []struct{ crashed, crashedPath, root, path, unrelatedRoot, unrelatedPath string }{
		{"", "sub/a", "sub", "a", "other", "b"},
		{"sub", "a", "", "sub/a", "", "c"},
	} {
		top := interrupted(t, before, c.crashed, rewrite(c.crashedPath, "1", "2"))
		root, onTop := filepath.Join(top, c.root), planOf(t, rewrite(c.path, "2", "3"))
		_, err := engine.DryRun(t.Context(), root, onTop)
		expectError(t, err, plan.ErrRecoveryRequired, "wvbatch recover")
		_, err = engine.Apply(t.Context(), root, onTop)
		expectError(t, err, plan.ErrRecoveryRequired, "wvbatch recover")
		expectError(t, state.RequireSettled(vfs.OS, root), plan.ErrRecoveryRequired, "wvbatch recover")

		_, err = engine.Apply(t.Context(), filepath.Join(top, c.unrelatedRoot), planOf(t, rewrite(c.unrelatedPath, "1", "2")))
		check(t, err)
		_, err = engine.Recover(t.Context(), filepath.Join(top, c.crashed))
		check(t, errors.Join(err, state.RequireSettled(vfs.OS, top)))
		if text, _ := os.ReadFile(filepath.Join(top, "sub/a")); string(text) != "1" {
			t.Errorf("after recovery sub/a holds %q", text)
		}
	}
}

func TestVerificationThatDeletesTheState(t *testing.T) {
	git := func(root string, args ...string) error {
		return exec.Command("git", append([]string{"-C", root}, args...)...).Run()
	}
	forced := func(root string) error { return git(root, "clean", "-ffdx") }
	backups := func(root string) error {
		found, _ := filepath.Glob(filepath.Join(root, state.Path, "*", "*.old"))
		return errors.Join(os.Remove(found[0]), os.Remove(found[len(found)-1]))
	}
	for name, c := range map[string]struct {
		top   string // of the checkout, from the root
		clean func(root string) error
	}{
		"git clean":                    {".", func(root string) error { return git(root, "clean", "-fdx") }},
		"git clean, forced":            {".", forced},
		"git clean, inside a checkout": {"..", forced},
		"some backups":                 {".", backups},
		"some backups, without git":    {"", backups},
		"everything, without git":      {"", func(root string) error { return os.RemoveAll(filepath.Join(root, state.ToolsPath)) }},
	} {
		t.Run(name, func(t *testing.T) {
			if runtime.GOOS == "windows" {
				t.Skip("open directories are not deleted here")
			}
			root, engine := files{"a": "0", "d/b": "2"}.writeTo(t, filepath.Join(t.TempDir(), "root")), engineWith(t, commit.Options{KeepUndo: true})
			if c.top != "" {
				check(t, errors.Join(git(root, "init", c.top), git(root, "add", ".")))
			}
			first, err := engine.Apply(t.Context(), root, planOf(t, rewrite("a", "0", "1")))
			check(t, err)
			p := planOf(t, rewrite("a", "1", "3"), remove("d/b", "2"))
			verify := func(verdict error) (*commit.Result, error) {
				return engine.ApplyIf(t.Context(), root, p, func(context.Context, []commit.Change) error { return errors.Join(c.clean(root), verdict) })
			}
			sources := func() files {
				all := filesIn(t, root)
				return files{"a": all["a"], "d/b": all["d/b"]}
			}
			_, err = verify(errors.New("broken"))
			expectError(t, err, plan.ErrVerifyFailed, "broken")
			if got := sources(); got["a"] != "1" || got["d/b"] != "2" {
				t.Fatalf("the root was not restored: %q", got)
			}
			second, err := verify(nil)
			check(t, err)
			check(t, engine.UndoRollback(t.Context(), root, second.UndoID))
			check(t, engine.UndoRollback(t.Context(), root, first.UndoID))
			_, err = engine.Apply(t.Context(), root, planOf(t, rewrite("a", "0", "4"), remove("d/b", "2"))) // no link is left
			check(t, err)
			if c.top == "" {
				return
			}
			if untracked, err := exec.Command("git", "-C", root, "ls-files", "--others", "--exclude-standard").Output(); err != nil || len(untracked) > 0 {
				t.Errorf("git sees %q, %v", untracked, err)
			}
		})
	}
}

func TestCleaningDoesNotUnlockTheRoot(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("an open lock file keeps its name until it is closed")
	}
	root, engine := files{"a": "1"}.writeTo(t, t.TempDir()), engineWith(t, commit.Options{})
	_, err := engine.ApplyIf(t.Context(), root, planOf(t, rewrite("a", "1", "2")), func(ctx context.Context, _ []commit.Change) error {
		check(t, errors.Join(os.RemoveAll(filepath.Join(root, ".weavatrix/worktree")), os.Remove(filepath.Join(root, ".weavatrix/refactor-write.lock"))))
		_, err := engine.Recover(ctx, root)
		expectError(t, err, plan.ErrRootBusy, "another")
		return nil
	})
	check(t, err)
	files{"a": "2"}.expectIn(t, root)
}

func TestVerificationThatNeverReturns(t *testing.T) {
	for _, leave := range []func(){func() { panic("bug") }, runtime.Goexit} {
		before := files{"a": "1"}
		root, engine, p := before.writeTo(t, t.TempDir()), engineWith(t, commit.Options{}), planOf(t, rewrite("a", "1", "2"))
		left := make(chan struct{})
		go func() {
			defer close(left)
			_, _ = engine.ApplyIf(t.Context(), root, p, func(context.Context, []commit.Change) error { leave(); return nil })
		}()
		<-left
		before.expectIn(t, root)
		_, err := engine.Apply(t.Context(), root, p)
		check(t, err)
	}
}

func TestTheServersLockIsTaken(t *testing.T) {
	root := files{"a": "1", ".weavatrix/.gitignore": "cache/\n"}.writeTo(t, t.TempDir())
	tools, err := vfs.OS.OpenRoot(filepath.Join(root, ".weavatrix"))
	check(t, err)
	defer tools.Close()
	lock, err := tools.Lock("refactor-write.lock")
	check(t, err)
	engine, p := engineWith(t, commit.Options{}), planOf(t, rewrite("a", "1", "2"))
	_, err = engine.Apply(t.Context(), root, p)
	expectError(t, err, plan.ErrRootBusy, "another")
	lock.Close()
	tx, err := engine.Prepare(t.Context(), root, p)
	check(t, err)
	if _, err := tools.Lock("refactor-write.lock"); !errors.Is(err, vfs.ErrLocked) {
		t.Errorf("during a transaction the lock gave %v", err)
	}
	check(t, tx.Abort(t.Context()))
	if rules, _ := os.ReadFile(filepath.Join(root, ".weavatrix/.gitignore")); string(rules) != "cache/\n" {
		t.Errorf("the project's own ignore file became %q", rules)
	}
}

func TestOnlyAnUndoneTransactionIsAlreadyUndone(t *testing.T) {
	root, engine := files{"a": "1"}.writeTo(t, t.TempDir()), engineWith(t, commit.Options{KeepUndo: true})
	apply := func() string {
		result, err := engine.Apply(t.Context(), root, planOf(t, rewrite("a", "1", "2")))
		check(t, err)
		return result.UndoID
	}
	expectUndone := func(id string, want bool) {
		t.Helper()
		if err := engine.UndoRollback(t.Context(), root, id); !errors.Is(err, plan.ErrUndoNotFound) || errors.Is(err, commit.ErrAlreadyUndone) != want {
			t.Errorf("got %v", err)
		}
	}
	first := apply()
	check(t, engine.UndoRollback(t.Context(), root, first))
	expectUndone(first, true)
	second := apply()
	expectUndone(first, false) // its change is there again
	check(t, engine.UndoDiscard(t.Context(), root, second))
	expectUndone(second, false)
}

func TestDigestsAndOperations(t *testing.T) {
	operations := []plan.Operation{move("a", "b", "1"), plan.Create{Path: "0", Contents: "x", Executable: true}, move("b", "c", "2"), remove("d", "3"), rewrite("e", "4", "5")}
	var digests []string
	for _, other := range []string{"one", "another"} {
		root, engine := files{"a": "1", "b": "2", "d": "3", "e": "4", "untouched": other}.writeTo(t, t.TempDir()), engineWith(t, commit.Options{KeepUndo: true})
		result, err := engine.Apply(t.Context(), root, planOf(t, operations...))
		check(t, err)
		var got []string
		for _, op := range result.Operations() {
			got = append(got, string(op.Kind)+" "+op.From+">"+op.To)
			if op.Kind == plan.KindRename && op.Before.SHA256 != op.After.SHA256 {
				t.Errorf("the rename of %s has two hashes", op.From)
			}
		}
		if want := []string{"rename a>b", "create >0", "rename b>c", "delete d>", "modify e>e"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
		receipts, err := engine.UndoList(t.Context(), root)
		check(t, err)
		before, after := result.Digests()
		if before == after || receipts[0].BeforeDigest != before || receipts[0].AfterDigest != after {
			t.Errorf("the result has %s and %s, the receipt is %+v", before, after, receipts[0])
		}
		digests = append(digests, before+after)
	}
	if digests[0] != digests[1] {
		t.Error("the same change has two digests")
	}
}
