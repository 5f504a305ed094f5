// Package patch drafts plans from unified diffs.
//
// As in git, the entries of one patch happen at once: each describes the tree as
// it was before all of them. The patches of a series happen in turn, and the
// plan holds their net change.
//
// A diff is replayed over the tree in memory, forward and backward. One that
// fits better backward has been applied already.
package patch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"wvbatch/internal/produce"
	"wvbatch/internal/text/patchfile"
	"wvbatch/plan"
)

// GuessDepth makes a draft work out the prefixes from the diff.
const GuessDepth = -1

var errApplied = fmt.Errorf("%w: the diff is already applied", produce.ErrNothingToChange)

// Draft is [Convert] for the text of a diff.
func Draft(ctx context.Context, tree *produce.Tree, text []byte, depth int) (*produce.Draft, error) {
	parsed, err := patchfile.Parse(string(text))
	if err != nil {
		return nil, err
	}
	return Convert(ctx, tree, parsed, depth)
}

// Convert drafts the plan for a diff, dropping depth leading directories from
// its names. One diff may be converted for several trees at once.
func Convert(ctx context.Context, tree *produce.Tree, diff *patchfile.Diff, depth int) (*produce.Draft, error) {
	names := namer{tree: tree, depth: depth}
	if depth == GuessDepth {
		names.depth = guessDepth(diff.Entries)
		names.guessed = true
		if err := names.checkGuess(diff.Entries); err != nil {
			return nil, err
		}
	}
	result, err := choose(names, diff.Entries)
	if err != nil {
		return nil, err
	}
	draft := produce.NewDraft(tree, produce.Origin{
		Operation: "apply_diff", Provenance: plan.LexicalExact, Backend: "unified-diff",
		Scope: plan.Scope{Kind: "TOOL_OUTPUT", Value: "every entry of a unified diff"},
	})
	refusals := result.refusals
	for _, notice := range diff.Notices {
		if note := names.note(notice); notice.Property {
			draft.Omit(note)
		} else {
			refusals = append(refusals, note)
		}
	}
	for _, note := range refusals {
		draft.Refuse(note)
	}
	if !result.backward {
		draft.AddDifference(result.changes())
	} else if len(refusals) == 0 {
		var oldPaths []string
		for _, it := range result.items {
			if it.now != nil && !it.replaced {
				oldPaths = append(oldPaths, it.now.Path)
			}
		}
		// A file that is not checked out looks like one that the diff has deleted.
		return nil, cmp.Or(tree.RequireCheckedOut(ctx, oldPaths), errApplied)
	}
	return draft, nil
}

// choose returns the replay in the direction that fits the tree.
func choose(names namer, list []*patchfile.Entry) (*replay, error) {
	entries, err := names.resolve(list)
	if err != nil {
		return nil, err
	}
	forward := newReplay(names, false)
	err = forward.run(entries)
	fits := err == nil && !forward.blocked
	if fits && forward.certain || errors.Is(err, plan.ErrRecoveryRequired) {
		return forward, err
	}
	backward := newReplay(names, true)
	if backward.run(reversed(entries)) != nil || backward.blocked || len(backward.refusals) > len(forward.refusals) && err == nil ||
		len(backward.items) == 0 || !fits && deletesDeeper(names, list) {
		return forward, err
	}
	switch {
	case !fits, backward.certain, forward.moved && !backward.moved:
		return backward, nil
	case !forward.moved && (backward.moved || forward.matched >= backward.matched):
		return forward, nil
	case !forward.moved && forward.matched == 0:
		return backward, nil // lines without context fit anywhere, and they are there
	}
	return nil, errors.New("the files match both the old and the new side of the diff, so it may be applied already; make it with more context, as with -U10")
}

// deletesDeeper reports whether a diff that only deletes files, all of which are
// missing, finds them once more of its names is dropped. It is then not applied
// already, but was made by git diff --no-index.
func deletesDeeper(names namer, list []*patchfile.Entry) bool {
	if !names.guessed || slices.ContainsFunc(list, func(e *patchfile.Entry) bool { return !e.Deleted }) {
		return false
	}
	for {
		names.depth++
		entries, err := names.resolve(list)
		if err != nil {
			return false
		}
		if newReplay(names, false).run(entries) == nil {
			return true
		}
	}
}
