package git

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
)

// FilterLFS is the value of the filter attribute that puts a file in Git LFS.
const FilterLFS = "lfs"

const (
	longestPointer = 1024
	inLFS          = ":(attr:filter=" + FilterLFS + ")"
)

// IsLFSPointer knows the text that stands for a file in Git LFS.
func IsLFSPointer(data []byte) bool {
	return len(data) < longestPointer && bytes.HasPrefix(data, []byte("version https://git-lfs.github.com/spec/v1")) && bytes.Contains(data, []byte("\noid sha256:"))
}

// LFSPointers returns the files of the checkout that Git LFS has not downloaded.
func (r Runner) LFSPointers(ctx context.Context) ([]string, error) {
	paths, err := r.List(ctx, "", "ls-files", "-z", "--", inLFS)
	return slices.DeleteFunc(paths, func(path string) bool {
		name := filepath.Join(r.Dir, path)
		info, err := os.Lstat(name)
		if err != nil || !info.Mode().IsRegular() || info.Size() >= longestPointer {
			return true
		}
		data, _ := os.ReadFile(name) // whoever needs a file that cannot be read says so
		return !IsLFSPointer(data)
	}), err
}

var lfsIsOnPath = sync.OnceValue(func() bool {
	_, err := exec.LookPath("git-lfs")
	return err == nil
})

// lfsSettings have Git LFS download every file if it is installed, however the
// user has set it up.
func (r *Repo) lfsSettings() Settings {
	if !lfsIsOnPath() && !r.Settings.hasFilter(FilterLFS) {
		return nil
	}
	return settingsOf(
		"filter.lfs.process=git-lfs filter-process", "filter.lfs.clean=git-lfs clean -- %f", "filter.lfs.smudge=git-lfs smudge -- %f",
		"filter.lfs.required=true", "lfs.fetchinclude=", "lfs.fetchexclude=",
	)
}

// lfsStorage lets a worktree's .git use the clone's objects. It must not be an
// argument of git, since that would reach a remote on the same disk too.
func (r *Repo) lfsStorage() Setting { return Setting{Name: "lfs.storage", Value: r.path("lfs")} }

func (s Settings) hasFilter(name string) bool {
	return s.Value("filter."+name+".process") != "" || s.Value("filter."+name+".clean") != ""
}

// HasFilter reports whether git can pass a file through the filter of that name.
// Where it cannot, it stores the file as it is, without a word.
func (r *Repo) HasFilter(name string) bool {
	return slices.Concat(r.Settings, r.neutral).hasFilter(name)
}

// UploadLFS does the work of Git LFS's pre-push hook, since no hook is run.
func (r *Repo) UploadLFS(ctx context.Context, remote string, objects []string) error {
	for some := range slices.Chunk(objects, 200) {
		if _, err := r.git.Run(ctx, "", append([]string{"lfs", "push", "--object-id", remote}, some...)...); err != nil {
			return err
		}
	}
	return nil
}
