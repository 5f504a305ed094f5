// Package batch runs a stream of records: it validates them in parallel, runs
// those of different roots at the same time, and reports in input order.
//
//	read ─▶ validate ─▶ dispatch ─▶ run ─▶ emit
//	        (pool)      (in order)  (by root)  (in order)
//
// A window bounds the bytes between reading and emitting, so a slow consumer
// holds back the input.
package batch

import (
	"context"
	"errors"
	"fmt"
	"hash"
	"path"

	sha256 "github.com/minio/sha256-simd"
	"golang.org/x/sync/semaphore"

	"wvbatch/commit"
	"wvbatch/internal/pool"
	"wvbatch/internal/report"
	"wvbatch/plan"
	"wvbatch/stream"
	"wvbatch/validate"
)

// Options describe a run.
type Options struct {
	Validate validate.Options
	Workers  int
	FailFast bool
	Shard    *report.Shard

	// Base is the directory that roots are resolved in.
	Base string
	// Action is what to do with a valid plan. If it is nil, no root is opened.
	Action Action
	// MaxRoots, if positive, bounds the roots that are worked on at once.
	MaxRoots int
}

// Output receives a run's results, on one goroutine but for Progress.
type Output struct {
	// Progress, if set, gets each result as soon as it is final, in any order and
	// from any goroutine.
	Progress func(*report.Result)
	// Emit gets each task that is final. After an error no further task starts.
	Emit func(*Task) error
	// Flush, if set, is called before waiting for more.
	Flush func() error
	// Warn tells of something that fails no record.
	Warn func(message string)
}

// ErrNoRecord says that the input was empty.
var ErrNoRecord = errors.New("the input holds no record; check the program that should have written the plans")

// group is the records that one read brought. Handing them on together keeps
// small records from costing more in channels than in work.
type group struct {
	tasks     []Task
	records   []*stream.Record // nil where the task has failed already
	weight    int64
	validated chan struct{}
}

type run struct {
	Options
	window    *semaphore.Weighted
	scheduler *scheduler
	read      int       // records so far
	digest    hash.Hash // of them all, for a shard
}

// Run runs the records of the inputs, and adds their results to summary. When
// ctx ends it starts no new record, and reports those that it has read.
func Run(ctx context.Context, inputs []string, options Options, out Output, summary *report.Summary) error {
	starting, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	r := &run{Options: options, window: semaphore.NewWeighted(options.windowBytes()), digest: sha256.New()}
	r.scheduler = newScheduler(ctx, starting, options, out)

	queue := options.windowBytes() / minWeight
	toValidate, toDispatch, toEmit := make(chan *group, queue), make(chan *group, queue), make(chan *group, queue)
	var empty []string
	go func() {
		defer close(toDispatch)
		defer close(toValidate)
		empty = r.readAll(starting, inputs, func(g *group) {
			toValidate <- g
			toDispatch <- g
		})
	}()
	for range options.Workers {
		go func() {
			for g := range toValidate {
				r.validate(g)
			}
		}()
	}
	go func() {
		defer close(toEmit)
		for g := range toDispatch {
			r.dispatch(g)
			toEmit <- g
		}
	}()

	e := emitter{out: out, summary: summary, stop: stop}
	for {
		g, ok := receive(&e, toEmit)
		if !ok {
			break
		}
		for i := range g.tasks {
			e.emit(&g.tasks[i])
		}
		r.window.Release(g.weight)
	}
	summary.Interrupted = ctx.Err() != nil
	if options.Shard != nil {
		summary.Shard, summary.Input = options.Shard, &report.Input{Records: r.read, Digest: fmt.Sprintf("%x", r.digest.Sum(nil))}
	}
	if r.read == 0 && starting.Err() == nil {
		return ErrNoRecord
	}
	for _, name := range empty {
		out.Warn(fmt.Sprintf("%q holds no record", name))
	}
	return e.err
}

func (r *run) validate(g *group) {
	defer close(g.validated)
	for i, record := range g.records {
		if record != nil {
			r.validateRecord(&g.tasks[i], record)
		}
	}
	g.records = nil
}

func (r *run) validateRecord(t *Task, record *stream.Record) {
	defer t.survivePanic(plan.PhaseValidate)
	job, err := validate.Record(record, r.Validate)
	t.ID, t.Plan, t.Bytes = job.ID, job.Plan, int64(record.Len())
	if job.Root != "" {
		t.Root = path.Clean(job.Root)
	}
	if err != nil {
		t.Fail(err)
		return
	}
	summary := job.Plan.Summary()
	t.Status, t.Fingerprint, t.Operations, t.Edits = report.Valid, job.Plan.Fingerprint(), summary.Operations, new(summary.Edits)
	t.Completeness, t.Uncertainties, t.Omissions = summary.Completeness, summary.Uncertainties, summary.Omissions
}

// dispatch starts a group's tasks, and drops those of other shards.
func (r *run) dispatch(g *group) {
	<-g.validated
	if r.Shard != nil {
		g.tasks = r.ownTasks(g.tasks)
	}
	for i := range g.tasks {
		t := &g.tasks[i]
		if r.Action != nil && t.Root != "" {
			var err error
			if t.Dir, err = commit.ResolveRoot(r.Base, t.Root); err != nil && t.Error == nil {
				t.Fail(err)
			}
		}
		r.scheduler.start(t, r.Action)
	}
}

// ownTasks also adds every task to the digest of the input. That leaves out
// what differs when each machine makes the plans itself, such as createdAt.
func (r *run) ownTasks(tasks []Task) []Task {
	own := tasks[:0]
	for _, t := range tasks {
		key, content := t.Root, t.Fingerprint
		if key == "" {
			key = fmt.Sprintf("\x00record %d", t.Index)
		}
		if t.Error != nil {
			content = string(t.Error.Code)
		}
		fmt.Fprintf(r.digest, "%q %s\n", key, content)
		if r.Shard.Owns(key) {
			own = append(own, t)
		}
	}
	return own
}

// windowBytes is small when records are only validated, and otherwise leaves
// room for a plan for each root that can be open.
func (o Options) windowBytes() int64 {
	if o.Action == nil {
		return 4 << 20
	}
	return 64 << 20
}

const minWeight = 4 << 10

// weight lets at most some thousand records into the window, and always a few
// large ones, so that these too are worked on side by side.
func (o Options) weight(size int) int64 {
	least := int64(minWeight)
	if o.Action != nil {
		least = o.windowBytes() / int64(16*pool.Roots())
	}
	return min(max(int64(size), least), o.windowBytes()/int64(min(o.Workers, 7)+1))
}
