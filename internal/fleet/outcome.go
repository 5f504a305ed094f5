package fleet

import (
	"encoding/json"
	"strings"

	"wvbatch/internal/fleet/roster"
	"wvbatch/internal/fleet/workspace"
	"wvbatch/internal/git"
	"wvbatch/internal/git/remote"
	"wvbatch/internal/report"
	"wvbatch/internal/scheduler"
	"wvbatch/plan"
)

const outcomeSchema = "wvbatch.outcome.v1"

// Outcome is how one repository stands. The workspace keeps the latest, and results
// are written from it.
type Outcome struct {
	Schema string `json:"schemaVersion"`
	// Name is the one that the run's list gave it.
	Name string `json:"name,omitempty"`
	// Remote has any password masked.
	Remote      string `json:"remote"`
	Base        string `json:"base"`
	DefaultBase bool   `json:"defaultBase,omitempty"`
	BaseCommit  string `json:"baseCommit,omitempty"`
	Recipe      string `json:"recipe,omitempty"`
	// RecipeTag goes into the commit. Variables are those of the remote's line in the list.
	RecipeTag string            `json:"recipeTag,omitempty"`
	Variables map[string]string `json:"variables,omitempty"`
	// Started is when the run began with the repository, in seconds since 1970.
	Started int64 `json:"started,omitempty"`
	// Branches are the remote's as a run without a change saw them, for publish to withdraw no later one.
	Branches map[string]string `json:"branches,omitempty"`
	// List names the file that has the remote's password, for publish to read it there.
	List string `json:"list,omitempty"`

	Work Work `json:"work"`
	// Change is nil unless the steps succeeded.
	Change *Change `json:"change,omitempty"`
	// Inputs is a digest of all that made the change, if the same again is sure to
	// make the same change.
	Inputs         string `json:"inputs,omitempty"`
	PartialAllowed bool   `json:"partialAllowed,omitempty"`
	// Verified says that the change has passed a verify command, and Ready that it has
	// passed all that comes before publishing.
	Verified bool `json:"verified,omitempty"`
	Ready    bool `json:"ready,omitempty"`
	// Verifier is a digest of that command.
	Verifier string `json:"verifier,omitempty"`
	// Error is why it is not ready, if it has failed.
	Error *plan.Error `json:"error,omitempty"`
	// Delivery is nil unless the change was published, or needed no publishing.
	Delivery *Delivery `json:"delivery,omitempty"`

	diff  string
	notes []string // of this run alone
	// whyTurnedDown is empty unless this command has found it so.
	whyTurnedDown string
}

// Delivery is what publishing did with a change.
type Delivery struct {
	Action report.Action `json:"action,omitempty"`
	// Branch is empty unless it holds the change.
	Branch string `json:"branch,omitempty"`
	Commit string `json:"commit,omitempty"`
	// BaseCommit is the base's last commit on a branch that this run has not pushed.
	BaseCommit    string              `json:"baseCommit,omitempty"`
	MessageDigest string              `json:"messageDigest,omitempty"`
	PullRequest   *report.PullRequest `json:"pullRequest,omitempty"`
	// IsWaiting says that there was no room for its pull request.
	IsWaiting bool `json:"waiting,omitempty"`
}

func (o *Outcome) note(text string) {
	o.notes = append(o.notes, text)
}

func (o *Outcome) deliverNothing(why string) {
	o.Delivery = &Delivery{}
	o.note(why)
}

func (o *Outcome) repoID() remote.RepoID { return remote.ID(o.Remote, o.Base) }

func (o *Outcome) repository(forgePrefix string) roster.Repository {
	result := report.Result{Root: o.Name, Remote: o.Remote, Base: o.Base, DefaultBase: o.DefaultBase, Variables: o.Variables, Recipe: o.Recipe}
	return roster.OfResult(&result, "", forgePrefix)
}

// loadOutcome returns the latest outcome for a base and the clone that has its
// objects. It is nil if there is none.
func loadOutcome(clones *workspace.Clones, base string) (*Outcome, git.Extent, error) {
	text, extent := clones.Outcome(base)
	o, err := parseOutcome(text)
	return o, extent, err
}

func parseOutcome(text []byte) (*Outcome, error) {
	var o Outcome
	if json.Unmarshal(text, &o) != nil {
		return nil, nil //nolint:nilerr // One that a power loss has torn is as good as none.
	}
	if o.Schema != outcomeSchema {
		return nil, invalidRoot("the workspace has an outcome in the format %q, which a newer wvbatch wrote; use that version", o.Schema)
	}
	return &o, nil
}

// fail keeps an error without the secrets in it.
func (o *Outcome) fail(err error) {
	var failed scheduler.Task
	failed.Fail(err)
	failed.Mask()
	o.Error = failed.Error
}

func (o *Outcome) save(clones *workspace.Clones, extent git.Extent) error {
	o.Schema = outcomeSchema
	text, err := json.Marshal(o)
	if err != nil {
		return err
	}
	return clones.SetOutcome(o.Base, text, extent)
}

// describe writes the outcome into a result. A failure overrides its status later.
func (o *Outcome) describe(r *report.Result) {
	r.Remote = o.Remote
	r.Base = o.Base
	r.DefaultBase = o.DefaultBase
	r.BaseCommit = o.BaseCommit
	r.Recipe = o.Recipe
	r.Variables = o.Variables
	o.Work.describe(r)
	r.Status = report.Unchanged
	r.Diff = o.diff
	r.Verified = o.Verified
	r.Message = strings.Join(o.Work.Notes, "; ")
	if o.Change != nil && !o.Change.isEmpty() {
		r.Status, r.ChangeDigest = report.Applied, o.Change.Digest
	}
	o.describeDelivery(r)
}

// describeDelivery adds what this command has done and noted to a result.
func (o *Outcome) describeDelivery(r *report.Result) {
	for _, note := range append([]string{o.whyTurnedDown}, o.notes...) {
		if !strings.Contains(r.Message, note) {
			r.Message = strings.TrimPrefix(r.Message+"; "+note, "; ")
		}
	}
	if o.Delivery != nil {
		o.Delivery.describe(r)
	}
	if o.whyTurnedDown != "" {
		r.Status = report.TurnedDown
	}
}

func (d *Delivery) describe(r *report.Result) {
	r.Status = report.Published
	r.Branch = d.Branch
	r.Commit = d.Commit
	r.PullRequest = d.PullRequest
	r.Action, r.MessageDigest = d.Action, d.MessageDigest
	if d.BaseCommit != "" && d.BaseCommit != r.BaseCommit {
		r.BaseCommit, r.OwnBaseCommit = d.BaseCommit, r.BaseCommit
	}
	switch {
	case d.IsWaiting:
		r.Status = report.Waiting
	case d.Branch == "":
		r.Status = report.Unchanged
	}
}

// seriesFingerprint stands for the plans of one repository, in their order.
func seriesFingerprint(plans []string) string {
	if len(plans) == 1 {
		return plans[0]
	}
	return plan.Hash([]byte("wvbatch.series.v1\x00" + strings.Join(plans, "\x00")))
}

// setDetailsAside lets go of a result's bulk, since it may wait long for its turn to be
// printed. A diff that no report could be read with is left out.
func setDetailsAside(r *report.Result) error {
	if !r.Fits() {
		r.DropDetails()
		r.Message = strings.TrimPrefix(r.Message+"; the diff is too large for a report, so look at it with git diff in the checkout", "; ")
	}
	return r.SetAside()
}
