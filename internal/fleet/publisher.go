package fleet

import (
	"context"
	"errors"
	"fmt"
	"time"

	"wvbatch/internal/fleet/lifecycle"
	"wvbatch/internal/fleet/seal"
	"wvbatch/internal/forge"
	"wvbatch/internal/git"
	"wvbatch/internal/git/remote"
	"wvbatch/internal/proc"
	"wvbatch/plan"
)

// publishSource is where a change is published from.
type publishSource struct {
	name  string
	repo  *git.Repo
	forge *forge.Repo // nil without pull requests
	// refs are those of the remote as of moments ago, or nil.
	refs *git.Refs
}

// publisher brings one branch and its pull request in line with what a run has found.
type publisher struct {
	publishSource
	*Publication
	session *session
	outcome *Outcome
	finding lifecycle.Finding
	change  *Change // nil unless the finding is one
	// hasFailed says that the finding is unsure because the change failed, or is held back.
	hasFailed bool
	// baseCommit is the one for which the finding holds.
	baseCommit string

	// hasReservation says that it holds a reservation in the session's quota.
	hasReservation bool

	head forge.Head
	// The branch goes to pushTo, and is read from readFrom. They differ where a
	// remote has a URL of its own for pushes.
	pushTo, readFrom string

	// These are what the latest survey has seen.
	tip      git.Tip
	contents seal.Branch
	pulls    forge.Found
}

// publish commits and pushes the change of an outcome, and gives that its delivery.
func (s *session) publish(ctx context.Context, from publishSource, o *Outcome) error {
	if err := s.consultReview(ctx, from, o); err != nil || o.whyTurnedDown != "" {
		return s.holdBack(ctx, from, o, err)
	}
	if o.Work.isPartial() && !o.PartialAllowed && !s.spec.AllowPartial {
		return s.holdBack(ctx, from, o, &plan.Error{Code: plan.ErrPartialChange, Phase: plan.PhaseCommit,
			Message: "the change leaves work undone, so it is not pushed; complete it, or add --allow-partial"})
	}
	return s.reconcile(ctx, from, o, lifecycle.Change)
}

// holdBack returns the failure for which a change is not published, if it is one, and has
// the outcome name the pull request that an earlier run has left open.
func (s *session) holdBack(ctx context.Context, from publishSource, o *Outcome, why error) error {
	p := &publisher{publishSource: from, session: s, outcome: o, finding: lifecycle.Unsure, hasFailed: true}
	if from.forge != nil && p.reconcile(ctx) != nil {
		o.note("its pull request could not be looked for")
	}
	return why
}

// reconcile is publish for any finding.
func (s *session) reconcile(ctx context.Context, from publishSource, o *Outcome, finding lifecycle.Finding) error {
	return (&publisher{publishSource: from, session: s, outcome: o, finding: finding}).reconcile(ctx)
}

func (p *publisher) reconcile(ctx context.Context) (err error) {
	o, wanted := p.outcome, p.session.spec.Publication
	values := p.session.valuesOf(o)
	p.Publication = wanted.branchOnly(values)
	p.baseCommit = o.BaseCommit
	if p.finding == lifecycle.Change {
		p.change, p.baseCommit = o.Change, o.Change.BaseCommit
		p.Publication, err = wanted.expand(values)
		if err != nil {
			return withCode(plan.ErrInvalidVariable, plan.PhaseCommit, err)
		}
	}
	if p.Branch == "" { // so nothing can have been published
		return nil
	}
	return withCode(plan.ErrPushRejected, plan.PhaseCommit, explainDenial(ctx, p.forge, p.surveyAndAct(ctx)))
}

// errOvertaken says that a decision no longer fits the facts.
var errOvertaken = errors.New("the branch or its pull request keeps changing; run the same command again")

func (p *publisher) surveyAndAct(ctx context.Context) error {
	if p.Branch == p.outcome.Base {
		return p.refuseBranch("base")
	}
	defer p.releaseReservation(ctx)
	if err := p.chooseDestination(ctx); err != nil {
		return err
	}
	for tries := 1; ; tries++ {
		p.outcome.Delivery = nil
		facts, err := p.survey(ctx)
		notes := p.outcome.notes
		if err == nil {
			err = p.decideAndAct(ctx, facts)
		}
		const mostTries = 4
		wasOvertaken := git.LostRace(err) || errors.Is(err, errOvertaken)
		if !wasOvertaken || tries == mostTries {
			return err
		}
		// The other push may be of the same change, and not have ended yet.
		if err := proc.Sleep(ctx, time.Duration(tries-1)*250*time.Millisecond); err != nil {
			return err
		}
		p.refs, p.outcome.notes = nil, notes
	}
}

