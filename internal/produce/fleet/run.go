package fleet

import (
	"context"
	"errors"
	"io"

	"wvbatch/internal/canon"
	"wvbatch/internal/produce"
	"wvbatch/internal/safetext"
)

// Outcome is what became of one root.
type Outcome struct {
	Root   string
	Result *produce.Result
	// Err is [produce.ErrNothingToChange] for a root that needs no job.
	Err error
}

// Run plans the roots in parallel. In their order, it writes a job for each
// that changes and an error record for each that fails, and calls report.
func Run(ctx context.Context, base *produce.Tree, roots []string, out io.Writer,
	planRoot func(context.Context, *produce.Tree) (*produce.Result, error), report func(Outcome),
) error {
	ctx, cancel := context.WithCancel(ctx)
	// The queue bounds both the roots at work and the plans in memory.
	queue := make(chan chan Outcome, produce.Workers())
	defer func() {
		cancel()
		for slot := range queue {
			<-slot
		}
	}()
	go func() {
		defer close(queue)
		for _, root := range roots {
			if ctx.Err() != nil {
				return
			}
			slot := make(chan Outcome, 1)
			queue <- slot
			go func() {
				outcome := Outcome{Root: root}
				var tree *produce.Tree
				if tree, outcome.Err = open(base, root); outcome.Err == nil {
					outcome.Result, outcome.Err = planRoot(ctx, tree)
				}
				slot <- outcome
			}()
		}
	}()

	records := writer{out: out}
	for slot := range queue {
		outcome := <-slot
		if ctx.Err() != nil {
			break
		}
		switch {
		case outcome.Err == nil:
			records.write(append(member("root", outcome.Root), `,"plan":`...), outcome.Result.JSON)
		case !errors.Is(outcome.Err, produce.ErrNothingToChange):
			records.write(append(member("root", outcome.Root), ','), member("error", safetext.Block(outcome.Err.Error())))
		}
		if records.err != nil {
			return records.err
		}
		report(outcome)
	}
	if ctx.Err() != nil {
		records.write(member("error", "wvbatch plan was interrupted before it had planned every root"))
	}
	return errors.Join(ctx.Err(), records.close())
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
	if w.err == nil {
		_, w.err = w.out.Write(data)
	}
}
