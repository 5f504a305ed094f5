package report

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"wvbatch/internal/input"
)

const (
	aResult  = `{"type":"result","index":0,"status":"ready","diff":"}]\"\\"}`
	aSummary = `{"type":"summary","schemaVersion":"wvbatch.report.v1","command":"run","total":1}`
)

// outcome reads with a limit of its own, and tells the number of results or the error.
func outcome(r io.Reader, limit int64) string {
	reports, err := collect(newFramer(input.OpenText(r), limit), dropDetails)
	if err != nil {
		return err.Error()
	}
	var parts []string
	for _, report := range reports {
		parts = append(parts, fmt.Sprint(len(report.Results), report.Summary != nil))
	}
	return strings.Join(parts, ", ")
}

func TestFramesDoNotDependOnHowTheInputComes(t *testing.T) {
	for text, want := range map[string]string{
		aResult + aSummary: "1 true",
		aResult + "\n\ufeff" + aResult + "\n" + aSummary:                    "1 false, 1 true",
		" [" + aResult + "," + aSummary + "]\x00\n\x00":                     "1 true",
		aResult + aSummary + `{"type":"res` + "\r\n":                        "1 true, 0 false",
		aResult + aSummary + `{"index":tr` + "\n\x00":                       "1 true, 0 false",
		aResult + "\n\x00\x00\n" + aSummary:                                 `line 2 is neither a result nor a summary, because it is not JSON: invalid character '\x00'`,
		aResult + "\n" + aResult[:12] + aResult:                             "line 2 is neither a result nor a summary, because it is not JSON",
		aResult + "," + aSummary:                                            "line 1 is neither",
		"{\n\"type\":\n\"result\"\n,\"index\":0,\"status\":\"ready\"}\n\n7": "line 6 is neither",
	} {
		for _, r := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
			if got := outcome(r, input.Limit); !strings.HasPrefix(got, want) {
				t.Errorf("%q: got %s, want %s", text, got, want)
			}
		}
	}
}

func TestTheLimitIsOnOneResult(t *testing.T) {
	limit := int64(len(aSummary))
	oneLine := "[" + strings.Repeat(aResult+",", 100) + aSummary + "]"
	if got := outcome(strings.NewReader(oneLine), limit); !strings.HasSuffix(got, "1 true") {
		t.Errorf("at the limit: %s", got)
	}
	if got := outcome(strings.NewReader(oneLine), limit-1); !strings.HasPrefix(got, "line 1 is larger than") {
		t.Errorf("past the limit: %s", got)
	}
}

// endless repeats its text, and counts what is read.
type endless struct {
	text string
	read int
}

func (e *endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = e.text[(e.read+i)%len(e.text)]
	}
	e.read += len(p)
	return len(p), nil
}

func TestEndlessInputIsRefused(t *testing.T) {
	const limit, atOnce, atTheLimit = 1 << 20, 128 << 10, 1<<20 + 128<<10
	for _, c := range []struct {
		start, repeated, want string
		mostRead              int
	}{
		{"", "y\n", "not JSON", atOnce},
		{"{", "y\n", "not JSON", atOnce},
		{`{"a":`, "[", "not JSON", atOnce},
		{`{"a":"`, "a\n", "not JSON", atOnce},
		{"", "{}", "line 1 is neither", atOnce},
		{"\n" + `{"diff":"`, "a", "line 2 is larger than 1 MiB", atTheLimit},
		{"", "\x00", "more than 1 MiB hold neither", atTheLimit + atOnce},
		{aResult, "\n", "more than 1 MiB hold neither", atTheLimit},
		{"", `{"type":"x"}`, `line 1: the type "x"`, 16 * mostEntriesAhead},
	} {
		rest := &endless{text: c.repeated}
		got := outcome(io.MultiReader(strings.NewReader(c.start), rest), limit)
		if !strings.Contains(got, c.want) || rest.read > c.mostRead {
			t.Errorf("%q, then %q: after %d bytes, %s", c.start, c.repeated, rest.read, got)
		}
	}
}