func (p *publisher) decideAndAct(ctx context.Context, facts lifecycle.Facts) error {
	if lifecycle.Decide(facts).OnRequest == lifecycle.Create {
		mayOpen, err := p.reservePullRequest(ctx)
		if err != nil {
			return forgeFailed(err)
		}
		facts.IsOverQuota = !mayOpen
	}
	err := p.carryOut(ctx, lifecycle.Decide(facts))
	p.stopIfOutdated(ctx, facts)
	return err
}

// reservePullRequest reserves a place for a new pull request, if there is a limit.
func (p *publisher) reservePullRequest(ctx context.Context) (_ bool, err error) {
	if quota := p.session.quota; quota != nil && !p.hasReservation {
		p.hasReservation, err = quota.Reserve(ctx)
		return p.hasReservation, err
	}
	return true, nil
}

// releaseReservation asks the forge after a failure, since only its reply may have been lost.
func (p *publisher) releaseReservation(ctx context.Context) {
	switch d := p.outcome.Delivery; {
	case !p.hasReservation:
	case d == nil || d.Branch == "":
		p.session.quota.Release(false)
	default:
		mayBeOpen := d.PullRequest != nil || p.findPulls(ctx) != nil || p.pullRequestIs(forge.Open)
		p.session.quota.Release(mayBeOpen)
	}
}

// refuseBranch returns nil if there is nothing to push anyway.
func (p *publisher) refuseBranch(role string) error {
	if p.change == nil {
		return nil
	}
	return fmt.Errorf("%s is the repository's %s branch, to which wvbatch never pushes; name another with --branch", p.Branch, role)
}

func (p *publisher) chooseDestination(ctx context.Context) error {
	p.head = forge.Head{Branch: p.Branch}
	p.pushTo = p.repo.Origin
	p.readFrom = p.repo.PushRemote()
	destination := p.outcome.Remote
	if err := p.readOriginRefs(ctx); err != nil {
		return err
	}
	fork, err := p.neededFork(ctx)
	if err != nil {
		return forgeFailed(err)
	}
	if fork != nil {
		p.pushTo = fork.Remote
		p.readFrom = fork.Remote
		destination = fork.Remote
		p.head.Repo = fork.Path
		// The fork is the token's, whatever login the list has for the remote.
		p.repo.SetCredential(p.session.Forges.GitCredential(p.outcome.Remote))
	}
	if p.change == nil {
		return nil
	}
	if p.forge != nil && fork == nil { // a list may have it under an old name too
		destination, err = p.forge.PresentURL(ctx)
		if err != nil {
			return forgeFailed(err)
		}
	}
	// Two checkouts of one remote would each take the other's commit for an old one of their own.
	if other := p.session.claimDestination(remote.ID(destination, p.Branch), p.name); other != p.name {
		return fmt.Errorf("%s goes to the same branch of the same remote; publish this one with another --branch", other)
	}
	return nil
}

// neededFork makes one only for a change that can be proposed now.
func (p *publisher) neededFork(ctx context.Context) (*forge.Fork, error) {
	if !p.Fork {
		return nil, nil
	}
	switch canPush, err := p.forge.CanPush(ctx); {
	case err != nil, canPush && p.refs.Branches[p.Branch] != "":
		return nil, err
	case canPush:
		return p.forkInUse(ctx)
	case p.change == nil:
		return p.forge.FindFork(ctx)
	case p.session.quota != nil:
		if fork, err := p.forge.FindFork(ctx); fork != nil || err != nil {
			return fork, err
		}
		if mayOpen, err := p.reservePullRequest(ctx); !mayOpen {
			return nil, err
		}
	}
	return p.forge.Fork(ctx)
}

// forkInUse returns the fork from which the change was proposed before the token could push, or nil.
func (p *publisher) forkInUse(ctx context.Context) (*forge.Fork, error) {
	fork, err := p.forge.FindFork(ctx)
	if fork == nil {
		return nil, err
	}
	found, err := p.forge.Find(ctx, forge.Head{Repo: fork.Path, Branch: p.Branch}, p.outcome.Base)
	latest := found.IntoBase
	if isOver := latest == nil || latest.State == forge.Merged || latest.IsWithdrawn(); isOver && found.Moved == nil {
		return nil, err
	}
	return fork, nil
}
