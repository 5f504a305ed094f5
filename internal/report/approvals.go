package report

import (
	"errors"
	"fmt"
	"io"
	"path"
	"slices"

	"wvbatch/internal/git/remote"
	"wvbatch/internal/ui/words"
)

// Approvals are the plans that passed a check, each for its root, and the changes
// that passed a run, each for its remote and base.
type Approvals struct {
	results map[approval]*Result // a passing one, if there is any
	roots   map[string]*Result   // any one
	repos   map[remote.RepoID]bool
	command string // that makes such a report
}

// approval is a plan or a change in some place. Its other fields are empty.
type approval struct {
	root        string
	checked     bool // whether the result is one of check, which names no remote
	repo        remote.RepoID
	fingerprint string
	digest      string
}

// ReadApprovals reads the JSON report of check, run or publish, a merge of such
// reports, or the file that the review page saves. It does not compare the results
// with the summary's counts: a reviewer turns a plan down by deleting its line, and
// may add one from another report.
func ReadApprovals(r io.Reader) (*Approvals, error) {
	reports, err := SkimApproving(r)
	if err != nil {
		return nil, err
	}
	a := &Approvals{results: map[approval]*Result{}, roots: map[string]*Result{}, repos: map[remote.RepoID]bool{}, command: "run"}
	if reports[len(reports)-1].Summary.Command == "check" {
		a.command = "check"
	}
	for _, report := range reports {
		for _, result := range report.Results {
			a.add(result)
		}
	}
	return a, nil
}

// SkimApproving is [Skim], and refuses reports that cannot approve anything.
func SkimApproving(r io.Reader) ([]*Report, error) {
	reports, err := Skim(r)
	if err != nil {
		return nil, err
	}
	if reports[len(reports)-1].Summary == nil {
		return nil, errors.New("the report has no summary, so it was cut short; make it again")
	}
	for _, report := range reports {
		if s := report.Summary; s != nil && s.Command != "check" && !s.OfRepositories() {
			return nil, fmt.Errorf("this is a report of %s; only a report of check, run or publish approves plans", words.Quote(s.Command))
		}
	}
	return reports, nil
}

func (a *Approvals) add(result *Result) {
	root := path.Clean(result.Root)
	repo := result.RepoID()
	a.roots[root], a.repos[repo] = result, true
	keys := []approval{{root: root, fingerprint: result.Fingerprint}}
	switch {
	case result.Remote == "":
		keys = append(keys, approval{root: root, checked: true, fingerprint: result.Fingerprint})
	case result.ChangeDigest == "":
		keys = append(keys, approval{repo: repo, fingerprint: result.Fingerprint})
	default:
		keys = append(keys, approval{repo: repo, digest: result.ChangeDigest})
	}
	for _, key := range keys {
		// Of several reports, one that turns a change down outweighs one that lets it through.
		outweighs := result.Status == TurnedDown || !a.passed(key) && !a.turnsDown(key)
		if key.fingerprint+key.digest != "" && outweighs {
			a.results[key] = result
		}
	}
}

func (a *Approvals) passed(key approval) bool {
	result := a.results[key]
	return result != nil && slices.Contains([]Status{Ready, Applied, AlreadyApplied, Published, Waiting, Unchanged}, result.Status)
}

func (a *Approvals) turnsDown(key approval) bool {
	return a != nil && a.results[key] != nil && a.results[key].Status == TurnedDown
}

// TurnsDown reports whether this plan was turned down for this root. a may be nil.
func (a *Approvals) TurnsDown(root, fingerprint string) bool {
	return a.turnsDown(approval{root: path.Clean(root), fingerprint: fingerprint})
}

// TurnsDownChecked is like TurnsDown, but only for a result of check.
func (a *Approvals) TurnsDownChecked(root, fingerprint string) bool {
	return a.turnsDown(approval{root: path.Clean(root), checked: true, fingerprint: fingerprint})
}

// TurnsDownChange reports whether this change was turned down for this repository. A
// result of 1.1.0 goes by the fingerprint of its plans.
func (a *Approvals) TurnsDownChange(repo remote.RepoID, digest, fingerprint string) bool {
	return a.turnsDown(approval{repo: repo, digest: digest}) || a.turnsDown(approval{repo: repo, fingerprint: fingerprint})
}

// TurnedDownInApprovals is the message of a result that they turn down.
const TurnedDownInApprovals = "the approved report has turned it down"

// Allows reports whether this plan passed for this root, named as in a [Result].
func (a *Approvals) Allows(root, fingerprint string) bool {
	return a.passed(approval{root: path.Clean(root), fingerprint: fingerprint})
}

// AllowsChecked is like Allows, but only for a result of check.
func (a *Approvals) AllowsChecked(root, fingerprint string) bool {
	return a.passed(approval{root: path.Clean(root), checked: true, fingerprint: fingerprint})
}

// AllowsChange reports whether this change passed for this repository.
func (a *Approvals) AllowsChange(repo remote.RepoID, digest string) bool {
	return a.passed(approval{repo: repo, digest: digest})
}

// AllowsFingerprint reports whether this plan passed for this repository in a run
// of 1.1.0, whose results have no change digest.
func (a *Approvals) AllowsFingerprint(repo remote.RepoID, fingerprint string) bool {
	return a.passed(approval{repo: repo, fingerprint: fingerprint})
}

// WhyNot explains why a plan is not allowed, and says what to do.
func (a *Approvals) WhyNot(root, fingerprint string) string {
	root = path.Clean(root)
	again := reviewAgain(a.command)
	switch result := a.results[approval{root: root, fingerprint: fingerprint}]; {
	case result != nil:
		return whyNotPassed("plan", result) + again
	case a.roots[root] != nil:
		return "this plan is not one that the approved report has for this root; " + again
	}
	return "the approved report does not have this root, so it was turned down or has another name there; leave it out, use the same --root, or " + again
}

// WhyNotChange explains why a change is not allowed in the repository of that name.
func (a *Approvals) WhyNotChange(name string, repo remote.RepoID, digest string) string {
	again := reviewAgain("run")
	namesake := a.roots[path.Clean(name)]
	switch result := a.results[approval{repo: repo, digest: digest}]; {
	case result != nil:
		return whyNotPassed("change", result) + again
	case a.repos[repo]:
		return "this change is not one that the approved report has for this repository; " + again
	case namesake == nil:
		return "the approved report does not have this repository, so it was turned down or not reviewed; leave it out, or " + again
	case namesake.Remote == "":
		return "the approved report is one of check, and does not approve this change; " + again
	}
	return fmt.Sprintf("the approval under this name is for the branch %s of %s; %s", words.Quote(namesake.Base), words.Line(namesake.Remote), again)
}

func reviewAgain(command string) string {
	return "make a new report with wvbatch " + command + " --json, and review that"
}

func whyNotPassed(noun string, result *Result) string {
	if result.Error != nil {
		return fmt.Sprintf("in the approved report this %s failed with %s; fix that, ", noun, words.Line(string(result.Error.Code)))
	}
	return fmt.Sprintf("in the approved report this %s is %s; ", noun, result.Status)
}
