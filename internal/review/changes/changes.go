// Package changes takes a diff apart into the changes that a person can judge once
// for all repositories.
//
// Each line that differs lies in one [Part], as does all that happens to a file as a
// whole, and each such part has at least one [Change]. Changes with one key make a
// group. Within it, those that give exactly the same lines make a variant.
//
// Reviews store these keys, so the same diff must go on giving the same ones.
package changes

import "strings"

// File is one entry of a diff.
type File struct {
	Path  string `json:"path"`
	Hunks []Hunk `json:"hunks"`

	removed, added int // lines
	start, end     int // in the diff
}

// Hunk is a piece of a diff. What happens to a file as a whole is a hunk too,
// of one part and without line numbers.
type Hunk struct {
	Old   int    `json:"old"`
	New   int    `json:"new"`
	Parts []Part `json:"parts"`
}

// Part is a line that stays, or else a block of removed and added lines.
type Part struct {
	Same string `json:"same,omitempty"`
	// Removed and Added hold unchanged and changed text in turn, and start and end with unchanged.
	Removed []string `json:"removed,omitempty"`
	Added   []string `json:"added,omitempty"`
	Changes []Change `json:"changes,omitempty"`
}

// Sides returns the removed and the added lines.
func (p *Part) Sides() (removed, added string) {
	return strings.Join(p.Removed, ""), strings.Join(p.Added, "")
}

// Change is one thing that a block does.
type Change struct {
	Group   Key `json:"group"`
	Variant Key `json:"variant"`

	// IsSwap says that it only replaces words, which the lines show themselves.
	IsSwap bool `json:"isSwap,omitempty"`
	// Title says it in words. From and To are the words that it replaces, if they are few.
	Title string `json:"title,omitempty"`
	From  string `json:"from,omitempty"`
	To    string `json:"to,omitempty"`
	// Setting is as in "in quotes".
	Setting string `json:"setting,omitempty"`

	isLayout bool
}

// worded returns a change that is told by its title. Its identity, which starts with
// its kind, stays when the title is reworded.
func worded(title, setting string, identity ...string) Change {
	return Change{Group: keyOf(append(identity, setting)...), Title: title, Setting: setting}
}

// nameVariants completes a block. more tells apart what its lines do not.
func (p *Part) nameVariants(more ...string) {
	removed, added := p.Sides()
	text := string(keyOf(append(more, removed, added)...))
	for i := range p.Changes {
		p.Changes[i].Variant = keyOf(string(p.Changes[i].Group), text)
	}
}
