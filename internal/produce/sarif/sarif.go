// Package sarif drafts plans from the fixes in SARIF 2.1 logs.
package sarif

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"wvbatch/internal/produce"
	"wvbatch/plan"
)

// warningUnchecked says that a log gave no old text or hash for some fix, so
// that nothing proves it was made for these files.
const warningUnchecked = "OLD_TEXT_UNCHECKED"

// Draft converts the first fix of each open result. The unit, which may be
// empty, serves the runs that have no columnKind.
func Draft(tree *produce.Tree, input []byte, unit Unit) (*produce.Draft, error) {
	logs, err := produce.DecodeAll[log](input)
	if err != nil {
		return nil, fmt.Errorf("the input is not a SARIF log: %w", err)
	} else if len(logs) == 0 {
		return nil, errors.New("the input is empty, so the tool that was to write it has probably failed")
	}
	draft := produce.NewDraft(tree, produce.Origin{
		Operation: "apply_fixes", Provenance: plan.LexicalExact,
		Scope: plan.Scope{Kind: "TOOL_OUTPUT", Value: "every open result of a SARIF log"},
	})
	var tools, versions []string
	for _, log := range logs {
		if !strings.HasPrefix(log.Version, "2.1.") {
			return nil, fmt.Errorf("the input is not a SARIF 2.1 log: its version is %q", log.Version)
		}
		for i := range log.Runs {
			c := converter{run: &log.Runs[i], tree: tree, draft: draft, texts: map[string]*text{}, hashes: map[string]string{}}
			if err := c.convert(unit); err != nil {
				return nil, fmt.Errorf("runs[%d]: %w", i, err)
			}
			tools = append(tools, c.tool())
			versions = append(versions, cmp.Or(c.Tool.Driver.Version, c.Tool.Driver.SemanticVersion))
		}
	}
	slices.Sort(tools)
	tools = slices.Compact(tools)
	draft.Origin.Backend = strings.Join(tools, ", ")
	if len(tools) == 1 && len(slices.Compact(versions)) == 1 {
		draft.Origin.BackendVersion = versions[0]
	}
	return draft, nil
}

// converter converts one run.
type converter struct {
	*run
	tree   *produce.Tree
	draft  *produce.Draft
	texts  map[string]*text
	hashes map[string]string
}

func (c *converter) tool() string { return cmp.Or(c.Tool.Driver.Name, "sarif") }

// isRuff marks the tool whose positions are known, though its logs do not say.
func (c *converter) isRuff() bool { return strings.EqualFold(c.tool(), "ruff") }

func (c *converter) convert(unit Unit) error {
	c.ColumnKind = cmp.Or(c.ColumnKind, unit)
	newlines := []string{"\r\n", "\n"}
	if c.isRuff() {
		c.ColumnKind, newlines = cmp.Or(c.ColumnKind, CodePoints), append(newlines, "\r")
	}
	if len(c.NewlineSequences) == 0 {
		c.NewlineSequences = newlines
	}
	if c.ColumnKind != "" && c.ColumnKind != UTF16 && c.ColumnKind != CodePoints {
		return fmt.Errorf("the columnKind %q is neither %s nor %s", c.ColumnKind, UTF16, CodePoints)
	}
	if c.Results == nil {
		return fmt.Errorf("%s left no results, not even an empty list, so it did not finish", c.tool())
	}
	for _, invocation := range c.Invocations {
		if ok := invocation.ExecutionSuccessful; ok != nil && !*ok {
			c.draft.Doubt(produce.Note{Path: ".", Kind: "TOOL_FAILED", Reason: c.tool() + " says that its run failed, so results may be missing"})
		}
	}
	for _, artifact := range c.Artifacts {
		if path, err := c.path(artifact.Location); err == nil {
			c.hashes[path] = cmp.Or(artifact.Hashes["sha-256"], c.hashes[path])
		}
	}
	for i := range *c.Results {
		if result := &(*c.Results)[i]; result.open() {
			if err := c.add(result); err != nil {
				return fmt.Errorf("results[%d]: %w", i, err)
			}
		}
	}
	return nil
}

