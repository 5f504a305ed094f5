package report

import (
	"slices"

	"wvbatch/internal/git/remote"
)

// subjectKey is what a result is about: a repository and its base or, where it names
// no remote, a root.
type subjectKey struct {
	repo remote.RepoID
	root string
}

// RepoID returns the identity of a result that names a remote.
func (r *Result) RepoID() remote.RepoID { return remote.ID(r.Remote, r.Base) }

// MayBeOfDefaultBase reports whether a list that names no base could have led to the
// result. Those of 1.1.0 name no recipe, and do not say which branch is the default.
func (r *Result) MayBeOfDefaultBase() bool { return r.DefaultBase || r.Recipe == "" }

// subjectIndex tells which results of some reports are about the same thing. A failure
// may have come before the default branch or the remote was known. It is about the
// one that the other results show.
type subjectIndex struct {
	defaultBases map[string]string                 // by location
	likelyBases  map[string]string                 // the same, as results of 1.1.0 suggest
	repos        map[string]map[remote.RepoID]bool // by root
}

// subjectsOf learns from all the results of some reports.
func subjectsOf(reports []*Report) *subjectIndex {
	s := &subjectIndex{defaultBases: map[string]string{}, likelyBases: map[string]string{}, repos: map[string]map[remote.RepoID]bool{}}
	var located []*Result
	for _, r := range reports {
		for _, result := range r.Results {
			if result.Remote == "" {
				continue
			}
			located = append(located, result)
			switch location := result.RepoID().Location; {
			case result.Base == "":
			case result.DefaultBase:
				s.defaultBases[location] = result.Base
			case result.MayBeOfDefaultBase():
				s.likelyBases[location] = result.Base
			}
		}
	}
	for _, result := range located {
		if s.repos[result.Root] == nil {
			s.repos[result.Root] = map[remote.RepoID]bool{}
		}
		s.repos[result.Root][s.of(result).repo] = true
	}
	return s
}

// of returns the subject of one of those results.
func (s *subjectIndex) of(r *Result) subjectKey {
	if r.Remote != "" {
		id := r.RepoID()
		if id.Base == "" {
			id.Base = s.defaultBases[id.Location]
		}
		if id.Base == "" && r.Recipe == "" {
			id.Base = s.likelyBases[id.Location]
		}
		return subjectKey{repo: id}
	}
	if repos := s.repos[r.Root]; len(repos) == 1 {
		for id := range repos {
			return subjectKey{repo: id}
		}
	}
	return subjectKey{root: r.Root}
}

func (s *subjectIndex) group(results []*Result) map[subjectKey][]*Result {
	grouped := map[subjectKey][]*Result{}
	for _, result := range results {
		subject := s.of(result)
		grouped[subject] = append(grouped[subject], result)
	}
	return grouped
}

// CountUnproposed returns the number of subjects that have only failed in some reports, with no pull request.
func CountUnproposed(reports []*Report) (n int) {
	gotFurther := func(r *Result) bool { return r.PullRequest != nil || r.Status.Succeeded() }
	for _, results := range subjectsOf(reports).group(slices.Concat(resultsOfEach(reports)...)) {
		if !slices.ContainsFunc(results, gotFurther) {
			n++
		}
	}
	return n
}
