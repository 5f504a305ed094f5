package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"wvbatch/plan"
)

// recordStart opens a plan up to the value of an extension.
const recordStart = `{"schemaVersion":"` + plan.Schema + `","operation":"oversize",` +
	`"operations":[{"kind":"create","value":{"path":"a","contents":""}}],"extension":`

// refusal pipes hostile input into wvbatch validate, which must refuse it and
// name a limit that ends in the given text. The input is made as it is read.
func refusal(label, limit string, recordBytes int64, open func() (io.Reader, error)) *contender {
	return &contender{label, nil, func(ctx context.Context, l *lab, _ *staged) (sampler, error) {
		wvbatch, err := l.build(ctx, wvbatchPackage)
		return func() (sample, error) {
			stdin, err := open()
			if err != nil {
				return sample{}, err
			}
			s, err := l.measure(ctx, process{stdin: stdin, status: 1, args: []string{
				wvbatch, "validate", "--json", "--limit", fmt.Sprintf("%s=%d", plan.MaxRecordBytes, recordBytes),
			}})
			if err != nil {
				return sample{}, err
			}
			return s, checkRefusal(l.stdoutFile(), limit)
		}, err
	}}
}

func checkRefusal(report, limit string) error {
	refused := false
	err := eachResult(report, func(r result) error {
		if r.Error.Code != string(plan.ErrPlanTooLarge) || !strings.Contains(r.Error.Message, limit+"=") {
			return fmt.Errorf("the result is %+v, not a refusal by the limit %s", r, limit)
		}
		refused = true
		return nil
	})
	if err == nil && !refused {
		err = errors.New("the report has no result")
	}
	return err
}

// oversize returns a record that would be valid but for its size.
func oversize(size int64) io.Reader {
	return io.MultiReader(strings.NewReader(recordStart+`"`), io.LimitReader(repeat("a"), size), strings.NewReader("\"}\n"))
}

// overdeep returns a record of the given size that is nothing but nesting.
func overdeep(size int64) io.Reader {
	return io.MultiReader(strings.NewReader(recordStart),
		io.LimitReader(repeat("["), size/2), io.LimitReader(repeat("]"), size/2), strings.NewReader("}\n"))
}

func endlessLine() io.Reader {
	return io.MultiReader(strings.NewReader(recordStart+`"`), repeat("a"))
}

// gzipBomb returns gzip data that expands, about a thousandfold, to a record of
// the given size. It repeats one gzip member, which saves compressing it all.
func gzipBomb(size int64) (io.Reader, error) {
	const memberBytes = 1 << 20
	var members [3]bytes.Buffer
	for i, text := range []string{recordStart + `"`, strings.Repeat("a", memberBytes), "\"}\n"} {
		compressor := gzip.NewWriter(&members[i])
		if _, err := io.WriteString(compressor, text); err != nil {
			return nil, err
		}
		if err := compressor.Close(); err != nil {
			return nil, err
		}
	}
	return io.MultiReader(&members[0], bytes.NewReader(bytes.Repeat(members[1].Bytes(), int(size/memberBytes))), &members[2]), nil
}

// A repeater yields its one byte for ever.
type repeater []byte

func repeat(char string) repeater { return repeater(strings.Repeat(char, 64<<10)) }

func (r repeater) Read(p []byte) (int, error) { return copy(p, r), nil }
