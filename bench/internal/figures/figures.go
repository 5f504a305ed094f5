// Package figures holds the samples of a benchmark run, judges them against
// their targets, and renders them as tables and a chart.
package figures

import (
	"errors"
	"fmt"
	"slices"
)

// Run is everything that one run of the harness measured.
type Run struct {
	Machine []Fact  `json:"machine"`
	Inputs  []Input `json:"inputs"`
	Rows    []Row   `json:"rows"`
	// Small says that the inputs were too small for the figures to mean anything.
	Small bool `json:"small,omitempty"`
}

// Fact is one line of the description of a machine.
type Fact struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Input describes a workload.
type Input struct {
	Name       string `json:"name"`
	Bytes      int64  `json:"bytes"`
	Records    int    `json:"records"`
	Operations int    `json:"operations"`
	Edits      int    `json:"edits"`
}

// Series is the raw samples of one contender on one input.
type Series struct {
	Label   string    `json:"label"`
	Seconds []float64 `json:"seconds,omitempty"`
	// CPUSeconds is the processor time of each sample, its children's included.
	CPUSeconds []float64 `json:"cpuSeconds,omitempty"`
	// PeakBytes is there for a contender that is a process.
	PeakBytes []int64 `json:"peakBytes,omitempty"`
	// Bytes is the size of the input, where a rate means something.
	Bytes int64 `json:"bytes,omitempty"`
}

// Measure is what a row says of its samples.
type Measure string

// The measures. A target is the least Speedup, or the most of the others.
const (
	Time    Measure = "time"    // the subject's time, in seconds
	Speedup Measure = "speedup" // the peer's time over the subject's
	Cost    Measure = "cost"    // the subject's time over the peer's
	Memory  Measure = "memory"  // the subject's highest peak, in bytes
)

// Row is one comparison.
type Row struct {
	ID      string  `json:"id"`
	Section string  `json:"section"`
	Measure Measure `json:"measure"`
	Target  float64 `json:"target,omitempty"`
	Subject Series  `json:"subject"`
	Peer    Series  `json:"peer,omitzero"`
	// Skipped or Failed says why there are no samples.
	Skipped string `json:"skipped,omitempty"`
	Failed  string `json:"failed,omitempty"`
}

// Verdict says how a row fared. A measured row without a target has none.
type Verdict string

// The verdicts.
const (
	Met     Verdict = "met"
	Missed  Verdict = "MISSED"
	Skipped Verdict = "skipped"
	Failed  Verdict = "FAILED"
)

// Verdict judges the row by the best sample of each side.
func (r Row) Verdict() Verdict {
	switch {
	case r.Failed != "":
		return Failed
	case r.Skipped != "":
		return Skipped
	case r.Target == 0:
		return ""
	}
	value, _ := r.values()
	if r.Measure == Speedup && value >= r.Target || r.Measure != Speedup && value <= r.Target {
		return Met
	}
	return Missed
}

func (r Row) measured() bool { return r.Failed == "" && r.Skipped == "" }

// values returns the row's measure from each side's best sample, which is the
// one least disturbed by the machine, and from their medians.
func (r Row) values() (best, median float64) {
	switch r.Measure {
	case Speedup:
		return r.Peer.best() / r.Subject.best(), r.Peer.median() / r.Subject.median()
	case Cost:
		return r.Subject.best() / r.Peer.best(), r.Subject.median() / r.Peer.median()
	case Memory:
		peak := float64(slices.Max(r.Subject.PeakBytes))
		return peak, peak
	default:
		return r.Subject.best(), r.Subject.median()
	}
}

func (s Series) best() float64 { return slices.Min(s.Seconds) }

func (s Series) median() float64 {
	sorted := slices.Sorted(slices.Values(s.Seconds))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// busyCores returns how many cores worked, on average, during the best sample.
func (s Series) busyCores() (cores float64, known bool) {
	if len(s.Seconds) == 0 || len(s.CPUSeconds) != len(s.Seconds) {
		return 0, false
	}
	return s.CPUSeconds[slices.Index(s.Seconds, s.best())] / s.best(), true
}

// Count returns how many rows have a verdict.
func (r *Run) Count(verdict Verdict) int {
	count := 0
	for _, row := range r.Rows {
		if row.Verdict() == verdict {
			count++
		}
	}
	return count
}

// Check returns an error if a row lacks the samples that its measure needs.
func (r *Run) Check() error {
	if len(r.Rows) == 0 {
		return errors.New("it has no rows")
	}
	for _, row := range r.Rows {
		lacksPeer := (row.Measure == Speedup || row.Measure == Cost) && len(row.Peer.Seconds) == 0
		lacksPeak := row.Measure == Memory && len(row.Subject.PeakBytes) == 0
		if row.measured() && (len(row.Subject.Seconds) == 0 || lacksPeer || lacksPeak) {
			return fmt.Errorf("row %q lacks samples", row.ID)
		}
	}
	return nil
}
