// Package scheduler takes tasks from a [Source], does some [Work]
// for each, those of different roots at the same time, and hands on the results
// in the order of the source.
//
//	source ─▶ dispatch ─▶ work ─▶ emit
//	          (in order)  (by root)  (in order)
//
// Each source bounds what lies between itself and the output, so a slow consumer
// holds back the input.
package scheduler

import (
	"context"
	"fmt"
	"hash"

	"wvbatch/internal/digest"
	"wvbatch/internal/report"
)

// Source is where the tasks of a run come from: [Records] or [Tasks].
type Source interface {
	// feed sends the tasks in order, and returns when it has no more.
	feed(ctx context.Context, options Options, send func(*group)) (warnings []string, err error)
}

// Work is what is done for one task. It sets its status, or returns why it failed.
type Work func(context.Context, *Task) error

// Options shape a run. The zero Options run every task.
type Options struct {
	// FailFast takes one task at a time, and skips all after the first failure.
	FailFast bool
	// Shard, if set, drops the tasks of other shards.
	Shard *report.Shard
	// MaxRoots, if positive, lowers the number of tasks that run at once. The limit
	// on open files allows at most 64.
	MaxRoots int
	// Ahead, if positive, bounds the [Tasks] that are started and not yet emitted.
	// The default is about a thousand, so that one slow task holds up few others.
	Ahead int
	// Unchanged, if set, is the work for a task that has a directory and nothing to
	// change there.
	Unchanged Work
}

// Output receives a run's results, on one goroutine but for Progress. Only Emit
// is required.
type Output struct {
	// Progress gets each result as soon as it is final, in any order and from any
	// goroutine.
	Progress func(*report.Result)
	// Emit gets each task in order. After an error no further task starts.
	Emit func(*Task) error
	// Flush is called before waiting for more.
	Flush func() error
	// Warn tells of something that fails no task.
	Warn func(message string)
}

// group is some tasks that travel together, which keeps small records from
// costing more in channels than in work.
type group struct {
	tasks        []Task
	ready        chan struct{} // closed once the tasks are filled in
	checkInOrder func(*Task)   // if set, is then called for each, in the order of the source
	release      func()        // gives the group's room back to its source
}

// mostGroups bounds the groups that wait at each stage.
const mostGroups = 1 << 10

// Run runs work for each task of source, and adds the results to summary. With
// nil for work, the tasks are only reported. When ctx ends, no new task starts,
// and those that the source has given are reported as skipped.
//
// The error is that of out, or [ErrNoRecord]. A task's failure is in its result.
func Run(ctx context.Context, source Source, work Work, options Options, out Output, summary *report.Summary) error {
	starting, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	roots := newDispatcher(ctx, starting, options, out)
	sharder := sharder{shard: options.Shard, digest: digest.New()}

	toDispatch := make(chan *group, mostGroups)
	toEmit := make(chan *group, mostGroups)
	var warnings []string
	var sourceErr error
	go func() {
		defer close(toDispatch)
		warnings, sourceErr = source.feed(starting, options, func(g *group) { toDispatch <- g })
	}()
	go func() {
		defer close(toEmit)
		for g := range toDispatch {
			<-g.ready
			for i := 0; g.checkInOrder != nil && i < len(g.tasks); i++ {
				g.checkInOrder(&g.tasks[i])
			}
			g.tasks = sharder.keepOwn(g.tasks)
			for i := range g.tasks {
				roots.start(&g.tasks[i], work)
			}
			toEmit <- g
		}
	}()
	e := emitter{out: out, summary: summary, stop: stop}
	e.emitAll(toEmit)

	summary.Interrupted = ctx.Err() != nil
	if options.Shard != nil {
		summary.Shard = options.Shard
		summary.Input = &report.Input{Records: sharder.seen, Digest: fmt.Sprintf("%x", sharder.digest.Sum(nil))}
	}
	if sourceErr != nil {
		return sourceErr
	}
	for _, warning := range warnings {
		if out.Warn != nil {
			out.Warn(warning)
		}
	}
	return e.err
}

// sharder picks one shard's tasks, and keeps a digest of them all, by which the
// reports of the shards are later known to be of one input.
type sharder struct {
	shard  *report.Shard
	digest hash.Hash
	seen   int
}

func (s *sharder) keepOwn(tasks []Task) []Task {
	if s.shard == nil {
		return tasks
	}
	s.seen += len(tasks)
	own := tasks[:0]
	for _, t := range tasks {
		fmt.Fprintf(s.digest, "%q %s\n", t.shardKey(), t.Content)
		if t.BelongsTo(s.shard) {
			own = append(own, t)
		}
	}
	clear(tasks[len(own):])
	return own
}
