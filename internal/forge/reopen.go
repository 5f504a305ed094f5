package forge

import (
	"context"
	"net/http"
)

// Reopen reopens a closed pull request, and sets pr.State. It first restores a branch
// that is gone. Where it says why not, it has changed nothing.
func (r *Repo) Reopen(ctx context.Context, pr *Status) (whyNot string, err error) {
	switch {
	case pr.State == Open:
		return "", nil
	case pr.State == Merged:
		return "it is merged", nil
	case pr.Head.Repo == "":
		return "its fork is gone", nil
	}
	found, err := r.Find(ctx, pr.Head, pr.Base)
	if err != nil {
		return "", err
	}
	if other := found.IntoBase; other != nil && other.State == Open && other.Number != pr.Number {
		return other.URL + " is open from the same branch", nil
	}
	_, err = r.client.Tip(ctx, Head{pr.Repo, pr.Base})
	if HasStatus(err, http.StatusNotFound) {
		return "its base is gone", nil
	}
	if err != nil {
		return "", r.explain("find "+pr.Base, err)
	}
	tip, err := r.restoreBranch(ctx, &pr.PullRequest)
	if err != nil {
		return "", r.explain("restore the branch of "+pr.URL, err)
	}
	if tip != pr.Commit {
		return "its branch is at another commit now", nil
	}
	pr.BranchIsGone = false
	// Gitea remembers auto-merge, and the change may be outdated by now.
	if err := r.StopMerging(ctx, &pr.PullRequest); err != nil {
		return "", err
	}
	// Whoever closes it next is not to be taken for a run.
	edit := Edit{Body: unmarkWithdrawn(pr.Body), Reopen: true}
	return "", r.explain("reopen "+pr.URL, r.edit(ctx, &pr.PullRequest, edit))
}

// restoreBranch makes the branch unless it exists, and returns the commit that it is at.
func (r *Repo) restoreBranch(ctx context.Context, pr *PullRequest) (tip string, err error) {
	err = r.retryWrite(ctx, func() (err error) {
		tip, err = r.client.Tip(ctx, pr.Head)
		if !HasStatus(err, http.StatusNotFound) {
			return err
		}
		tip = pr.Commit
		return r.client.CreateBranch(ctx, pr.Head, pr.Commit)
	})
	return tip, err
}
