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
	passed map[approval]bool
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
	approvals := &Approvals{passed: map[approval]bool{}}
	for _, report := range reports {
		if report.Summary == nil {
			return nil, errors.New("the report has no summary, so it was cut short; run check --json again")
		}
		if command := report.Summary.Command; command != "check" {
			return nil, fmt.Errorf("this is a report of %s; only a report of check --json approves plans", safetext.Quote(command))
		}
		for _, result := range report.Results {
			if result.Fingerprint != "" && (result.Status == Ready || result.Status == AlreadyApplied) {
				approvals.passed[approval{path.Clean(result.Root), result.Fingerprint}] = true
			}
		}
	}
	return approvals, nil
}

// Allows reports whether this plan passed for this root, named as in a [Result].
func (a *Approvals) Allows(root, fingerprint string) bool {
	return a.passed[approval{path.Clean(root), fingerprint}]
}
