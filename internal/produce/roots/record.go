package roots

import (
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"wvbatch/internal/planformat/canon"
	"wvbatch/internal/produce"
	"wvbatch/internal/ui/words"
	"wvbatch/plan"
)

// WriteRecord writes the outcome as one line.
func (o Outcome) WriteRecord(out io.Writer) error {
	records := writer{out: out}
	records.write(o.members()...)
	return records.close()
}

// passedOn are the codes that a record keeps. Any other failure is the producer's.
var passedOn = []plan.Code{plan.ErrCommandFailed, plan.ErrRecoveryRequired, plan.ErrSecretAdded}

// members returns the outcome's record without its braces, in pieces.
func (o Outcome) members() [][]byte {
	var root []byte
	if !utf8.ValidString(o.Root) {
		root = append(member("root", words.Line(o.Root)), ',')
	} else if o.Root != "" {
		root = append(member("root", o.Root), ',')
	}
	switch {
	case o.Err == nil:
		return [][]byte{append(root, `"plan":`...), o.Result.JSON}
	case errors.Is(o.Err, produce.ErrNothingToChange):
		return [][]byte{append(root, `"unchanged":true`...)}
	}
	message := o.Err.Error()
	var code []byte
	if coded, ok := errors.AsType[*plan.Error](o.Err); ok && slices.Contains(passedOn, coded.Code) {
		message = strings.TrimPrefix(message, string(coded.Code)+": ")
		code = append([]byte(","), member("code", string(coded.Code))...)
	}
	return [][]byte{root, member("error", words.Block(message)), code}
}

func member(name, value string) []byte {
	return canon.AppendString([]byte(`"`+name+`":`), value)
}

// writer keeps a record open until the next one begins or the run ends. The
// braces between two records are one short write, which a pipe does not split,
// so output that is cut off anywhere ends in a broken record.
type writer struct {
	out     io.Writer
	started bool
	err     error
}

func (w *writer) write(members ...[]byte) {
	if w.started {
		w.put([]byte("}\n{"))
	} else {
		w.put([]byte("{"))
	}
	w.started = true
	for _, part := range members {
		w.put(part)
	}
}

func (w *writer) close() error {
	if w.started {
		w.put([]byte("}\n"))
	}
	return w.err
}

func (w *writer) put(data []byte) {
	if w.err == nil && len(data) > 0 {
		_, w.err = w.out.Write(data)
	}
}
