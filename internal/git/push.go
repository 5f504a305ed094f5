package git

import (
	"context"
	"errors"
	"fmt"
	"strings"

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
func (r *Repo) DeleteBranch(ctx context.Context, remote, branch, expected string) error {
	return r.Push(ctx, remote, branch, expected, "")
}

// LostRace reports whether a push may have failed because another came first. A
// client notices one that has ended, and a server one that is under way.
func LostRace(err error) bool {
	return failedWith(err, "(stale info)", "cannot lock ref", "failed to update ref", "failed to lock", "reference already exists", "incorrect old value")
}
