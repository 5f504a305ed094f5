package batch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"wvbatch/internal/report"
	"wvbatch/internal/textinput"
	"wvbatch/plan"
	"wvbatch/stream"
)

// Stdin names standard input among the inputs.
const Stdin = "-"

// CheckInputs finds an input that cannot be opened before any record runs.
func CheckInputs(inputs []string) error {
	for _, name := range inputs {
		if name == Stdin {
			continue
		}
		info, err := os.Stat(name)
		if err == nil && info.IsDir() {
			return fmt.Errorf("the input %q is a directory; name the files that hold the plans, and the directory with --root", name)
		}
		// Opening a named pipe would wait for its writer, and closing it would break it.
		if err == nil && info.Mode().IsRegular() {
			err = checkFile(name, info.Size())
		}
		if err != nil {
			return fmt.Errorf("the input cannot be opened: %w", err)
		}
	}
	return nil
}

func checkFile(name string, size int64) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	// On some systems /dev/stdin shares its position, which must stay where it is.
	if err := textinput.Verify(io.NewSectionReader(file, 0, size), size); err != nil {
		return fmt.Errorf("%s is damaged: %w; fetch or make it again", name, err)
	}
	return nil
}

// Source reads one input. A read that waits gives up when its context ends.
type Source struct {
	ctx        context.Context
	name       string
	file       *os.File
	beforeRead func()
}

// Open returns the input of that name. Close it after use.
func Open(ctx context.Context, name string) (*Source, error) {
	s := &Source{ctx: ctx, name: name, file: os.Stdin, beforeRead: func() {}}
	if name == Stdin {
		return s, nil
	}
	file, err := interruptible(ctx, func() (*os.File, error) { return os.Open(name) })
	s.file = file
	return s, err
}

// Stat lets the record reader size its buffer.
func (s *Source) Stat() (fs.FileInfo, error) { return s.file.Stat() }

func (s *Source) Read(p []byte) (int, error) {
	s.beforeRead()
	return interruptible(s.ctx, func() (int, error) { return s.file.Read(p) })
}

// Close closes a file, but not standard input.
func (s *Source) Close() error {
	if s.name == Stdin {
		return nil
	}
	return s.file.Close()
}

// interruptible leaves a call behind if ctx ends first: nothing can wake a read
// of a terminal or an inherited pipe.
func interruptible[T any](ctx context.Context, call func() (T, error)) (T, error) {
	var zero, value T
	if err := ctx.Err(); err != nil {
		return zero, err
	}
	finished := make(chan error, 1)
	go func() {
		var err error
		value, err = call()
		finished <- err
	}()
	select {
	case err := <-finished:
		return value, err
	case <-ctx.Done():
		return zero, ctx.Err()
	}
}

// readAll sends the records on in groups, and returns the inputs that had none.
func (r *run) readAll(ctx context.Context, inputs []string, send func(*group)) (empty []string) {
	reader := groupReader{run: r, send: send}
	for _, name := range inputs {
		before := r.read
		line, err := reader.readInput(ctx, name)
		if ctx.Err() != nil {
			break
		}
		if err != nil {
			// A result of its own keeps an input that broke off from passing for whole.
			reader.add(name, line, nil).Fail(err)
		}
		if r.read == before {
			empty = append(empty, name)
		}
	}
	reader.flush()
	return empty
}

type groupReader struct {
	*run
	send    func(*group)
	pending *group
}

func (r *groupReader) readInput(ctx context.Context, name string) (line int, err error) {
	source, err := Open(ctx, name)
	if err != nil {
		return 0, &plan.Error{Code: plan.ErrIO, Phase: plan.PhaseOpen, Err: err, Message: "the input cannot be opened: " + err.Error()}
	}
	defer source.Close()
	// A read may wait, and what has been cut must not wait with it.
	source.beforeRead = r.flush
	records := stream.NewReader(source, r.Validate.Limits)
	for {
		record, err := records.Next()
		if errors.Is(err, io.EOF) {
			return 0, nil
		} else if problem, ok := errors.AsType[*plan.Error](err); ok {
			return problem.Line, err
		}
		r.add(name, record.Line(), record)
	}
}

func (r *groupReader) add(source string, line int, record *stream.Record) *Task {
	const groupRecords, groupBytes = 32, 128 << 10
	weight := r.weight(0)
	if record != nil {
		weight = r.weight(record.Len())
	}
	if g := r.pending; g != nil && (len(g.tasks) == groupRecords || g.weight >= groupBytes) {
		r.flush()
	}
	if !r.window.TryAcquire(weight) {
		r.flush()
		_ = r.window.Acquire(context.Background(), weight) // fails only when its context ends
	}
	if r.pending == nil {
		size := min(groupRecords, groupBytes/weight+1)
		r.pending = &group{tasks: make([]Task, 0, size), records: make([]*stream.Record, 0, size), validated: make(chan struct{})}
	}
	g := r.pending
	g.tasks = append(g.tasks, Task{Result: report.Result{Index: r.read, Source: source, Line: line}})
	g.records, g.weight = append(g.records, record), g.weight+weight
	r.read++
	return &g.tasks[len(g.tasks)-1]
}

func (r *groupReader) flush() {
	if r.pending != nil {
		r.send(r.pending)
		r.pending = nil
	}
}
