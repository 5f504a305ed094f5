package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wvbatch/internal/fs/tempdir"
	"wvbatch/internal/git/remote"
)

// Worktree is a directory in which files of a clone are checked out.
//
// It has a .git of its own for the user's commands, which may do anything to it.
// That one is made anew each time, and nothing is ever taken from it: our own
// commands use the clone, and an index that lies elsewhere.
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
func (w *Worktree) Reset(ctx context.Context, base *Base, tree, patterns string) (warnings string, err error) {
	// Git LFS looks in HEAD for the repository's settings.
	if err := replaceFile(w.clone.path("HEAD"), base.Commit+"\n"); err != nil {
		return "", err
	}
	_ = os.Remove(w.index + ".lock") // that of a git that was killed
	runner := w.git
	if patterns != "" {
		if err := writeFiles(w.clone.gitDir, map[string]string{"info/sparse-checkout": patterns}); err != nil {
			return "", err
		}
		runner = runner.withConfig("core.sparseCheckout=true")
	}
	return runner.run(ctx, nil, io.Discard, []string{"read-tree", "--reset", "-u", "--no-recurse-submodules", tree})
}

// Modified returns the files that git would store otherwise than the last Reset
// found them, missing ones included.
func (w *Worktree) Modified(ctx context.Context) ([]string, error) {
	return w.git.List(ctx, "", "ls-files", "-z", "--modified")
}

// Untracked returns the new files that the repository does not ignore, in order.
func (w *Worktree) Untracked(ctx context.Context) ([]string, error) {
	return w.git.List(ctx, "", "ls-files", "-z", "--others", "--exclude-standard")
}

// LFSPointers returns the files that Git LFS has not downloaded.
func (w *Worktree) LFSPointers(ctx context.Context) ([]string, error) { return w.git.LFSPointers(ctx) }

// Furnish gives the worktree a new .git, as a clone of the base branch would have
// it, but at the commit head. Its index is that of the last Reset.
//
// It is never marked as shallow. Git would then take the oldest commit that was
// fetched for the first one, and answer wrongly where it now fails.
func (w *Worktree) Furnish(base *Base, head string) error {
	gitDir := filepath.Join(w.dir, ".git")
	if err := tempdir.RemoveAll(gitDir); err != nil {
		return err
	}
	var refs strings.Builder
	fmt.Fprintf(&refs, "%s refs/heads/%s\n%s refs/remotes/origin/%[2]s\n", head, base.Branch, base.Commit)
	for _, name := range slices.Sorted(maps.Keys(base.tags)) {
		fmt.Fprintf(&refs, "%s %s\n", base.tags[name], name)
	}
	err := writeFiles(gitDir, map[string]string{
		"HEAD":                     "ref: refs/heads/" + base.Branch + "\n",
		"refs/remotes/origin/HEAD": "ref: refs/remotes/origin/" + base.Branch + "\n",
		"packed-refs":              refs.String(),
		"config":                   w.settings(base).String(),
		"info/exclude":             "",
	})
	if err != nil {
		return err
	}
	return errors.Join(CopyFile(w.index, filepath.Join(gitDir, "index")), w.linkObjects(filepath.Join(gitDir, "objects")))
}

func (w *Worktree) settings(base *Base) Settings {
	settings := settingsOf("core.repositoryFormatVersion=0", "core.bare=false", "gc.auto=0", "maintenance.auto=false",
		"remote.origin.url="+remote.WithoutUser(w.clone.URL()),
		"remote.origin.fetch=+refs/heads/"+base.Branch+":refs/remotes/origin/"+base.Branch)
	settings = append(settings,
		Setting{Name: "branch." + base.Branch + ".remote", Value: "origin"},
		Setting{Name: "branch." + base.Branch + ".merge", Value: "refs/heads/" + base.Branch})
	if format := w.clone.objectFormat(); format != "sha1" {
		settings = append(settings, settingsOf("core.repositoryFormatVersion=1", "extensions.objectFormat="+format)...)
	}
	if w.clone.extent.Partial {
		settings = append(settings, settingsOf("remote.origin.promisor=true", "remote.origin.partialCloneFilter=blob:none")...)
	}
	return slices.Concat(settings, w.clone.neutral, Settings{w.clone.lfsStorage()})
}

// linkObjects makes the worktree whole by itself, as a tool in a container needs it.
func (w *Worktree) linkObjects(to string) error {
	from := w.clone.path("objects")
	return filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		target := to + strings.TrimPrefix(path, from)
		switch {
		case err != nil:
			return err
		case entry.Name() == "info":
			return fs.SkipDir
		case entry.IsDir():
			return os.Mkdir(target, 0o777)
		case strings.HasPrefix(entry.Name(), "tmp_"), os.Link(path, target) == nil:
			return nil
		}
		return CopyFile(path, target)
	})
}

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
