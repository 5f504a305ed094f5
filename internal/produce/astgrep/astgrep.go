// Package astgrep drafts plans from the JSON of ast-grep.
package astgrep

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"wvbatch/internal/produce"
	"wvbatch/internal/ui/words"
	"wvbatch/plan"
)

type span struct{ Start, End int }

type match struct {
	File, RuleID string
	Text         *string
	Range        struct {
		ByteOffset *span
		Start      struct{ Line, Column int }
	}
	// Lines surround the match, with CharCount.Leading characters before it.
	Lines              string
	CharCount          *struct{ Leading int }
	Replacement        *string
	ReplacementOffsets *span
}

// Matches is what one run of ast-grep found.
type Matches struct {
	// byFolder has the matches at any depth below each folder, in order.
	byFolder map[string][]*match
}

// Read reads a stream or an array. base is where ast-grep ran.
func Read(base produce.Location, output []byte) (*Matches, error) {
	matches, err := produce.DecodeAll[match](output)
	if err != nil {
		return nil, fmt.Errorf("the input is not what ast-grep --json prints: %w", err)
	}
	for i := range matches {
		m := &matches[i]
		if m.File == "" || m.Text == nil || m.Range.ByteOffset == nil || (m.Replacement == nil) != (m.ReplacementOffsets == nil) {
			return nil, fmt.Errorf("match %d lacks file, text, range.byteOffset or half of its replacement, so it is not from ast-grep --json", i+1)
		}
		m.File, err = base.Rel(m.File)
		if err != nil {
			return nil, err
		}
	}
	// ast-grep's threads report in any order. Of nested matches, the outer goes first and wins.
	slices.SortStableFunc(matches, func(a, b match) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Range.ByteOffset.Start, b.Range.ByteOffset.Start),
			cmp.Compare(b.Range.ByteOffset.End, a.Range.ByteOffset.End))
	})
	all := &Matches{map[string][]*match{}}
	for i := range matches {
		m := &matches[i]
		for dir := path.Dir(m.File); dir != "."; dir = path.Dir(dir) {
			all.byFolder[dir] = append(all.byFolder[dir], m)
		}
		all.byFolder["."] = append(all.byFolder["."], m)
	}
	return all, nil
}

// Count returns how many matches lie below a folder.
func (all *Matches) Count(folder string) int { return len(all.byFolder[folder]) }

// Files returns the file of each match.
func (all *Matches) Files() (files []string) {
	for _, m := range all.byFolder["."] {
		files = append(files, m.File)
	}
	return files
}

// Draft converts the matches below a folder, which is the tree.
func (all *Matches) Draft(ctx context.Context, folder string, tree *produce.Tree) (*produce.Draft, error) {
	// ast-grep read the disk, where it found no match in the files that were already replaced.
	if err := tree.RequireSettled(); err != nil {
		return nil, fmt.Errorf("%w; then run ast-grep again", err)
	}
	draft := produce.NewDraft(tree, produce.Origin{
		Operation: "rewrite_syntax", Provenance: plan.Extracted, Backend: "ast-grep",
		Scope: plan.Scope{Kind: "TOOL_OUTPUT", Value: "every match that ast-grep reported"},
	})
	for _, shared := range all.byFolder[folder] {
		m := *shared
		m.File = strings.TrimPrefix(m.File, folder+"/")
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if err := m.add(tree, draft); err != nil {
			return nil, fmt.Errorf("%s:%d: %w; run ast-grep again in the directory that --root names", m.File, m.Range.Start.Line+1, err)
		}
	}
	return draft, nil
}

func (m *match) add(tree *produce.Tree, draft *produce.Draft) error {
	name := cmp.Or(m.RuleID, "match")
	omit := func(reason string) {
		draft.Omit(produce.Note{Path: m.File, Line: m.Range.Start.Line + 1, Column: m.Range.Start.Column + 1, Reason: name + ": " + reason})
	}
	if m.Replacement == nil {
		omit("it has no replacement; give ast-grep --rewrite, or the rule a fix")
		return nil
	}
	file, err := tree.Read(m.File)
	if errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err != nil {
		omit(err.Error())
		return nil
	}
	if err := m.check(file.Data); err != nil {
		return err
	}
	edit := produce.Edit{Start: m.ReplacementOffsets.Start, End: m.ReplacementOffsets.End, Text: *m.Replacement}
	draft.Add(produce.Fix{Name: name, Changes: []produce.Change{produce.Modify(file, edit)}})
	return nil
}

// check compares the old text that a match offers with the file. The lines
// around it matter because a replacement can reach past the match.
func (m *match) check(data []byte) error {
	at, replaced := *m.Range.ByteOffset, *m.ReplacementOffsets
	for _, s := range []span{at, replaced} {
		if s.Start < 0 || s.Start > s.End || s.End > len(data) {
			return fmt.Errorf("bytes %d to %d lie outside the file", s.Start, s.End)
		}
	}
	if found := data[at.Start:at.End]; string(found) != *m.Text {
		return fmt.Errorf("the file has %s where ast-grep saw %s", words.Quote(found), words.Quote(*m.Text))
	}
	if m.CharCount == nil {
		return nil
	}
	leading := 0
	for range min(m.CharCount.Leading, len(m.Lines)) {
		_, size := utf8.DecodeRuneInString(m.Lines[leading:])
		leading += size
	}
	if leading > at.Start || !bytes.HasPrefix(data[at.Start-leading:], []byte(m.Lines)) {
		return fmt.Errorf("the file no longer has the lines %s", words.Quote(m.Lines))
	}
	return nil
}
