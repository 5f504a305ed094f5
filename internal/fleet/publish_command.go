package fleet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"wvbatch/internal/fleet/census"
	"wvbatch/internal/fleet/roster"
	"wvbatch/internal/forge"
	"wvbatch/internal/report"
	"wvbatch/internal/scheduler"
	"wvbatch/internal/ui/words"
	"wvbatch/plan"
)

// PublishCommand is what some reports, or a workspace, say is ready to be published.
type PublishCommand struct {
	migrationScope
	pending []pending
}

// pending is one repository's task, which is final if it has no candidate.
type pending struct {
	task      scheduler.Task
	candidate candidate
	url       string // may be empty
	// hadFailed says that it failed before this command, and stays so.
	hadFailed bool
}

// candidate is a change that publish has yet to find.
type candidate interface {
	// publish finds it, publishes it, and completes its result.
	publish(ctx context.Context, s *session, result *report.Result, log io.Writer) error
}

// FromReports takes reports of run, whose changes are in the workspace dir, or of
// apply, whose roots are below dir.
func FromReports(ctx context.Context, spec *Spec, dir string, reports []*report.Report) (*PublishCommand, error) {
	if err := spec.Check(); err != nil {
		return nil, err
	}
	ofApply := 0
	for _, r := range reports {
		switch {
		case r.Summary == nil:
			return nil, fmt.Errorf("%s has no summary, so it was cut short; run the command that wrote it again", r.Name)
		case r.Summary.Command == "apply" && len(r.Summary.Gaps()) > 0:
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
	reviewed := newPublishCommand(spec)
	switch ofApply {
	case 0:
		return reviewed, reviewed.addReportsOfRun(dir, reports)
	case len(reports):
		return reviewed, reviewed.addUserCheckouts(ctx, dir, reports)
	}
	return nil, errors.New("some reports are of run and some of apply; publish each kind by itself")
}

func newPublishCommand(spec *Spec) *PublishCommand {
	return &PublishCommand{migrationScope: migrationScope{spec: spec}}
}

func (cmd *PublishCommand) addReportsOfRun(dir string, reports []*report.Report) error {
	if err := cmd.openWorkspace(dir); err != nil {
		return err
	}
	results := report.LatestOfEach(reports)
	// Shards each hold some of the list.
	slices.SortStableFunc(results, func(a, b *report.Result) int { return a.Index - b.Index })
	for _, result := range results {
		cmd.addStored(result)
	}
	return nil
}

// Choose leaves out the repositories of the reports that a command does not take, and
// refuses the results that the migration would no longer give.
func (cmd *PublishCommand) Choose(choice roster.Choice, forgePrefix string) error {
	if cmd.workspace == nil { // the user's checkouts need not be in the list
		choice.Members = nil
	}
	present := cmd.spec.presentRecipe()
	all := cmd.pending
	reported := make([]roster.Repository, len(all))
	cmd.pending = nil
	for i, p := range all {
		reported[i] = roster.OfResult(&p.task.Result, p.url, forgePrefix)
		listed, isTaken := choice.Take(reported[i])
		if !isTaken {
			if choice.Members == nil { // otherwise the spec says which are passed over
				cmd.passedOver = append(cmd.passedOver, reported[i])
			}
			continue
		}
		cmd.reported = append(cmd.reported, reported[i])
		if why := cmd.whyReportIsOutdated(present, &p.task.Result, listed); why != "" && p.candidate != nil {
			cmd.addOutdated(&p.task.Result, why)
		} else {
			cmd.pending = append(cmd.pending, p)
		}
	}
	return choice.CheckMatches(reported)
}

// Prepare finds what would stop every repository.
func (cmd *PublishCommand) Prepare(ctx context.Context, forges *forge.Set) error {
	if err := cmd.openReview(ctx); err != nil {
		return err
	}
	if cmd.spec.proposes() {
		if err := census.RequireTokens(forges, cmd.Remotes()); err != nil {
			return err
		}
	}
	if cmd.workspace == nil { // each of the user's checkouts may have its own identity
		return nil
	}
	return requireIdentity(ctx, cmd.workspace, cmd.Remotes())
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
func (cmd *PublishCommand) add(task scheduler.Task, c candidate, url string) {
	cmd.pending = append(cmd.pending, pending{task, c, url, c == nil && !task.Status.Succeeded()})
}

// addOutdated takes a result that is not of the migration as it is now.
func (cmd *PublishCommand) addOutdated(result *report.Result, why string) {
	task := scheduler.Task{Result: report.Result{Root: result.Root, Remote: result.Remote, Base: result.Base, DefaultBase: result.DefaultBase}}
	task.Fail(outdatedRun(why))
	cmd.pending = append(cmd.pending, pending{task: task})
}

func outdatedRun(why string) error {
	return &plan.Error{Code: plan.ErrOutdatedRun, Phase: plan.PhaseValidate, Message: why + "; repeat the run, and review it"}
}

// Remotes returns the URLs of the repositories that may be published.
func (cmd *PublishCommand) Remotes() (urls []string) {
	for _, p := range cmd.pending {
		if p.url != "" {
			urls = append(urls, p.url)
		}
	}
	return urls
}

// FailedBefore counts the repositories that had failed, and stay so.
func (cmd *PublishCommand) FailedBefore() (n int) {
	for _, p := range cmd.pending {
		if p.hadFailed {
			n++
		}
	}
	return n
}

// Stages returns those that a repository may go through.
func (cmd *PublishCommand) Stages() []string { return []string{stagePublish} }

// Tasks returns a task for each repository, and the work that publishes it.
func (cmd *PublishCommand) Tasks(services Services) (scheduler.Tasks, scheduler.Work) {
	s := cmd.newSession(services)
	s.publishesStored = true
	tasks := make(scheduler.Tasks, len(cmd.pending))
	for i, p := range cmd.pending {
		tasks[i] = p.task
	}
	return tasks, s.withLog(os.O_APPEND, cmd.publishRepository)
}

func (cmd *PublishCommand) publishRepository(ctx context.Context, s *session, t *scheduler.Task, log io.Writer) error {
	err := cmd.pending[t.Index].candidate.publish(ctx, s, &t.Result, log)
	return errors.Join(err, setDetailsAside(&t.Result))
}

// publishApproved is the way that every candidate's change goes, once it is found.
func (s *session) publishApproved(ctx context.Context, from publishSource, o *Outcome, checked []rootPlan) (err error) {
	from.forge, err = s.forgeOf(o.Remote)
	if refusal := s.checkApproval(ctx, from.repo, from.name, o, checked); refusal != nil {
		return s.holdBack(ctx, from, o, refusal)
	}
	if err != nil {
		return err
	}
	return s.publish(ctx, from, o)
}
