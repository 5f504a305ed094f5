// Package claim holds the rules on which operations may stand in one plan.
//
// An operation claims the path that it reads and the path that it writes. [Rules]
// judges two claims. [Slots] applies it to a whole plan by sorting, and a [Set]
// to one operation at a time, for a producer that may have to take one back.
package claim

import (
	"fmt"

	"wvbatch/internal/fs/portable"
)

// Rules are the conflict rules of one format.
type Rules uint8

const (
	// Portable are the rules of the Weavatrix formats. Paths with one portable
	// key are one file, and only renames may hand a path over.
	Portable Rules = iota
	// Extended are the rules of wvbatch's own format. Paths are compared exactly,
	// and whatever one operation removes makes room for another.
	Extended
)

// Operation is the paths that one operation reads and writes; "" for none.
// Only a modify has From equal to To.
type Operation struct{ From, To string }

func (op Operation) renames() bool { return op.From != "" && op.To != "" && op.From != op.To }

// Slot is one path, with the indexes of the operation that reads the file there
// and of the one that writes it, or -1.
type Slot struct {
	Path           string
	Reader, Writer int

	key string // equal for the paths that the rules take for one file
}

// Operation returns the index of an operation that names the path.
func (s Slot) Operation() int {
	if s.Reader >= 0 {
		return s.Reader
	}
	return s.Writer
}

// appendClaims appends a slot for each path of the operation with that index.
func (r Rules) appendClaims(claims []Slot, op Operation, index int, keys *portable.Keys) []Slot {
	if op.From == op.To {
		return append(claims, Slot{op.From, index, index, r.key(op.From, keys)})
	}
	if op.From != "" {
		claims = append(claims, Slot{op.From, index, -1, r.key(op.From, keys)})
	}
	if op.To != "" {
		claims = append(claims, Slot{op.To, -1, index, r.key(op.To, keys)})
	}
	return claims
}

func (r Rules) key(path string, keys *portable.Keys) string {
	if r == Extended {
		return path
	}
	return keys.Of(path)
}

// merge joins a second claim on a file to the first.
func (r Rules) merge(slot, claim Slot, operation func(int) Operation) (Slot, *Conflict) {
	merged := Slot{slot.Path, max(slot.Reader, claim.Reader), max(slot.Writer, claim.Writer), slot.key}
	switch {
	case slot.Path != claim.Path:
		return slot, conflict(twoSpellings, claim, slot.Path, slot.Operation())
	case slot.Reader >= 0 && claim.Reader >= 0:
		return slot, conflict(readTwice, claim, slot.Path, slot.Reader)
	case slot.Writer >= 0 && claim.Writer >= 0:
		return slot, conflict(writtenTwice, claim, slot.Path, slot.Writer)
	case r == Portable && (!operation(merged.Reader).renames() || !operation(merged.Writer).renames()):
		return slot, conflict(removedAndWritten, claim, slot.Path, slot.Operation())
	}
	return merged, nil
}

// use says whether one or more paths are read, and whether any is written.
type use struct{ read, written bool }

func (s Slot) use() use { return use{s.Reader >= 0, s.Writer >= 0} }

// mayNest reports whether one path may be a directory of another. The tree
// before the plan cannot hold both, and neither can the tree after it.
func (r Rules) mayNest(a, b use) bool {
	if r == Portable {
		return a == use{} || b == use{}
	}
	together := a.read && b.read || a.written && b.written
	return !together
}

type rule uint8

const (
	twoSpellings rule = iota
	readTwice
	writtenTwice
	removedAndWritten
	fileAndDirectory
)

// Conflict is a claim that cannot stand beside another.
type Conflict struct {
	Path      string
	Operation int // the index of the one that claims Path

	rule      rule
	otherPath string
	other     int // the index of the other operation, or -1 where indexes mean nothing
}

func conflict(broken rule, claim Slot, otherPath string, other int) *Conflict {
	return &Conflict{claim.Path, claim.Operation(), broken, otherPath, other}
}

func (c *Conflict) Error() string {
	other := "another change"
	if c.other >= 0 {
		other = fmt.Sprint("operation ", c.other)
	}
	switch c.rule {
	case twoSpellings:
		return fmt.Sprintf("%+q and %+q (%s) are one file where case or Unicode form is ignored; to change only the spelling, rename through a temporary name in two plans",
			c.Path, c.otherPath, other)
	case readTwice:
		return fmt.Sprintf("%q is also read by %s; join the two into one operation", c.Path, other)
	case writtenTwice:
		return fmt.Sprintf("%q is also written by %s; keep only one of them", c.Path, other)
	case removedAndWritten:
		return fmt.Sprintf("%q is both removed and written, here and by %s; use modify, or two plans", c.Path, other)
	}
	if c.otherPath == "" {
		return fmt.Sprintf("%q is a file here, and a directory in %s; make the two changes in two plans", c.Path, other)
	}
	return fmt.Sprintf("%q lies in a directory %q, which %s takes for a file; make the two changes in two plans", c.Path, c.otherPath, other)
}
