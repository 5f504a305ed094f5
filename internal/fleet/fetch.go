package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"wvbatch/internal/fleet/workspace"
	"wvbatch/internal/git"
	"wvbatch/internal/git/remote"
)

// fetched is a repository as the workspace has it after a fetch.
type fetched struct {
	extent  git.Extent
	clone   *git.Repo
	wasKept bool // from an earlier run
	refs    *git.Refs
	// base and checkout are nil if the remote is empty.
	base     *git.Base
	checkout *workspace.Checkout
}

// fetch brings the clone up to date. It then either finds the change of an earlier
// run, which still holds, or resets the checkout to the base.
func (r *repoRun) fetch(ctx context.Context) error {
	if err := r.progress.enter(ctx, stageFetch); err != nil {
		return err
	}
	extent, only := r.neededExtent()
	err := r.fetchExtent(ctx, extent, only)
	if extent.Partial && git.RefusedPartial(err) {
		return r.fetchExtent(ctx, git.Extent{Depth: 1}, nil)
	}
	return err
}

// mayBlameClone reports whether a failure may come from a clone that a power loss has
// damaged since an earlier run. It does not if the remote was out of reach.
func (f *fetched) mayBlameClone(ctx context.Context, err error) bool {
	return f.wasKept && f.refs != nil && git.Failed(err) && f.clone.IsDamaged(ctx)
}

// neededExtent also returns the paths to check out, unless all are needed.
func (r *repoRun) neededExtent() (git.Extent, []string) {
	if r.spec.reverts() {
		return git.Extent{}, nil
	}
	if r.spec.Verifier != nil || r.spec.runsCommands() {
		if r.spec.Depth == 0 {
			return git.Extent{}, nil
		}
		// Git can show a commit only with its parent.
		return git.Extent{Depth: min(r.spec.Depth, git.WholeHistory-1) + 1}, nil
	}
	var paths []string
	for _, step := range r.steps {
		if step.paths == nil {
			return git.Extent{Depth: 1}, nil
		}
		paths = append(paths, step.paths...)
	}
	if !workspace.FitsSparse(paths) {
		return git.Extent{Depth: 1}, nil
	}
	return git.Extent{Depth: 1, Partial: true}, paths
}

func (r *repoRun) fetchExtent(ctx context.Context, extent git.Extent, only []string) (err error) {
	r.fetched = fetched{extent: extent, wasKept: r.clones.Has(extent)}
	r.clone, err = r.clones.Open(ctx, r.URL, extent, r.session.access(r.Repository, r.log))
	if err != nil {
		return err
	}
	r.refs, err = r.clone.ListRefs(ctx, r.clone.Origin)
	if err != nil {
		return err
	}
	branch, err := r.chooseBase()
	if branch == "" {
		return err
	}
	o := r.outcome
	o.Base, o.DefaultBase = branch, branch == r.refs.Default
	earlier, earlierExtent, err := loadOutcome(r.clones, branch)
	if err != nil {
		return err
	}
	r.base, err = r.clone.Fetch(ctx, r.refs, branch)
	if err != nil {
		return err
	}
	o.BaseCommit = r.base.Commit
	checkout := r.folder.Checkout(r.clone, o.repoID(), r.base, only)
	// Another clone may lack the objects of the earlier change.
	isReused := earlierExtent == extent && r.reuseChange(ctx, earlier)
	if !isReused {
		if err := checkout.Reset(ctx, r.base.Commit, r.base.Tree); err != nil {
			return err
		}
	}
	r.checkout = checkout
	return nil
}

// reuseChange takes the change of an earlier outcome, which may be nil, if the steps are sure to make it again.
func (r *repoRun) reuseChange(ctx context.Context, earlier *Outcome) bool {
	hasSameInputs := earlier != nil && earlier.Change != nil && earlier.Inputs == r.inputsDigest()
	if !hasSameInputs || earlier.Change.loadDifferences(ctx, r.clone) != nil {
		return false
	}
	r.outcome.Work = earlier.Work
	r.outcome.Change = earlier.Change
	r.outcome.Inputs = earlier.Inputs
	return true
}

// chooseBase returns "" and no error for a remote without commits.
func (r *repoRun) chooseBase() (string, error) {
	for key, value := range r.Variables {
		if pair := key + "=" + value; r.Base == "" && r.refs.Branches[pair] != "" {
			return "", fmt.Errorf("%s in the list may be a pair or the branch of that name; write refs/heads/%[1]s for the branch, or name the base before the pair", pair)
		}
	}
	branch := cmp.Or(r.Base, r.refs.Default)
	if r.refs.Branches[branch] != "" {
		return branch, nil
	}
	if r.Base != "" {
		return "", fmt.Errorf("the remote has no branch %s; name another in the list, or none for its default one", r.Base)
	}
	others := slices.Sorted(maps.Keys(r.refs.Branches))
	// 1.1.0 pushed its branch to an empty remote too.
	others = slices.DeleteFunc(others, func(name string) bool { return name == r.branch() })
	if len(others) == 0 {
		return "", nil
	}
	return "", errors.New("the remote's default branch does not exist; name a branch after the remote in the list, such as " + others[0])
}

// hasOtherDefault reports whether the remote can be reached, and has another default branch.
func (r *repoRun) hasOtherDefault(ctx context.Context, branch string) bool {
	clones, err := r.workspace.LockClones(ctx, remote.Location(r.URL))
	if err != nil {
		return false
	}
	defer clones.Unlock()
	defer r.progress.leave()
	if r.progress.enter(ctx, stageFetch) != nil {
		return false
	}
	clone, err := clones.Open(ctx, r.URL, git.Extent{Depth: 1}, r.session.access(r.Repository, r.log))
	if err != nil {
		return false
	}
	refs, err := clone.ListRefs(ctx, clone.Origin)
	return err == nil && refs.Default != "" && refs.Default != branch
}
