package git

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Worktree is a directory in which files of a clone are checked out.
//
// It has a .git of its own for the user's commands, which may do anything to it.
// Nothing is ever taken from that one: our own commands use the clone, and an index
// that lies elsewhere.
type Worktree struct {
	clone *Repo
	git   Runner
	dir   string
	index string
}

// Worktree returns the worktree in dir, whose index is the file of that name.
func (r *Repo) Worktree(dir, index string) *Worktree {
	w := &Worktree{clone: r, git: r.git.inWorktree(dir), dir: dir, index: index}
	w.git.Env = append(w.git.Env, "GIT_INDEX_FILE="+index)
	return w
}

// Reset writes the files of a tree that are missing or differ, and removes those
// of the earlier tree. Unless patterns is empty, only the files that match are
// there. It returns what git warned of.
//
// With areUnchanged, the caller vouches that it has deleted each file that has changed
// since git wrote it. Otherwise git compares the contents of all.
func (w *Worktree) Reset(ctx context.Context, base *Base, tree, patterns string, areUnchanged bool) (warnings string, err error) {
	// Git LFS looks in HEAD for the repository's settings.
	if err := replaceFile(w.clone.path("HEAD"), base.Commit+"\n"); err != nil {
		return "", err
	}
	_ = os.Remove(w.index + ".lock") // that of a git that was killed
	if err := w.trustTimes(areUnchanged); err != nil {
		return "", err
	}
	runner := w.git
	if patterns != "" {
		if err := writeFiles(w.clone.gitDir, map[string]string{"info/sparse-checkout": patterns}); err != nil {
			return "", err
		}
		runner = runner.withConfig("core.sparseCheckout=true")
	}
	return runner.run(ctx, nil, io.Discard, []string{"read-tree", "--reset", "-u", "--no-recurse-submodules", tree})
}

// trustTimes has the next command read none of the files that have kept their times, or all
// of them. Git reads those that are not older than its index.
func (w *Worktree) trustTimes(trust bool) error {
	indexTime := time.Unix(1, 0)
	if trust {
		indexTime = time.Now().Add(time.Hour)
	}
	if err := os.Chtimes(w.index, time.Time{}, indexTime); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// CheckOut writes some files of the last Reset into an empty directory.
func (w *Worktree) CheckOut(ctx context.Context, dir string, paths []string) error {
	return w.git.inWorktree(dir).feed(ctx, paths, "checkout-index", "-z", "--stdin")
}

// Modified returns the files that git would store otherwise than the last Reset
// found them, missing ones included.
func (w *Worktree) Modified(ctx context.Context) ([]string, error) {
	return w.git.List(ctx, "", "ls-files", "-z", "--modified")
}

// Unconverted returns the files that no attribute alters on their way to the disk.
func (w *Worktree) Unconverted(ctx context.Context) ([]string, error) {
	const plain = ":(attr:!filter !ident !working-tree-encoding "
	return w.git.List(ctx, "", "ls-files", "-z", "--", plain+"!eol)", plain+"eol=lf)")
}

// Untracked returns the new files that the repository does not ignore, in order.
func (w *Worktree) Untracked(ctx context.Context) ([]string, error) {
	return w.git.List(ctx, "", "ls-files", "-z", "--others", "--exclude-standard")
}

// LFSPointers returns the files that Git LFS has not downloaded.
func (w *Worktree) LFSPointers(ctx context.Context) ([]string, error) { return w.git.LFSPointers(ctx) }

// own returns a git that works on the worktree's own .git.
func (w *Worktree) own() Runner {
	runner := w.clone.Observer().inWorktree(w.dir)
	runner.Env = append(runner.Env, "GIT_DIR="+filepath.Join(w.dir, ".git"))
	return runner
}

// Unstage makes the index of a furnished worktree hold a tree, and leaves the files.
func (w *Worktree) Unstage(ctx context.Context, tree string) error {
	_, err := w.own().Run(ctx, "", "read-tree", "--reset", "-i", "--no-recurse-submodules", tree)
	return err
}

// Announce makes git diff show new files in a furnished worktree.
func (w *Worktree) Announce(ctx context.Context, paths []string) error {
	literal := w.own()
	literal.Env = append(literal.Env, "GIT_LITERAL_PATHSPECS=1")
	return literal.feed(ctx, paths, "add", "--intent-to-add", "--force", "--pathspec-from-file=-", "--pathspec-file-nul")
}

// HideModified makes git overlook the files that it calls modified in a furnished
// worktree, but for those that shown accepts.
func (w *Worktree) HideModified(ctx context.Context, shown func(path string) bool) error {
	modified, err := w.own().List(ctx, "", "ls-files", "-z", "--modified")
	if err != nil {
		return err
	}
	return w.own().feed(ctx, slices.DeleteFunc(modified, shown), "update-index", "--assume-unchanged", "-z", "--stdin")
}

func writeFiles(dir string, files map[string]string) error {
	for name, text := range files {
		name = filepath.Join(dir, name)
		if old, err := os.ReadFile(name); err == nil && string(old) == text {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
			return err
		}
	}
	return nil
}

// replaceFile leaves the old text or the new, also after a kill. Only the owner
// may read the file.
func replaceFile(name, text string) error {
	if old, _ := os.ReadFile(name); string(old) == text {
		return nil
	}
	if err := os.WriteFile(name+".new", []byte(text), 0o600); err != nil {
		return err
	}
	return os.Rename(name+".new", name)
}

// CopyFile keeps the file's time: by an index's, git knows which of its entries
// are too new to trust.
func CopyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return cmp.Or(err, target.Close(), os.Chtimes(to, info.ModTime(), info.ModTime()))
}
