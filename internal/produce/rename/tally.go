package rename

import (
	"context"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"

	"wvbatch/internal/produce"
)

// Tally divides the places where a name stands.
type Tally struct {
	Name                                                 string
	Edited, Lexical, Kept, Twins, Uncertain, Unexplained int
}

// String returns the tally as a sentence.
func (t Tally) String() string {
	var total int
	var parts []string
	for _, part := range []struct {
		count int
		what  string
	}{
		{t.Edited, "edited"}, {t.Lexical, "rewritten as text"}, {t.Kept, "still right"}, {t.Twins, "of other symbols"},
		{t.Uncertain, "uncertain"}, {t.Unexplained, "unexplained"},
	} {
		total += part.count
		if part.count > 0 {
			parts = append(parts, fmt.Sprint(part.count, " ", part.what))
		}
	}
	return strings.TrimSuffix(fmt.Sprintf("%s stands in %s: %s", t.Name, english.Plural(total, "place", ""), strings.Join(parts, ", ")), ": ")
}

// countLeftovers makes the second count of each old name.
func (p *planner) countLeftovers(ctx context.Context, s *session) error {
	var counts []*count
	byName := map[string]*count{}
	for _, t := range p.tasks {
		if byName[t.oldName] == nil {
			byName[t.oldName] = &count{session: s, name: t.oldName}
			counts = append(counts, byName[t.oldName])
		}
		byName[t.oldName].tasks = append(byName[t.oldName].tasks, t)
	}
	p.lexical = edits{}
	for _, c := range counts {
		places := p.census.places[c.name]
		left, err := c.leftovers(ctx, places)
		if err != nil {
			return err
		}
		p.record(c, len(places)-len(left), left)
	}
	return nil
}

// record enters the leftovers of one name in the draft.
func (p *planner) record(c *count, edited int, left []leftover) {
	tally := Tally{Name: c.name, Edited: edited}
	for _, l := range left {
		switch {
		case l.kept:
			tally.Kept++
		case l.twin:
			tally.Twins++
		case l.region == inCode:
			tally.Unexplained++
			note := c.describe(l)
			p.unexplained = append(p.unexplained, note)
			if l.missed {
				p.draft.Omit(note)
			} else {
				p.draft.Doubt(note)
			}
		default:
			switch edit, agreed := c.replacement(l.place); {
			case !p.Strings || !agreed:
				tally.Uncertain++
				p.draft.Doubt(c.describe(l))
			case p.draft.Add(produce.Fix{Changes: []produce.Change{produce.Modify(l.file, edit)}}) != nil:
				tally.Uncertain++
			default:
				tally.Lexical++
				p.lexical[l.file] = append(p.lexical[l.file], edit)
			}
		}
	}
	p.tallies = append(p.tallies, tally)
}

// replacement returns the edit that rewrites the name as text, if the tasks
// agree on one.
func (c *count) replacement(at place) (agreed produce.Edit, ok bool) {
	for i, t := range c.tasks {
		edit := produce.Edit{Start: at.offset, End: at.offset + len(c.name), Text: t.newName}
		if t.rewriter != nil {
			edit = t.rewriter.respell(t, at)
		}
		if i > 0 && edit != agreed {
			return agreed, false
		}
		agreed = edit
	}
	return agreed, agreed.Text != string(at.file.Data[agreed.Start:agreed.End])
}

// describe returns a leftover as the plan lists it.
func (c *count) describe(l leftover) produce.Note {
	kind := string(l.region)
	reason := l.reason
	switch l.region {
	case inCode:
		kind = "UNRESOLVED"
	case inComment:
		reason = "is in a comment"
	case inString:
		reason = "is in a string"
	case inOtherLanguage:
		reason = "is in a file that is not " + c.language.name
	}
	return c.note(l.place, kind, c.name+" "+reason)
}
