package fleet

// What has become of the base since the change was made.

import (
	"context"
	"fmt"

	"wvbatch/internal/fleet/lifecycle"
	"wvbatch/internal/forge"
	"wvbatch/internal/git"
)

// baseTip returns the base branch as the remote has it now. Its commit is empty if it is gone.
func (p *publisher) baseTip() git.Tip { return p.onBase(p.refs.Branches[p.outcome.Base]) }

func (p *publisher) onBase(commit string) git.Tip {
	return git.Tip{Remote: p.repo.Origin, Ref: "refs/heads/" + p.outcome.Base, Commit: commit}
}

func (p *publisher) baseHasMoved() bool {
	tip := p.baseTip().Commit
	return tip != "" && tip != p.baseCommit
}

func (p *publisher) isOnBase(ctx context.Context, commit string) (bool, error) {
	base := p.baseTip()
	if base.Commit == "" || base.Commit == commit {
		return base.Commit == commit, nil
	}
	return p.repo.Contains(ctx, base, commit)
}

// baseAge places a commit of the base beside the one on which the steps ran.
type baseAge int

const (
	sameBase baseAge = iota
	olderBase
	newerBase
	removedBase // from the base's history
)

func (p *publisher) ageOf(ctx context.Context, commit string) (baseAge, error) {
	if commit == p.baseCommit {
		return sameBase, nil
	}
	if isOnBase, err := p.isOnBase(ctx, commit); !isOnBase {
		return removedBase, err
	}
	if !p.baseHasMoved() {
		return olderBase, nil
	}
	// A search that fails fetches all the history, so the near one comes first.
	const near = 20
	if isNewer, err := p.repo.Descends(ctx, p.onBase(commit), p.baseCommit, near); isNewer || err != nil {
		return newerBase, err
	}
	if isOlder, err := p.repo.Descends(ctx, p.onBase(p.baseCommit), commit, git.WholeHistory); isOlder || err != nil {
		return olderBase, err
	}
	return newerBase, nil
}

// checkBase drops a change that the base has taken in since it was fetched. It also
// keeps a push from bringing back history that someone has removed.
func (p *publisher) checkBase(ctx context.Context) error {
	if p.change == nil {
		return nil
	}
	wasMergedSince := p.wasMergedSinceRun(ctx)
	isMerged, err := p.isMerged(ctx, wasMergedSince)
	if err != nil {
		return err
	}
	if isMerged {
		p.outcome.note(mergedAlready)
		p.baseCommit = p.baseTip().Commit
		p.finding = lifecycle.NoChange
		p.change = nil
		// Plans in the user's own checkouts, too, may be only a part of the migration.
		if isOfRun := p.outcome.Started != 0; !isOfRun || p.outcome.Work.isPartial() {
			p.finding = lifecycle.Unsure
		}
		return nil
	}
	if wasMergedSince && p.wasOurs(ctx, p.pulls.IntoBase) {
		return fmt.Errorf("%s has merged another change from this branch since this one was made; repeat the run", p.pulls.IntoBase.URL)
	}
	if stands, err := p.isOnBase(ctx, p.change.BaseCommit); stands || err != nil {
		return err
	}
	return fmt.Errorf("the remote's %s was rewritten or deleted, and no longer has the commit %.12s on which the change was made; repeat the run",
		p.outcome.Base, p.change.BaseCommit)
}

func (p *publisher) isMerged(ctx context.Context, wasMergedSince bool) (bool, error) {
	if !p.baseHasMoved() {
		return false, nil
	}
	base, err := p.repo.FetchCommit(ctx, p.baseTip())
	if err != nil {
		return false, err
	}
	if wasMergedSince && p.broughtChange(ctx, p.pulls.IntoBase) {
		return true, nil
	}
	remaining, err := p.repo.DiffPaths(ctx, base.Tree, p.change.Tree)
	_, lacksSome := firstAmong(git.PathsOf(p.change.differences), git.PathsOf(remaining))
	return !lacksSome, err
}

func (p *publisher) wasMergedSinceRun(ctx context.Context) bool {
	if !p.pullRequestIs(forge.Merged) || !p.baseHasMoved() {
		return false
	}
	landed, _ := p.ageOf(ctx, p.pulls.IntoBase.MergeCommit)
	return landed == newerBase
}

// broughtChange reports whether a pull request merged the change. A forge that no
// longer serves its commit leaves it to the files.
func (p *publisher) broughtChange(ctx context.Context, merged *forge.PullRequest) bool {
	held, _ := p.examinePull(ctx, merged)
	if held.Ours == nil {
		return false
	}
	age, _ := p.ageOf(ctx, held.BaseCommit)
	isSame, _ := p.givesChange(ctx, held, age)
	return isSame
}
