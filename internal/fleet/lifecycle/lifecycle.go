// Package lifecycle decides what becomes of a migration's branch and pull request in
// one repository. run, publish and status each gather the [Facts], and do what
// [Decide] says.
package lifecycle

// Facts are what the run found, and what git and the forge say.
type Facts struct {
	Finding Finding
	Branch  Branch
	Request Request
	// IsOverQuota says that as many pull requests are open as may be.
	IsOverQuota bool

	// The rest is about a branch that holds only our commit.

	// HasOtherMessage says that its message or author is not the wanted one.
	HasOtherMessage bool
	// NeedsNewBase says that its base has moved, and that it must follow: for --rebase,
	// a rule of the repository, or a conflict that only the forge sees.
	NeedsNewBase bool
	// IsNewerThanRun says that a later run has made it. Where it would be deleted, a doubt is enough.
	IsNewerThanRun bool
	// IsShared says that an open pull request into another branch comes from it.
	IsShared bool
}

// Finding is what the steps gave.
type Finding int

// The findings.
const (
	Change   Finding = iota // verified, and approved if that is asked for
	NoChange                // and no work is left undone
	Unsure                  // they failed, or did not look everywhere
)

// Branch is what the remote's branch holds.
type Branch int

// What a branch can hold.
const (
	NoBranch    Branch = iota // or an unused one at the base's commit
	SameChange                // ours, which gives the base what the run found
	OtherChange               // ours, which gives it something else
	Emptied                   // nothing that the base lacks, under an open pull request of ours
	AddedWork                 // ours, built on or altered by someone
	OtherBase                 // ours, for another base
	Foreign                   // nothing of ours
	AllMerged                 // the commit that its pull request merged
)

// Request is how the migration's pull request stands.
type Request int

// The states of a pull request.
const (
	NotAsked   Request = iota // the command only pushes
	NoRequest                 // or only some that are not the migration's
	Open                      // into the migration's base
	Retargeted                // open, and someone has changed its base
	Declined                  // closed by a person
	Withdrawn                 // closed by a run
	Merged
)

// Decision is what must be done.
type Decision struct {
	OnBranch  BranchAction
	OnRequest RequestAction
	// Why tells the user of anything but the usual.
	Why string
	// Hold is why an open pull request must not be merged, whatever the forge says.
	Hold Hold
}

// BranchAction is what is done to the branch.
type BranchAction int

// The actions on a branch.
const (
	Leave  BranchAction = iota // it does not hold the change
	Accept                     // it holds the change already
	Push
	Delete
	Refuse // it should get the change, but is not ours to replace
	Wait   // it gets the change once there is room for a pull request
)

// RequestAction is what is done to the pull request.
type RequestAction int

// The actions on a pull request.
const (
	Ignore  RequestAction = iota
	Mention               // in the result
	Create
	Refresh // its text, labels and reviewers
	Withdraw
)

// Hold is a reason not to merge, as reports spell it.
type Hold string

// The holds.
const (
	Outdated    Hold = "outdated"
	OtherWork   Hold = "other_work"
	BaseChanged Hold = "base_changed"
)

// Decide has all the rules for the life of a pull request.
func Decide(f Facts) Decision {
	hasOurCommit := f.IsOurs() || f.Branch == AddedWork
	switch {
	case f.Request == Retargeted:
		return retargeted(f)
	case f.Finding == Change:
		return withChange(f)
	case f.Branch == OtherBase:
		return Decision{Leave, Ignore, "the branch holds a change for another base, and stays", OtherWork}
	case f.Finding == NoChange:
		return withoutChange(f)
	case f.Request == Open && hasOurCommit:
		return Decision{Leave, Mention, "its pull request is left open, and is outdated", Outdated}
	}
	return Decision{Hold: OtherWork}
}

// IsOurs reports whether the pull request and its branch may be closed and deleted.
func (f Facts) IsOurs() bool {
	return (f.Branch == SameChange || f.Branch == OtherChange || f.Branch == Emptied) && f.Request != Retargeted
}

func retargeted(f Facts) Decision {
	d := Decision{Leave, Mention, "someone has changed the base of its pull request", BaseChanged}
	if f.Finding == Change {
		d.OnBranch = Refuse
	}
	return d
}

func withChange(f Facts) Decision {
	switch {
	case f.Request == Declined:
		// After a forced push, GitHub would not reopen it.
		return Decision{Leave, Mention, "someone has closed its pull request; reopen that, or use another --branch to propose it anew", Outdated}
	case f.Branch == AddedWork:
		return Decision{Refuse, Mention, "it holds someone else's work", OtherWork}
	case f.Branch == Foreign:
		return Decision{Refuse, Ignore, "it holds someone else's work", OtherWork}
	case f.Branch == OtherBase:
		return Decision{Refuse, Ignore, "it holds the change for another base", OtherWork}
	case f.Branch == OtherChange && f.IsNewerThanRun:
		return Decision{Refuse, Mention, "a later run has put another change on it, which only a new run replaces", Outdated}
	}
	d := Decision{OnBranch: Push, OnRequest: Create, Hold: Outdated}
	switch f.Request {
	case NotAsked:
		d.OnRequest = Ignore
	case Open:
		d.OnRequest = Refresh
	}
	switch {
	case f.Branch == SameChange && !f.HasOtherMessage && !f.NeedsNewBase:
		d.OnBranch, d.Hold = Accept, ""
	case f.IsShared:
		return Decision{Refuse, Mention, "someone else's pull request comes from it too", Outdated}
	}
	if d.OnRequest == Create && f.IsOverQuota {
		return Decision{OnBranch: Wait}
	}
	return d
}

func withoutChange(f Facts) Decision {
	switch {
	case f.Branch == AllMerged && f.Request == Merged:
		return Decision{OnBranch: Delete, OnRequest: Mention}
	case f.Branch == AddedWork && f.Request == Open:
		return Decision{Leave, Mention, "its pull request is outdated, and is left open because someone has added work", Outdated}
	case !f.IsOurs(), f.Request == Declined:
		return Decision{Hold: OtherWork}
	case f.IsNewerThanRun:
		return Decision{Leave, Ignore, "the branch is newer than this run, so it stays", Outdated}
	case f.Request == NotAsked:
		// Deleting it would close a pull request as if a person had.
		return Decision{Leave, Ignore, "the branch of an earlier run stays; --pull-request would remove it", Outdated}
	case f.Request == Open, f.Request == Withdrawn:
		return Decision{Delete, Withdraw, "the migration no longer changes this repository", Outdated}
	}
	return Decision{OnBranch: Delete}
}
