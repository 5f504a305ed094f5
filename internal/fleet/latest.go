package fleet

// Publishing what the workspace has, with no report.

import (
	"fmt"

	"wvbatch/internal/fleet/roster"
	"wvbatch/internal/fleet/variable"
	"wvbatch/internal/git/remote"
	"wvbatch/internal/report"
)

// FromWorkspace takes the latest outcome of each of the spec's repositories. It also
// returns the names of those that have none.
func FromWorkspace(spec *Spec, dir string) (_ *Reviewed, notRun []string, err error) {
	if err := spec.Check(); err != nil {
		return nil, nil, err
	}
	r := newReviewed(spec)
	if err := r.openWorkspace(dir); err != nil {
		return nil, nil, err
	}
	outcomes := make([]*Outcome, len(spec.Chosen))
	for i, repository := range spec.Chosen {
		if outcomes[i], err = r.latestOf(repository); err != nil {
			return nil, nil, err
		}
	}
	recipe, verifier := wantedRecipe(spec, outcomes), spec.verifierDigest()
	for i, repository := range spec.Chosen {
		o, result := outcomes[i], &report.Result{Root: repository.Name, Remote: repository.ShownURL(), Base: repository.Base}
		if o != nil {
			o.describeAnew(result)
		}
		switch {
		case r.workspace.IsUnfinished(repository.ID()):
			r.refuse(result, "its latest run was stopped, or could not fetch it")
		case o == nil:
			notRun = append(notRun, repository.Name)
		case o.Recipe != recipe, !variable.Equal(o.Variables, repository.Variables):
			r.refuse(result, madeByOtherSteps)
		case o.Ready && verifier != "" && o.Verifier != verifier:
			r.refuse(result, "its latest run did not pass the verify command that the migration has now")
		default:
			r.addKept(result)
		}
	}
	if len(r.pending) == 0 {
		return nil, nil, fmt.Errorf("the workspace %s has no run of these repositories; make the change with wvbatch run first, or, %s", dir, publishElsewhere)
	}
	return r, notRun, nil
}

// wantedRecipe is that of the spec's steps or, where it has none, that of the last run.
func wantedRecipe(spec *Spec, outcomes []*Outcome) string {
	if len(spec.Steps) > 0 {
		return spec.Recipe().Digest
	}
	last := new(Outcome)
	for _, o := range outcomes {
		if o != nil && o.Started >= last.Started {
			last = o
		}
	}
	return last.Recipe
}

// describeAnew gives the result that the run had before anything was published.
func (o *Outcome) describeAnew(result *report.Result) {
	o.Delivery = nil
	o.describe(result)
	if o.Error != nil {
		result.Status, result.Error = report.Failed, o.Error
	}
}

// latestOf returns nil if there is none. The default branch may have changed between runs.
func (r *Reviewed) latestOf(repository roster.Repository) (latest *Outcome, err error) {
	for _, text := range r.workspace.Outcomes(remote.Location(repository.URL)) {
		o, err := parseOutcome(text)
		if err != nil {
			return nil, err
		}
		isOfBase := o != nil && (o.Base == repository.Base || repository.Base == "" && o.DefaultBase)
		if isOfBase && (latest == nil || o.Started > latest.Started) {
			latest = o
		}
	}
	return latest, nil
}
