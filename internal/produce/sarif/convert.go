package sarif

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"wvbatch/internal/produce"
	"wvbatch/plan"
)

// warningUnchecked says that a log gave no old text or hash for some fix, so
// that nothing proves it was made for these files.
const warningUnchecked = "OLD_TEXT_UNCHECKED"

// converter drafts the results of one tree.
type converter struct {
	tree   *produce.Tree
	folder string // the tree's path from where the tool ran
	draft  *produce.Draft
	texts  map[textKey]*text
	// interplays outlast a run, since the fixes of two runs meet in one plan.
	interplays map[string]*interplay
}

type textKey struct {
	run  *run
	path string
}

// uneditable is a failure that costs one fix, and not the whole log.
type uneditable struct{ error }

// local returns a path from the tree, and whether it lies in it.
func (c *converter) local(path string) (string, bool) {
	if c.folder == "." {
		return path, true
	}
	return strings.CutPrefix(path, c.folder+"/")
}

func (c *converter) text(r *run, path string) (*text, error) {
	if known := c.texts[textKey{r, path}]; known != nil {
		return known, nil
	}
	local, inside := c.local(path)
	if !inside {
		return nil, uneditable{errors.New("the fix also changes a file of another root")}
	}
	file, err := c.tree.Read(local)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%w; check --root", err)
	case err != nil:
		return nil, uneditable{err}
	case r.hashes[path] != "" && !strings.EqualFold(r.hashes[path], plan.Hash(file.Data)):
		return nil, errors.New("its SHA-256 is not the one in the log; " + adviceStale)
	case !file.IsUTF8():
		return nil, uneditable{errors.New("the file is not UTF-8, so the log's positions in it are not certain")}
	case r.dialect.notebookCells && strings.HasSuffix(path, ".ipynb"):
		return nil, uneditable{fmt.Errorf("%s counts a notebook's lines by cell; run its own fix with plan exec", r.tool())}
	}
	if c.interplays[path] == nil {
		c.interplays[path] = new(interplay)
	}
	t := newText(file, r.dialect, r.units, r.NewlineSequences)
	t.interplay = c.interplays[path]
	c.texts[textKey{r, path}] = t
	return t, nil
}

func (c *converter) add(f *finding) error {
	name := cmp.Or(f.RuleID, f.run.tool())
	location := f.location()
	note := func(path string, reason error) produce.Note {
		n := produce.Note{Reason: name + ": " + reason.Error()}
		n.Path, _ = c.local(cmp.Or(path, location.ArtifactLocation.URI, "."))
		if path == f.path && location.Region != nil {
			n.Line = max(location.Region.StartLine, 0)
			n.Column = max(location.Region.StartColumn, 0)
		}
		return n
	}
	if len(f.changed) == 0 {
		c.draft.Omit(note(f.path, errors.New("the result has no fix")))
		return nil
	}
	fix := produce.Fix{Name: name}
	edits := map[*text][]produce.Edit{}
	var texts []*text
	for i, change := range f.changes() {
		t, some, err := c.edits(f, f.changed[i], change.Replacements)
		if _, ok := errors.AsType[uneditable](err); ok {
			c.draft.Omit(note(f.changed[i], err))
			return nil
		}
		if _, ok := errors.AsType[unclear](err); ok {
			c.draft.Refuse(note(f.changed[i], err))
			return nil
		}
		if err != nil {
			return fmt.Errorf("%s: %w", f.changed[i], err)
		}
		if edits[t] == nil {
			texts = append(texts, t)
		}
		fix.Changes = append(fix.Changes, produce.Modify(t.File, some...))
		edits[t] = append(edits[t], some...)
	}
	for _, t := range texts {
		if err := t.conflict(edits[t]); err != nil {
			c.draft.Omit(note(path.Join(c.folder, t.Path), err))
			return nil
		}
	}
	if c.draft.Add(fix) == nil {
		for t, list := range edits {
			t.accept(list)
		}
	}
	return nil
}

// edits converts one file's replacements, after comparing whatever old text they
// and the result offer.
func (c *converter) edits(f *finding, path string, replacements []replacement) (t *text, edits []produce.Edit, err error) {
	t, err = c.text(f.run, path)
	if err != nil {
		return nil, nil, err
	}
	if len(replacements) == 0 {
		return nil, nil, errors.New("the fix has no replacements")
	}
	fresh := f.run.hashes[path] != ""
	var location physicalLocation
	if path == f.path {
		location = f.location()
	}
	for _, r := range []*region{location.Region, location.ContextRegion} {
		checked, err := t.checkFinding(r)
		if err != nil {
			return nil, nil, err
		}
		fresh = fresh || checked
	}
	for _, r := range replacements {
		old := r.DeletedRegion.Snippet.Text
		if old == nil && r.DeletedRegion.hasColumnsOf(location.Region) {
			old = location.Region.Snippet.Text
		}
		at, err := t.locate(&r.DeletedRegion, old)
		if err != nil {
			return nil, nil, err
		}
		if checked, err := t.checkDeleted(at, r.DeletedRegion.Snippet); err != nil {
			return nil, nil, err
		} else if !checked && !fresh {
			c.draft.Origin.Warnings = []string{warningUnchecked}
		}
		inserted, _ := r.InsertedContent.bytes()
		inserted, err = t.replacementText(at, inserted)
		if err != nil {
			return nil, nil, err
		}
		edits = append(edits, produce.Edit{Start: at.start, End: at.end, Text: string(inserted)})
	}
	return t, edits, nil
}
