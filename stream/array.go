package stream

import (
	"wvbatch/internal/input/record"
	"wvbatch/internal/planformat/scan"
)

// arrayState says what comes next in a top-level array of records.
type arrayState uint8

const (
	outsideArray arrayState = iota
	wantFirst
	wantSeparator
	wantElement
)

// startsArray tells an array of records from a line such as "[INFO] starting".
func (r *Reader) startsArray() bool {
	if r.in.data[0] != '[' {
		return false
	}
	next, found := r.nextOnLine(1)
	return !found || r.in.data[next] == '{' || r.in.data[next] == ']'
}

func (r *Reader) cutFromArray() *record.Record {
	s := scan.Scanner{Data: r.in.data}
	switch c := s.Peek(); {
	case c == ']' && r.array != wantElement:
		r.array = outsideArray
	case c == ',' && r.array == wantSeparator:
		r.array = wantElement
	case r.array == wantSeparator:
		s.Unexpected(0, "',' or ']' after a record of the array")
		return r.endWith(s.Err)
	default:
		end, fault := r.valueEnd()
		if fault == nil {
			fault = r.closedEarly(end)
		}
		if fault != nil {
			return r.endWith(fault)
		}
		r.array = wantSeparator
		return r.take(end)
	}
	r.in.skip(1)
	return nil
}
