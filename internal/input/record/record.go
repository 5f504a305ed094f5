// Package record holds the bytes of one record, in memory or in a spool, and
// turns offsets in them into errors that name their place.
package record

import (
	"bytes"
	"fmt"
	"io"
	"runtime"
	"slices"

	"wvbatch/internal/input/spool"
	"wvbatch/internal/planformat/scan"
	"wvbatch/internal/ui/words"
	"wvbatch/plan"
)

// Place is a position in the input.
type Place struct {
	Line   int   // from 1
	Offset int64 // from 0
}

// After returns the place that follows data. release may be nil.
func (p Place) After(data []byte, release func()) Place {
	p.Offset += int64(len(data))
	for piece := range slices.Chunk(data, 8<<20) {
		p.Line += bytes.Count(piece, []byte{'\n'})
		if release != nil {
			release()
		}
	}
	return p
}

// Record is the text of one record. It never changes, so what was validated is
// what runs, whatever happens to the input file.
type Record struct {
	start Place
	data  []byte
	err   *plan.Error

	// Of a spooled record, whose data is a part of view.
	file   *spool.File
	view   *spool.View
	offset int64
}

// New returns a record that is held in memory.
func New(start Place, data []byte) *Record { return &Record{start: start, data: data} }

// Broken returns a record that could not be cut from the input.
func Broken(start Place, err *plan.Error) *Record { return &Record{start: start, err: err} }

// Spooled returns a record that lies at an offset of a spool. The record owns
// the spool and its view, and frees them when it is no longer reachable.
func Spooled(start Place, data []byte, file *spool.File, view *spool.View, offset int64) *Record {
	r := &Record{start: start, data: data, file: file, view: view, offset: offset}
	runtime.AddCleanup(r, func(struct{}) {
		view.Close()
		file.Close()
	}, struct{}{})
	return r
}

// Start returns where the record begins.
func (r *Record) Start() Place { return r.start }

// Len returns the record's size in bytes.
func (r *Record) Len() int { return len(r.data) }

// Err returns why there is no text, or nil.
func (r *Record) Err() *plan.Error { return r.err }

// Use calls f with the text, which f must not keep. For a spooled record, f
// also gets a function to call now and then to keep its memory small.
func (r *Record) Use(f func(data []byte, release func())) {
	if r.view == nil {
		f(r.data, nil)
		return
	}
	f(r.data, r.view.Release)
	r.view.Release()
	runtime.KeepAlive(r)
}

// Part returns a span of the text. A spooled one is read into buffer.
func (r *Record) Part(start, end int, buffer *[]byte) ([]byte, error) {
	if r.file == nil {
		return r.data[start:end], nil
	}
	defer runtime.KeepAlive(r)
	*buffer = slices.Grow((*buffer)[:0], end-start)[:end-start]
	return *buffer, r.file.ReadAt(*buffer, r.offset+int64(start))
}

// Section returns a reader of a span of the text.
func (r *Record) Section(start, end int) io.Reader {
	if r.file == nil {
		return bytes.NewReader(r.data[start:end])
	}
	return section{r, r.file.Section(r.offset+int64(start), int64(end-start))}
}

// section keeps its record, and so the spool, alive.
type section struct {
	record *Record
	spool  io.Reader
}

func (s section) Read(p []byte) (int, error) {
	defer runtime.KeepAlive(s.record)
	return s.spool.Read(p)
}

// Sealed carries a Record through the public API. A type that embeds it gains no
// exported field or method, and only [Open] gets the record out again.
type Sealed struct{ record *Record }

func (s Sealed) open() *Record { return s.record }

// Seal wraps a record.
func Seal(r *Record) Sealed { return Sealed{r} }

// Open returns the record in a *stream.Record. That of the zero value has no text.
func Open(holder interface{ open() *Record }) *Record {
	if r := holder.open(); r != nil {
		return r
	}
	return new(Record)
}

// Locate completes an error about an offset in the record with its line, offset
// and pointer, and puts them at the start of the message.
func (r *Record) Locate(err *plan.Error, offset int) *plan.Error {
	r.Use(func(data []byte, release func()) { err = Locate(err, r.start, data, offset, release) })
	return err
}

// Locate is [Record.Locate] for text that begins at start.
func Locate(err *plan.Error, start Place, data []byte, offset int, release func()) *plan.Error {
	place := start.After(data[:offset], release)
	err.Phase = plan.PhaseValidate
	err.Line = place.Line
	err.Offset = &place.Offset
	err.Pointer = scan.Pointer(data, offset, release)
	where := fmt.Sprintf("line %d, byte %d", place.Line, place.Offset)
	if err.Pointer != "" {
		where += ", at " + words.Quote(err.Pointer)
	}
	err.Message = where + ": " + err.Message
	return err
}

// FromScan returns the error for a fault that the tokenizer found.
func FromScan(fault *scan.Error, limits *plan.Limits) *plan.Error {
	switch fault.Fault {
	case scan.TooDeep:
		return &plan.Error{Code: plan.ErrPlanTooLarge, Message: fault.Message + "; " + words.Limit(*limits, plan.MaxJSONDepth)}
	case scan.Truncated:
		return &plan.Error{Code: plan.ErrJSONEncoding, Message: fault.Message + "; check that the program that wrote it finished"}
	}
	return &plan.Error{Code: plan.ErrJSONEncoding, Message: fault.Message + "; correct the JSON, or the program that wrote it"}
}
