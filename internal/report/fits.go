package report

import "wvbatch/internal/input"

// Fits reports whether the result's JSON line is within the limit that [Read]
// accepts. It looks at the text of Diff and Changes only if they are huge.
func (r *Result) Fits() bool { return r.fits(input.Limit) }

func (r *Result) fits(limit int64) bool {
	const longestEscape = int64(len(`\u0000`)) // of one byte
	outline := *r
	outline.DropDetails()
	atMost := lineSize(&outline) + int64(len(`,"changes":[],"diff":""`)) + longestEscape*r.detailsSize()
	return atMost <= limit || lineSize(r) <= limit
}

// lineSize does not count the line end.
func lineSize(r *Result) int64 {
	var size byteCounter
	_ = (&jsonPrinter{w: &size}).Result(r) // what fails here fails again when it is printed, and says why
	return int64(size) - 1
}

type byteCounter int64

func (c *byteCounter) Write(p []byte) (int, error) {
	*c += byteCounter(len(p))
	return len(p), nil
}
