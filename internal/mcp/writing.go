package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"wvbatch/commit"
	"wvbatch/internal/report"
	"wvbatch/internal/scheduler"
	"wvbatch/internal/scheduler/rootwork"
	"wvbatch/plan"
)

// A transaction is one that this session applied, and can find again without a root.
type transaction struct {
	undoID string
	root   root
}

const mostRemembered = 1024

type applyArguments struct {
	Token string `json:"token" jsonschema:"The token of a preview."`
	Root  string `json:"root,omitempty" jsonschema:"If given, it must be the root of that preview."`
}

type applied struct {
	Status      report.Status `json:"status" jsonschema:"applied, or already_applied if the files had the change."`
	Root        string        `json:"root"`
	Fingerprint string        `json:"fingerprint"`
	UndoID      string        `json:"undoId,omitempty" jsonschema:"Pass it to undo to take the change back."`
	changed
	Remarks []string `json:"remarks,omitempty"`
}

func (s *Server) apply(ctx context.Context, in applyArguments, _ []byte) (*applied, error) {
	held, err := s.held.take(in.Token, func(held *heldPlan) error {
		// The name is resolved again, since a link may have taken a directory's place.
		where, err := s.resolve(cmp.Or(in.Root, held.root.name))
		if err == nil && where != held.root {
			err = fmt.Errorf("the token is for the root %q, not %q. Leave root out, or plan again for that root", held.root.name, where.name)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	var task scheduler.Task
	task.SetPlan(held.plan)
	result, err := s.perform(ctx, held.root, task, func(engine *commit.Engine) scheduler.Work {
		return rootwork.Apply(engine, true, nil, s.options.Verifier)
	})
	if err != nil {
		return nil, err
	}
	if result.Status == report.Applied {
		s.applied = append(s.applied[max(0, len(s.applied)+1-mostRemembered):], transaction{result.UndoID, held.root})
	}
	return &applied{result.Status, result.Root, result.Fingerprint, result.UndoID, changedBy(result), remarksOn(result)}, nil
}

func remarksOn(result *report.Result) (remarks []string) {
	if result.Recovered != nil {
		remarks = append(remarks, fmt.Sprintf("an interrupted transaction was recovered first: it is %s", result.Recovered.Outcome))
	}
	if result.Message != "" {
		remarks = append(remarks, result.Message)
	}
	return remarks
}

type undoArguments struct {
	UndoID string `json:"undoId,omitempty" jsonschema:"From apply. By default the last change of this session."`
	Root   string `json:"root,omitempty" jsonschema:"The root of the change. Needed only for one from an earlier session."`
}

type undone struct {
	Status  report.Status `json:"status" jsonschema:"undone, or already_undone."`
	Root    string        `json:"root"`
	UndoID  string        `json:"undoId"`
	Remarks []string      `json:"remarks,omitempty"`
}

// findTransaction takes the session's own for whatever the arguments leave open. The
// root's last transaction may be that of another agent, or of a person.
func (s *Server) findTransaction(in undoArguments) (transaction, error) {
	where, err := s.resolve(in.Root)
	if err != nil {
		return transaction{}, err
	}
	for _, own := range slices.Backward(s.applied) {
		fitsID := in.UndoID == "" || in.UndoID == own.undoID
		fitsRoot := in.Root == "" || where == own.root
		if fitsID && fitsRoot {
			// The name is resolved again, since a link may have taken a directory's place.
			own.root, err = s.resolve(own.root.name)
			return own, err
		}
	}
	if in.UndoID == "" {
		return transaction{}, &plan.Error{Code: plan.ErrUndoNotFound, Phase: plan.PhaseOpen,
			Message: "this session has no change to undo here, and any other is undone only by its ID"}
	}
	return transaction{in.UndoID, where}, nil
}

func (s *Server) undo(ctx context.Context, in undoArguments, _ []byte) (*undone, error) {
	wanted, err := s.findTransaction(in)
	if err != nil {
		return nil, err
	}
	result, err := s.perform(ctx, wanted.root, scheduler.Task{Result: report.Result{UndoID: wanted.undoID}}, func(engine *commit.Engine) scheduler.Work {
		return rootwork.Rollback(engine, false)
	})
	if err == nil || errors.Is(err, plan.ErrUndoNotFound) {
		s.applied = slices.DeleteFunc(s.applied, func(t transaction) bool { return t.undoID == wanted.undoID })
	}
	if err != nil {
		return nil, err
	}
	return &undone{result.Status, result.Root, result.UndoID, remarksOn(result)}, nil
}
