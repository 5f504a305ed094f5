package decode

import (
	"encoding/hex"
	"hash"

	"wvbatch/internal/digest"
)

// fingerprinter hashes what is written to out between begin and end. A large
// plan streams into a hash. Small ones wait in a buffer, because some processors
// hash many messages at once in little more time than one.
type fingerprinter struct {
	out    *output
	stream hash.Hash

	waits   bool   // the present plan does, and out has the buffer
	buffer  []byte // or out's own meanwhile
	waiting []*Plan
	ends    []int // of each waiting plan in the buffer

	messages [][]byte
	sums     [][digest.Size]byte
}

const (
	largestWaiting = 512 << 10
	mostWaiting    = 2 << 20
)

// begin starts on a record of a size, after which a number of others come.
func (f *fingerprinter) begin(size, others int) {
	f.waits = size <= largestWaiting && others+len(f.waiting) > 0 && digest.Lanes() > 1
	if f.waits {
		if len(f.buffer)+size > mostWaiting {
			f.flush()
		}
		f.out.Reset(nil)
		f.out.Buf, f.buffer = f.buffer, f.out.Buf
		return
	}
	if f.stream == nil {
		f.stream = digest.New()
	}
	f.stream.Reset()
	f.out.Reset(f.stream)
}

// end sets the plan's fingerprint, now or in a later flush. p is nil if the record failed.
func (f *fingerprinter) end(p *Plan) {
	if f.waits {
		f.out.Buf, f.buffer = f.buffer, f.out.Buf
	}
	switch {
	case p != nil && f.waits:
		f.waiting = append(f.waiting, p)
		f.ends = append(f.ends, len(f.buffer))
	case p != nil:
		_ = f.out.Flush() // a hash takes every write
		p.Fingerprint = hex.EncodeToString(f.stream.Sum(f.out.Buf))
	case len(f.ends) > 0:
		f.buffer = f.buffer[:f.ends[len(f.ends)-1]]
	default:
		f.buffer = f.buffer[:0]
	}
}

func (f *fingerprinter) flush() {
	if len(f.waiting) == 0 {
		return
	}
	start := 0
	for _, end := range f.ends {
		f.messages = append(f.messages, f.buffer[start:end])
		f.sums = append(f.sums, [digest.Size]byte{})
		start = end
	}
	digest.SumEach(f.sums, f.messages)
	for i, p := range f.waiting {
		p.Fingerprint = hex.EncodeToString(f.sums[i][:])
	}
	clear(f.waiting)
	clear(f.messages)
	f.buffer = f.buffer[:0]
	f.waiting = f.waiting[:0]
	f.ends = f.ends[:0]
	f.messages = f.messages[:0]
	f.sums = f.sums[:0]
}
