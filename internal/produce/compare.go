package produce

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// Compare returns small edits that turn one text into another. Their offsets
// start at base.
func Compare(base int, before, after string) []Edit {
	c := comparison{offset: base}
	a, b := slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after))
	// The library gives up after some hundred differences, so it gets the
	// stretches between lines that are sure to match.
	var from anchor
	for _, to := range anchors(a, b) {
		c.stretch(a[from.a:to.a], b[from.b:to.b])
		c.skip(a[to.a : to.a+1])
		from = anchor{to.a + 1, to.b + 1}
	}
	c.stretch(a[from.a:], b[from.b:])
	return c.edits
}

// anchor is a line that both texts hold exactly once.
type anchor struct{ a, b int }

// anchors returns the longest run of anchors that is in order on both sides.
func anchors(a, b []string) []anchor {
	type sightings struct{ inA, inB, lineB int }
	seen := make(map[string]sightings, len(a))
	for _, line := range a {
		seen[line] = sightings{inA: seen[line].inA + 1}
	}
	for j, line := range b {
		if s, ok := seen[line]; ok {
			seen[line] = sightings{s.inA, s.inB + 1, j}
		}
	}
	type link struct {
		anchor
		previous *link
	}
	var ends []*link // ends[n] ends the run of n+1 anchors that ends first in b
	for i, line := range a {
		s := seen[line]
		if s.inA != 1 || s.inB != 1 {
			continue
		}
		n, _ := slices.BinarySearchFunc(ends, s.lineB, func(end *link, j int) int { return end.b - j })
		next := &link{anchor: anchor{i, s.lineB}}
		if n > 0 {
			next.previous = ends[n-1]
		}
		if n == len(ends) {
			ends = append(ends, nil)
		}
		ends[n] = next
	}
	run := make([]anchor, len(ends))
	if len(ends) > 0 {
		for n, at := len(ends)-1, ends[len(ends)-1]; at != nil; n, at = n-1, at.previous {
			run[n] = at.anchor
		}
	}
	return run
}

// comparison collects edits while it walks the old text.
type comparison struct {
	offset int
	edits  []Edit
}

func (c *comparison) skip(lines []string) {
	for _, line := range lines {
		c.offset += len(line)
	}
}

func (c *comparison) stretch(a, b []string) {
	done := 0
	if !slices.Equal(a, b) {
		for _, diff := range lcs.DiffLines(a, b) {
			c.skip(a[done:diff.Start])
			c.block(a[diff.Start:diff.End], b[diff.ReplStart:diff.ReplEnd])
			done = diff.End
		}
	}
	c.skip(a[done:])
}

func (c *comparison) block(a, b []string) {
	if len(a) != len(b) {
		c.replace(strings.Join(a, ""), strings.Join(b, ""))
		return
	}
	for i := range a {
		c.replace(a[i], b[i])
	}
}

// replace adds an edit for the words between the common start and end.
func (c *comparison) replace(a, b string) {
	start := c.offset
	c.offset += len(a)
	if a == b {
		return
	}
	head := 0
	for head < min(len(a), len(b)) && a[head] == b[head] {
		head++
	}
	for insideWord(a, head) || insideWord(b, head) {
		head--
	}
	a, b = a[head:], b[head:]
	tail := 0
	for tail < min(len(a), len(b)) && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	for insideWord(a, len(a)-tail) || insideWord(b, len(b)-tail) {
		tail--
	}
	c.edits = append(c.edits, Edit{start + head, c.offset - tail, b[:len(b)-tail]})
}

// insideWord takes every byte outside ASCII for a letter, so that no character
// is cut.
func insideWord(text string, offset int) bool {
	letter := func(b byte) bool {
		return b >= utf8.RuneSelf || b == '_' || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
	}
	return 0 < offset && offset < len(text) && letter(text[offset-1]) && letter(text[offset])
}

// Edited returns data with edits made, which are sorted and do not overlap.
func Edited(data []byte, edits []Edit) string {
	var out strings.Builder
	done := 0
	for _, edit := range edits {
		out.Write(data[done:edit.Start])
		out.WriteString(edit.Text)
		done = edit.End
	}
	out.Write(data[done:])
	return out.String()
}
