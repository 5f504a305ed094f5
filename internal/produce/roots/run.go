package roots

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"unicode/utf8"

	"wvbatch/internal/produce"
	"wvbatch/internal/report"
	"wvbatch/internal/scheduler"
)

// Outcome is what became of one root.
type Outcome struct {
	// Root is "" for the one root of a run without --roots.
	Root   string
	Result *produce.Result
	// Err is [produce.ErrNothingToChange] for a root that needs no job.
	Err error
}

// Planner runs a producer on roots below Base.
type Planner struct {
	Base    produce.Location
	Options produce.Options
	Workers int
	// AllowEmpty gives a record to a root with nothing to change.
	AllowEmpty bool
	Plan       func(ctx context.Context, root string, tree *produce.Tree) (*produce.Result, error)
}

// Run plans the roots in parallel. In their order, it writes a job for each
// that changes and an error record for each that fails, and calls tell.
func (p Planner) Run(ctx context.Context, roots []string, out io.Writer, tell func(Outcome)) error {
	tasks := make(scheduler.Tasks, len(roots))
	for i, root := range roots {
		tasks[i].Root = root
	}
	outcomes := make([]*Outcome, len(roots))
	work := func(ctx context.Context, task *scheduler.Task) error {
		outcomes[task.Index] = new(p.planRoot(ctx, task.Root))
		return nil
	}
	records := writer{out: out}
	emit := func(task *scheduler.Task) error {
		outcome := *cmp.Or(outcomes[task.Index], &Outcome{Root: task.Root, Err: task.Error})
		outcomes[task.Index] = nil // its plan may be large
		if ctx.Err() != nil || records.err != nil {
			return records.err
		}
		if p.AllowEmpty || !errors.Is(outcome.Err, produce.ErrNothingToChange) {
			records.write(outcome.members()...)
		}
		if records.err == nil {
			tell(outcome)
		}
		return records.err
	}
	// A few roots may pass a slow one. Each holds its plan in memory until its turn.
	options := scheduler.Options{MaxRoots: p.Workers, Ahead: 4 * p.Workers}
	if err := scheduler.Run(ctx, tasks, work, options, scheduler.Output{Emit: emit}, report.NewSummary("plan")); err != nil {
		return err
	}
	if ctx.Err() != nil {
		records.write(member("error", "wvbatch plan was interrupted before it had planned every root"))
	}
	return errors.Join(ctx.Err(), records.close())
}

func (p Planner) planRoot(ctx context.Context, root string) Outcome {
	tree, err := p.open(root)
	if err != nil {
		return Outcome{Root: root, Err: err}
	}
	defer tree.Close()
	result, err := p.Plan(ctx, root, tree)
	return Outcome{root, result, cmp.Or(tree.Unsettled(), err)}
}

// open holds a root to the rules that apply has for a job's.
func (p Planner) open(root string) (*produce.Tree, error) {
	if !utf8.ValidString(root) {
		return nil, errors.New("a job cannot name a root that is not UTF-8; rename the directory, or plan it alone with --root")
	}
	tree, err := produce.Open(filepath.Join(p.Base.Dir(), root), p.Options)
	if err != nil {
		return nil, err
	}
	if place, err := p.Base.Rel(tree.Dir()); err != nil || produce.InReserved(place) {
		tree.Close()
		return nil, fmt.Errorf("the root %q leads out of --root, or into .git or .weavatrix", root)
	}
	return tree, nil
}
