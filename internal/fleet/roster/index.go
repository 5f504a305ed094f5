package roster

import (
	"errors"

	"wvbatch/internal/git/remote"
)

// Index finds repositories by what a result or a pull request tells of them.
type Index map[remote.RepoID]Repository

// IndexOf takes repositories as they are listed.
func IndexOf(repositories []Repository) Index {
	index := Index{}
	for _, r := range repositories {
		index.Add(r)
	}
	return index
}

// Add takes one more.
func (index Index) Add(r Repository) {
	index[remote.RepoID{Location: remote.ForgePlace(r.URL), Base: r.Base}] = r
}

// Find also serves a base that is listed as the default one.
func (index Index) Find(r Repository) (listed Repository, isListed bool) {
	place := remote.ForgePlace(r.URL)
	listed, isListed = index[remote.RepoID{Location: place, Base: r.Base}]
	if isListed || !r.IsDefaultBase {
		return listed, isListed
	}
	listed, isListed = index[remote.RepoID{Location: place}]
	return listed, isListed
}

// Choice says which of the repositories of some reports a command takes.
type Choice struct {
	Filter
	// Members, unless it is nil, are the migration's repositories.
	Members Index
}

// Take returns a repository as the migration has it now.
func (c Choice) Take(reported Repository) (_ Repository, isTaken bool) {
	if c.Members == nil {
		return reported, c.Takes(reported)
	}
	return c.Members.Find(reported)
}

// CheckMatches is that of [Filter], and also refuses reports that have none of the members.
func (c Choice) CheckMatches(reported []Repository) error {
	if c.Members == nil {
		return c.Filter.CheckMatches(reported)
	}
	for _, r := range reported {
		if _, isMember := c.Members.Find(r); isMember {
			return nil
		}
	}
	return errors.New("the report has none of the migration's repositories; give the same --repos or --org as to its run")
}
