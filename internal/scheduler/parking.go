package scheduler

import (
	"bytes"
	"unique"

	"wvbatch/internal/input/spool"
	"wvbatch/internal/report"
	"wvbatch/stream"
	"wvbatch/validate"
)

// parking holds the records that were read for [Task.Later] while the window
// was full. Their text waits on disk, since a pipe cannot be read twice.
type parking struct {
	file  *spool.File // closed when neither the feeder nor a link needs it
	queue []*link
}

// parked is what stays in memory of such a record.
type parked struct {
	index, line int
	source      string
	weight      int64

	// One of these three holds the record.
	final  *Task          // it has no plan, so its result is all that is left of it
	large  *stream.Record // it lies in a spool of its own
	file   *spool.File
	offset int64
	size   int
}

// spooledAbove is the size from which package stream keeps a record on disk.
const spooledAbove = 32 << 20

// park validates a record to learn its root, and puts it at the end of the
// queue and of the chain.
func (f *feeder) park(t Task, record *stream.Record, weight int64) error {
	if record != nil {
		f.validateAlone(&t, record)
	}
	p := &parked{index: t.Index, line: t.Line, source: t.Source, weight: weight}
	switch {
	case !t.needsWork():
		p.final = new(t)
	case record.Len() > spooledAbove:
		p.large = record
	default:
		if err := f.parking.store(p, record); err != nil {
			return err
		}
	}
	l := &link{parked: p}
	l.describe(&t)
	l.dir = unique.Make(l.dir).Value()
	f.parking.queue = append(f.parking.queue, l)
	f.chain.add(l)
	return nil
}

func (s *parking) store(p *parked, record *stream.Record) error {
	text, err := record.Bytes()
	if err == nil && s.file == nil {
		s.file, err = spool.New()
	}
	if err != nil {
		return err
	}
	p.file = s.file
	p.size = len(text)
	p.offset, err = s.file.Append(text)
	return err
}

// admitParked lets parked records into the window, until there are none or a
// task waits for one that is not yet read.
func (f *feeder) admitParked() {
	for len(f.parking.queue) > 0 && f.makeRoom(f.parking.queue[0].parked.weight) {
		l := f.parking.queue[0]
		f.parking.queue[0] = nil
		f.parking.queue = f.parking.queue[1:]
		p := l.parked
		if p.final != nil {
			f.admit(*p.final, nil, p.weight)
			continue
		}
		t := Task{Result: report.Result{Index: p.index, Source: p.source, Line: p.line}, link: l}
		record, err := f.recordOf(p)
		if err != nil {
			t.Dir = l.dir
			t.Fail(err)
		}
		f.admit(t, record, p.weight)
	}
}

func (r Records) recordOf(p *parked) (*stream.Record, error) {
	if p.large != nil {
		return p.large, nil
	}
	text := make([]byte, p.size)
	if err := p.file.ReadAt(text, p.offset); err != nil {
		return nil, err
	}
	return stream.NewValueReader(bytes.NewReader(text), r.Validate.Limits).Next()
}

func (r Records) reload(p *parked) (*validate.Plan, error) {
	record, err := r.recordOf(p)
	if err != nil {
		return nil, err
	}
	job, err := validate.Record(record, r.Validate)
	return job.Plan, err
}
