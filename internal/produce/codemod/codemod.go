// Package codemod drafts plans from what commands do to a scratch copy of a root.
package codemod

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"wvbatch/internal/git"
	"wvbatch/internal/proc"
	"wvbatch/internal/produce"
	"wvbatch/internal/produce/detect"
	"wvbatch/internal/produce/fence"
	"wvbatch/internal/produce/scratch"
	"wvbatch/internal/secret"
	"wvbatch/plan"
)

// Options describe a codemod.
type Options struct {
	// Commands are lines for the shell, which run one after another.
	Commands []string
	// Timeout limits each command, unless it is zero.
	Timeout time.Duration
	// Log receives each command and its output, unless it is nil.
	Log io.Writer
	// Name is the root's, which the commands get as WVBATCH_ROOT.
	Name string

	// AllowDeleteAll lets [Draft] plan the deletion of all the files of a checkout.
	AllowDeleteAll bool
	// TellIgnored, unless it is nil, gets the new files that git's ignore rules keep out of a draft.
	TellIgnored func(names []string)

	prelude string // goes before each command
}

// ErrDeletesEverything refuses a change that leaves a repository without a file.
var ErrDeletesEverything = errors.New("the change deletes every file; if that is meant, add --allow-delete-all")

// Draft runs the commands in a copy of the tree. If one fails, the error is a
// [plan.ErrCommandFailed] with the end of its output.
func Draft(ctx context.Context, tree *produce.Tree, o Options) (*produce.Draft, error) {
	copied, err := scratch.New(ctx, tree)
	if err != nil {
		return nil, err
	}
	defer copied.Close()
	if copied.HasStrictUmask {
		// Otherwise nothing would show which files a command means to be private.
		o.prelude = "umask go+rx; "
	}
	links, err := copied.Place().Around(ctx, func() error { return o.Run(ctx, copied.Dir(), copied.Env()) })
	if err != nil {
		return nil, err
	}
	draft := produce.NewDraft(tree, Origin("a copy of the root"))
	NoteLinks(draft, &copied.Baseline, links)
	found, err := copied.AddChanges(ctx, draft)
	if len(found.Ignored) > 0 && o.TellIgnored != nil {
		o.TellIgnored(found.Ignored)
	}
	if found.LeavesNoFile && !o.AllowDeleteAll {
		return nil, ErrDeletesEverything
	}
	return draft, err
}

// NoteLinks gives a draft and its baseline what a fence has found.
func NoteLinks(draft *produce.Draft, baseline *detect.Baseline, links fence.Findings) {
	if links.Telltale != "" {
		baseline.Telltales = append(baseline.Telltales, links.Telltale)
	}
	for _, link := range links.Cut {
		if name := baseline.FromRoot(link); !detect.IsOutside(name) {
			draft.Doubt(produce.NotSearched(name, fence.ErrTooLarge))
		}
	}
	for _, link := range links.WrittenThrough {
		draft.Refuse(produce.Note{Path: baseline.FromRoot(link),
			Reason: "the command changes files through this link, which leads out of the root; have it skip the link, or make the target a root of its own"})
	}
}

// Origin describes the plan of commands that ran in some place. The commands stay
// out of it, since they may name secrets or local paths.
func Origin(place string) produce.Origin {
	return produce.Origin{
		Operation: "run_codemod", Provenance: plan.LexicalExact, Backend: "exec",
		Scope: plan.Scope{Kind: "COMMAND", Value: "what the commands changed in " + place + ", without the files that git ignores"},
	}
}

// Run runs the commands in a directory, with env added to their environment.
func (o Options) Run(ctx context.Context, dir string, env []string) error {
	command := proc.Command{
		Dir: dir, Env: append(env, "WVBATCH_ROOT="+o.Name), Unset: append([]string{"OLDPWD"}, git.Locating...),
		Log: o.Log, Timeout: o.Timeout, TimeoutFlag: "--timeout", KillDaemons: true,
	}
	for i, line := range o.Commands {
		command.Shell = o.prelude + line
		if len(o.Commands) > 1 {
			command.Name = fmt.Sprintf("command %d of %d", i+1, len(o.Commands))
		}
		if o.Log != nil {
			fmt.Fprintf(o.Log, "$ %s\n", secret.Mask(line))
		}
		if err := command.Run(ctx); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			return &plan.Error{Code: plan.ErrCommandFailed, Phase: plan.PhasePrepare, Message: err.Error(), Err: err}
		}
	}
	return nil
}
