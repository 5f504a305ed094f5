package track

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"wvbatch/internal/fleet"
	"wvbatch/internal/fleet/lifecycle"
	"wvbatch/internal/fleet/seal"
	"wvbatch/internal/forge"
	"wvbatch/internal/git"
	"wvbatch/internal/report"
	"wvbatch/internal/review/decision"
)

func (e *Entry) facts() lifecycle.Facts {
	f := lifecycle.Facts{Finding: e.finding(), Branch: e.branch, Request: lifecycle.Open}
	if e.isRetargeted() {
		f.Request = lifecycle.Retargeted
	}
	return f
}

// finding is unsure after a run on another base, as when the default branch has changed.
func (e *Entry) finding() lifecycle.Finding {
	if e.lastRanOnOtherBase() || e.whyStepsDisagree() != "" || e.whyTurnedDown() != "" {
		return lifecycle.Unsure
	}
	return fleet.FindingOf(e.latest)
}

// whyStepsDisagree returns "" unless the migration's present steps are not known to give the change.
func (e *Entry) whyStepsDisagree() string {
	if !e.goesByCommit() || e.contents.Ours == nil {
		return ""
	}
	tag, isRevoked := e.contents.Recipe(e.status.LastRun())
	if isRevoked {
		return "the last run failed, or could not update it"
	}
	if e.recipe == nil {
		return ""
	}
	if why := e.recipe.Mismatch(tag, e.values); why != "" {
		return why + "; repeat the run with --pull-request"
	}
	return ""
}

func (e *Entry) whyTurnedDown() string {
	if e.latest.Status == report.TurnedDown {
		return "it has been turned down"
	}
	if e.review == nil {
		return ""
	}
	digest := e.published.ChangeDigest
	if e.contents.Ours != nil {
		digest = e.contents.Ours.Digest
	}
	return e.review.WhyNotToMerge(decision.SubjectOf(e.named.RepoID(), digest))
}

// goesByCommit reports whether what the branch's commit says of its steps counts.
func (e *Entry) goesByCommit() bool { return e.isUnreported || e.recipe != nil }

func (e *Entry) lastRanOnOtherBase() bool {
	return e.latest.Base != "" && e.named.Base != "" && e.latest.Base != e.named.Base
}

func (e *Entry) isRetargeted() bool { return e.named.Base != "" && e.status.Base != e.named.Base }

func (e *Entry) isFromOtherBranch() bool {
	return e.published.Branch != "" && e.status.Head.Branch != e.published.Branch
}

func (e *Entry) isWherePublished() bool { return !e.isRetargeted() && !e.isFromOtherBranch() }

// showsItIsOurs reports whether the pull request is known as wvbatch's without a look at its commits.
func (e *Entry) showsItIsOurs() bool {
	return e.status.Commit == e.published.Commit || e.status.IsMarked()
}

// obstacle says why an open pull request is not merged.
func (e *Entry) obstacle() forge.Obstacle {
	if e.err != nil || !e.is(forge.Open) {
		return forge.Obstacle{}
	}
	hold := lifecycle.Decide(e.facts()).Hold
	obstacle := forge.Obstacle{Code: string(hold)}
	switch hold {
	case lifecycle.BaseChanged:
		obstacle.Reason = "someone has changed its base"
		obstacle.Details = []string{e.named.Base + " to " + e.status.Base}
	case lifecycle.OtherWork:
		obstacle.Reason = "its branch holds someone else's work"
		if e.isFromOtherBranch() {
			obstacle.Reason = "someone has renamed its branch"
			obstacle.Details = []string{e.status.Head.Branch}
		}
	case lifecycle.Outdated:
		obstacle.Reason = "it is outdated"
		obstacle.Details = []string{e.whyOutdated()}
	default:
		return e.status.Obstacle()
	}
	return obstacle
}

func (e *Entry) whyOutdated() string {
	switch why := cmp.Or(e.whyTurnedDown(), e.whyStepsDisagree()); {
	case why != "":
		return why
	case e.isUnreported:
		return "its base has changed too much; repeat the run with --pull-request"
	case e.finding() == lifecycle.Change:
		return "it would merge something else than the last report has"
	case e.latest == unfinished:
		return "a later run did not finish; repeat that, or leave its report out"
	case e.latest.Status == report.Skipped:
		return "the last run skipped it"
	case e.latest.Error != nil:
		return "the last run failed with " + string(e.latest.Error.Code)
	case e.lastRanOnOtherBase():
		return "the last run was for the base " + e.latest.Base
	}
	return "the last run did not make its change"
}

func (e *Entry) isReady() bool { return e.err == nil && e.is(forge.Open) && e.obstacle().Code == "" }

