package fleet

// Publishing what the workspace has, with no report.

import (
	"cmp"
	"fmt"

	"wvbatch/internal/fleet/roster"
	"wvbatch/internal/fleet/variable"
	"wvbatch/internal/fleet/workspace"
	"wvbatch/internal/git/remote"
	"wvbatch/internal/report"
	"wvbatch/internal/scheduler"
)

// FromWorkspace takes the latest outcome of each of the spec's repositories. It also
// returns the names of those that have none.
func FromWorkspace(spec *Spec, dir string) (_ *PublishCommand, notRun []string, err error) {
	if err := spec.Check(); err != nil {
		return nil, nil, err
	}
	r := newPublishCommand(spec)
	if err := r.openWorkspace(dir); err != nil {
		return nil, nil, err
	}
	outcomes, err := latestOfEach(r.workspace, spec.Chosen)
	if err != nil {
		return nil, nil, err
	}
	present := spec.presentRecipe()
	if len(spec.Steps) == 0 {
		present.Digest = lastRecipe(outcomes)
	}
	for i, repository := range spec.Chosen {
		if !r.addLatest(repository, outcomes[i], present) {
			notRun = append(notRun, repository.Name)
		}
	}
	if len(r.pending) == 0 {
		return nil, nil, fmt.Errorf("the workspace %s has no run of these repositories; make the change with wvbatch run first, or, %s", dir, publishElsewhere)
	}
	return r, notRun, nil
}

// addLatest takes a repository's outcome, which may be nil, and reports whether there is anything to say of it.
func (cmd *PublishCommand) addLatest(repository roster.Repository, o *Outcome, present presentRecipe) bool {
	result := &report.Result{Root: repository.Name, Remote: repository.ShownURL(), Base: repository.Base, Status: report.Unchanged}
	// A run keeps no outcome where ready-made jobs leave nothing to fetch.
	steps, err := stepsFor(cmd.spec.Steps, repository.Name, false)
	if len(cmd.spec.Steps) > 0 && len(steps) == 0 {
		task := scheduler.Task{Result: *result}
		if err != nil {
			task.Fail(err)
		}
		cmd.add(task, nil, "")
		return true
	}
	if isUnfinished(cmd.workspace, repository) {
		cmd.addOutdated(result, unfinishedRun)
		return true
	}
	if o == nil {
		return false
	}
	o.describeUnpublished(result)
	if why := present.whyOutdated(o, repository); why != "" {
		cmd.addOutdated(result, why)
	} else {
		cmd.addStored(result)
	}
	return true
}

const unfinishedRun = "its latest run was stopped, or could not fetch it"

// isUnfinished also serves a repository that is known from its outcome, and so by its base's name.
func isUnfinished(w *workspace.Workspace, repository roster.Repository) bool {
	return w.IsUnfinished(repository.ID()) || repository.IsDefaultBase && w.IsUnfinished(remote.ID(repository.URL, ""))
}

// presentRecipe is what an outcome must have been made by. Its Digest is empty if any steps will do.
type presentRecipe struct {
	Recipe
	verifier string
}

func (s *Spec) presentRecipe() presentRecipe {
	present := presentRecipe{verifier: s.verifierDigest()}
	if len(s.Steps) > 0 {
		present.Recipe = s.Recipe()
	}
	return present
}

func (p presentRecipe) whyOutdated(o *Outcome, listed roster.Repository) string {
	switch {
	case p.Digest != "" && o.Recipe != p.Digest:
		return cmp.Or(p.Mismatch(o.RecipeTag, listed.Values("")), otherSteps)
	case !variable.Equal(o.Variables, listed.Variables):
		return otherSteps
	case o.Ready && p.verifier != "" && o.Verifier != p.verifier:
		return "its latest run did not pass the verify command that the migration has now"
	}
	return ""
}

// whyReportIsOutdated takes from the workspace what a result does not tell.
func (cmd *PublishCommand) whyReportIsOutdated(present presentRecipe, result *report.Result, listed roster.Repository) string {
	if cmd.workspace == nil {
		return ""
	}
	o := &Outcome{Recipe: result.Recipe, Variables: result.Variables}
	if present.verifier != "" {
		// Publishing tells of an error, or of another change in the workspace.
		if latest, _ := latestOf(cmd.workspace, roster.Repository{URL: result.Remote, Base: result.Base}); latest != nil {
			o.Ready, o.Verifier = latest.Ready, latest.Verifier
		}
	}
	return present.whyOutdated(o, listed)
}

// lastRecipe keeps a command without steps from publishing the results of different ones together.
func lastRecipe(outcomes []*Outcome) string {
	last := new(Outcome)
	for _, o := range outcomes {
		if o != nil && o.Started >= last.Started {
			last = o
		}
	}
	return last.Recipe
}

// describeUnpublished gives the result that the run had before anything was published.
func (o *Outcome) describeUnpublished(result *report.Result) {
	o.Delivery = nil
	o.describe(result)
	if o.Error != nil {
		result.Status, result.Error = report.Failed, o.Error
	}
}

func latestOfEach(w *workspace.Workspace, repositories []roster.Repository) (outcomes []*Outcome, err error) {
	outcomes = make([]*Outcome, len(repositories))
	for i, repository := range repositories {
		outcomes[i], err = latestOf(w, repository)
		if err != nil {
			return nil, err
		}
	}
	return outcomes, nil
}

// latestOf returns nil if there is none. The default branch may have changed between runs.
func latestOf(w *workspace.Workspace, repository roster.Repository) (latest *Outcome, err error) {
	for _, text := range w.Outcomes(remote.Location(repository.URL)) {
		o, err := parseOutcome(text)
		if err != nil {
			return nil, err
		}
		if o == nil {
			continue
		}
		isOfBase := o.Base == repository.Base || repository.Base == "" && o.DefaultBase
		isLater := latest == nil || o.Started > latest.Started
		if isOfBase && isLater {
			latest = o
		}
	}
	return latest, nil
}
