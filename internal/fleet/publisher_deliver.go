package fleet

// Doing what was decided for a branch and its pull request.

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"wvbatch/internal/fleet/lifecycle"
	"wvbatch/internal/fleet/seal"
	"wvbatch/internal/forge"
	"wvbatch/internal/git"
	"wvbatch/internal/report"
	"wvbatch/plan"
)

// carryOut keeps the outcome's delivery true at each step, since the next may fail.
func (p *publisher) carryOut(ctx context.Context, d lifecycle.Decision) error {
	delivery := &Delivery{}
	p.outcome.Delivery = delivery
	if p.forge != nil {
		delivery.Action = report.Untouched
	}
	if d.OnRequest != lifecycle.Ignore && d.OnRequest != lifecycle.Create {
		delivery.setPullRequest(cmp.Or(p.retargeted(), p.pulls.IntoBase), d.Hold)
	}
	if d.Why != "" && d.OnBranch != lifecycle.Refuse {
		p.outcome.note(d.Why)
	}
	switch d.OnBranch {
	case lifecycle.Refuse:
		return p.divergedError(d.Why)
	case lifecycle.Wait:
		*delivery = Delivery{IsWaiting: true}
		p.outcome.note(p.session.quota.WhyFull())
		return nil
	case lifecycle.Delete:
		return p.withdrawAndDelete(ctx, d, delivery)
	case lifecycle.Accept:
		delivery.Commit = p.tip.Commit
		delivery.BaseCommit = p.contents.BaseCommit
		delivery.Action = report.Untouched
	case lifecycle.Push:
		if err := p.push(ctx, delivery); err != nil {
			return err
		}
	default:
		return nil
	}
	delivery.Branch = p.Branch
	delivery.MessageDigest = p.messageDigest()
	if d.OnRequest == lifecycle.Ignore {
		return nil
	}
	return forgeFailed(p.propose(ctx, d, delivery))
}

func (d *Delivery) setPullRequest(pr *forge.PullRequest, hold lifecycle.Hold) {
	if pr == nil {
		return
	}
	d.PullRequest = &report.PullRequest{URL: pr.URL, Number: pr.Number, State: string(pr.State)}
	if pr.State == forge.Open {
		d.PullRequest.Obstacle = string(hold)
	}
}

func (p *publisher) divergedError(why string) error {
	place := fmt.Sprintf("at %.12s", p.tip.Commit)
	if p.pullRequestIs(forge.Open) {
		place += " in " + p.pulls.IntoBase.URL
	}
	for _, other := range p.pulls.Elsewhere {
		place += fmt.Sprintf(", and in %s for %s", other.URL, other.Base)
	}
	if ours := cmp.Or(p.contents.Ours, p.contents.Altered); ours != nil && ours.Base != "" && ours.Base != p.outcome.Base {
		place += ", with the change for the base " + ours.Base
	}
	return &plan.Error{Code: plan.ErrBranchDiverged, Phase: plan.PhaseCommit, Message: fmt.Sprintf(
		"the branch %s is left as it is, because %s; it is %s; merge or delete it, or name another --branch", p.Branch, why, place)}
}

// push makes a new commit, and pushes it provided that the branch has not moved.
func (p *publisher) push(ctx context.Context, delivery *Delivery) error {
	if err := p.change.refuseSecrets(ctx, p.repo); err != nil {
		return err
	}
	commit, err := p.repo.WriteCommit(ctx, p.commitOf(p.outcome))
	if err != nil {
		return withCode(plan.ErrCommandFailed, plan.PhaseCommit, err)
	}
	if err := p.repo.UploadLFS(ctx, p.pushTo, p.change.LFSObjects); err != nil {
		return err
	}
	if err := p.session.awaitPace(ctx, func() error { return p.stopMergingBeforePush(ctx) }); err != nil {
		return err
	}
	if err := p.repo.Push(ctx, p.pushTo, p.Branch, p.tip.Commit, commit); err != nil {
		return err
	}
	delivery.Commit, delivery.Action = commit, report.Updated
	if p.tip.Commit == "" {
		delivery.Action = report.Created
	}
	if delivery.PullRequest != nil {
		delivery.PullRequest.Obstacle = ""
	}
	return nil
}

// commitOf returns the commit that publishes an outcome's change, with its trailers.
func (p *Publication) commitOf(o *Outcome) git.Commit {
	plain := git.Commit{Tree: o.Change.Tree, Parents: o.Change.BaseCommit, Message: p.Message}
	return seal.Add(plain, p.Branch, o.Base, o.Change.Digest, o.RecipeTag)
}