// examine learns what the pull request holds. With reports alone, it needs git only if the branch has
// left the commit that was published, or the base may have lost the one below that.
func (e *Entry) examine(ctx context.Context) error {
	pr := e.status
	state := fmt.Sprint(pr.State, pr.Commit, pr.BranchPoints, pr.Head, pr.LastRun())
	if e.examined == state || e.isRetargeted() {
		return nil
	}
	isAsPublished := pr.Commit == e.published.Commit && !e.goesByCommit()
	isOpenWithChange := e.finding() == lifecycle.Change && e.is(forge.Open)
	switch {
	case e.isFromOtherBranch():
		e.branch = lifecycle.Foreign
	case isAsPublished && e.isPublishedCurrent() && slices.Contains(pr.BranchPoints, e.published.BaseCommit):
		e.branch = lifecycle.SameChange
	case isAsPublished && !isOpenWithChange:
		e.branch = lifecycle.OtherChange
	default:
		if err := e.inClone(ctx, func(clone *git.Repo) (err error) {
			e.branch, err = e.examineIn(ctx, clone)
			return err
		}); err != nil {
			return fmt.Errorf("cannot tell what the branch holds: %w", err)
		}
	}
	e.examined = state
	return nil
}

// isPublishedCurrent reports whether the last run has the change that was published.
func (e *Entry) isPublishedCurrent() bool {
	hasSameDigest := e.latest.ChangeDigest != "" && e.latest.ChangeDigest == e.published.ChangeDigest
	return e.finding() == lifecycle.Change && (e.latest == e.published || hasSameDigest)
}

// inClone tries the remote as it was listed too, since a forge may serve git only over SSH.
func (e *Entry) inClone(ctx context.Context, use func(*git.Repo) error) error {
	err := e.repo.InClone(ctx, e.status.Repo, e.status.Commit, use)
	if listed := e.named.Remote; git.Failed(err) && listed != "" && !strings.HasPrefix(listed, "http") {
		return git.InScratchClone(ctx, e.named.Remote, e.status.Commit, nil, use)
	}
	return err
}

func (e *Entry) examineIn(ctx context.Context, clone *git.Repo) (lifecycle.Branch, error) {
	pr := e.status
	refs, err := clone.ListRefs(ctx, clone.Origin)
	if err != nil {
		return 0, err
	}
	// The repository has each pull request's commits, also those from a fork.
	tip := git.Tip{Remote: clone.Origin, Ref: pr.Commit, Commit: pr.Commit}
	base := git.Tip{Remote: clone.Origin, Ref: "refs/heads/" + pr.Base, Commit: refs.Branches[pr.Base]}
	held, err := seal.Examine(ctx, clone, pr.Head.Branch, tip, base)
	// A run can accept what the seal cannot follow.
	if held.Tree != "" && pr.Commit == e.published.Commit {
		held.Adopt()
	} else if e.isUnreported {
		held.AdoptIfConfirmed(pr.LastRun())
	}
	e.contents = held
	switch {
	case err != nil:
		return 0, err
	case held.Altered != nil:
		return lifecycle.AddedWork, nil
	case held.Ours == nil && pr.IsMarked() && e.is(forge.Open):
		if isEmpty, err := clone.Contains(ctx, base, pr.Commit); isEmpty || err != nil {
			return lifecycle.Emptied, err
		}
		return lifecycle.Foreign, nil
	case held.Ours == nil:
		return lifecycle.Foreign, nil
	case held.Ours.Base != "" && held.Ours.Base != pr.Base && refs.Branches[held.Ours.Base] != "":
		return lifecycle.OtherBase, nil
	}
	// Merging it must not bring back history that someone has removed from the base.
	if isOnBase, err := clone.Contains(ctx, base, held.BaseCommit); !isOnBase {
		return lifecycle.OtherChange, err
	}
	if e.isUnreported { // its recipe decides
		return lifecycle.SameChange, nil
	}
	if isSame, err := isChangeOf(ctx, clone, e.latest, held, base); !isSame {
		return lifecycle.OtherChange, err
	}
	return lifecycle.SameChange, nil
}

// isChangeOf reports whether a branch of ours holds the change of a result.
func isChangeOf(ctx context.Context, clone *git.Repo, r *report.Result, held seal.Branch, base git.Tip) (bool, error) {
	ours := held.Ours
	switch {
	case slices.Contains(held.Commits, r.Commit):
		return true, nil
	case r.ChangeDigest == "": // a result of 1.1.0
		return ours.Plan != "" && ours.Plan == r.Fingerprint, nil
	case r.ChangeDigest == ours.Digest:
		return true, nil
	}
	// The digest differs if the base had changed the same files before the result's run.
	ranOn := base
	ranOn.Commit = cmp.Or(r.OwnBaseCommit, r.BaseCommit)
	if isLater, err := clone.Descends(ctx, ranOn, ours.Parents, git.WholeHistory); !isLater {
		return false, err
	}
	merged, err := clone.Transplant(ctx, ours.Parents, ours.Tree, ranOn.Commit)
	if merged == "" {
		return false, err
	}
	differences, err := clone.DiffPaths(ctx, ranOn.Commit, merged)
	return seal.Digest(differences) == r.ChangeDigest, err
}