func (c *converter) path(location artifactLocation) (string, error) {
	name, err := c.hostPath(location)
	if err != nil {
		return "", err
	}
	return c.tree.Rel(name)
}

// uneditable is a failure that costs one fix, and not the whole log.
type uneditable struct{ error }

func (c *converter) text(path string) (*text, error) {
	if known := c.texts[path]; known != nil {
		return known, nil
	}
	file, err := c.tree.Read(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%w; check --root", err)
	case err != nil:
		return nil, uneditable{err}
	case c.hashes[path] != "" && !strings.EqualFold(c.hashes[path], plan.Hash(file.Data)):
		return nil, errors.New("its SHA-256 is not the one in the log; " + adviceStale)
	case !file.IsUTF8():
		return nil, uneditable{errors.New("the file is not UTF-8, so a plan cannot edit it")}
	case c.isRuff() && strings.HasSuffix(path, ".ipynb"):
		return nil, uneditable{errors.New("ruff counts a notebook's lines by cell; run ruff --fix and use plan git")}
	}
	c.texts[path] = newText(file, c.ColumnKind, c.NewlineSequences)
	return c.texts[path], nil
}

func (c *converter) add(r *result) error {
	name := cmp.Or(r.RuleID, c.tool())
	var finding physicalLocation
	if len(r.Locations) > 0 {
		finding = r.Locations[0].PhysicalLocation
	}
	note := produce.Note{Reason: name + ": the result has no fix"}
	note.Path, _ = c.path(finding.ArtifactLocation)
	note.Path = cmp.Or(note.Path, finding.ArtifactLocation.URI, ".")
	if finding.Region != nil {
		note.Line, note.Column = max(finding.Region.StartLine, 0), max(finding.Region.StartColumn, 0)
	}
	if len(r.Fixes) == 0 || len(r.Fixes[0].ArtifactChanges) == 0 {
		c.draft.Omit(note)
		return nil
	}

	fix := produce.Fix{Name: name}
	for _, change := range r.Fixes[0].ArtifactChanges {
		path, err := c.path(change.ArtifactLocation)
		if err != nil {
			return err
		}
		var regions []*region
		if path == note.Path {
			regions = []*region{finding.Region, finding.ContextRegion}
		}
		modify, err := c.change(path, change.Replacements, regions)
		if err == nil {
			fix.Changes = append(fix.Changes, modify)
			continue
		}
		if path != note.Path {
			note = produce.Note{Path: path}
		}
		note.Reason = name + ": " + err.Error()
		if _, ok := errors.AsType[uneditable](err); ok {
			c.draft.Omit(note)
			return nil
		} else if errors.Is(err, errAmbiguous) {
			c.draft.Refuse(note)
			return nil
		}
		return fmt.Errorf("%s: %w", path, err)
	}
	c.draft.Add(fix)
	return nil
}

// change converts one file's replacements, after comparing whatever old text
// they and the result's regions offer.
func (c *converter) change(path string, replacements []replacement, regions []*region) (produce.Change, error) {
	t, err := c.text(path)
	if err != nil {
		return produce.Change{}, err
	} else if len(replacements) == 0 {
		return produce.Change{}, errors.New("the fix has no replacements")
	}
	fresh := c.hashes[path] != ""
	for _, r := range regions {
		checked, err := t.checkFinding(r)
		if err != nil {
			return produce.Change{}, err
		}
		fresh = fresh || checked
	}
	var edits []produce.Edit
	for _, r := range replacements {
		at, err := t.locate(&r.DeletedRegion)
		if err != nil {
			return produce.Change{}, err
		}
		if checked, err := t.checkDeleted(at, r.DeletedRegion.Snippet); err != nil {
			return produce.Change{}, err
		} else if !checked && !fresh {
			c.draft.Origin.Warnings = []string{warningUnchecked}
		}
		inserted, _ := r.InsertedContent.bytes()
		edits = append(edits, produce.Edit{Start: at.start, End: at.end, Text: string(inserted)})
	}
	return produce.Modify(t.File, edits...), nil
}
