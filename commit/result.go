package commit

import (
	"encoding/hex"

	"wvbatch/internal/fs/tree"
	"wvbatch/internal/planformat/decode"
	"wvbatch/internal/transaction/staging"
	"wvbatch/plan"
	"wvbatch/stage"
)

// Result is the outcome of a plan for one root.
type Result struct {
	// AlreadyApplied says that the plan's result was there, so nothing changed.
	AlreadyApplied bool
	// Changes has an entry for each path, in portable path order.
	Changes []Change
	// TransactionID is empty for a dry run, and if nothing changed.
	TransactionID string
	// UndoID names the transaction if it has a receipt: see [Options.KeepUndo]. For
	// a plan that is already applied, that is an earlier one.
	UndoID string
	// Recovered is an interrupted transaction that was recovered first, or nil.
	Recovered *Recovery
	// Warning tells of something that went wrong without harm to the root's files,
	// such as a clean-up that the next transaction or [Engine.Recover] finishes.
	Warning string

	outcome *staging.Outcome // nil if nothing changes
}

// Change is the transition of one path. A nil state means that no file is there.
type Change struct {
	Path string
	// Kind is that of the operation that names the path.
	Kind          plan.Kind
	Before, After *FileState
}

// FileState identifies the contents of a file.
type FileState struct {
	SHA256 string
	Size   int64
}

func (r *Result) describe(p *decode.Plan, outcome *staging.Outcome) {
	public := func(state *tree.State) *FileState {
		if state == nil {
			return nil
		}
		return &FileState{hex.EncodeToString(state.SHA256[:]), state.Size}
	}
	r.outcome = outcome
	r.Changes = make([]Change, len(outcome.Files))
	for i, file := range outcome.Files {
		r.Changes[i] = Change{file.Path, p.Operations[p.Slots[i].Operation()].Kind, public(file.Before), public(file.After)}
	}
}

// Transitions returns the entries of Changes with their modes and links.
func (r *Result) Transitions() []stage.Transition {
	if r.outcome == nil {
		return nil
	}
	transitions := make([]stage.Transition, len(r.outcome.Files))
	for i, file := range r.outcome.Files {
		before, after := staging.Describe[stage.File](r.outcome, i)
		transitions[i] = stage.Transition{Path: file.Path, Before: before, After: after}
	}
	return transitions
}

// OperationResult is what one operation of a plan does.
type OperationResult struct {
	Kind plan.Kind
	// From is the path that is read, with the file that was there. It is "" for a create.
	From   string
	Before *stage.File
	// To is the path that is written, with the file that is there now. It is "" for a delete.
	To    string
	After *stage.File
}

// Operations returns a result for each of the plan's operations, in the plan's
// order, or nil if nothing changed.
func (r *Result) Operations() []OperationResult {
	var results []OperationResult
	at := func(index int) *OperationResult {
		if missing := index + 1 - len(results); missing > 0 {
			results = append(results, make([]OperationResult, missing)...)
		}
		return &results[index]
	}
	for i, transition := range r.Transitions() {
		reader, writer := r.outcome.Operations(i)
		if reader >= 0 {
			result := at(reader)
			result.Kind = r.Changes[i].Kind
			result.From = transition.Path
			result.Before = transition.Before
		}
		if writer >= 0 {
			result := at(writer)
			result.To, result.After = transition.Path, transition.After
		}
	}
	for i := range results {
		if results[i].From == "" {
			results[i].Kind = plan.KindCreate
		}
	}
	return results
}

// Digests returns a SHA-256 of the touched paths as they were, and one of them as
// they are now, or "" if nothing changed. They cover names, contents, links and the
// executable bit, so two machines that made the same change have the same digests.
func (r *Result) Digests() (before, after string) {
	if r.outcome == nil {
		return "", ""
	}
	return r.outcome.Digests()
}
