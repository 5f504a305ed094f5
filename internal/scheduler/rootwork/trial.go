package rootwork

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"wvbatch/commit"
	"wvbatch/internal/fs/tree"
	"wvbatch/internal/git"
	"wvbatch/internal/planformat/decode"
	"wvbatch/internal/proc"
	"wvbatch/internal/produce"
	"wvbatch/internal/produce/fence"
	"wvbatch/internal/produce/scratch"
	"wvbatch/internal/report"
	"wvbatch/internal/scheduler"
	"wvbatch/plan"
	"wvbatch/validate"
)

// Trials runs the verify command for check, in scratch copies of the roots. A
// copy has the earlier plans of the input too, as the root would have under apply.
type Trials struct {
	engine   *commit.Engine
	verifier *proc.Verifier
	limits   plan.Limits
	mostIdle int

	mu     sync.Mutex
	passed passedPlans
	idle   []*trialCopy // oldest first, kept in case their series goes on
}

// trialCopy is a scratch copy with some of the passed plans applied.
type trialCopy struct {
	*scratch.Copy
	original *produce.Tree
	top      string // the directory that it is a copy of
	series   *commit.Series
	next     int // the first passed plan that it has not seen
	// plannedLinks are those that plans have written, from the top of the copy.
	plannedLinks []string
}

// NewTrials returns trials for so many roots at once. Close them after use.
func NewTrials(verifier *proc.Verifier, limits plan.Limits, workers int) (*Trials, error) {
	engine, err := commit.New(commit.Options{Limits: limits, Workers: workers, NoSync: true})
	return &Trials{engine: engine, verifier: verifier, limits: limits, mostIdle: workers}, err
}

// Close removes the copies.
func (tr *Trials) Close() {
	for _, c := range tr.idle {
		c.close()
	}
	tr.passed.close()
}

func (c *trialCopy) close() {
	c.Close()
	c.original.Close()
}

// After returns the work that runs check, and tries each plan that is ready.
func (tr *Trials) After(check scheduler.Work) scheduler.Work {
	return func(ctx context.Context, t *scheduler.Task) error {
		if err := check(ctx, t); err != nil || t.Status != report.Ready {
			return err
		}
		err := tr.try(ctx, t)
		if err != nil {
			t.Patch = nil // the diff for git apply holds only what apply would do
		}
		return asTrialError(ctx, err)
	}
}

func (tr *Trials) try(ctx context.Context, t *scheduler.Task) error {
	c, err := tr.takeCopy(ctx, t.Dir)
	if err != nil {
		return err
	}
	err = tr.catchUp(ctx, c)
	if err == nil {
		verifier := *tr.verifier
		verifier.Command.Env = c.Env()
		verifier.Command.Unset = append([]string{"OLDPWD"}, git.Locating...)
		err = c.apply(ctx, t.Dir, t.Plan, func(ctx context.Context, changes []commit.Change) error {
			place := c.Place()
			place.Links = slices.Compact(slices.Sorted(slices.Values(append(place.Links, c.plannedLinks...))))
			links, err := place.Around(ctx, func() error {
				return verifier.Run(ctx, targetOf(t, filepath.Join(c.Dir(), c.relativePath(t.Dir)), changes))
			})
			if len(links.Cut) > 0 {
				t.Message = report.ListSome(links.Cut) + ": " + fence.ErrTooLarge.Error()
			}
			return err
		})
	}
	if err != nil {
		c.close()
		return err
	}
	return tr.markPassed(c, t)
}

// takeCopy returns a copy of a directory or, if a plan has passed for one around it, of that.
func (tr *Trials) takeCopy(ctx context.Context, dir string) (c *trialCopy, err error) {
	tr.mu.Lock()
	top := tr.passed.outermost(dir)
	if i := slices.IndexFunc(tr.idle, func(c *trialCopy) bool { return c.top == top }); i >= 0 {
		c = tr.idle[i]
		tr.idle = slices.Delete(tr.idle, i, i+1)
	}
	tr.mu.Unlock()
	if c != nil {
		return c, nil
	}
	c = &trialCopy{top: top, series: tr.engine.NewSeries()}
	c.original, err = produce.Open(top, produce.Options{Limits: tr.limits})
	if err != nil {
		return nil, err
	}
	c.Copy, err = scratch.New(ctx, c.original)
	if err != nil {
		c.original.Close()
		return nil, err
	}
	return c, nil
}

