package fleet

import (
	"context"
	"slices"

	"wvbatch/internal/fleet/census"
	"wvbatch/internal/fleet/roster"
	"wvbatch/internal/fleet/workspace"
	"wvbatch/internal/git/remote"
	"wvbatch/internal/review/decision"
)

// migrationScope is all that a command knows of the repositories in which its migration may
// have a pull request.
type migrationScope struct {
	spec      *Spec
	workspace *workspace.Workspace // nil in the user's own checkouts
	review    *decision.Store      // may be nil
	// hadReview says that there was one when the command started.
	hadReview bool
	// reported and passedOver come from reports, which may have others than the spec.
	reported, passedOver []roster.Repository
}

func (s *migrationScope) query(services Services) census.Query {
	return census.Query{Forges: services.Forges, Branch: s.spec.Publication.Branch, Fork: s.spec.Publication.Fork}
}

// wholeRoster adds what only reports or the workspace have to the spec's, each repository once.
func (s *migrationScope) wholeRoster(services Services) *roster.Roster {
	var former []roster.Repository
	if s.workspace != nil {
		former = repositoriesOf(s.workspace, services.Forges.PathPrefix())
	}
	seen := roster.Index{}
	unseen := func(lists ...[]roster.Repository) []roster.Repository {
		return slices.DeleteFunc(slices.Concat(lists...), func(r roster.Repository) bool {
			_, wasSeen := seen.Find(r)
			seen.Add(r)
			return wasSeen
		})
	}
	whole := &roster.Roster{Chosen: unseen(s.spec.Chosen, s.reported)}
	whole.PassedOver = unseen(s.spec.PassedOver, s.passedOver)
	whole.Left = unseen(s.spec.Left, former)
	return whole
}

func repositoriesOf(w *workspace.Workspace, forgePrefix string) (repositories []roster.Repository) {
	for _, text := range w.AllOutcomes() {
		if o, _ := parseOutcome(text); o != nil { // whoever works on it tells of an error
			repositories = append(repositories, o.repository(forgePrefix))
		}
	}
	return repositories
}

// LeftBehindWarnings returns a sentence for each repository of the shard that has left the list,
// and still has an open pull request.
func (s *migrationScope) LeftBehindWarnings(ctx context.Context, services Services) []string {
	if hasList := len(s.spec.Chosen) > 0; !hasList || !s.spec.proposes() {
		return nil
	}
	whole := s.wholeRoster(services)
	whole.Left = slices.DeleteFunc(whole.Left, func(r roster.Repository) bool { return !services.Shard.Owns(remote.Location(r.URL)) })
	return s.query(services).LeftBehindWarnings(ctx, whole)
}