// stopMergingBeforePush is the last thing before a push. People may have acted while that waited for its turn.
func (p *publisher) stopMergingBeforePush(ctx context.Context) error {
	if p.forge == nil {
		p.stopMergingAnyPullRequest(ctx)
	}
	if !p.pullRequestIs(forge.Open) {
		return nil
	}
	if p.Pace > 0 {
		if err := p.findPulls(ctx); err != nil {
			return err
		}
		if !p.pullRequestIs(forge.Open) {
			return errOvertaken
		}
	}
	return forgeFailed(p.forge.StopMerging(ctx, p.pulls.IntoBase))
}

func (p *publisher) propose(ctx context.Context, d lifecycle.Decision, delivery *Delivery) error {
	proposal := p.proposal(p.head, p.outcome.Base, delivery.Commit)
	if p.contents.Ours != nil {
		proposal.Earlier = textOf(p.contents.Ours.Text)
	}
	if d.OnBranch == lifecycle.Accept {
		proposal.LastRun = p.contents.Confirm(p.outcome.RecipeTag)
	}
	pr := p.pulls.IntoBase
	needsNew := d.OnRequest == lifecycle.Create
	// People may have edited or merged it during the push.
	if d.OnBranch == lifecycle.Push && !needsNew {
		found, err := p.forge.Find(ctx, p.head, p.outcome.Base)
		if err != nil {
			return err
		}
		pr = found.IntoBase
		needsNew = pr == nil || pr.State == forge.Merged && pr.Commit != delivery.Commit
	}
	var proposed *forge.Proposed
	var err error
	if needsNew {
		proposed, err = p.forge.Open(ctx, proposal, pr)
	} else {
		proposed, err = p.forge.Update(ctx, pr, proposal)
	}
	if proposed == nil {
		return err
	}
	delivery.setPullRequest(proposed.PullRequest, "")
	for _, note := range proposed.Notes {
		p.outcome.note(note)
	}
	switch {
	case proposed.IsNew:
		delivery.Action = report.Created
	case proposed.WasEdited:
		delivery.Action = report.Updated
	}
	return err
}

const withdrawal = "wvbatch has closed this, because the migration no longer changes anything on `%s` (at %.12s). " +
	"Either the change is there already, or the migration was corrected. If it comes back, so will a pull request."

// withdrawAndDelete closes the pull request first, or the forge would close it without our mark.
func (p *publisher) withdrawAndDelete(ctx context.Context, d lifecycle.Decision, delivery *Delivery) error {
	wasOpen := p.pullRequestIs(forge.Open)
	if wasOpen {
		if err := p.withdraw(ctx); err != nil {
			return err
		}
		delivery.setPullRequest(p.pulls.IntoBase, "")
		delivery.Action = report.Closed
	}
	whyKept, err := p.deleteBranch(ctx)
	switch {
	case err != nil:
	case whyKept != "":
		p.outcome.note("the branch " + p.Branch + " stays, because " + whyKept)
	default:
		p.outcome.note("deleted the branch " + p.Branch)
	}
	if d.OnRequest == lifecycle.Withdraw && !wasOpen {
		delivery.PullRequest = nil // an earlier run has closed it, and no person
	}
	return err
}

func (p *publisher) withdraw(ctx context.Context) error {
	// A forge has no way to close a pull request only if its branch has not moved.
	refs, err := p.repo.ListRefs(ctx, p.readFrom)
	if err != nil {
		return err
	}
	if refs.Branches[p.Branch] != p.tip.Commit {
		return errOvertaken
	}
	comment := fmt.Sprintf(withdrawal, p.outcome.Base, p.baseCommit)
	return forgeFailed(p.forge.Withdraw(ctx, p.pulls.IntoBase, comment, p.contents.Revoke(p.outcome.Started)))
}

func (p *publisher) deleteBranch(ctx context.Context) (whyKept string, err error) {
	user, err := p.forge.BranchUser(ctx, p.head)
	if err != nil {
		return "", forgeFailed(err)
	}
	if user != "" {
		return user + " needs it", nil
	}
	err = p.repo.DeleteBranch(ctx, p.pushTo, p.Branch, p.tip.Commit)
	switch {
	case git.LostRace(err):
		return "it has just moved", nil
	case git.Failed(err) && p.pullRequestIs(forge.Merged): // as in an archived repository
		return "the remote does not let it be deleted", nil
	}
	return "", err
}

// textOf returns the title and body that a commit's message gives.
func textOf(message string) forge.Text {
	title, body, _ := strings.Cut(strings.TrimSpace(message), "\n")
	return forge.Text{Title: title, Body: body}
}
