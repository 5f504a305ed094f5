package fleet

// Finding the commits by which a pull request has reached the base.

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"wvbatch/internal/fleet/seal"
	"wvbatch/internal/forge"
	"wvbatch/internal/git"
)

// findCommitBeforeMerge returns the commit that the base was at before it took a pull request in.
func (r *repoRevert) findCommitBeforeMerge(ctx context.Context, pr *forge.PullRequest) (before string, isOurs bool, err error) {
	if isOnBase, err := r.hasLanded(ctx, pr); !isOnBase {
		return "", false, errors.Join(err, fmt.Errorf("the fetched %s does not have its commit %.12s; if it was merged just now, repeat the run", pr.Base, pr.MergeCommit))
	}
	landed, err := r.clone.ReadCommit(ctx, pr.MergeCommit)
	if err != nil {
		return "", false, err
	}
	parents := strings.Fields(landed.Parents)
	if hasMergeCommit := len(parents) > 1 && landed.ID != pr.Commit; hasMergeCommit {
		own, err := r.clone.CommitsSince(ctx, parents[1], parents[:1])
		return parents[0], pr.IsMarked() || slices.ContainsFunc(own, seal.IsOn), err
	}
	return r.findCommitBeforeLinearMerge(ctx, pr)
}

// findCommitBeforeLinearMerge serves a squash, a rebase and a fast-forward, which leave no merge commit.
func (r *repoRevert) findCommitBeforeLinearMerge(ctx context.Context, pr *forge.PullRequest) (before string, isOurs bool, err error) {
	status, err := r.repo.Status(ctx, pr.Number)
	if err != nil {
		return "", false, err
	}
	if _, err := r.clone.FetchCommit(ctx, git.Tip{Remote: r.clone.Origin, Ref: pr.Commit, Commit: pr.Commit}); err != nil {
		return "", false, err
	}
	branchPoints := slices.DeleteFunc(status.BranchPoints, func(commit string) bool { return commit == "" })
	if len(branchPoints) == 0 {
		branchPoints = []string{pr.MergeCommit}
	}
	own, err := r.clone.CommitsSince(ctx, pr.Commit, branchPoints)
	if err != nil {
		return "", false, err
	}
	isOurs = pr.IsMarked() || slices.ContainsFunc(own, seal.IsOn)
	if wasFastForward := pr.MergeCommit == pr.Commit; wasFastForward && len(own) > 0 && len(branchPoints) == 1 {
		return branchPoints[0], isOurs, nil
	}
	line, err := r.clone.FirstParents(ctx, pr.MergeCommit, len(own)+1)
	if err != nil {
		return "", false, err
	}
	// The last commit is the squash, or the last that was rebased.
	for _, commit := range line[1:] {
		if isRebased, err := r.isRebased(ctx, commit, own, pr.Commit, line[0].Tree); !isRebased {
			return commit.ID, isOurs, err
		}
	}
	return "", false, errors.New("its commits are not found in the history")
}

// isRebased reports whether a commit of the base is one of the pull request's own. A rebase
// keeps its author and time, and merging head before it must give the merged tree too.
func (r *repoRevert) isRebased(ctx context.Context, commit git.Commit, own []git.Commit, head, mergedTree string) (bool, error) {
	isOriginal := func(original git.Commit) bool {
		hasSameAuthor := commit.Author == original.Author && commit.AuthorTime == original.AuthorTime
		return hasSameAuthor && textOf(commit.Message).Title == textOf(original.Message).Title
	}
	if len(strings.Fields(commit.Parents)) != 1 || !slices.ContainsFunc(own, isOriginal) {
		return false, nil
	}
	shared, err := r.clone.MergeBase(ctx, head, commit.Parents)
	if err != nil {
		return false, err
	}
	merged, err := r.clone.Transplant(ctx, shared, head, commit.Parents)
	if merged == "" && err == nil {
		return false, fmt.Errorf("it is not clear whether the commit %.12s is one of its own", commit.ID)
	}
	return merged == mergedTree, err
}
