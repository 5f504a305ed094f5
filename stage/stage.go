// Package stage works out what a plan would do to a directory, and changes nothing.
// It is the step that package commit runs before it writes.
package stage

import (
	"context"
	"io/fs"
	"path"
	"runtime"
	"slices"
	"strings"

	"wvbatch/internal/fs/pool"
	"wvbatch/internal/fs/portable"
	"wvbatch/internal/fs/tree"
	"wvbatch/internal/fs/vfs"
	"wvbatch/internal/planformat/decode"
	"wvbatch/internal/transaction/staging"
	"wvbatch/plan"
	"wvbatch/validate"
)

// Transition is what happens to one path. A side is nil if nothing is there.
type Transition struct {
	Path          string
	Before, After *File
}

// File describes a regular file or a symbolic link. A link's contents are its target.
type File struct {
	SHA256     string
	Size       int64
	Executable bool
	LinkTarget string // "" for a regular file
}

// LinkLeavesRoot reports whether the path becomes a link that may lead out of the
// root, or into its .git or .weavatrix.
func (t Transition) LinkLeavesRoot() bool {
	if t.After == nil || t.After.LinkTarget == "" {
		return false
	}
	names := strings.Split(t.After.LinkTarget, "/")
	if names[0] == "" {
		return true
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" || name == "." })
	for dir := path.Dir(t.Path); len(names) > 0 && names[0] == ".."; dir, names = path.Dir(dir), names[1:] {
		if dir == "." {
			return true
		}
	}
	// Where ".." follows a name, that may be a link itself.
	return slices.Contains(names, "..") || slices.ContainsFunc(names, portable.Reserved)
}

// Options adjust [Preview]. The zero Options are the defaults.
type Options struct {
	Limits plan.Limits
	// Output, if set, gets the contents of each file or link that the plan writes,
	// which it must not keep. Several goroutines call it at once, and may have
	// done so before another file fails the plan.
	Output func(path string, contents []byte) error
}

// Preview checks a plan against a tree, and returns a transition for each of its
// paths, in portable path order. It refuses what an apply would, with a
// [*plan.Error], except that it ignores permissions to write. Links are seen only
// if root is an [fs.ReadLinkFS].
func Preview(ctx context.Context, root fs.FS, p *validate.Plan, options Options) ([]Transition, error) {
	inner, err := staging.Unseal(decode.Open(p))
	if err != nil {
		return nil, err
	}
	view, err := tree.NewView(vfs.FromFS(root))
	if err != nil {
		return nil, &plan.Error{Code: plan.ErrInvalidRoot, Phase: plan.PhaseOpen, Err: err, Message: "the tree cannot be read: " + err.Error()}
	}
	sink := staging.SinkFunc(func(step *staging.Step) error {
		if options.Output == nil || step.Output == nil {
			return nil
		}
		contents, err := step.Output.Bytes()
		if err != nil {
			return err
		}
		return options.Output(inner.Slots[step.Output.Slot].Path, contents)
	})
	outcome, err := staging.New(options.Limits, pool.Workers(runtime.GOMAXPROCS(0))).Run(ctx, inner, view, sink.Shared)
	if err != nil {
		return nil, staging.InPhase(plan.PhaseDryRun, err)
	}
	transitions := make([]Transition, len(outcome.Files))
	for i, file := range outcome.Files {
		before, after := staging.Describe[File](outcome, i)
		transitions[i] = Transition{file.Path, before, after}
	}
	return transitions, nil
}
