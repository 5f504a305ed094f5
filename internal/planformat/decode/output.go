package decode

import (
	"encoding/binary"
	"math/bits"
	"strconv"
	"sync"

	"wvbatch/internal/planformat/canon"
	"wvbatch/internal/planformat/scan"
	"wvbatch/plan"
)

// output takes a plan's canonical bytes. It counts those of the extensions, so
// that layout cannot change a verdict on their size.
type output struct {
	canon.Writer
	in             *parser
	extensionBytes int64
}

func (o *output) text(text scan.Text) {
	if o.in.Err == nil {
		o.Text(o.in.Data, text)
	}
}

// extension writes e. If that passes the limit, the error is about the offset.
func (o *output) extension(e *extension, offset int) {
	if o.in.Err == nil {
		before := o.Len()
		o.Member(&o.in.Scanner, e)
		o.countExtension(o.Len()-before, offset)
	}
}

func (o *output) countExtension(size int64, offset int) {
	o.extensionBytes += size
	o.in.within(plan.MaxExtensionBytes, o.extensionBytes, plan.ErrPlanTooLarge, offset, "the plan's extensions are too large")
}

// decimals holds the digits of each number, the first in the lowest byte.
type decimals [10_000]uint32

var sharedDecimals = sync.OnceValue(func() *decimals {
	table := new(decimals)
	for n := range uint32(len(table)) {
		table[n] = '0' + n%10
		if n >= 10 {
			front := table[n/10]
			table[n] = front | table[n]<<(32-bits.LeadingZeros32(front)&^7)
		}
	}
	return table
})

// append looks a short number up. Making its digits would branch on their
// count, which changes from one edit to the next.
func (d *decimals) append(out []byte, n uint32) []byte {
	if n >= uint32(len(d)) {
		return strconv.AppendUint(out, uint64(n), 10)
	}
	out = binary.LittleEndian.AppendUint32(out, d[n])
	return out[:len(out)-bits.LeadingZeros32(d[n])/8]
}

// objectWriter writes an object's known members, which its caller gives in
// canonical order, and merges the sorted extensions in.
type objectWriter struct {
	out        *output
	extensions []extension
	// edit is the offset of the edit that is written, or 0. Its extensions may lie
	// in an earlier one, so an error names the edit.
	edit   int
	opened bool
}

// member writes up to the colon after a known name.
func (w *objectWriter) member(name string) {
	for len(w.extensions) > 0 && sortsBefore(w.extensions[0].Name, name) {
		w.extension()
	}
	w.out.Buf = append(append(append(w.out.Buf, w.separator(), '"'), name...), '"', ':')
}

// sortsBefore compares a name with a known one, which is ASCII.
func sortsBefore(name []byte, known string) bool {
	if len(name) > 0 && name[0] != known[0] {
		return name[0] < known[0]
	}
	return string(name) < known
}

func (w *objectWriter) text(name string, value scan.Text) {
	w.member(name)
	w.out.Text(w.out.in.Data, value)
}

func (w *objectWriter) extension() {
	e, offset := &w.extensions[0], w.edit
	if offset == 0 {
		offset = e.NameOffset
	}
	w.out.Buf = append(w.out.Buf, w.separator())
	w.out.extension(e, offset)
	w.extensions = w.extensions[1:]
}

// separator returns what stands before the next member.
func (w *objectWriter) separator() byte {
	if w.opened {
		return ','
	}
	w.opened = true
	return '{'
}

func (w *objectWriter) close() {
	for len(w.extensions) > 0 {
		w.extension()
	}
	if !w.opened {
		w.out.Literal("{")
	}
	w.out.Literal("}")
}
