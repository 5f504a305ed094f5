package produce

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"wvbatch/internal/fs/portable"
	"wvbatch/internal/ui/words"
	"wvbatch/plan"
)

// Note says why a place was left alone, or is in doubt.
type Note struct {
	// Path may be any text. What a plan cannot name as a path becomes a subject.
	Path string
	// Line and Column count from 1, and are 0 where they do not apply. Equal
	// notes count once, so the column tells two on one line apart.
	Line, Column int
	// Kind is a code for a doubt, such as "STRING_LITERAL". It is optional.
	Kind   string
	Reason string
}

// NotSearched is the doubt about a place that a search could not read.
func NotSearched(path string, why error) Note {
	return Note{Path: path, Kind: "NOT_SEARCHED", Reason: "not searched: " + why.Error()}
}

// String returns the note as one line that is safe to print.
func (n Note) String() string {
	place := n.Path
	for _, number := range []int{n.Line, n.Column} {
		if number > 0 {
			place += ":" + strconv.Itoa(number)
		}
	}
	return words.Line(place + ": " + cmp.Or(n.Reason, n.Kind))
}

// List returns the first notes, each on an indented line after a line feed.
func List(notes []Note) string {
	const most = 20
	var list strings.Builder
	for _, note := range notes[:min(len(notes), most)] {
		fmt.Fprintf(&list, "\n  %s", note)
	}
	if len(notes) > most {
		fmt.Fprintf(&list, "\n  and %d more", len(notes)-most)
	}
	return list.String()
}

// sorted joins lists of notes, in an order that does not depend on how they
// were found, and without the repeats that the format forbids.
func sorted(lists ...[]Note) []Note {
	notes := slices.Concat(lists...)
	slices.SortFunc(notes, func(a, b Note) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column),
			cmp.Compare(a.Reason, b.Reason), cmp.Compare(a.Kind, b.Kind))
	})
	return slices.Compact(notes)
}

func omissions(notes []Note) []plan.Omission {
	list := make([]plan.Omission, len(notes))
	seen := spellings{}
	for i, note := range notes {
		list[i] = plan.Omission{Reason: words.Line(note.Reason), Extensions: note.position()}
		list[i].Path, list[i].Subject = seen.place(note.Path)
	}
	return list
}

func uncertainties(notes []Note) []plan.Uncertainty {
	list := make([]plan.Uncertainty, len(notes))
	seen := spellings{}
	for i, note := range notes {
		list[i] = plan.Uncertainty{Kind: note.Kind, Reason: words.Line(note.Reason), Extensions: note.position()}
		list[i].Path, list[i].Subject = seen.place(note.Path)
	}
	return list
}

func (n Note) position() plan.Extensions {
	if n.Line == 0 {
		return nil
	}
	position := plan.Extensions{"line": json.RawMessage(strconv.Itoa(n.Line))}
	if n.Column > 0 {
		position["column"] = json.RawMessage(strconv.Itoa(n.Column))
	}
	return position
}

// spellings maps portable keys to the one spelling that an array may use.
type spellings map[string]string

func (s spellings) place(path string) (string, *plan.Subject) {
	if portable.Check(path) == nil {
		key := portable.Key(path)
		s[key] = cmp.Or(s[key], path)
		if s[key] == path {
			return path, nil
		}
	}
	return "", &plan.Subject{Kind: "file", Value: cmp.Or(words.Line(path), "unnamed")}
}
