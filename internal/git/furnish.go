package git

// The .git that a worktree has for the user's commands.

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wvbatch/internal/git/remote"
)

// Furnish gives the worktree a .git, as a clone of the base branch would have it, but
// at the commit head. Its index is that of the last Reset. The caller must have deleted
// all in it that is not as an earlier call for this clone left it.
//
// It is never marked as shallow. Git would then take the oldest commit that was
// fetched for the first one, and answer wrongly where it now fails.
func (w *Worktree) Furnish(base *Base, head string) error {
	gitDir := filepath.Join(w.dir, ".git")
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
	index := filepath.Join(gitDir, "index")
	_ = os.Remove(index) // ext4 would flush a file that is written over
	return errors.Join(CopyFile(w.index, index), w.linkObjects(filepath.Join(gitDir, "objects")))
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
		case strings.HasPrefix(entry.Name(), "tmp_"):
			return nil
		case entry.IsDir():
			return os.MkdirAll(target, 0o777)
		}
		if err := os.Link(path, target); err == nil || errors.Is(err, fs.ErrExist) {
			return nil
		}
		return CopyFile(path, target)
	})
}
