package scheduler

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"

	"golang.org/x/sync/semaphore"

	"wvbatch/commit"
	"wvbatch/internal/fs/pool"
	"wvbatch/internal/report"
	"wvbatch/plan"
	"wvbatch/stream"
	"wvbatch/validate"
)

// Records is a source with a task for each record of some inputs. It validates
// the records side by side, while it reads on. A task is valid and has its plan,
// or it is failed or unchanged.
type Records struct {
	Inputs   []Input
	Validate validate.Options
	Workers  int
	// Base is the directory that roots are resolved in. If it is empty, the tasks
	// get no directory, and [Task.Later] is not to be used.
	Base string
}

// ErrNoRecord says that the input was empty.
var ErrNoRecord = errors.New("the input holds no record; check the program that should have written the plans")

// batch is a group whose records are still to be validated.
type batch struct {
	group
	records []*stream.Record // nil where the task is filled in already
	weight  int64
}

// feeder is the goroutine that reads. Its window bounds the bytes between
// reading and emitting.
type feeder struct {
	Records
	window       *semaphore.Weighted
	send         func(*batch)
	pending      *batch
	read         int // records so far
	checkInOrder func(*Task)
	chain        *chain
	parking      parking
}

func (r Records) feed(ctx context.Context, _ Options, send func(*group)) (warnings []string, err error) {
	r.Workers = max(r.Workers, 1)
	toValidate := make(chan *batch, mostGroups)
	defer close(toValidate)
	for range r.Workers {
		go func() {
			for b := range toValidate {
				r.validateBatch(b)
			}
		}()
	}
	f := &feeder{Records: r, window: semaphore.NewWeighted(r.windowBytes()), send: func(b *batch) {
		toValidate <- b
		send(&b.group)
	}}
	if r.Base != "" {
		f.chain = newChain(r.reload)
		f.checkInOrder = madeLinks{}.check
	}
	for i, in := range r.Inputs {
		before := f.read
		for cut := range Read(ctx, r.Inputs[i:i+1], f.newReader) {
			f.add(cut)
		}
		f.flush() // opening the next input may wait
		if f.read == before && ctx.Err() == nil {
			warnings = append(warnings, fmt.Sprintf("%q holds no record", in.Name))
		}
	}
	f.chain.end(ctx.Err())
	f.admitParked()
	f.flush()
	if f.read == 0 && ctx.Err() == nil {
		return nil, ErrNoRecord
	}
	return warnings, nil
}

func (f *feeder) newReader(r io.Reader) *stream.Reader {
	// A read may wait, and what has been cut must not wait with it.
	return stream.NewReader(watchedReader{r, f.flush}, f.Validate.Limits)
}

func (f *feeder) add(cut Cut) {
	t := Task{Result: report.Result{Index: f.read, Source: cut.Source, Line: cut.Line}}
	f.read++
	size := 0
	if cut.Err != nil {
		// A result of its own keeps an input that broke off from passing for whole.
		f.fill(&t, validate.Job{}, cut.Err)
	} else {
		size = cut.Record.Len()
	}
	weight := f.weight(size)
	if len(f.parking.queue) > 0 || !f.makeRoom(weight) {
		err := f.park(t, cut.Record, weight)
		if err != nil {
			f.chain.end(err) // so nobody asks for more, and the rest can wait for room
		}
		f.admitParked()
		if err == nil {
			return
		}
		f.makeRoom(weight)
	}
	added := f.admit(t, cut.Record, weight)
	if f.chain != nil {
		added.link = &link{ready: f.pending.ready, err: cut.Err}
		f.chain.add(added.link)
	}
}

// makeRoom waits for room in the window. It gives up, and reports false, if a
// task needs to see a record that has not been read: that task may be what
// keeps the window full.
func (f *feeder) makeRoom(weight int64) bool {
	if f.window.TryAcquire(weight) {
		return true
	}
	f.flush()
	return f.window.Acquire(f.chain.untilWanted(), weight) == nil
}

