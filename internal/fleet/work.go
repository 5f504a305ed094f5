package fleet

import (
	"wvbatch/internal/report"
	"wvbatch/plan"
	"wvbatch/validate"
)

// Work is what the plans of the steps say about themselves.
type Work struct {
	// Plans holds the fingerprint of each.
	Plans []string `json:"plans,omitempty"`
	// Drafted says that a step has made one of them, so that not all were ready-made.
	Drafted bool `json:"drafted,omitempty"`

	Operations    int               `json:"operations,omitempty"`
	Edits         int               `json:"edits,omitempty"`
	Completeness  plan.Completeness `json:"completeness,omitempty"`
	Unproven      bool              `json:"unproven,omitempty"`
	Uncertainties int               `json:"uncertainties,omitempty"`
	Omissions     int               `json:"omissions,omitempty"`

	BeforeDigest string          `json:"beforeDigest,omitempty"`
	AfterDigest  string          `json:"afterDigest,omitempty"`
	OutsideLinks []string        `json:"outsideLinks,omitempty"`
	Changes      []report.Change `json:"changes,omitempty"`
	Ignored      []string        `json:"ignored,omitempty"`
	Notes        []string        `json:"notes,omitempty"`

	files int // for the progress display
	bytes int64
}

func (w *Work) count(p *validate.Plan) {
	summary := p.Summary()
	w.Plans = append(w.Plans, p.Fingerprint())
	if !w.isPartial() {
		w.Completeness = summary.Completeness
	}
	w.Operations += summary.Operations
	w.Edits += summary.Edits
	w.Uncertainties += summary.Uncertainties
	w.Omissions += summary.Omissions
	w.Unproven = w.Unproven || summary.Unproven
}

// countApplied is like count, for a plan that a report of apply tells of.
func (w *Work) countApplied(r *report.Result) {
	w.Plans = append(w.Plans, r.Fingerprint)
	if r.IsPartial() {
		w.Completeness = plan.Partial
	}
	w.Uncertainties += r.Uncertainties
	w.Omissions += r.Omissions
}

func (w *Work) isPartial() bool { return w.Completeness == plan.Partial }

func (w *Work) describe(r *report.Result) {
	r.Ignored = w.Ignored
	if len(w.Plans) == 0 {
		return
	}
	r.Fingerprint = seriesFingerprint(w.Plans)
	r.Operations = w.Operations
	if w.Operations > 0 {
		r.Edits = new(w.Edits)
	}
	r.Completeness = w.Completeness
	r.Unproven = w.Unproven
	r.Uncertainties = w.Uncertainties
	r.Omissions = w.Omissions
	r.BeforeDigest = w.BeforeDigest
	r.AfterDigest = w.AfterDigest
	r.OutsideLinks = w.OutsideLinks
	r.Changes = w.Changes
	r.Files, r.Bytes = w.files, w.bytes
}
