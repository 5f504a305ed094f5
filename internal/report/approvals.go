package report

import (
	"errors"
	"fmt"
	"io"
	"path"
	"slices"

	"wvbatch/internal/ui/words"
)

// Approvals are the plans that passed a check or a run, each for its root.
type Approvals struct {
	results map[approval]*Result // a passing one, if there is any
	roots   map[string]bool
	command string // that makes such a report
}

type approval struct{ root, fingerprint string }

// ReadApprovals reads the JSON report of check, run or publish, a merge of such
// reports, or the file that the review page saves. It does not compare the results
// with the summary's counts: a reviewer turns a plan down by deleting its line, and
// may add one from another report.
func ReadApprovals(r io.Reader) (*Approvals, error) {
	reports, err := Skim(r)
	if err != nil {
		return nil, err
	}
	approvals := &Approvals{results: map[approval]*Result{}, roots: map[string]bool{}}
	if reports[len(reports)-1].Summary == nil {
		return nil, errors.New("the report has no summary, so it was cut short; make it again")
	}
	for _, report := range reports {
		switch s := report.Summary; {
		case s == nil:
		case s.Command == "check":
			approvals.command = "check"
		case s.OfRepositories():
			approvals.command = "run"
		default:
			return nil, fmt.Errorf("this is a report of %s; only a report of check, run or publish approves plans", words.Quote(s.Command))
		}
		for _, result := range report.Results {
			root := path.Clean(result.Root)
			approvals.roots[root] = true
			if result.Fingerprint != "" && !approvals.Allows(root, result.Fingerprint) {
				approvals.results[approval{root, result.Fingerprint}] = &Result{Status: result.Status, Error: result.Error}
			}
		}
	}
	return approvals, nil
}

// Allows reports whether this plan passed for this root, named as in a [Result].
func (a *Approvals) Allows(root, fingerprint string) bool {
	result := a.results[approval{path.Clean(root), fingerprint}]
	return result != nil && slices.Contains([]Status{Ready, Applied, AlreadyApplied, Published, Unchanged}, result.Status)
}

// WhyNot explains why a plan is not allowed, and says what to do.
func (a *Approvals) WhyNot(root, fingerprint string) string {
	again := "make a new report with wvbatch " + a.command + " --json, and review that"
	root = path.Clean(root)
	switch result := a.results[approval{root, fingerprint}]; {
	case result != nil && result.Error != nil:
		return fmt.Sprintf("in the approved report this plan failed with %s; fix that, %s", words.Line(string(result.Error.Code)), again)
	case result != nil:
		return fmt.Sprintf("in the approved report this plan is %s; %s", result.Status, again)
	case a.roots[root]:
		return "this plan is not one that the approved report has for this root; " + again
	}
	return "the approved report does not have this root, so it was turned down or has another name there; leave it out, use the same --root, or " + again
}
