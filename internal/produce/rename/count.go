package rename

import (
	"context"
	"fmt"
	"slices"

	"wvbatch/internal/produce"
	"wvbatch/internal/produce/rename/langserver"
	"wvbatch/internal/text/python"
)

// count is the second count of one name. Several tasks may share the name.
type count struct {
	*session
	name  string
	tasks []*task

	words     map[place]bool // where the name stands
	rewritten map[place]bool // where the server's edits replace it
	renamed   []definition   // of the symbols that the tasks rename
	// objections remembers why a definition is no twin, or "" if it is one.
	objections map[langserver.Location]string
	// blindSpots remembers why the server cannot be believed about a file, or "".
	blindSpots map[*produce.File]string
}

// leftover is a place where the old name still stands after the server's edits.
type leftover struct {
	place
	region region
	// kept is set if it names a module that moves, and is still right. twin is
	// set if it resolves to another symbol. Otherwise reason says what is known,
	// and missed whether it certainly needs the change.
	kept, twin, missed bool
	reason             string
}

// leftovers subtracts the edits from the places of the name, and explains the rest.
func (c *count) leftovers(ctx context.Context, places []place) ([]leftover, error) {
	c.words = map[place]bool{}
	c.rewritten = map[place]bool{}
	c.objections = map[langserver.Location]string{}
	c.blindSpots = map[*produce.File]string{}
	var left []leftover
	for _, at := range places {
		c.words[at] = true
		for _, t := range c.tasks {
			rewrites, err := t.rewrites(at)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", c.spell(at), err)
			}
			c.rewritten[at] = c.rewritten[at] || rewrites
		}
		if !c.rewritten[at] {
			left = append(left, leftover{place: at})
		}
	}
	if err := c.checkImports(ctx, places); err != nil {
		return nil, err
	}
	// Opening a file can restart the analysis, so all come before any question.
	for _, l := range left {
		if err := c.open(ctx, l.file); err != nil {
			return nil, err
		}
	}
	for _, t := range c.tasks {
		if !t.isMove() {
			found, err := c.definitions(ctx, t.at)
			if isFatal(err) {
				return nil, err
			}
			c.renamed = append(c.renamed, found...)
		}
	}
	var prose []span
	for i := range left {
		l := &left[i]
		if !c.language.has(l.file.Path) {
			l.region = inOtherLanguage
			continue
		}
		if c.language.prose != nil && (i == 0 || left[i-1].file != l.file) {
			prose = c.language.prose(l.file.Data)
		}
		l.region = regionAt(prose, l.offset)
		if err := c.explain(ctx, l); err != nil {
			return nil, err
		}
		if l.missed && l.region == inString && c.language.quotesImports {
			l.region = inCode
		}
	}
	return left, nil
}

// checkImports fails if a move's edits rewrite an import of something else. A
// server may match modules by name, and two projects in a tree may share one.
func (c *count) checkImports(ctx context.Context, places []place) error {
	moved := func(def definition) bool {
		return slices.ContainsFunc(c.tasks, func(t *task) bool { return t.isMove() && slices.Contains(t.files, def.file) })
	}
	for _, at := range places {
		byMove := func(t *task) bool {
			return t.isMove() && len(t.editsAt(at, len(c.name))) > 0 && (t.rewriter == nil || t.rewriter.covered[at])
		}
		if !c.rewritten[at] || !slices.ContainsFunc(c.tasks, byMove) {
			continue
		}
		if err := c.open(ctx, at.file); err != nil {
			return err
		}
		if found, err := c.definitions(ctx, at); isFatal(err) {
			return err
		} else if len(found) > 0 && !slices.ContainsFunc(found, moved) {
			return fmt.Errorf("%s: an edit would change this %s, which refers to a file that does not move; name one project with --root", c.spell(at), c.name)
		}
	}
	return nil
}

