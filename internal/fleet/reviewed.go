package fleet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"wvbatch/internal/report"
	"wvbatch/internal/run"
	"wvbatch/internal/ui/words"
)

// Reviewed is what some reports say is ready to be published.
type Reviewed struct {
	spec    *Spec
	remotes []string
	tasks   run.Tasks
	// candidates has one for each task that is not final.
	candidates   map[int]candidate
	failedBefore int
}

// candidate is a change that publish has yet to find.
type candidate interface {
	// publish finds it, publishes it, and completes its result.
	publish(ctx context.Context, s *session, result *report.Result, log io.Writer) error
}

// FromReports takes reports of run, whose changes are in the workspace dir, or of
// apply, whose roots are below dir.
func FromReports(ctx context.Context, spec *Spec, dir string, reports []*report.Report) (*Reviewed, error) {
	if err := spec.Check(); err != nil {
		return nil, err
	}
	ofApply := 0
	for _, r := range reports {
		switch {
		case r.Summary == nil:
			return nil, fmt.Errorf("%s has no summary, so it was cut short; run the command that wrote it again", r.Name)
		case r.Summary.Command == "apply" && (r.Summary.Interrupted || r.Summary.Error != ""):
			return nil, fmt.Errorf("%s does not cover all of its input, so a root may have only some of its plans; run apply again", r.Name)
		case r.Summary.Command == "apply":
			ofApply++
		case !r.Summary.OfRepositories():
			return nil, fmt.Errorf("%s is a report of %q; publish takes one of run or apply", r.Name, r.Summary.Command)
		}
	}
	if err := requireShardsOfOneRecipe(reports); err != nil {
		return nil, err
	}
	reviewed := &Reviewed{spec: spec, candidates: map[int]candidate{}}
	switch ofApply {
	case 0:
		return reviewed, reviewed.addFromWorkspace(dir, reports)
	case len(reports):
		return reviewed, reviewed.addOwnCheckouts(ctx, dir, reports)
	}
	return nil, errors.New("some reports are of run and some of apply; publish each kind by itself")
}

func requireShardsOfOneRecipe(reports []*report.Report) error {
	var shards []*report.Report
	for _, r := range reports {
		if r.Summary.Shard == nil {
			continue
		}
		for _, other := range shards {
			if report.AreOfOtherRecipes(r, other) {
				return fmt.Errorf("%s and %s are shards of different changes; run every shard with the same steps", words.Line(other.Name), words.Line(r.Name))
			}
		}
		shards = append(shards, r)
	}
	return nil
}

// add takes a task, which is final if c is nil. url may be empty.
func (r *Reviewed) add(task run.Task, c candidate, url string) {
	if c != nil {
		r.candidates[len(r.tasks)] = c
	}
	if c == nil && !task.Status.Succeeded() {
		r.failedBefore++
	}
	if url != "" {
		r.remotes = append(r.remotes, url)
	}
	r.tasks = append(r.tasks, task)
}

// Remotes returns the URLs of the repositories that may be published.
func (r *Reviewed) Remotes() []string { return r.remotes }

// FailedBefore counts the repositories that had failed, and stay so.
func (r *Reviewed) FailedBefore() int { return r.failedBefore }

// Stages returns those that a repository may go through.
func (r *Reviewed) Stages() []string { return []string{stagePublish} }

// Tasks returns a task for each repository, and the step that publishes it.
func (r *Reviewed) Tasks(services Services) (run.Tasks, run.Step) {
	s := newSession(r.spec, services)
	return r.tasks, func(ctx context.Context, t *run.Task) error {
		if s.skipIfStopped(&t.Result) {
			return nil
		}
		return s.withLog(ctx, t.Root, os.O_APPEND, func(log io.Writer) error {
			err := r.candidates[t.Index].publish(ctx, s, &t.Result, log)
			return errors.Join(err, release(&t.Result))
		})
	}
}

// publishApproved is the way that every candidate's change goes, once it is found.
func (s *session) publishApproved(ctx context.Context, from source, o *Outcome, checked []rootPlan) (err error) {
	from.forge, err = s.forgeOf(o.Remote)
	if refusal := s.approve(ctx, from.repo, from.name, o, checked); refusal != nil {
		return s.holdBack(ctx, from, o, refusal)
	}
	if err != nil {
		return err
	}
	return s.publish(ctx, from, o)
}
