package patchfile

import "strings"

const propertiesOpening = "Property changes on: "

// atIndex reports whether an entry starts as Subversion's do.
func (p *parser) atIndex() bool {
	return strings.HasPrefix(p.peek(0), "Index: ") && (strings.HasPrefix(p.peek(1), "====") || p.next+1 == len(p.lines))
}

// subversionEntry reads what follows an Index line. Subversion lists a file that
// is empty or binary with no hunk, and its properties after the hunks.
func (p *parser) subversionEntry() error {
	name := trim(strings.TrimPrefix(p.peek(0), "Index: "))
	unshown := Notice{Name: name, Bare: true, Reason: "the diff lists it with no hunk, as Subversion does a file that is empty or binary"}
	p.next = min(p.next+2, len(p.lines))
	for p.next < len(p.lines) && !p.atNames() && !p.atIndex() && !strings.HasPrefix(p.peek(0), gitOpening) && !p.atProperties() {
		if strings.HasPrefix(p.peek(0), "@@ -") {
			return p.errorf("a hunk without a file header")
		}
		p.next++
	}
	entries := len(p.Entries)
	var err error
	switch {
	case strings.HasPrefix(p.peek(0), gitOpening):
		err = p.gitEntry(true)
	case p.atNames() && strings.HasPrefix(p.peek(2), "@@ -"):
		err = p.body(p.begin())
	case p.atNames():
		before, after := p.names(p.begin())
		p.skipBlank()
		if before.absent() || after.absent() || !p.atProperties() {
			p.Entries = p.Entries[:entries]
		}
	}
	if err != nil {
		return err
	}
	e := new(Entry)
	if len(p.Entries) > entries {
		e = p.Entries[entries]
	} else {
		p.Notices = append(p.Notices, unshown)
	}
	p.properties(e, name)
	// An entry about properties alone may be about a directory.
	if len(p.Entries) > entries && e.Hunks == nil && !e.Binary && e.From == "" && e.OldMode == e.NewMode {
		p.Entries = p.Entries[:entries]
	}
	return nil
}

func (p *parser) atProperties() bool { return strings.HasPrefix(p.peek(0), propertiesOpening) }

// properties reads the changes to a file's properties, if any come next.
func (p *parser) properties(e *Entry, name string) {
	if !p.atProperties() {
		return
	}
	own := true
	for ; p.next < len(p.lines) && !p.atIndex() && !p.atNames() && !strings.HasPrefix(p.peek(0), gitOpening); p.next++ {
		if other, ok := strings.CutPrefix(p.trimmed(p.next), propertiesOpening); ok && other != name {
			name, own = other, false
		}
		verb, property, _ := strings.Cut(p.trimmed(p.next), ": ")
		switch {
		case verb != "Added" && verb != "Deleted" && verb != "Modified", own && e.Deleted:
		case own && property == "svn:executable":
			e.OldMode, e.NewMode = ModeFile, ModeExecutable
			if verb == "Deleted" {
				e.OldMode, e.NewMode = e.NewMode, e.OldMode
			}
		case property == "svn:special":
			p.Notices = append(p.Notices, Notice{Name: name, Bare: true, Reason: "Subversion shows a link as a file; use plan exec or plan git"})
		default:
			p.Notices = append(p.Notices, Notice{Name: name, Bare: true, Property: true, Reason: "a plan cannot change the Subversion property " + property})
		}
	}
}
