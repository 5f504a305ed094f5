package git

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"wvbatch/internal/fs/tempdir"
	"wvbatch/internal/proc"
)

// Push moves a remote's branch to commit, provided that it is at expected. That is
// empty for a branch that does not exist.
func (r *Repo) Push(ctx context.Context, remote, branch, expected, commit string) error {
	ref := "refs/heads/" + branch
	args := []string{"push", "--quiet", "--porcelain", "--no-verify", "--no-follow-tags", "--recurse-submodules=no",
		"--force-with-lease=" + ref + ":" + expected, "--", remote, commit + ":" + ref}
	verdict, err := r.connect(ctx, args...)
	isLaggingFork := remote != r.Origin && strings.Contains(verdict, "shallow update not allowed")
	if isLaggingFork && r.extent.Depth > 0 {
		if err := r.FetchHistory(ctx, Tip{Remote: r.Origin, Ref: "HEAD"}, WholeHistory); err != nil {
			return err
		}
		verdict, err = r.connect(ctx, args...)
	}
	if failed, ok := errors.AsType[*proc.Error](err); ok {
		for line := range strings.Lines(verdict) {
			// "!", the refs, and the reason.
			if fields := strings.Split(strings.TrimSpace(line), "\t"); len(fields) == 3 && fields[0] == "!" {
				failed.Cause = fmt.Sprintf("the push of %s failed: %s", branch, fields[2])
			}
		}
	}
	return err
}

// DeleteBranch deletes a branch of a remote, provided that it is at expected.
func DeleteBranch(ctx context.Context, url, branch, expected string, credential *Credential) error {
	dir, remove, err := tempdir.New("wvbatch-push-")
	if err != nil {
		return err
	}
	defer remove()
	empty := &Repo{Origin: "origin", gitDir: filepath.Join(dir, "empty"), access: Access{Credential: credential, Timeout: time.Minute}}
	if err := empty.create(ctx, url, objectFormatOf(expected)); err != nil {
		return err
	}
	return empty.Push(ctx, empty.Origin, branch, expected, "")
}

// LostRace reports whether a push may have failed because another came first. A
// client notices one that has ended, and a server one that is under way.
func LostRace(err error) bool {
	return Printed(err, "(stale info)", "cannot lock ref", "failed to update ref", "failed to lock", "reference already exists", "incorrect old value")
}
