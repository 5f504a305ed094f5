package fleet

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"wvbatch/internal/fleet/roster"
	"wvbatch/internal/forge"
	"wvbatch/internal/git"
	"wvbatch/internal/git/remote"
	"wvbatch/internal/input"
)

// access gives git the login that the list has for a remote, or else its forge's token.
func (s *session) access(r roster.Repository, log io.Writer) git.Access {
	credential := cmp.Or(git.CredentialOf(r.URL, r.Login), s.Forges.GitCredential(r.URL))
	return git.Access{Credential: credential, Timeout: s.spec.Timeout, Log: log, MaySkipLFS: s.spec.AllowPartial}
}

// repositoryWithLogin returns an outcome's remote with its login, if the list of its run still has that.
func (s *session) repositoryWithLogin(ctx context.Context, o *Outcome) roster.Repository {
	if listed, isListed := s.readList(ctx, o.List)[o.repoID().Location]; isListed {
		return listed
	}
	return roster.Repository{URL: o.Remote}
}

// readList returns a list's repositories by their locations, and reads it only once.
func (s *session) readList(ctx context.Context, name string) map[string]roster.Repository {
	if name == "" {
		return nil
	}
	s.readingLists.Lock()
	defer s.readingLists.Unlock()
	if byLocation, isRead := s.lists[name]; isRead {
		return byLocation
	}
	// Where it is gone or broken, git may get in otherwise, and else says that it cannot.
	text, _ := input.ReadFile(ctx, name)
	repositories, _ := roster.ParseList(string(text), "")
	byLocation := map[string]roster.Repository{}
	for _, r := range repositories {
		byLocation[remote.Location(r.URL)] = r
	}
	s.lists[name] = byLocation
	return byLocation
}

// explainDenial tells why git was not let in. The forge, which may be nil, knows whether
// its token has expired, and then stops the other repositories.
func explainDenial(ctx context.Context, repo *forge.Repo, err error) error {
	if repo != nil && git.WasDenied(err) {
		if stopped := repo.CheckToken(ctx); stopped != nil {
			return forgeFailed(stopped)
		}
	}
	if git.LackedCredentials(err) {
		return fmt.Errorf("the remote is missing or needs credentials; set the forge's token, with --forge if it is self-hosted, "+
			"or keep the password in a list that is a file: %w", err)
	}
	return err
}
