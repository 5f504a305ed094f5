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
	recipe, verifier := spec.Recipe(), spec.verifierDigest()
	for _, repository := range spec.Chosen {
		o, err := r.latestOf(repository)
		if err != nil {
			return nil, nil, err
		}
		if o == nil {
			notRun = append(notRun, repository.Name)
			continue
		}
		result := &report.Result{Root: repository.Name}
		o.Delivery = nil // it is found out again
		o.describe(result)
		if o.Error != nil {
			result.Status, result.Error = report.Failed, o.Error
		}
		hasOtherSteps := len(spec.Steps) > 0 && o.Recipe != recipe.Digest
		switch {
		case hasOtherSteps, !variable.Equal(o.Variables, repository.Variables):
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
