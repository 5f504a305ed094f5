package scratch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"wvbatch/internal/git"
	"wvbatch/internal/produce/detect"
)

// settings come after the original's. The commits that a command makes are
// thrown away, so they need no identity, signature or hook of the user's. A
// copied file keeps only its size and time, so git must go by those alone, or
// git apply --index would find that no file matches the index. No setting forbids
// a push, but git push stops at a value that it does not know, and prints it.
const settings = `[core]
	repositoryFormatVersion = 1
	bare = false
	fsmonitor =
	checkStat = minimal
	trustCtime = false
	hooksPath = "%s"
[extensions]
	objectFormat = %s
[author]
	name = wvbatch
	email = wvbatch@example.invalid
[committer]
	name = wvbatch
	email = wvbatch@example.invalid
[commit]
	gpgSign = false
[push]
	recurseSubmodules = a scratch copy of wvbatch does not push
[gc]
	auto = 0
[maintenance]
	auto = false
`

// borrow makes a repository in gitDir with the same branches, index and
// settings, which reads this one's objects and writes its own. Unlike git clone
// --shared, that works for shallow and partial clones, and keeps what is staged.
func borrow(ctx context.Context, r *detect.Repository, gitDir string) error {
	head, refs, err := references(ctx, r)
	if err != nil {
		return err
	}
	personal, err := r.Settings(ctx)
	if err != nil {
		return err
	}
	for _, dir := range []string{"objects/info", "refs", "info"} {
		if err := os.MkdirAll(filepath.Join(gitDir, dir), 0o777); err != nil {
			return err
		}
	}
	original := git.Settings{
		{Name: "include.path", Value: filepath.Join(r.CommonDir, "config")},
		{Name: "include.path", Value: filepath.Join(r.GitDir, "config.worktree")},
	}
	config := original.String() + fmt.Sprintf(settings, os.DevNull, r.ObjectFormat) + personal.HooksOff().String()
	for name, text := range map[string]string{
		"HEAD": head + "\n", "packed-refs": refs, "config": config, "objects/info/alternates": filepath.Join(r.CommonDir, "objects") + "\n",
	} {
		if err := os.WriteFile(filepath.Join(gitDir, name), []byte(text), 0o666); err != nil {
			return err
		}
	}
	own, _ := fs.Glob(os.DirFS(r.GitDir), "sharedindex.*") // the pattern is valid
	return errors.Join(
		copyState(gitDir, r.GitDir, append(own, "index", "info/sparse-checkout")...),
		copyState(gitDir, r.CommonDir, "shallow", "info/exclude", "info/attributes"),
	)
}

// references returns the contents of HEAD and of packed-refs.
func references(ctx context.Context, r *detect.Repository) (head, refs string, err error) {
	if r.Head == "" {
		branch, err := r.Run(ctx, "", "symbolic-ref", "HEAD")
		if err != nil {
			return "", "", err
		}
		head = "ref: " + strings.TrimSpace(branch)
	} else {
		head = r.Head
	}
	out, err := r.Run(ctx, "", "for-each-ref", "--format=%(HEAD)%(objectname) %(refname)")
	var packed strings.Builder
	for line := range strings.Lines(out) {
		packed.WriteString(line[1:])
		if line[0] == '*' {
			_, name, _ := strings.Cut(line, " ")
			head = "ref: " + strings.TrimSuffix(name, "\n")
		}
	}
	return head, packed.String(), err
}

// copyState copies those of the files that exist.
func copyState(to, from string, names ...string) error {
	for _, name := range names {
		err := git.CopyFile(filepath.Join(from, name), filepath.Join(to, name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
