package fleet

import (
	"context"
	"fmt"
	"slices"

	"wvbatch/internal/forge"
	"wvbatch/internal/git"
	"wvbatch/internal/git/remote"
	"wvbatch/internal/report"
	"wvbatch/plan"
)

// source is where a change is published from.
type source struct {
	name  string
	repo  *git.Repo
	forge *forge.Repo // nil without pull requests
	// refs are those of the remote as of moments ago, or nil.
	refs *git.Refs
}

// publisher takes one change to its branch and its pull request.
type publisher struct {
	source
	*Publication
	session *session
	outcome *Outcome
	change  *Change

	head forge.Head
	// The branch goes to pushTo, and is read from readFrom. They differ where a
	// remote has a URL of its own for pushes.
	pushTo, readFrom string
	// earlier is the branch's latest pull request, or nil.
	earlier *forge.PullRequest
}

// publish commits and pushes the change of an outcome, and gives that its delivery.
func (s *session) publish(ctx context.Context, from source, o *Outcome) error {
	if o.Work.isPartial() && !o.PartialAllowed && !s.spec.AllowPartial {
		return &plan.Error{Code: plan.ErrPartialChange, Phase: plan.PhaseCommit,
			Message: "the change leaves work undone, so it is not pushed; complete it, or add --allow-partial"}
	}
	p := &publisher{source: from, Publication: s.spec.Publication, session: s, outcome: o, change: o.Change}
	return failure(plan.ErrPushRejected, plan.PhaseCommit, withAccessHint(p.publish(ctx)))
}

func (p *publisher) publish(ctx context.Context) (err error) {
	if p.Branch == p.outcome.Base {
		return p.refuseBranch("base")
	}
	if err := p.chooseDestination(ctx); err != nil {
		return err
	}
	if p.refs == nil || p.earlierIs(forge.Merged) {
		if p.refs, err = p.repo.ListRefs(ctx, p.repo.Origin); err != nil {
			return err
		}
	}
	if len(p.refs.Branches) == 0 {
		return p.pushNothing(emptyRemote)
	}
	merged, err := p.isMerged(ctx)
	if err != nil {
		return err
	}
	if merged {
		return p.pushNothing(mergedAlready)
	}
	if err := p.requireBaseStands(ctx); err != nil {
		return err
	}
	delivery, err := p.updateBranch(ctx)
	if err != nil {
		return err
	}
	if delivery == nil {
		return p.pushNothing("its pull request was closed, so the branch is not pushed again; use another --branch to propose it anew")
	}
	delivery.MessageDigest = p.messageDigest()
	p.outcome.Delivery = delivery
	if p.forge == nil {
		return nil
	}
	request, err := p.forge.Propose(ctx, p.proposal(p.head, p.outcome.Base, delivery.Commit))
	delivery.PullRequest = reported(request)
	return forgeFailed(err)
}

func (p *publisher) pushNothing(why string) error {
	p.outcome.Delivery = &Delivery{Why: why, PullRequest: reported(p.earlier)}
	return nil
}

func reported(request *forge.PullRequest) *report.PullRequest {
	if request == nil {
		return nil
	}
	return &report.PullRequest{URL: request.URL, Number: request.Number, State: string(request.State)}
}

func (p *publisher) refuseBranch(role string) error {
	return fmt.Errorf("%s is the repository's %s branch, to which wvbatch never pushes; name another with --branch", p.Branch, role)
}

