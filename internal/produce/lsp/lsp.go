// Package lsp makes a plan from a WorkspaceEdit of the Language Server Protocol.
//
// The steps of a WorkspaceEdit happen one after another, and may name folders.
// The operations of a plan happen at once, on files. So the steps are taken on a
// workspace in memory, and the plan is its difference from the tree.
package lsp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"wvbatch/internal/input"
	"wvbatch/internal/produce"
	"wvbatch/internal/produce/rename/langserver"
	"wvbatch/internal/ui/words"
	"wvbatch/jcs"
	"wvbatch/plan"
)

// Options say how the server counted positions.
type Options struct {
	Encoding Encoding
	BOM      BOM
}

type workspaceEdit struct {
	Changes           map[string][]textEdit
	DocumentChanges   []step
	ChangeAnnotations map[string]struct {
		Label             string
		NeedsConfirmation bool
	}
}

// step is a member of documentChanges: text edits, or an operation of some Kind.
type step struct {
	Kind                string
	URI, OldURI, NewURI string
	Options             fileOptions
	TextDocument        struct{ URI string }
	Edits               []textEdit
	AnnotationID        string
}

type fileOptions struct {
	Overwrite, IgnoreIfExists, Recursive, IgnoreIfNotExists bool
}

type textEdit struct {
	Range        struct{ Start, End position }
	NewText      *string
	AnnotationID string
}

// position tells a missing number from 0.
type position struct{ Line, Character *uint32 }

func (p position) complete() (langserver.Position, bool) {
	if p.Line == nil || p.Character == nil {
		return langserver.Position{}, false
	}
	return langserver.Position{Line: *p.Line, Character: *p.Character}, true
}

// Draft returns the draft of a plan that does what a WorkspaceEdit does.
func Draft(ctx context.Context, tree *produce.Tree, data []byte, options Options) (*produce.Draft, error) {
	if err := tree.RequireSettled(); err != nil {
		return nil, fmt.Errorf("%w; then ask the server for the edit again", err)
	}
	net, err := Convert(ctx, tree, data, options)
	if err != nil {
		return nil, err
	}
	draft := produce.NewDraft(tree, produce.Origin{
		Operation:  "apply_workspace_edit",
		Provenance: plan.ExactLSP,
		Scope:      plan.Scope{Kind: "TOOL_OUTPUT", Value: "the changes of one WorkspaceEdit"},
		Backend:    "lsp",
	})
	net.AddTo(draft)
	return draft, nil
}

// Convert returns the net change of a WorkspaceEdit. An edit that no editor
// could apply to the tree is an error.
func Convert(ctx context.Context, tree *produce.Tree, data []byte, options Options) (*Net, error) {
	edit, err := input.Interruptible(ctx, func() (*workspaceEdit, error) { return decode(data) })
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err != nil {
		return nil, err
	}
	c := conversion{edit: edit, options: options, workspace: newWorkspace(tree)}
	steps, member := edit.DocumentChanges, "documentChanges"
	if len(steps) == 0 {
		member = "changes"
		steps, err = c.stepsOfChanges()
		if err != nil {
			return nil, err
		}
	}
	for i, step := range steps {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if err := c.take(step); err != nil && member == "changes" {
			return nil, fmt.Errorf("changes: %w", err)
		} else if err != nil {
			return nil, fmt.Errorf("documentChanges[%d]: %w", i, err)
		}
	}
	c.net.collect(c.workspace)
	return &c.net, nil
}

func decode(data []byte) (*workspaceEdit, error) {
	edits, err := produce.DecodeAll[workspaceEdit](data)
	if err == nil && len(edits) == 0 {
		err = errors.New("it is empty, so the program that was to write it has probably failed")
	} else if err == nil && len(edits) > 1 {
		err = fmt.Errorf("it holds %d", len(edits))
	}
	if err == nil {
		// The decoder takes a repeated URI or a lone surrogate without a word.
		err = jcs.Write(io.Discard, data)
	}
	if err != nil {
		return nil, fmt.Errorf("the input must be one WorkspaceEdit: %w", err)
	}
	var members map[string]json.RawMessage
	if err := json.Unmarshal(data, &members); err != nil || len(members) > 0 && members["changes"] == nil && members["documentChanges"] == nil {
		return nil, errors.New(`the input is no object with "changes" or "documentChanges"; ` +
			`give the WorkspaceEdit alone, such as the "result" of a response or the "edit" of a code action`)
	}
	return &edits[0], nil
}

type conversion struct {
	edit      *workspaceEdit
	options   Options
	workspace *workspace
	net       Net
}

// stepsOfChanges turns the older form, a map from URIs to edits, into steps.
func (c *conversion) stepsOfChanges() ([]step, error) {
	var steps []step
	seen := map[string]bool{}
	for _, uri := range slices.Sorted(maps.Keys(c.edit.Changes)) {
		path, err := c.path(uri)
		if err != nil {
			return nil, fmt.Errorf("changes: %w", err)
		}
		if seen[path] {
			return nil, fmt.Errorf("changes: two URIs name %q", path)
		}
		seen[path] = true
		next := step{Edits: c.edit.Changes[uri]}
		next.TextDocument.URI = uri
		steps = append(steps, next)
	}
	return steps, nil
}

func (c *conversion) take(s step) error {
	uri := cmp.Or(s.TextDocument.URI, s.OldURI, s.URI)
	path, err := c.path(uri)
	if err != nil {
		return err
	}
	c.noteAnnotation(path, s.AnnotationID)
	switch s.Kind {
	case "":
		if s.Edits == nil {
			return fmt.Errorf(`%q has neither "edits" nor a "kind"`, path)
		}
		return c.editText(path, s.Edits)
	case "create":
		if strings.HasSuffix(uri, "/") {
			return fmt.Errorf("a plan cannot create the empty folder %q; leave that step out, since a file brings its folders", path)
		}
		return c.workspace.create(path, s.Options)
	case "delete":
		return c.workspace.delete(path, s.Options)
	case "rename":
		to, err := c.path(s.NewURI)
		if err != nil {
			return err
		}
		return c.workspace.rename(path, to, s.Options)
	}
	return fmt.Errorf("the kind %s is none of create, rename and delete", words.Quote(s.Kind))
}

func (c *conversion) editText(path string, edits []textEdit) error {
	if len(edits) == 0 {
		return nil
	}
	for _, edit := range edits {
		c.noteAnnotation(path, edit.AnnotationID)
	}
	switch doc := c.workspace.file(path); {
	case doc == nil:
		return errMissing(path)
	case doc.unreadable:
		c.net.refuseUnreadable(doc)
	case doc.source != nil && doc.source.Symlink:
		c.net.refusals = append(c.net.refusals, produce.Note{Path: doc.source.Path, Reason: "it is a symbolic link; edit the file that it points to"})
	default:
		if err := doc.edit(edits, c.options); err != nil {
			return fmt.Errorf("%q: %w", path, err)
		}
	}
	return nil
}

func (c *conversion) noteAnnotation(path, id string) {
	if annotation := c.edit.ChangeAnnotations[id]; annotation.NeedsConfirmation {
		c.net.doubts = append(c.net.doubts, produce.Note{Path: path, Kind: "NEEDS_CONFIRMATION",
			Reason: "the plan has a change that the server wants confirmed: " + words.Quote(annotation.Label)})
	}
}

func (c *conversion) path(uri string) (string, error) {
	name, err := langserver.Path(uri)
	if err != nil {
		return "", err
	}
	path, err := c.workspace.tree.Rel(name)
	if path == "." {
		return "", errors.New("a plan cannot change the root itself; name its parent with --root")
	}
	return path, err
}
