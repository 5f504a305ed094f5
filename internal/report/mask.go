package report

import (
	"maps"
	"slices"

	"wvbatch/internal/secret"
)

// Mask hides the secrets in all that a result says. What identifies it, such as its
// root and its branch, stays as it is, since later commands go by that.
func (r *Result) Mask() {
	r.Message = secret.Mask(r.Message)
	r.Diff = secret.MaskValues(r.Diff)
	r.ID = secret.MaskValues(r.ID)
	r.Remote = secret.MaskLogins(r.Remote)
	r.Ignored = maskEach(r.Ignored)
	r.OutsideLinks = maskEach(r.OutsideLinks)
	r.Variables = maps.Clone(r.Variables) // the list has them too
	for key, value := range r.Variables {
		r.Variables[key] = secret.MaskValues(value)
	}
	for i := range r.Changes {
		change := &r.Changes[i]
		change.Path = secret.MaskValues(change.Path)
		change.Before.mask()
		change.After.mask()
	}
	if r.PullRequest != nil {
		for i, check := range r.PullRequest.FailedChecks {
			r.PullRequest.FailedChecks[i] = Check{secret.Mask(check.Name), secret.Mask(check.URL)}
		}
	}
	if r.Error != nil {
		problem := *r.Error // other results may share it
		problem.Message = secret.Mask(problem.Message)
		problem.Path = secret.MaskValues(problem.Path)
		problem.Pointer = secret.MaskValues(problem.Pointer)
		r.Error = &problem
	}
}

func (f *FileState) mask() {
	if f != nil && f.Symlink {
		f.Target = secret.MaskValues(f.Target)
	}
}

func maskEach(names []string) []string {
	masked := slices.Clone(names)
	for i, name := range names {
		masked[i] = secret.MaskValues(name)
	}
	return masked
}