func (p *publisher) chooseDestination(ctx context.Context) (err error) {
	p.head, p.pushTo, p.readFrom = forge.Head{Branch: p.Branch}, p.repo.Origin, p.repo.PushRemote()
	destination := p.outcome.Remote
	if p.Fork {
		fork, err := p.forge.ForkIfNeeded(ctx)
		if err != nil {
			return forgeFailed(err)
		}
		if fork != nil {
			p.pushTo, p.readFrom, destination = fork.Remote, fork.Remote, fork.Remote
			p.head.Repo = fork.Path
			// The fork is the token's, whatever login the list has for the remote.
			p.repo.SetCredential(p.session.Forges.GitCredential(p.outcome.Remote))
		}
	}
	// Two checkouts of one remote would each take the other's commit for an old one of their own.
	if other, _ := p.session.destinations.LoadOrStore(remote.Location(destination), p.name); other != p.name {
		return fmt.Errorf("%s goes to the same branch of the same remote; publish this one with another --branch", other)
	}
	if p.forge != nil {
		p.earlier, err = p.forge.Find(ctx, p.head, p.outcome.Base)
	}
	return forgeFailed(err)
}

// earlierIs reports whether the branch has a pull request in this state.
func (p *publisher) earlierIs(state forge.State) bool {
	return p.earlier != nil && p.earlier.State == state
}

// baseTip returns the base branch as the remote has it now. Its commit is empty if it is gone.
func (p *publisher) baseTip() git.Tip {
	return git.Tip{Remote: p.repo.Origin, Ref: "refs/heads/" + p.outcome.Base, Commit: p.refs.Branches[p.outcome.Base]}
}

func (p *publisher) baseHasMoved() bool {
	tip := p.baseTip().Commit
	return tip != "" && tip != p.change.BaseCommit
}

// isMerged reports whether the base has taken the change in since it was fetched.
func (p *publisher) isMerged(ctx context.Context) (bool, error) {
	if !p.baseHasMoved() {
		return false, nil
	}
	if p.earlierIs(forge.Merged) {
		// A forge that no longer serves the commit leaves it to the files.
		tip := git.Tip{Remote: p.repo.Origin, Ref: p.earlier.Commit, Commit: p.earlier.Commit}
		if merged, err := p.repo.FetchCommit(ctx, tip); err == nil {
			if holds, _ := p.holdsChange(ctx, merged, tip); holds {
				return true, nil
			}
		}
	}
	base, err := p.repo.FetchCommit(ctx, p.baseTip())
	if err != nil {
		return false, err
	}
	remaining, err := p.repo.DiffPaths(ctx, base.Tree, p.change.Tree)
	_, lacksSome := firstAmong(pathsOf(p.change.differences), pathsOf(remaining))
	return !lacksSome, err
}

// requireBaseStands keeps a push from bringing back history that someone has removed.
func (p *publisher) requireBaseStands(ctx context.Context) (err error) {
	stands := p.baseTip().Commit == p.change.BaseCommit
	if p.baseHasMoved() {
		stands, err = p.repo.Descends(ctx, p.baseTip(), p.change.BaseCommit, git.WholeHistory)
	}
	if stands || err != nil {
		return err
	}
	return fmt.Errorf("the remote's %s was rewritten or deleted, and no longer has the commit %.12s on which the change was made; repeat the run",
		p.outcome.Base, p.change.BaseCommit)
}

// forgeOf returns nil unless pull requests are wanted. It makes no connection.
func (s *session) forgeOf(url string) (*forge.Repo, error) {
	if s.spec.Publication == nil || !s.spec.Publication.PullRequest {
		return nil, nil
	}
	repo, err := s.Forges.Repo(url)
	return repo, forgeFailed(err)
}

func forgeFailed(err error) error { return failure(plan.ErrForgeFailed, plan.PhaseCommit, err) }

// failedOnlyToPublish reports whether a change was verified, and failed only later.
func failedOnlyToPublish(r *report.Result) bool {
	later := []plan.Code{plan.ErrCommandFailed, plan.ErrPartialChange, plan.ErrPushRejected, plan.ErrBranchDiverged, plan.ErrForgeFailed}
	hasChange := r.ChangeDigest != "" || r.Recipe == "" && r.Fingerprint != ""
	return r.Error != nil && hasChange && r.Error.Phase == plan.PhaseCommit && slices.Contains(later, r.Error.Code)
}
