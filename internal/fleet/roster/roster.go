// Package roster says which repositories a migration has: those of a list and of
// some organisations, as far as its filters take them.
package roster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"wvbatch/internal/fleet/variable"
	"wvbatch/internal/forge"
	"wvbatch/internal/git/remote"
	"wvbatch/internal/report"
	"wvbatch/internal/secret"
)

// Repository is a remote with one of its bases.
type Repository struct {
	// URL is what git clones. A local path is absolute.
	URL string
	// Login was taken out of the URL, and is never stored.
	Login remote.Login
	// Base is empty for the remote's default branch.
	Base string
	// IsDefaultBase says that a run has found Base to be the default branch.
	IsDefaultBase bool
	Variables     map[string]string

	// Name is for people, and for the checkout's folder. It may change with the list.
	Name string
	// Path is "owner/name", whatever else is in the list.
	Path string
	// IsArchived is known only of an organisation's.
	IsArchived bool
}

// OfResult returns the repository that a result is about. url serves if the result names no remote.
func OfResult(r *report.Result, url, forgePrefix string) Repository {
	url = cmp.Or(r.Remote, url)
	return Repository{
		URL:           url,
		Base:          r.Base,
		IsDefaultBase: r.MayBeOfDefaultBase(),
		Variables:     r.Variables,
		Name:          r.Root,
		Path:          PathOf(cmp.Or(url, r.Root), forgePrefix),
	}
}

// ShownURL is the remote as results have it.
func (r Repository) ShownURL() string {
	if r.Login.Exists() {
		return secret.MaskLogins(remote.WithUser(r.URL, secret.Stars))
	}
	return secret.MaskLogins(r.URL)
}

// ID has the base as it is listed.
func (r Repository) ID() remote.RepoID { return remote.ID(r.URL, r.Base) }

// Values returns what the variables stand for, once the base is known.
func (r Repository) Values(base string) variable.Values {
	return variable.Values{Repository: r.Path, Base: base, Listed: r.Variables}
}

// Roster is the repositories of a migration, as one command sees them.
type Roster struct {
	Chosen []Repository
	// PassedOver belong to the migration, and only this command leaves them out.
	PassedOver []Repository
	// Left do not belong to it, but may have once, and may still have its pull request.
	Left []Repository
	// LeftOut counts those of the organisations that are never taken, by the reason.
	LeftOut map[string]int
}

// Sources are where the repositories come from.
type Sources struct {
	Listed []Repository
	Owners []string
	// Topics, unless there are none, keep those of the owners that have one of them.
	Topics []string
	// Filter is this command's, and Lasting the migration's own.
	Filter, Lasting Filter
}

// Choose names the repositories before it filters them, so that a name does not depend on --only.
func Choose(ctx context.Context, forges *forge.Set, from Sources) (*Roster, error) {
	r := &Roster{LeftOut: map[string]int{}}
	owned, err := r.listOwners(ctx, forges, from)
	if err != nil {
		return nil, err
	}
	all := slices.Concat(from.Listed, owned)
	switch {
	case len(all) > 0:
	case len(from.Owners) == 0:
		return nil, errors.New("--repos: the list names no repository")
	default:
		return nil, fmt.Errorf("--org: the token finds no repository to change in %s%s", strings.Join(from.Owners, ", "), r.whyNone())
	}
	giveNames(all, forges.PathPrefix())
	if err := from.Filter.CheckMatches(all); err != nil {
		return nil, fmt.Errorf("%w%s", err, r.whyNone())
	}
	for _, repository := range all {
		switch {
		case from.Filter.Takes(repository):
			r.Chosen = append(r.Chosen, repository)
		case from.Lasting.Takes(repository):
			r.PassedOver = append(r.PassedOver, repository)
		default:
			r.Left = append(r.Left, repository)
		}
	}
	return r, nil
}

// listOwners leaves out those that the list has, since its lines may give a base and variables.
func (r *Roster) listOwners(ctx context.Context, forges *forge.Set, from Sources) (owned []Repository, err error) {
	var all []forge.Listed
	for _, owner := range from.Owners {
		found, err := forges.List(ctx, owner)
		if err != nil {
			return nil, fmt.Errorf("--org: %w", err)
		}
		all = append(all, found...)
	}
	if len(all) == 0 {
		return nil, nil
	}
	seen, err := presentPlaces(ctx, forges, from.Listed)
	if err != nil {
		return nil, err
	}
	for _, listed := range all {
		place := remote.ForgePlace(listed.URL)
		if seen[place] {
			continue
		}
		seen[place] = true
		repository := Repository{URL: listed.URL, Name: listed.Path, Path: listed.Path, IsArchived: listed.IsArchived}
		reason := reasonToLeaveOut(listed, from.Topics)
		if reason == "" {
			owned = append(owned, repository)
			continue
		}
		r.LeftOut[reason]++
		if listed.MayHaveOpenPull && !listed.IsEmpty {
			r.Left = append(r.Left, repository)
		}
	}
	return owned, nil
}

// presentPlaces follows renames. It asks only for the repositories that no listing has had.
func presentPlaces(ctx context.Context, forges *forge.Set, listed []Repository) (map[string]bool, error) {
	places := map[string]bool{}
	for _, repository := range listed {
		repo, err := forges.Repo(repository.URL)
		if err != nil {
			continue // it is not on that forge
		}
		switch url, err := repo.PresentURL(ctx); {
		case err == nil:
			places[remote.ForgePlace(url)] = true
		case !errors.Is(err, forge.ErrNotFound):
			return nil, fmt.Errorf("--repos: %w", err)
		}
	}
	return places, nil
}

// The reasons to leave a repository out.
const (
	withoutTopic = "without the topic"
	archived     = "archived"
	empty        = "empty"
	mirrored     = "mirrored"
	forked       = "forked"
)

func reasonToLeaveOut(listed forge.Listed, topics []string) string {
	isWanted := func(topic string) bool {
		return slices.ContainsFunc(topics, func(wanted string) bool { return strings.EqualFold(wanted, topic) })
	}
	switch {
	case len(topics) > 0 && !slices.ContainsFunc(listed.Topics, isWanted):
		return withoutTopic
	case listed.IsArchived:
		return archived
	case listed.IsEmpty:
		return empty
	case listed.IsMirror:
		return mirrored
	case listed.IsFork:
		return forked
	}
	return ""
}

// LeftOutLine is as in "left out: 2 archived, 1 forked", or empty.
func (r *Roster) LeftOutLine() string {
	var counts []string
	for _, reason := range []string{archived, empty, mirrored, forked, withoutTopic} {
		if n := r.LeftOut[reason]; n > 0 {
			counts = append(counts, fmt.Sprint(n, " ", reason))
		}
	}
	if len(counts) == 0 {
		return ""
	}
	return "left out: " + strings.Join(counts, ", ")
}

func (r *Roster) whyNone() string { return strings.TrimSuffix("; "+r.LeftOutLine(), "; ") }

// All returns the repositories of every kind.
func (r *Roster) All() []Repository { return slices.Concat(r.Chosen, r.PassedOver, r.Left) }

// URLs returns the remote of each repository.
func URLs(repositories []Repository) []string {
	return forge.Names(repositories, func(r Repository) string { return r.URL })
}
