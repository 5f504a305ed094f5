package stream

import (
	"bytes"
	"fmt"

	"wvbatch/internal/input"
	"wvbatch/internal/input/record"
	"wvbatch/internal/planformat/decode"
	"wvbatch/internal/planformat/scan"
	"wvbatch/internal/ui/words"
	"wvbatch/plan"
)

const byteOrderMark = "\xef\xbb\xbf"

// cut returns the next record, or nil if it only moved on or ended the input.
func (r *Reader) cut() *record.Record {
	if tooLong := r.skipSpace(); tooLong != nil {
		return tooLong
	}
	switch {
	case r.array != outsideArray:
		return r.cutFromArray()
	case len(r.in.data) == 0:
		r.ended = true
		return nil
	case r.skipByteOrderMark():
		return nil
	case r.mayBeArray && r.startsArray():
		r.in.skip(1)
		r.array = wantFirst
		return nil
	}
	r.mayBeArray = false

	end, fits := r.lineEnd(0)
	if !fits {
		return r.skipLongLine()
	}
	length := len(bytes.TrimRight(r.in.data[:end], " \t\r"))
	if r.in.data[length-1] == '}' && r.endsRecord(length) {
		return r.take(length)
	}
	return r.cutDocument(length)
}

// endsRecord reports whether a line that ends in '}' is all of its record.
func (r *Reader) endsRecord(length int) bool {
	// The common case needs no scan: a document cannot go on from there with '{',
	// nor at the end of the input. Only a file can be asked without waiting.
	rest := bytes.TrimLeft(r.in.data[length:], " \t\r\n")
	if len(rest) > 0 && rest[0] == '{' || len(rest) == 0 && r.in.atEnd() {
		return true
	}
	s := scan.Scanner{Data: r.in.data[:length], Release: r.in.release()}
	s.Skip()
	return s.Err == nil && s.Pos == length
}

// cutDocument cuts a record whose first line may not be all of it.
func (r *Reader) cutDocument(lineLength int) *record.Record {
	if first := r.in.data[0]; first != '{' && first != '[' {
		return r.cutBrokenLine(lineLength)
	}
	if end := r.onlyDocument(lineLength); end > 0 {
		return r.take(end)
	}
	end, fault := r.valueEnd()
	if fault == nil && end == lineLength {
		return r.take(end)
	}
	if fault == nil {
		// Text after the end may mean that a bracket closed the record too early.
		next, found := r.nextOnLine(end)
		if end > lineLength && (!found || r.in.data[next] == '{' || r.in.data[next] == byteOrderMark[0]) {
			if fault := r.closedEarly(end); fault != nil {
				return r.endWith(fault)
			}
			return r.take(end)
		}
		fault = &scan.Error{Offset: next, Message: "more text follows a complete record"}
	}
	if end > lineLength || r.continues(lineLength, fault) {
		return r.endWith(fault)
	}
	return r.cutBrokenLine(lineLength)
}

// onlyDocument returns the end of an indented document that is a whole file, or
// 0. It needs no scan: were it broken, there is nothing after it to misread, and
// validation will say what is wrong.
func (r *Reader) onlyDocument(lineLength int) int {
	if r.in.place.Line > 1 || !r.in.fillAll() {
		return 0
	}
	if start, end := r.nextLine(lineLength); start == end || r.indentAt(start) <= r.indent || r.in.data[start] == '{' {
		return 0
	}
	s := scan.Scanner{Data: r.in.data, Release: r.in.release()}
	s.Skip()
	end := s.Pos
	s.End()
	if s.Err != nil {
		return 0
	}
	return end
}

func (r *Reader) indentAt(start int) int {
	return start - 1 - bytes.LastIndexByte(r.in.data[:start], '\n')
}

// continues reports whether a broken record goes on below its first line, as
// far as the layout shows.
func (r *Reader) continues(lineLength int, fault *scan.Error) bool {
	start, end := r.nextLine(lineLength)
	if start == end {
		return false
	}
	data := r.in.data
	next := data[start:end]
	switch {
	case next[0] == '{' && data[lineLength-1] == '}':
		return false
	case r.indentAt(start) > r.indent:
		return true
	case next[0] == '{':
		return bytes.HasSuffix(next, []byte("},"))
	case lineLength == 1:
		return true
	}
	return fault.Offset > start || next[0] == '"' && fault.Offset == start
}

// cutBrokenLine makes a line a record, for validation to explain. A line that
// stops just before a job's plan takes a plan on the next line with it: that
// may be the job's, and on its own would run in the wrong root.
func (r *Reader) cutBrokenLine(lineLength int) *record.Record {
	if !decode.StopsBeforePlan(r.in.data[:lineLength]) {
		return r.take(lineLength)
	}
	start, end := r.nextLine(lineLength)
	if isJob, _ := decode.IsJob(r.in.data[start:end], r.in.release()); start == end || isJob {
		return r.take(lineLength)
	}
	fault := &scan.Error{Fault: scan.Truncated, Offset: lineLength, Message: "the job is broken, and the next line may be its plan, so neither is run"}
	if r.in.data[end-1] != '}' {
		return r.endWith(fault)
	}
	broken := r.broken(fault, "")
	r.in.skip(end)
	return broken
}

// closedEarly looks past the end of a job that names no root. If a stray brace
// ended it, its root may follow, and the job alone would run in the wrong one.
func (r *Reader) closedEarly(end int) *scan.Error {
	if isJob, hasRoot := decode.IsJob(r.in.data[:end], r.in.release()); !isJob || hasRoot {
		return nil
	}
	for at := end; at < len(r.in.data) || r.more(end); at++ {
		if c := r.in.data[at]; c == '"' || c == '}' {
			return &scan.Error{Offset: at, Message: "more of the job follows its closing brace"}
		} else if c != ',' && !scan.IsSpace(c) {
			break
		}
	}
	return nil
}

// take cuts a record of n bytes.
func (r *Reader) take(n int) *record.Record {
	switch {
	case r.in.failed() && (n == len(r.in.data) || input.Corrupt(r.in.err)):
		r.ended = true // the record may be cut short or damaged, and the read error says why
		return nil
	case int64(n) > r.limits.Get(plan.MaxRecordBytes):
		tooLarge := r.tooLarge("the record is too large", "")
		r.in.skip(n)
		return tooLarge
	}
	return r.in.take(n)
}

const restNotRead = "; the rest of this input was not read"

// endWith ends the input with a broken record.
func (r *Reader) endWith(fault *scan.Error) *record.Record {
	r.ended = true
	switch {
	case fault.Fault == scan.TooMany:
		return r.tooLarge("the record is too large", restNotRead)
	case fault.Fault == scan.Truncated && r.in.failed():
		return nil
	case fault.Offset == len(r.in.data):
		return r.broken(fault, "")
	}
	return r.broken(fault, restNotRead)
}

func (r *Reader) broken(fault *scan.Error, consequence string) *record.Record {
	err := record.FromScan(fault, &r.limits)
	err.Message += consequence
	return record.Broken(r.in.place, record.Locate(err, r.in.place, r.in.data, fault.Offset, r.in.release()))
}

func (r *Reader) tooLarge(what, consequence string) *record.Record {
	place := r.in.place
	return record.Broken(place, &plan.Error{
		Code: plan.ErrPlanTooLarge, Phase: plan.PhaseValidate, Line: place.Line, Offset: &place.Offset,
		Message: fmt.Sprintf("line %d: %s; %s%s", place.Line, what, words.Limit(r.limits, plan.MaxRecordBytes), consequence),
	})
}
