package fleet

import (
	"context"
	"errors"
	"fmt"

	"wvbatch/plan"
)

// withCode gives err a code, unless it is nil or has one.
func withCode(code plan.Code, phase plan.Phase, err error) error {
	if _, hasCode := errors.AsType[*plan.Error](err); hasCode || err == nil {
		return err
	}
	return &plan.Error{Code: code, Phase: phase, Message: err.Error(), Err: err}
}

// withLabel says where an error comes from, and keeps its code.
func withLabel(label string, err error) error {
	if label == "" {
		return err
	}
	problem, hasCode := errors.AsType[*plan.Error](err)
	if !hasCode {
		return fmt.Errorf("%s: %w", label, err)
	}
	named := *problem
	named.Message = label + ": " + problem.Message
	return &named
}

func asResultError(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return &plan.Error{Code: plan.ErrCancelled, Phase: plan.PhaseOpen, Message: "the work was interrupted; run the same command again to finish"}
	}
	return withCode(plan.ErrIO, plan.PhaseOpen, err)
}

func invalidRoot(format string, args ...any) error {
	return &plan.Error{Code: plan.ErrInvalidRoot, Phase: plan.PhaseOpen, Message: fmt.Sprintf(format, args...)}
}

func forgeFailed(err error) error { return withCode(plan.ErrForgeFailed, plan.PhaseCommit, err) }

func variableFailed(err error) error {
	return withCode(plan.ErrInvalidVariable, plan.PhasePrepare, err)
}
