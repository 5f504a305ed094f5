package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"wvbatch/internal/fleet/roster"
	"wvbatch/internal/fleet/workspace"
	"wvbatch/internal/git"
	"wvbatch/internal/git/remote"
	"wvbatch/internal/report"
	"wvbatch/internal/scheduler"
)

const publishElsewhere = "to publish from another machine, repeat the run there with --approved and --push or --pull-request"

func (cmd *PublishCommand) openWorkspace(dir string) (err error) {
	cmd.workspace, err = workspace.Open(dir)
	if errors.Is(err, workspace.ErrNone) {
		return fmt.Errorf("%s is not a workspace; make the change with wvbatch run first, give the --root of that run, or, %s", dir, publishElsewhere)
	}
	return err
}

// addStored takes a result of run.
func (cmd *PublishCommand) addStored(result *report.Result) {
	switch {
	case hasChange(result):
		cmd.add(unpublishedTask(result), &storedChange{cmd.workspace, result}, result.Remote)
	case cmd.spec.proposes() && mayHavePullRequest(result):
		cmd.pending = append(cmd.pending, pending{unpublishedTask(result), &resultWithoutChange{cmd.workspace, result}, result.Remote, result.Error != nil})
	default:
		cmd.add(scheduler.Task{Result: *result}, nil, "")
	}
}

// unpublishedTask returns a result as it was before anything was published.
func unpublishedTask(result *report.Result) scheduler.Task {
	task := scheduler.Task{Result: *result}
	task.Status = ""
	task.Error = nil
	task.Copied = false
	task.Branch = ""
	task.Commit = ""
	task.PullRequest = nil
	task.MessageDigest = ""
	task.Action = ""
	task.BaseCommit = cmp.Or(result.OwnBaseCommit, result.BaseCommit)
	task.OwnBaseCommit = ""
	wasHeldBack := result.IsDeclined() || result.Status == report.Waiting || result.Status == report.TurnedDown
	if result.Action != "" || wasHeldBack {
		task.Message = ""
	}
	return task
}

// storedChange is the change of a result of run, which a workspace should have.
type storedChange struct {
	workspace *workspace.Workspace
	reviewed  *report.Result
}

var errNotStored = invalidRoot("the workspace holds no verified change for this repository; run it again, or, %s", publishElsewhere)

func (c *storedChange) publish(ctx context.Context, s *session, result *report.Result, log io.Writer) error {
	if !filepath.IsLocal(result.Root) {
		return errNotStored
	}
	clones, err := c.workspace.LockClones(ctx, result.RepoID().Location)
	if err != nil {
		return err
	}
	defer clones.Unlock()
	folder, err := c.workspace.LockFolder(ctx, result.Root)
	if err != nil {
		return err
	}
	defer folder.Unlock()
	progress := s.newProgress(result.Root)
	defer progress.leave()
	if err := progress.enter(ctx, stagePublish); err != nil {
		return err
	}

	latest, extent, err := loadOutcome(clones, result.Base)
	isStored := latest != nil && latest.Ready
	applied := folder.Applied()
	values := s.valuesOf(&Outcome{Remote: result.Remote, Base: result.Base, Variables: result.Variables})
	wasDiscarded := latest == nil && (s.spec.Publication.needsNoRetry(c.reviewed, values) || c.reviewed.IsDeclined())
	switch {
	case err != nil:
		return err
	// The report may be the only place that has the decision.
	case c.reviewed.Status == report.TurnedDown && isStored && latest.Change.Digest == result.ChangeDigest:
		latest.whyTurnedDown = "its report has it as turned down"
		return publishOutcome(ctx, s, storedOutcome{latest, clones, extent, folder}, result, log)
	case c.reviewed.Status == report.TurnedDown:
		*result = copiedResult(c.reviewed)
		return nil
	case isStored:
		return publishOutcome(ctx, s, storedOutcome{latest, clones, extent, folder}, result, log)
	case latest == nil && applied != nil && remote.ID(applied.Remote, applied.Base) == result.RepoID():
		return publishApplied(ctx, s, folder, result, log)
	case wasDiscarded:
		*result = copiedResult(c.reviewed)
		return nil
	}
	return errNotStored
}

