package mcp

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"wvbatch/internal/produce"
	"wvbatch/internal/produce/rename"
	"wvbatch/internal/secret"
	"wvbatch/plan"
)

// withAdvice adds to an error of the engine what an agent should do next. The
// engine's own message speaks to someone at a command line.
func withAdvice(err error) error {
	problem, ok := errors.AsType[*plan.Error](err)
	if !ok {
		return err
	}
	return fmt.Errorf("%w\nNext: %s", err, advice(problem))
}

func advice(problem *plan.Error) string {
	if problem.RecoveryRequired || problem.Code == plan.ErrRecoveryRequired {
		return "the root holds an unfinished transaction. Do not edit its files. Ask the user to run wvbatch recover on it."
	}
	const untouched = "nothing was changed. "
	switch problem.Code {
	case plan.ErrSourceHashMismatch, plan.ErrConcurrentModification, plan.ErrPathExists, plan.ErrPathMissing, plan.ErrEditRejected:
		return untouched + "The plan does not fit the files as they are now. Read them, and plan again."
	case plan.ErrVerifyFailed:
		return "the files were restored. Correct the change so that the verify command passes, and plan again."
	case plan.ErrSecretAdded:
		return untouched + "Plan the change without that value, and have the code read it from the environment."
	case plan.ErrRootBusy:
		return untouched + "Another process is changing this root. Wait for it, and plan again."
	case plan.ErrPathEscape, plan.ErrInvalidRoot:
		return untouched + "Give a root that exists inside the server's directory, or leave root out."
	case plan.ErrUndoNotFound:
		return untouched + "Give an undoId from apply, with the root that apply returned."
	case plan.ErrUndoConflict:
		return untouched + "Undo later changes first, or plan the reverse change."
	case plan.ErrUndoStoreFull:
		return untouched + "Ask the user to free room with wvbatch undo discard, or to start the server with a higher --limit. Then plan again."
	case plan.ErrPlanTooLarge, plan.ErrSourceTooLarge, plan.ErrTransactionTooLarge, plan.ErrEvidenceTooLarge:
		return untouched + "Plan the change in parts, or ask the user to start the server with a higher --limit."
	}
	if problem.Phase == plan.PhaseValidate {
		return untouched + "Correct what the message names, and call again."
	}
	return untouched + "Remove the cause and plan again, or tell the user."
}

// inToolWords rewords a producer's error, which names the flags of its command.
func inToolWords(err error) error {
	if _, coded := errors.AsType[*plan.Error](err); coded && !errors.Is(err, produce.ErrNothingToChange) {
		return err
	}
	next := "there is no plan, and nothing was changed. Correct the arguments, and call again."
	if _, unexplained := errors.AsType[*rename.UnexplainedError](err); unexplained {
		next = "read each place. To plan the rename without them, call again with allowPartial, and change them yourself afterwards."
	} else if errors.Is(err, produce.ErrNothingToChange) {
		next = "compare the arguments with the files. The change may be there already."
	}
	return fmt.Errorf("%s\nNext: %s", flagsAsArguments(err.Error()), next)
}

func flagsAsArguments(text string) string {
	return strings.NewReplacer(
		"--allow-partial", "allowPartial", "--allow-empty", "allowEmpty", "--weavatrix-only", "weavatrixOnly", "--strings", "strings",
		"--literal", "literal", "--regex", "regex", "--with", "with", "--word", "word", "--include", "include", "--exclude", "exclude",
		"--escapes", "escapes", "--strip", "strip", "--at", "at", "--to", "to", "--root", "root",
	).Replace(text)
}

// maskingErrors also covers those of the SDK, which quote arguments.
func maskingErrors(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		result, err := next(ctx, method, request)
		if call, isCall := result.(*sdk.CallToolResult); isCall && call != nil && call.IsError {
			for _, content := range call.Content {
				if text, isText := content.(*sdk.TextContent); isText {
					text.Text = secret.Mask(text.Text)
				}
			}
		}
		if err != nil && secret.In([]byte(err.Error())) {
			err = &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: secret.Mask(err.Error())}
		}
		return result, err
	}
}