// admit adds a task that has its room in the window to the pending batch.
func (f *feeder) admit(t Task, record *stream.Record, weight int64) *Task {
	// A batch is hashed side by side, so it should fill the lanes.
	const mostRecords, mostBytes = 32, 1 << 20
	isFull := f.pending != nil && (len(f.pending.tasks) == mostRecords || f.pending.weight >= mostBytes)
	if isFull {
		f.flush()
	}
	if f.pending == nil {
		size := min(mostRecords, mostBytes/weight+1)
		b := &batch{
			group:   group{tasks: make([]Task, 0, size), ready: make(chan struct{}), checkInOrder: f.checkInOrder},
			records: make([]*stream.Record, 0, size),
		}
		b.release = func() { f.window.Release(b.weight) }
		f.pending = b
	}
	b := f.pending
	b.tasks = append(b.tasks, t)
	b.records = append(b.records, record)
	b.weight += weight
	return &b.tasks[len(b.tasks)-1]
}

func (f *feeder) flush() {
	if f.pending != nil {
		f.send(f.pending)
		f.pending = nil
	}
}

// windowBytes is small when records are only validated, and otherwise leaves
// room for a plan for each root that can be open.
func (r Records) windowBytes() int64 {
	if r.Base == "" {
		return 4 << 20
	}
	return 64 << 20
}

// weight lets at most some thousand records into the window, and always a few
// large ones, so that these too are worked on side by side.
func (r Records) weight(size int) int64 {
	least := int64(4 << 10)
	if r.Base != "" {
		least = r.windowBytes() / int64(16*pool.Roots())
	}
	return min(max(int64(size), least), r.windowBytes()/int64(min(r.Workers, 7)+1))
}

func (r Records) validateBatch(b *batch) {
	defer close(b.ready)
	var tasks []*Task
	records := b.records[:0]
	for i, record := range b.records {
		if record != nil {
			tasks = append(tasks, &b.tasks[i])
			records = append(records, record)
		}
	}
	b.records = nil
	if !r.validateTogether(tasks, records) {
		for i, t := range tasks {
			r.validateAlone(t, records[i])
		}
	}
	for _, t := range tasks {
		if t.link != nil && t.link.parked == nil {
			t.link.describe(t)
			t.link.plan = t.Plan
		}
	}
}

// validateTogether reports false after a panic, which is then to be met again
// by the one record that causes it.
func (r Records) validateTogether(tasks []*Task, records []*stream.Record) (finished bool) {
	defer func() { finished = recover() == nil }()
	jobs, errs := validate.Records(records, r.Validate)
	for i, t := range tasks {
		t.Bytes = int64(records[i].Len())
		r.fill(t, jobs[i], errs[i])
	}
	return true
}

func (r Records) validateAlone(t *Task, record *stream.Record) {
	defer t.survivePanic(plan.PhaseValidate)
	job, err := validate.Record(record, r.Validate)
	r.fill(t, job, err)
}

// fill gives a task its record's verdict. Its content leaves out what differs
// when each machine makes the plans itself, such as createdAt.
func (r Records) fill(t *Task, job validate.Job, err error) {
	t.ID = job.ID
	if job.Root != "" {
		t.Root = path.Clean(job.Root)
	}
	switch {
	case errors.Is(err, plan.ErrNothingToChange):
		t.Status = report.Unchanged
		t.Content = string(report.Unchanged)
	case err != nil:
		t.Fail(err)
		t.Content = string(t.Error.Code)
	default:
		t.SetPlan(job.Plan)
		t.Content = t.Fingerprint
	}
	if r.Base != "" && t.Root != "" {
		t.Dir, err = commit.ResolveRoot(r.Base, t.Root)
		if err != nil && t.Error == nil {
			t.Fail(err)
		}
	}
}

// SetPlan makes the task valid, and puts the plan's description in its result.
func (t *Task) SetPlan(p *validate.Plan) {
	summary := p.Summary()
	t.Plan = p
	t.Status = report.Valid
	t.Fingerprint = p.Fingerprint()
	t.Operations = summary.Operations
	t.Edits = new(summary.Edits)
	t.Completeness = summary.Completeness
	t.Unproven = summary.Unproven
	t.Uncertainties = summary.Uncertainties
	t.Omissions = summary.Omissions
}
