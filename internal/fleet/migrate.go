package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"wvbatch/internal/fleet/roster"
	"wvbatch/internal/fleet/workspace"
	"wvbatch/internal/forge"
	"wvbatch/internal/git"
	"wvbatch/internal/git/remote"
	"wvbatch/internal/ui/version"
	"wvbatch/plan"
)

// repoRun is the way of one repository through a migration.
type repoRun struct {
	*Migration
	roster.Repository
	session  *session
	log      io.Writer // may be nil
	progress *progress
	outcome  *Outcome

	steps  []*repoStep
	forge  *forge.Repo // nil without pull requests
	clones *workspace.Clones
	folder *workspace.Folder

	fetched
	// filesMatchChange says that the checkout's tracked files are those of the change.
	filesMatchChange bool
	// isStored says that the outcome has taken the earlier one's place in the workspace.
	isStored bool
}

// migrate takes the repository from its remote to its pull request.
func (r *repoRun) migrate(ctx context.Context) error {
	if err := r.fetch(ctx); err != nil {
		return withCode(plan.ErrCloneFailed, plan.PhaseOpen, explainDenial(ctx, r.forge, err))
	}
	if r.base == nil {
		r.outcome.note(emptyRemote)
		return nil
	}
	if err := r.makeChange(ctx); err != nil || r.outcome.Change.isEmpty() {
		return r.followUp(ctx, err)
	}
	// This comes after the diff, so that the result shows what was not approved.
	if err := r.session.checkApproval(ctx, r.clone, r.Name, r.outcome, r.outcome.checkedPlans(r.Name)); err != nil {
		return r.followUp(ctx, err)
	}
	if err := r.verify(ctx); err != nil {
		return r.followUp(ctx, err)
	}
	r.markReady()
	if r.spec.Publication == nil {
		return nil
	}
	if err := r.progress.enter(ctx, stagePublish); err != nil {
		return err
	}
	return r.session.publish(ctx, publishSource{r.Name, r.clone, r.forge, r.recentRefs()}, r.outcome)
}

func (r *repoRun) markReady() {
	r.outcome.Ready = true
	r.outcome.Verified = r.spec.Verifier != nil
	r.outcome.Verifier = r.verifierDigest
	r.outcome.PartialAllowed = r.spec.AllowPartial
}

const emptyRemote = "the remote has no commit, and gets no branch, since that would become its default one; push a first commit"

// migrateAndStore is migrate with the repository's locks, and leaves the workspace ready for
// review, for publish and for the next run.
func (r *repoRun) migrateAndStore(ctx context.Context) (err error) {
	var badSteps error
	r.steps, badSteps = stepsFor(r.spec.Steps, r.Name, r.spec.proposes())
	if len(r.steps) == 0 && !r.spec.proposes() {
		return badSteps
	}
	r.forge, err = r.session.forgeOf(r.URL)
	if err != nil {
		return cmp.Or(badSteps, err)
	}
	r.clones, err = r.workspace.LockClones(ctx, remote.Location(r.URL))
	if err != nil {
		return err
	}
	defer r.clones.Unlock()
	defer r.progress.leave()
	if len(r.steps) == 0 {
		return r.followUp(ctx, badSteps)
	}
	r.folder, err = r.workspace.LockFolder(ctx, r.Name)
	if err != nil {
		return err
	}
	defer r.folder.Unlock()

	fresh := *r.outcome
	err = r.migrate(ctx)
	if r.mayBlameClone(ctx, err) {
		if err := r.clones.Remove(r.extent); err != nil {
			return err
		}
		*r.outcome, r.filesMatchChange = fresh, false
		err = r.migrate(ctx)
	}
	// A run that learnt nothing about the change must not cost the earlier one.
	if r.checkout == nil || ctx.Err() != nil || errors.Is(err, plan.ErrCloneFailed) {
		return err
	}
	storeErr := r.storeOutcome(ctx, err)
	r.isStored = storeErr == nil
	return cmp.Or(err, storeErr)
}

func (r *repoRun) shell() *shell {
	return &shell{spec: r.spec, clone: r.clone, checkout: r.checkout, values: r.Values(r.outcome.Base), log: r.log}
}

// branch returns the name of the one to push, or "".
func (r *repoRun) branch() string { return r.spec.Publication.branchFor(r.Values(r.outcome.Base)) }

// makeChange runs the steps, unless the fetch has found their result, and makes the diff.
func (r *repoRun) makeChange(ctx context.Context) (err error) {
	if err := r.progress.enter(ctx, stagePlan); err != nil {
		return err
	}
	if err := r.applyCondition(ctx); err != nil {
		return err
	}
	blobs := r.clone.NewBlobCache()
	if r.outcome.Change == nil {
		if err := r.runSteps(ctx, blobs); err != nil {
			return err
		}
	}
	r.outcome.diff, err = r.outcome.Change.diff(ctx, blobs, r.Name)
	return err
}

// runSteps gives the outcome its change.
func (r *repoRun) runSteps(ctx context.Context, blobs *git.BlobCache) error {
	o := r.outcome
	tree := newTreeBuilder(r.clone, r.checkout.Dir, r.base.Commit, r.base.Tree)
	defer tree.close()
	tree.mayHaveFilters = r.checkout.HasAttributes()
	runner := &stepRunner{
		shell: r.shell(), engine: r.engine, forges: r.session.Forges,
		announce: r.progress.announce, tree: tree, work: &o.Work, blobs: blobs,
	}
	change, err := runner.runAll(ctx, r.steps)
	if err != nil {
		return err
	}
	o.Change = change
	r.filesMatchChange = !o.Work.isPartial()
	if len(tree.files) > 0 && change.isEmpty() {
		o.Work.Notes = append(o.Work.Notes, nothingToCommit)
	}
	// What was missing for a partial change may be there the next time.
	if r.spec.isRepeatable() && !o.Work.isPartial() {
		o.Inputs = r.inputsDigest()
	}
	return nil
}

const nothingToCommit = "git finds nothing to commit"

// inputsDigest is a digest of all that decides the result of steps without a command.
func (r *repoRun) inputsDigest() string {
	s := r.spec
	values := digestOf(r.Values(r.outcome.Base).Env()...)
	switches := fmt.Sprint(s.AllowPartial, s.AllowDeleteAll, s.ListFiles, s.Limits)
	return digestOf(r.recipe.Digest, r.Name, values, r.base.Commit, switches, r.clone.Conversions(), version.Number, version.Commit())
}

// recentRefs returns what the remote had at the fetch, or nil where someone may well
// have moved or merged the branch since.
func (r *repoRun) recentRefs() *git.Refs {
	hasBranch := r.refs.Branches[r.branch()] != ""
	hasWaited := r.spec.Verifier != nil || r.spec.Publication.Pace > 0
	mayHaveMoved := hasBranch && r.spec.runsCommands()
	if hasWaited || mayHaveMoved {
		return nil
	}
	return r.refs
}
