package report

import (
	"errors"
	"fmt"
	"io"
	"path"

	"wvbatch/internal/safetext"
)

// Approvals are the plans that passed a check, each for its root.
type Approvals struct {
	results map[approval]*Result // a passing one, if there is any
	roots   map[string]bool
}

type approval struct{ root, fingerprint string }

// ReadApprovals reads the report of check --json, or a merge of such reports.
// It does not compare the results with the summary's counts: a reviewer turns
// a plan down by deleting its line.
func ReadApprovals(r io.Reader) (*Approvals, error) {
	reports, err := Read(r)
	if err != nil {
		return nil, err
	}
	approvals := &Approvals{results: map[approval]*Result{}, roots: map[string]bool{}}
	for _, report := range reports {
		if report.Summary == nil {
			return nil, errors.New("the report has no summary, so it was cut short; run check --json again")
		}
		if command := report.Summary.Command; command != "check" {
			return nil, fmt.Errorf("this is a report of %s; only a report of check --json approves plans", safetext.Quote(command))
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
	return result != nil && (result.Status == Ready || result.Status == AlreadyApplied)
}

// WhyNot explains why a plan is not allowed, and names the way out.
func (a *Approvals) WhyNot(root, fingerprint string) string {
	const again = "run check --json again, and review that"
	root = path.Clean(root)
	switch result := a.results[approval{root, fingerprint}]; {
	case result != nil && result.Error != nil:
		return fmt.Sprintf("in the approved report this plan failed with %s; mend that, %s", safetext.Line(string(result.Error.Code)), again)
	case result != nil:
		return fmt.Sprintf("in the approved report this plan is %s; %s", result.Status, again)
	case a.roots[root]:
		return "this plan is not one that the approved report has for this root; " + again
	}
	return "the approved report does not have this root; use the same --root, or " + again
}
