package replace

import (
	"context"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// machine runs a program over one text, and finds what package regexp would.
//
// That package cannot be used here. Its \b knows only ASCII, it cannot be
// interrupted, and it starts afresh after each match, so that a(.*z)? takes
// quadratic time on a long line. This backtracker remembers where each branch
// has failed. A failure does not depend on where the attempt began, so it tries
// no branch twice at one place, over all the matches of a text.
type machine struct {
	*program
	*subject
	ctx  context.Context
	word bool

	groups []int
	stack  []frame
	tried  tried
	steps  int
	err    error
}

// frame is a way to go on after a failure, or a group's bound to put back.
type frame struct {
	pc      uint32
	restore bool
	pos     int
}

// matches returns the bounds of each match and of its groups.
func (p *program) matches(ctx context.Context, s *subject, word bool) (all [][]int, err error) {
	err = p.eachMatch(ctx, s, word, func(groups []int) bool {
		all = append(all, slices.Clone(groups))
		return true
	})
	return all, err
}

// eachMatch calls use, which may change the bounds, until that returns false.
func (p *program) eachMatch(ctx context.Context, s *subject, word bool, use func(groups []int) bool) error {
	m := machine{program: p, subject: s, ctx: ctx, word: word, tried: tried{branches: p.branches}}
	m.groups = slices.Repeat([]int{-1}, p.NumCap)
	for start, lastEnd := m.candidate(0), -1; start <= len(s.text) && m.err == nil; {
		next := start + 1
		if start < len(s.text) && s.text[start] >= utf8.RuneSelf {
			_, size := utf8.DecodeRune(s.text[start:])
			next = start + size
		}
		m.tried.forgetBefore(start)
		if end, ok := m.attempt(start); ok {
			if end > start || start != lastEnd {
				m.groups[0], m.groups[1] = start, end
				if !use(m.groups) {
					break
				}
			}
			for i := range m.groups {
				m.groups[i] = -1
			}
			// The branches that led to this match did not fail.
			m.tried.forgetAt(end)
			next = max(next, end)
			lastEnd = end
		}
		start = m.candidate(next)
	}
	return m.err
}

// candidate returns the first place from pos on where a match may start.
func (m *machine) candidate(pos int) int {
	if len(m.prefix) > 0 && pos <= len(m.text) {
		if i := indexOf(m.text[pos:], m.prefix); i >= 0 {
			return pos + i
		}
		return len(m.text) + 1
	}
	for pos < len(m.text) && !m.starts[m.text[pos]] {
		pos++
	}
	return pos
}

// attempt returns the end of the match that starts at a place.
func (m *machine) attempt(start int) (end int, ok bool) {
	if m.word && m.wordBefore(start) {
		return 0, false
	}
	m.stack = append(m.stack[:0], frame{pc: uint32(m.Start), pos: start})
	for len(m.stack) > 0 && m.err == nil {
		top := m.stack[len(m.stack)-1]
		m.stack = m.stack[:len(m.stack)-1]
		if top.restore {
			m.groups[top.pc] = top.pos
		} else if end, ok := m.follow(top.pc, top.pos); ok {
			return end, true
		}
	}
	return 0, false
}

// follow takes the first way on at each branch, until it matches or fails.
func (m *machine) follow(pc uint32, pos int) (end int, ok bool) {
	for ; ; pc = m.Inst[pc].Out {
		m.steps++
		if m.steps&0xffff == 0 {
			m.err = m.ctx.Err()
			if m.err != nil {
				return 0, false
			}
		}
		switch inst := &m.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return pos, !m.word || !m.wordAfter(pos)
		case syntax.InstFail:
			return 0, false
		case syntax.InstNop:
		case syntax.InstAlt, syntax.InstAltMatch:
			if !m.tried.add(m.branch[pc], pos) {
				return 0, false
			}
			m.stack = append(m.stack, frame{pc: inst.Arg, pos: pos})
		case syntax.InstCapture:
			m.stack = append(m.stack, frame{pc: inst.Arg, restore: true, pos: m.groups[inst.Arg]})
			m.groups[inst.Arg] = pos
		case syntax.InstEmptyWidth:
			if !m.holds(syntax.EmptyOp(inst.Arg), pos) {
				return 0, false
			}
		default:
			if pos == len(m.text) {
				return 0, false
			}
			r, size := utf8.DecodeRune(m.text[pos:])
			pos += size
			if !accepts(inst, r) {
				return 0, false
			}
		}
	}
}

// holds tests one condition, which is all that an instruction has.
func (m *machine) holds(condition syntax.EmptyOp, pos int) bool {
	switch condition {
	case syntax.EmptyBeginLine:
		return pos == 0 || m.text[pos-1] == '\n'
	case syntax.EmptyEndLine:
		return pos == len(m.text) || m.text[pos] == '\n'
	case syntax.EmptyBeginText:
		return pos == 0
	case syntax.EmptyEndText:
		return pos == len(m.text)
	}
	return (m.wordBefore(pos) != m.wordAfter(pos)) == (condition == syntax.EmptyWordBoundary)
}

// tried is a set of branches at places. It holds only the pages of the text that
// attempts can still reach.
type tried struct {
	branches int
	first    int        // the number of pages[0]
	pages    [][]uint64 // nil where nothing was tried
	spare    []uint64
}

const pagePlaces = 512

// add reports whether the branch is new at that place.
func (t *tried) add(branch, pos int) bool {
	n := pos/pagePlaces - t.first
	for n >= len(t.pages) {
		t.pages = append(t.pages, nil)
	}
	if t.pages[n] == nil {
		t.pages[n] = append(t.spare[:0], make([]uint64, t.branches*pagePlaces/64)...)
		t.spare = nil
	}
	bit := uint(branch*pagePlaces + pos%pagePlaces)
	word := &t.pages[n][bit/64]
	mask := uint64(1) << (bit % 64)
	fresh := *word&mask == 0
	*word |= mask
	return fresh
}

func (t *tried) forgetAt(pos int) {
	if n := pos/pagePlaces - t.first; n < len(t.pages) {
		for i := pos % pagePlaces / 64; i < len(t.pages[n]); i += pagePlaces / 64 {
			t.pages[n][i] &^= 1 << (pos % 64)
		}
	}
}

func (t *tried) forgetBefore(pos int) {
	if n := min(pos/pagePlaces-t.first, len(t.pages)); n > 0 {
		t.spare = t.pages[n-1]
		clear(t.pages[:n])
		t.pages = t.pages[n:]
	}
	t.first = pos / pagePlaces
}