// explain asks what a leftover resolves to. Strings and comments are asked about
// too: an import path or a quoted annotation may name a twin.
func (c *count) explain(ctx context.Context, l *leftover) error {
	covered := slices.ContainsFunc(c.tasks, func(t *task) bool { return t.covers(l.place) })
	if covered && !slices.ContainsFunc(c.tasks, (*task).isSymbol) {
		l.kept = true
		return nil
	}
	if !l.file.IsUTF8() {
		l.reason = "cannot be resolved: the file is not UTF-8"
		return nil
	}
	found, err := c.definitions(ctx, l.place)
	switch {
	case isFatal(err):
		return err
	case err != nil:
		l.reason = "cannot be resolved: " + err.Error()
		return nil
	case len(found) == 0 || c.language.isFallback != nil && c.language.isFallback(c.session, l.place, found):
		l.reason = "cannot be resolved"
		return nil
	}
	for _, def := range found {
		l.reason = c.isRenamed(l.place, def)
		if l.reason != "" {
			l.missed = true
			return nil
		}
		l.reason, err = c.objection(ctx, def)
		if l.reason != "" || err != nil {
			return err
		}
	}
	if _, known := c.blindSpots[l.file]; !known {
		c.blindSpots[l.file], err = c.profile.blindSpot(ctx, c.session, l.file)
		if err != nil {
			return err
		}
	}
	l.reason = c.blindSpots[l.file]
	l.twin = l.reason == ""
	return nil
}

func (c *count) definitions(ctx context.Context, at place) ([]definition, error) {
	locations, err := c.Definitions(ctx, c.location(at))
	found := make([]definition, len(locations))
	for i, location := range locations {
		found[i] = definition{location, c.place(location)}
	}
	return found, err
}

// isRenamed says how a task changes what a use resolves to, or returns "".
func (c *count) isRenamed(use place, def definition) string {
	if c.rewritten[def.place] || slices.ContainsFunc(c.renamed, func(d definition) bool { return d.Location == def.Location }) {
		return "refers to the renamed symbol, but the server did not edit it"
	}
	// A module is defined at the start of its file, unlike a symbol of the same
	// name inside it.
	if def.file == nil || def.Position != (langserver.Position{}) && c.words[def.place] {
		return ""
	}
	for _, t := range c.tasks {
		switch {
		case !t.isMove() || !slices.Contains(t.files, def.file):
		case t.rewriter != nil:
			if from, _ := t.modules(); !t.covers(use) && python.Module(def.file.Path) == from && def.Position == (langserver.Position{}) {
				return "refers to " + t.from + ", but not through an import that can be rewritten"
			}
		// A module that keeps its name is still used by it, once the import is edited.
		case t.oldName != t.newName || len(t.edits[use.file]) == 0:
			return "refers to " + t.from + ", but the server did not edit it"
		}
	}
	return ""
}

// objection says why another definition is no twin after all, or returns "".
// Under other build tags, a renamed reference may resolve to it.
func (c *count) objection(ctx context.Context, def definition) (reason string, err error) {
	if reason, known := c.objections[def.Location]; known {
		return reason, nil
	}
	defer func() { c.objections[def.Location] = reason }()
	for _, renamed := range c.renamed {
		switch kinship, err := c.profile.kinship(ctx, c.Client, renamed, def); {
		case err != nil:
			return "", err
		case kinship != "" && c.words[def.place]:
			return "resolves to " + kinship + "; add an entry for " + c.spell(def.place), nil
		case kinship != "":
			return "resolves to " + kinship, nil
		}
	}
	if !c.words[def.place] || !c.CanListReferences {
		return "", nil
	}
	references, err := c.References(ctx, def.Location)
	if isFatal(err) {
		return "", err
	}
	if err != nil {
		return fmt.Sprintf("resolves to %s, whose references the server cannot list: %v", c.spell(def.place), err), nil
	}
	var shared []string
	for _, reference := range references {
		if at := c.place(reference); c.rewritten[at] {
			shared = append(shared, c.spell(at))
		}
	}
	if len(shared) == 0 {
		return "", nil
	}
	return fmt.Sprintf("resolves to %s, which the renamed %s may also mean", c.spell(def.place), slices.Min(shared)), nil
}
