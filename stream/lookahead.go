package stream

import (
	"bytes"

	"wvbatch/internal/input/record"
	"wvbatch/internal/planformat/scan"
	"wvbatch/plan"
)

// The functions here read on until they can answer, so that no answer depends
// on how the input arrives. Offsets count from the start of the window.

// skipSpace consumes white space. Endless white space ends the input.
func (r *Reader) skipSpace() *record.Record {
	for skipped := int64(0); ; {
		n := len(r.in.data) - len(bytes.TrimLeft(r.in.data, " \t\r\n"))
		if newline := bytes.LastIndexByte(r.in.data[:n], '\n'); newline >= 0 {
			r.indent = n - newline - 1
		} else {
			r.indent += n
		}
		skipped += int64(n)
		if skipped > max(r.limits.Get(plan.MaxRecordBytes), spoolAbove) {
			r.ended = true
			return r.tooLarge("there is more white space than a record may hold", restNotRead)
		}
		if n < len(r.in.data) {
			r.in.skip(n)
			return nil
		}
		r.in.drop()
		if !r.in.fill() {
			return nil
		}
	}
}

// skipByteOrderMark consumes a mark between records, which joining files leaves.
func (r *Reader) skipByteOrderMark() bool {
	for i := range len(byteOrderMark) {
		if i == len(r.in.data) && !r.in.fill() || r.in.data[i] != byteOrderMark[i] {
			return false
		}
	}
	r.in.skip(len(byteOrderMark))
	return true
}

// more reads on, unless the window holds more than a record may after from.
func (r *Reader) more(from int) bool {
	return int64(len(r.in.data)-from) <= r.longest() && r.in.fill()
}

// longest is the record limit, with room for a CR and for what ends a value.
func (r *Reader) longest() int64 { return min(r.limits.Get(plan.MaxRecordBytes), 1<<62) + 1 }

// lineEnd returns the end of the line that from lies in, and whether the line
// is short enough to be a record.
func (r *Reader) lineEnd(from int) (end int, fits bool) {
	for searched := from; ; {
		if i := bytes.IndexByte(r.in.data[searched:], '\n'); i >= 0 {
			end = searched + i
			break
		}
		end = len(r.in.data)
		// A line that is broken already is not worth a spool.
		if from == 0 && r.in.file == nil && end >= r.in.spoolAbove && r.hopeless() != nil {
			return end, false
		}
		searched = end
		if !r.more(from) {
			end = len(r.in.data)
			break
		}
	}
	return end, int64(end-from) <= r.longest()
}

// hopeless returns a fault in the window that no further input can fix.
func (r *Reader) hopeless() *scan.Error {
	if _, fault := r.scanValue(); fault != nil && fault.Fault != scan.Truncated {
		return fault
	}
	return nil
}

// skipLongLine refuses a line and looks for its end, but not for ever.
func (r *Reader) skipLongLine() *record.Record {
	refusal := r.tooLarge("the record is too large", "")
	if r.longest() > int64(r.in.spoolAbove) && r.in.file == nil {
		if fault := r.hopeless(); fault != nil {
			refusal = r.broken(fault, "")
		}
	}
	const patience = 256 << 20
	for giveUp := r.in.place.Offset + int64(len(r.in.data)) + patience; r.in.place.Offset < giveUp; {
		if end := bytes.IndexByte(r.in.data[r.searchedInSpool():], '\n'); end >= 0 {
			r.in.skip(r.searchedInSpool() + end)
			return refusal
		}
		r.in.drop()
		if !r.in.fill() {
			return refusal
		}
	}
	r.ended = true
	refusal.Err().Message += "; the line does not end" + restNotRead
	return refusal
}

// searchedInSpool returns an offset before which a line has no end: it was
// spooled a chunk at a time, and only the last chunk can hold one.
func (r *Reader) searchedInSpool() int {
	if r.in.file == nil {
		return 0
	}
	return max(0, len(r.in.data)-chunkSize)
}

// nextOnLine finds the first byte from an offset on that is not white space, if
// it comes before the end of the line.
func (r *Reader) nextOnLine(from int) (offset int, found bool) {
	for offset = from; offset < len(r.in.data) || r.more(from); offset++ {
		if c := r.in.data[offset]; c == '\n' || !scan.IsSpace(c) {
			return offset, c != '\n'
		}
	}
	return from, false
}

// nextLine returns the first line after an offset that is not blank, trimmed.
func (r *Reader) nextLine(from int) (start, end int) {
	for start = from; start < len(r.in.data) || r.more(from); start++ {
		if !scan.IsSpace(r.in.data[start]) {
			end, _ = r.lineEnd(start)
			return start, len(bytes.TrimRight(r.in.data[:end], " \t\r"))
		}
	}
	return from, from
}

// valueEnd returns the end of the value that starts the window, or its first
// syntax error. Past the record limit, the fault is TooMany.
func (r *Reader) valueEnd() (int, *scan.Error) {
	var extent scan.Extent
	fed, closedAt := 0, -1
	feed := func() {
		for closedAt < 0 && fed < len(r.in.data) {
			piece := r.in.data[fed:min(fed+spoolAbove/4, len(r.in.data))]
			if end := extent.Feed(piece); end >= 0 {
				closedAt = fed + end
			}
			fed += len(piece)
			if r.in.view != nil {
				r.in.view.Release()
			}
		}
	}
	for {
		end, fault := r.scanValue()
		// A number at the end of the window may have more digits to come.
		open := fault == nil && end == len(r.in.data) && r.in.data[end-1]-'0' < 10
		if !open && (fault == nil || fault.Fault != scan.Truncated) {
			return end, fault
		}
		// Scan again when the brackets balance. In case they never do, also scan
		// each time the window has grown a lot.
		scanned := len(r.in.data)
		for r.more(0) {
			feed()
			if closedAt >= 0 || scanned < chunkSize || len(r.in.data) >= 4*scanned {
				break
			}
		}
		switch {
		case len(r.in.data) > scanned:
		case r.in.err == nil:
			return 0, &scan.Error{Fault: scan.TooMany, Offset: scanned}
		default:
			return end, fault
		}
	}
}

func (r *Reader) scanValue() (int, *scan.Error) {
	s := scan.Scanner{Data: r.in.data, GrammarOnly: true, Release: r.in.release()}
	// Validation applies the limit exactly. This only keeps the stack bounded.
	s.Value(scan.Bounds{Depth: int(r.limits.Get(plan.MaxJSONDepth)) + 1000})
	if s.Err != nil {
		return 0, s.Err
	}
	return s.Pos, nil
}
