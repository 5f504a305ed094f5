package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"wvbatch/internal/safetext"
)

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Type    string `xml:"type,attr,omitempty"`
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// WriteJUnit writes a test case for each record. An incomplete run gets one
// more, in error, so that a CI system does not show it as passed.
func (r *Report) WriteJUnit(w io.Writer) error {
	s := r.Summary
	suite := junitSuite{Name: safetext.Line(strings.TrimSpace("wvbatch " + s.Command)), Failures: s.Counts[Failed], Skipped: s.Counts[Skipped]}
	for _, result := range r.Results {
		suite.Cases = append(suite.Cases, result.junitCase())
	}
	if gaps := s.gaps(); len(gaps) > 0 {
		suite.Errors = 1
		suite.Cases = append(suite.Cases, junitCase{Class: "wvbatch", Name: "the run is complete",
			Error: &junitProblem{Message: safetext.Line(gaps[0]), Text: safetext.Block(strings.Join(gaps, "\n"))}})
	}
	suite.Tests = len(suite.Cases)
	document, err := xml.MarshalIndent(struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: suite}, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, document)
	}
	return err
}

func (r *Result) junitCase() junitCase {
	// The index keeps names distinct: GitLab shows only one case of each name.
	c := junitCase{
		Class: safetext.Line(cmp.Or(r.Root, "wvbatch")),
		Name:  safetext.Line(fmt.Sprintf("%s (index %d)", strings.Join(r.name(), " "), r.Index)),
	}
	detail, more := r.detail()
	detail = safetext.Line(detail)
	switch r.Status {
	case Failed:
		c.Failure = &junitProblem{Message: detail, Text: strings.TrimSpace(detail + "\n" + safetext.Block(more))}
		if r.Error != nil {
			c.Failure.Type = safetext.Line(string(r.Error.Code))
		}
	case Skipped:
		c.Skipped = &junitProblem{Message: detail}
	default:
		c.Output = strings.TrimSpace(string(r.Status) + " " + detail)
	}
	return c
}