// storedOutcome is an outcome with its place in the workspace.
type storedOutcome struct {
	*Outcome
	clones *workspace.Clones
	extent git.Extent
	folder *workspace.Folder
}

func errReplaced() error {
	return notApproved("a later run put another change in the workspace; review and publish the report of that run")
}

func publishOutcome(ctx context.Context, s *session, latest storedOutcome, result *report.Result, log io.Writer) error {
	reviewedAsPlan := result.ChangeDigest == ""
	isSame := result.ChangeDigest == latest.Change.Digest || reviewedAsPlan && result.Fingerprint == seriesFingerprint(latest.Work.Plans)
	if !isSame {
		return errReplaced()
	}
	// Someone who has edited the checkout has looked at something else than would be pushed.
	if err := requireUnchanged(latest.folder.ShownFiles(latest.repoID(), latest.Change.Digest), latest.folder.Dir); err != nil {
		return err
	}
	clone, err := latest.clones.Open(ctx, "", latest.extent, s.access(s.repositoryWithLogin(ctx, latest.Outcome), log))
	if err != nil {
		return err
	}
	if err := latest.Change.loadDifferences(ctx, clone); err != nil {
		return fmt.Errorf("the workspace has lost the change, so run it again: %w", err)
	}
	o := *latest.Outcome
	o.Delivery = nil
	o.Change, err = onReviewedBase(ctx, clone, latest.Change, result.BaseCommit)
	if err != nil {
		return err
	}
	if reviewedAsPlan {
		if err := requireAsPlanned(ctx, clone, o.Change); err != nil {
			return err
		}
	}
	result.ChangeDigest = o.Change.Digest
	result.Message = cmp.Or(result.Message, strings.Join(o.Work.Notes, "; "))
	err = s.publishApproved(ctx, publishSource{name: result.Root, repo: clone}, &o, latest.checkedPlans(result.Root))
	o.describeDelivery(result)
	if o.Delivery == nil || err != nil {
		return err
	}
	latest.Delivery = o.Delivery
	return latest.save(latest.clones, latest.extent)
}

// onReviewedBase puts the change back on the base that the report verified, if a
// later run has moved it.
func onReviewedBase(ctx context.Context, clone *git.Repo, latest *Change, baseCommit string) (*Change, error) {
	if latest.BaseCommit == baseCommit {
		return latest, nil
	}
	change, err := latest.movedTo(ctx, clone, baseCommit)
	if change == nil && err == nil {
		err = notApproved(fmt.Sprintf("this report verified the change on %.12s, and the workspace has it only on %.12s; publish the report of the run that made that",
			baseCommit, latest.BaseCommit))
	}
	return change, err
}

// publishApplied takes a change that 1.1.0 left as files in a checkout.
func publishApplied(ctx context.Context, s *session, folder *workspace.Folder, result *report.Result, log io.Writer) error {
	applied := folder.Applied()
	switch {
	case !git.IsTop(folder.Dir):
		return errNotStored
	case seriesFingerprint(applied.Plans) != result.Fingerprint:
		return errReplaced()
	case applied.BaseCommit == "":
		result.Status = report.Unchanged
		result.Message = emptyRemote
		return nil
	}
	repo, err := git.OpenShallowCheckout(ctx, folder.Dir, s.access(roster.Repository{URL: applied.Remote}, log))
	if err != nil {
		return err
	}
	tree := newTreeBuilder(repo, folder.Dir, applied.BaseCommit, applied.BaseTree)
	defer tree.close()
	change, err := changeOfFiles(ctx, tree, applied.Files, s.spec.AllowDeleteAll)
	if err != nil {
		return err
	}
	if change.isEmpty() {
		result.Status = report.Unchanged
		result.Message = nothingToCommit
		return nil
	}
	if result.ChangeDigest != "" && result.ChangeDigest != change.Digest {
		return errReplaced()
	}
	o := &Outcome{Remote: applied.Remote, Base: applied.Base, Work: Work{Plans: applied.Plans, Completeness: result.Completeness}}
	o.Change, err = onReviewedBase(ctx, repo, change, result.BaseCommit)
	if err != nil {
		return err
	}
	result.ChangeDigest = change.Digest
	err = s.publishApproved(ctx, publishSource{name: result.Root, repo: repo}, o, plansOf(result.Root, applied.Plans))
	o.describeDelivery(result)
	return err
}
