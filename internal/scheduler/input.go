package scheduler

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"iter"

	"wvbatch/plan"
	"wvbatch/stream"
)

// Input is one stream of records.
type Input struct {
	// Name is the source of its results.
	Name string
	// Open is called when the input's turn comes. A read that waits must give up
	// when the context ends.
	Open func(context.Context) (io.ReadCloser, error)
}

// Cut is one record of an input, or the error that ended the input early.
type Cut struct {
	Source string
	Line   int
	Record *stream.Record // nil if Err is set
	Err    error
}

// Read cuts the records of the inputs, one input after another, until ctx ends.
// newReader is [stream.NewReader] or the like.
func Read(ctx context.Context, inputs []Input, newReader func(io.Reader) *stream.Reader) iter.Seq[Cut] {
	return func(yield func(Cut) bool) {
		for _, in := range inputs {
			if ctx.Err() != nil || !in.read(ctx, newReader, yield) {
				return
			}
		}
	}
}

func (in Input) read(ctx context.Context, newReader func(io.Reader) *stream.Reader, yield func(Cut) bool) (more bool) {
	broken := func(line int, err error) bool {
		return ctx.Err() == nil && yield(Cut{Source: in.Name, Line: line, Err: err})
	}
	file, err := in.Open(ctx)
	if err != nil {
		return broken(0, &plan.Error{Code: plan.ErrIO, Phase: plan.PhaseOpen, Err: err, Message: "the input cannot be opened: " + err.Error()})
	}
	defer file.Close()
	records := newReader(file)
	for {
		record, err := records.Next()
		if errors.Is(err, io.EOF) {
			return true
		}
		if err != nil {
			line := 0
			if problem, ok := errors.AsType[*plan.Error](err); ok {
				line = problem.Line
			}
			return broken(line, err)
		}
		if !yield(Cut{Source: in.Name, Line: record.Line(), Record: record}) {
			return false
		}
	}
}

// watchedReader tells when a read is about to start, which may wait.
type watchedReader struct {
	io.Reader
	beforeRead func()
}

func (r watchedReader) Read(p []byte) (int, error) {
	r.beforeRead()
	return r.Reader.Read(p)
}

// Stat lets the record reader size its buffer.
func (r watchedReader) Stat() (fs.FileInfo, error) {
	if file, ok := r.Reader.(interface{ Stat() (fs.FileInfo, error) }); ok {
		return file.Stat()
	}
	return nil, errors.ErrUnsupported
}
