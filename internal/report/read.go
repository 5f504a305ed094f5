package report

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"wvbatch/internal/input"
)

const advice = "a report is what wvbatch writes to standard output with --json"

// Report is a stored report.
type Report struct {
	// Name tells people which report this is. Read leaves it to the caller.
	Name    string
	Results []*Result
	// Summary is nil if the report was cut short.
	Summary *Summary
}

// IsCutShort reports whether a run that wrote some of the report was killed. That
// may have been before another shard, whose summary follows.
func (r *Report) IsCutShort() bool { return r.Summary == nil || len(r.Results) > r.Summary.Total }

// Read returns the reports in r, of which there is at least one: several may
// follow each other. The last may be cut short anywhere, even before its first
// byte, as a killed run leaves it. The others may lack their last lines.
//
// The input may have any size, and one result up to [input.Limit]. In a large
// report, Diff and Changes are set aside: [Result.Whole] has them.
func Read(r io.Reader) ([]*Report, error) { return read(r, new(shelf).take) }

// Skim is [Read] for a reader that needs no Diff and no Changes. The results have
// none, and nothing goes to disk.
func Skim(r io.Reader) ([]*Report, error) { return read(r, dropDetails) }

// detailsPolicy decides what becomes of the Diff and Changes of a result that was read.
type detailsPolicy func(*Result) error

func dropDetails(r *Result) error {
	r.DropDetails()
	return nil
}

func read(r io.Reader, putAway detailsPolicy) ([]*Report, error) {
	text := input.OpenText(r)
	reports, err := collect(newFramer(text, input.Limit), putAway)
	if err != nil {
		return nil, cmp.Or(text.Damage(), err)
	}
	return reports, nil
}

func collect(in *framer, putAway detailsPolicy) ([]*Report, error) {
	var reports []*Report
	current := &Report{}
	for {
		e, err := nextEntry(in)
		torn := errors.Is(err, errTorn)
		if torn || errors.Is(err, io.EOF) {
			if torn || len(current.Results) > 0 || len(reports) == 0 {
				reports = append(reports, current.splitAttempts()...)
			}
			return reports, nil
		}
		if err != nil {
			return nil, err
		}
		if e.Type == "summary" {
			if err := e.checkFormat(); err != nil {
				return nil, err
			}
			current.Summary, err = e.summary()
			if err != nil {
				return nil, fmt.Errorf("line %d: %w", e.line, err)
			}
			reports = append(reports, current.splitAttempts()...)
			current = &Report{}
			continue
		}
		result, err := e.result()
		if err != nil {
			return nil, cmp.Or(otherFormatAhead(in), fmt.Errorf("line %d: %w", e.line, err))
		}
		if err := putAway(result); err != nil {
			return nil, err
		}
		result.Mask() // its writer may have known fewer secrets
		current.Results = append(current.Results, result)
	}
}

// The search for a summary gives up past these, since the input may be endless.
const (
	mostEntriesAhead = 1 << 19
	mostBytesAhead   = 4 << 30
)

// otherFormatAhead returns the error of the next summary, if that names another
// format. What looks like damage may be a newer version, which only the summary tells.
func otherFormatAhead(in *framer) error {
	end := in.offset + mostBytesAhead
	for range mostEntriesAhead {
		e, err := nextEntry(in)
		if err != nil || in.offset > end {
			break
		}
		if e.Type == "summary" {
			return e.checkFormat()
		}
	}
	return nil
}

// splitAttempts splits off the results of killed runs, to which a later run appended its
// own. Each run counts its records from the start again.
func (r *Report) splitAttempts() (reports []*Report) {
	last := len(r.Results) - 1
	if r.Summary != nil {
		last = min(last, len(r.Results)-r.Summary.Total)
	}
	start := 0
	for i := 1; i <= last; i++ {
		if r.Results[i].Index <= r.Results[i-1].Index {
			reports = append(reports, &Report{Results: r.Results[start:i]})
			start = i
		}
	}
	r.Results = r.Results[start:]
	return append(reports, r)
}
