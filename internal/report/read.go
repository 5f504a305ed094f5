package report

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"wvbatch/internal/safetext"
	"wvbatch/internal/textinput"
)

// Report is a stored report.
type Report struct {
	// Name tells people which report this is. Read leaves it to the caller.
	Name    string
	Results []*Result
	// Summary is nil if the report was cut short.
	Summary *Summary
}

// Read returns the reports in r, of which there is at least one: several may
// follow each other. The last may be cut short anywhere, even before its first
// byte, as a killed run leaves it.
func Read(r io.Reader) ([]*Report, error) {
	text, err := readText(r)
	if err != nil {
		return nil, err
	}
	entries, torn, err := splitEntries(text)
	if err != nil {
		return nil, err
	}
	current := &Report{}
	var reports []*Report
	for _, e := range entries {
		if err := current.add(e); err != nil {
			return nil, fmt.Errorf("line %d: %w", e.line, err)
		}
		if current.Summary != nil {
			reports, current = append(reports, current), &Report{}
		}
	}
	if torn || len(current.Results) > 0 || len(reports) == 0 {
		reports = append(reports, current)
	}
	return reports, nil
}

func readText(r io.Reader) ([]byte, error) {
	decoded, err := textinput.Open(r)
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(decoded)
	if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, err
	}
	// After a power loss, what was not yet on disk can read as zeros.
	return bytes.TrimRight(text, "\x00 \t\r\n"), nil
}

// entry is a result or a summary, not yet decoded.
type entry struct {
	Type          string `json:"type"`
	SchemaVersion string `json:"schemaVersion"`

	line int
	text []byte
}

// splitEntries checks the version before any result is decoded, so that a
// newer format is called that and not damage. It accepts any layout, since
// people pass reports through jq.
func splitEntries(text []byte) (entries []entry, torn bool, err error) {
	const advice = "a report is what wvbatch writes to standard output with --json"
	line := 1
	for {
		rest := bytes.TrimLeft(text, " \t\r\n\ufeff")
		line += bytes.Count(text[:len(text)-len(rest)], []byte("\n"))
		if len(rest) == 0 {
			return entries, false, nil
		}
		e := entry{line: line}
		decoder := json.NewDecoder(bytes.NewReader(rest))
		switch err := decoder.Decode(&e); {
		case rest[0] == '{' && errors.Is(err, io.ErrUnexpectedEOF):
			return entries, true, nil
		case err != nil || e.Type == "":
			return nil, false, fmt.Errorf("line %d is neither a result nor a summary; %s", line, advice)
		case e.Type == "summary" && e.SchemaVersion != Schema:
			return nil, false, fmt.Errorf("line %d: the format is %s, and this wvbatch reads %s; use the version that wrote the report",
				line, safetext.Quote(e.SchemaVersion), Schema)
		}
		e.text, text = rest[:decoder.InputOffset()], rest[decoder.InputOffset():]
		line += bytes.Count(e.text, []byte("\n"))
		entries = append(entries, e)
	}
}

func (r *Report) add(e entry) error {
	switch e.Type {
	case "result":
		result := &Result{Index: -1}
		if err := json.Unmarshal(e.text, result); err != nil {
			return fmt.Errorf("the result is damaged: %w", err)
		}
		if result.Index < 0 {
			return errors.New("the result has no index")
		}
		if !slices.Contains(Statuses(), result.Status) {
			return fmt.Errorf("the result has the unknown status %s", safetext.Quote(string(result.Status)))
		}
		r.Results = append(r.Results, result)
	case "summary":
		r.Summary = NewSummary("")
		if err := json.Unmarshal(e.text, r.Summary); err != nil {
			return fmt.Errorf("the summary is damaged: %w", err)
		}
		if r.Summary.Shard != nil {
			return r.Summary.Shard.check()
		}
	default:
		return fmt.Errorf("the type %s is neither result nor summary", safetext.Quote(e.Type))
	}
	return nil
}
