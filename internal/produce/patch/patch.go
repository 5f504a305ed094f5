// Package patch drafts plans from unified diffs. As in git, the entries of a
// diff happen at once: each describes the tree as it was before all of them.
package patch

import (
	"cmp"
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io/fs"
	"slices"
	"strings"

	sha256 "github.com/minio/sha256-simd"

	"wvbatch/internal/produce"
	"wvbatch/plan"
)

// GuessDepth makes [Draft] work out the prefixes from the diff.
const GuessDepth = -1

const (
	reasonBinary    = "a plan cannot hold new binary contents"
	reasonSubmodule = "a plan cannot change a submodule"
)

// Draft converts a diff, dropping depth leading directories from its names.
func Draft(tree *produce.Tree, diff []byte, depth int) (*produce.Draft, error) {
	parsed, err := parse(string(diff))
	if err != nil {
		return nil, err
	}
	if depth == GuessDepth {
		depth = guessDepth(parsed.entries)
		if err := (namer{tree, depth}).checkGuess(parsed.entries); err != nil {
			return nil, err
		}
	}
	c := converter{namer: namer{tree, depth}, changed: map[string]int{}, draft: produce.NewDraft(tree, produce.Origin{
		Operation: "apply_diff", Provenance: plan.LexicalExact, Backend: "unified-diff",
		Scope: plan.Scope{Kind: "TOOL_OUTPUT", Value: "every entry of a unified diff"},
	})}
	for _, notice := range parsed.notices {
		if path, err := c.path(notice.Path, depth); err == nil && notice.Reason != reasonSubmodule {
			notice.Path = path
		}
		c.draft.Refuse(notice)
	}
	for _, e := range parsed.entries {
		from, to, err := c.paths(e)
		if err == nil {
			err = c.convert(e, from, to)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d of the diff: %w", e.line, err)
		}
	}
	c.draft.AddDifference(c.changes)
	return c.draft, nil
}

type converter struct {
	namer
	draft   *produce.Draft
	changes []produce.Change
	changed map[string]int // the line of the git entry that has a path as its source
}

func (c *converter) convert(e *entry, from, to string) error {
	if reason := e.refusal(); reason != "" {
		c.draft.Refuse(produce.Note{Path: to, Reason: reason})
		return nil
	}
	if e.created {
		return c.create(e, to)
	}
	file, err := c.tree.Read(from)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no file %q; check --root and -p, which is %d", from, c.depth)
	} else if err != nil {
		c.draft.Refuse(produce.Note{Path: from, Reason: err.Error()})
		return nil
	}
	if e.git && !e.copied {
		if earlier := c.changed[from]; earlier != 0 {
			return fmt.Errorf("line %d changes %q too; make one diff for the whole series", earlier, from)
		}
		c.changed[from] = e.line
	}
	edits, err := e.edits(file.Data)
	if err != nil {
		return fmt.Errorf("%s: %w", from, err)
	}
	switch {
	case e.deleted:
		// Without hunks, as for a binary file, only the object name says what is deleted.
		if produce.Edited(file.Data, edits) != "" && (len(e.hunks) > 0 || !namesBlob(e.object, file.Data)) {
			return fmt.Errorf("%s has other contents than the file that the diff deletes", from)
		}
		c.changes = append(c.changes, produce.Delete(file))
	case e.copied:
		executable := e.newMode == modeExecutable || e.newMode == "" && file.Executable
		c.changes = append(c.changes, produce.Create(to, produce.Edited(file.Data, edits), executable))
	default:
		c.changes = append(c.changes, produce.Move(file, to, edits...))
	}
	return nil
}

func (c *converter) create(e *entry, path string) error {
	edits, err := e.edits(nil)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	change := produce.Create(path, produce.Edited(nil, edits), e.newMode == modeExecutable)
	// diff -N shows an empty file from the epoch just as it shows a missing one.
	if !e.git && e.old != "" {
		if file, err := c.tree.Read(path); err == nil && len(file.Data) == 0 {
			change = produce.Modify(file, edits...)
		}
	}
	c.changes = append(c.changes, change)
	return nil
}

const modeExecutable = "100755"

// refusal returns why no plan can hold an entry, or "".
func (e *entry) refusal() string {
	switch mode := cmp.Or(e.oldMode, e.newMode); {
	case mode == "120000":
		return produce.ReasonSymlink
	case mode == "160000":
		return reasonSubmodule
	case e.binary && !e.deleted:
		return reasonBinary
	case !e.created && !e.deleted && !e.copied && e.oldMode != e.newMode:
		return produce.ReasonModeChange
	}
	return ""
}

// namesBlob reports whether prefix starts git's name for the contents.
func namesBlob(prefix string, data []byte) bool {
	return prefix != "" && slices.ContainsFunc([]hash.Hash{sha1.New(), sha256.New()}, func(h hash.Hash) bool {
		fmt.Fprintf(h, "blob %d\x00", len(data))
		h.Write(data)
		return strings.HasPrefix(hex.EncodeToString(h.Sum(nil)), prefix)
	})
}