// markPassed notes that a task's plan has passed, and keeps the copy for a while.
func (tr *Trials) markPassed(c *trialCopy, t *scheduler.Task) error {
	tr.mu.Lock()
	// A copy that has missed a plan of another root inside it is of no further use.
	missed := slices.ContainsFunc(tr.passed.list[c.next:], func(p passedPlan) bool { return c.covers(p.dir) })
	err := tr.passed.add(t.Dir, t.Plan)
	c.next = len(tr.passed.list)
	if !missed {
		tr.idle = append(tr.idle, c)
		c = nil
		if len(tr.idle) > tr.mostIdle {
			c, tr.idle = tr.idle[0], tr.idle[1:]
		}
	}
	tr.mu.Unlock()
	if c != nil {
		c.close()
	}
	return err
}

func (tr *Trials) catchUp(ctx context.Context, c *trialCopy) error {
	tr.mu.Lock()
	passed := tr.passed.list[c.next:]
	tr.mu.Unlock()
	c.next += len(passed)
	for _, earlier := range passed {
		if !c.covers(earlier.dir) {
			continue
		}
		p, err := earlier.load(tr.limits)
		if err == nil {
			err = c.apply(ctx, earlier.dir, p, nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *trialCopy) covers(dir string) bool {
	return tree.Within(filepath.ToSlash(dir), filepath.ToSlash(c.top))
}

// relativePath returns the path from the top of the copy to a directory that it covers.
func (c *trialCopy) relativePath(dir string) string {
	rel, _ := filepath.Rel(c.top, dir)
	return filepath.ToSlash(rel)
}

func (c *trialCopy) apply(ctx context.Context, dir string, p *validate.Plan, verify func(context.Context, []commit.Change) error) error {
	root := filepath.Join(c.Dir(), c.relativePath(dir))
	if err := os.MkdirAll(root, 0o777); err != nil {
		return err
	}
	for _, op := range decode.Open(p).Operations {
		if op.Symlink && op.To != "" {
			c.plannedLinks = append(c.plannedLinks, path.Join(c.Root, c.relativePath(dir), op.To))
		}
		if op.From != "" {
			if err := c.copyIgnoredFile(path.Join(c.relativePath(dir), op.From)); err != nil {
				return err
			}
		}
	}
	_, err := c.series.Apply(ctx, root, p, nil, verify)
	return err
}

// copyIgnoredFile adds a file that a plan reads, if the copy lacks it because git ignores it.
func (c *trialCopy) copyIgnoredFile(name string) error {
	top, err := os.OpenRoot(c.Dir())
	if err != nil {
		return err
	}
	defer top.Close()
	if _, err := top.Lstat(name); !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	file, err := c.original.ReadEntry(name)
	if err == nil {
		err = top.MkdirAll(path.Dir(name), 0o777)
	}
	switch {
	case err != nil:
		return err
	case file.Symlink:
		return top.Symlink(string(file.Data), name)
	case file.Executable:
		return top.WriteFile(name, file.Data, 0o755)
	}
	return top.WriteFile(name, file.Data, 0o644)
}

// asTrialError keeps what went wrong in a copy from being taken for trouble in the root.
func asTrialError(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return &plan.Error{Code: plan.ErrCancelled, Phase: plan.PhaseDryRun, Err: ctx.Err(), Message: "the work was interrupted; run it again to finish"}
	}
	for cause := err; cause != nil; cause = errors.Unwrap(cause) {
		if problem, ok := errors.AsType[*plan.Error](cause); ok && problem.Code == plan.ErrVerifyFailed {
			return &plan.Error{Code: problem.Code, Phase: plan.PhaseDryRun, Path: problem.Path, Message: problem.Message}
		}
	}
	return &plan.Error{Code: plan.ErrIO, Phase: plan.PhaseDryRun, Message: "the plan could not be tried in a scratch copy: " + err.Error()}
}
