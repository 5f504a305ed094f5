package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/bytedance/sonic"

	"wvbatch/internal/ui/words"
)

// errTorn ends a report whose last entry breaks off.
var errTorn = errors.New("the last line is cut short")

// sonic takes milliseconds to start, and is then several times as fast as
// encoding/json. It pays once this much has been read.
const sonicPaysFrom = 256 << 10

// entry is a JSON object with a type: a result or a summary, unless it is damaged.
type entry struct {
	Type          string `json:"type"`
	SchemaVersion string `json:"schemaVersion"`

	frame
	decoded *Result // in place of the text, if it is decoded already
}

// nextEntry returns io.EOF or errTorn at the end of the input.
func nextEntry(in *framer) (*entry, error) {
	f, err := in.next()
	if err != nil {
		return nil, err
	}
	if in.offset >= sonicPaysFrom {
		// What sonic refuses is left to encoding/json, which says why.
		line := &struct {
			Type string `json:"type"`
			Result
		}{Result: Result{Index: -1}}
		err := sonic.ConfigStd.UnmarshalFromString(f.text, line)
		if err == nil && line.Type == "result" {
			return &entry{Type: line.Type, frame: frame{line: f.line}, decoded: &line.Result}, nil
		}
	}
	e := &entry{frame: f}
	err = json.NewDecoder(strings.NewReader(f.text)).Decode(e)
	switch {
	case f.text[0] == '{' && errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errTorn
	case errors.As(err, new(*json.SyntaxError)):
		return nil, fmt.Errorf("line %d is neither a result nor a summary, because it is not JSON: %w; %s", f.line, err, advice)
	case err != nil || e.Type == "":
		return nil, fmt.Errorf("line %d is neither a result nor a summary; %s", f.line, advice)
	}
	return e, nil
}

func (e *entry) result() (*Result, error) {
	if e.Type != "result" {
		return nil, fmt.Errorf("the type %s is neither result nor summary; %s", words.Quote(e.Type), advice)
	}
	result := e.decoded
	if result == nil {
		result = &Result{Index: -1}
		if err := json.Unmarshal([]byte(e.text), result); err != nil {
			return nil, damaged("result", err)
		}
	}
	if result.Index < 0 {
		return nil, errors.New("the result has no index")
	}
	if !slices.Contains(Statuses(), result.Status) {
		return nil, fmt.Errorf("the result has the unknown status %s", words.Quote(string(result.Status)))
	}
	return result, nil
}

func (e *entry) summary() (*Summary, error) {
	summary := NewSummary("")
	if err := json.Unmarshal([]byte(e.text), summary); err != nil {
		return nil, damaged("summary", err)
	}
	if summary.Shard != nil {
		if err := summary.Shard.check(); err != nil {
			return nil, err
		}
	}
	return summary, nil
}

// checkFormat refuses the summary of anything but a report of this version.
func (e *entry) checkFormat() error {
	switch format := words.Quote(e.SchemaVersion); {
	case e.SchemaVersion == Schema:
		return nil
	case strings.HasPrefix(e.SchemaVersion, "wvbatch.report."):
		return fmt.Errorf("line %d: the format is %s, and this wvbatch reads %s; use the version that wrote the report", e.line, format, Schema)
	default:
		return fmt.Errorf("line %d: the format is %s, not %s; %s", e.line, format, Schema, advice)
	}
}

func damaged(what string, err error) error {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("%s has the wrong type, %s", words.Quote(wrong.Field), wrong.Value)
	}
	return fmt.Errorf("the %s is damaged: %w; use the report as wvbatch wrote it", what, err)
}
