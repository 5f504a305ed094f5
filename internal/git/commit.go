package git

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
)

// Commit is what matters here of a commit.
type Commit struct {
	// ID is empty until the commit is written.
	ID   string
	Tree string
	// Parents have spaces between them.
	Parents string
	Message string
	// Author is a name and an address, and AuthorTime in seconds since 1970. They are
	// read, and never written.
	Author     string
	AuthorTime int64
}

// ReadCommit returns a commit that the repository has.
func (r *Repo) ReadCommit(ctx context.Context, id string) (Commit, error) {
	local := r.git
	local.LazyFetch, local.Log = false, nil
	text, err := local.Run(ctx, "", "cat-file", "--end-of-options", "commit", id)
	commit := ParseCommit(text)
	commit.ID = id
	return commit, err
}

// FirstParents returns a commit and those before it on its own line, as far as the
// repository has them.
func (r *Repo) FirstParents(ctx context.Context, id string, most int) ([]Commit, error) {
	return r.listCommits(ctx, "--first-parent", fmt.Sprint("--max-count=", most), "--end-of-options", id, "--")
}

// CommitsSince returns those that lead to a commit, and to none of the others.
func (r *Repo) CommitsSince(ctx context.Context, id string, others []string) ([]Commit, error) {
	args := []string{"--end-of-options", id}
	for _, other := range others {
		args = append(args, "^"+other)
	}
	return r.listCommits(ctx, append(args, "--")...)
}

func (r *Repo) listCommits(ctx context.Context, args ...string) ([]Commit, error) {
	listing, err := r.git.Run(ctx, "", append([]string{"rev-list"}, args...)...)
	if err != nil {
		return nil, err
	}
	ids := strings.Fields(listing)
	commits := make([]Commit, len(ids))
	return commits, r.ReadBlobs(ctx, ids, func(i int, text []byte) {
		commits[i] = ParseCommit(string(text))
		commits[i].ID = ids[i]
	})
}

// ParseCommit reads a commit as git stores it.
func ParseCommit(text string) Commit {
	headers, message, _ := strings.Cut(text, "\n\n")
	c := Commit{Message: message}
	for header := range strings.SplitSeq(headers, "\n") {
		switch name, value, _ := strings.Cut(header, " "); name {
		case "tree":
			c.Tree = value
		case "parent":
			c.Parents = strings.TrimSpace(c.Parents + " " + value)
		case "author":
			c.Author = withoutTime(value)
			_, _ = fmt.Sscan(value[len(c.Author):], &c.AuthorTime) // git accepts a commit without one
		}
	}
	return c
}

func withoutTime(ident string) string { return ident[:strings.LastIndex(ident, ">")+1] }

// Author returns the author that [Repo.WriteCommit] would give a commit.
func (r *Repo) Author(ctx context.Context) (string, error) {
	ident, err := r.git.line(ctx, "", "var", "GIT_AUTHOR_IDENT")
	return withoutTime(ident), err
}

// UsualAuthor returns the author of commits outside any repository, or "".
func UsualAuthor() string {
	ident, _ := outside().line(context.Background(), "", "var", "GIT_AUTHOR_IDENT")
	return withoutTime(ident)
}

func outside() Runner { return Runner{Env: []string{"GIT_DIR=" + os.DevNull}} }

// HasUsualIdentity is [Repo.HasIdentity] outside any repository.
func HasUsualIdentity(ctx context.Context) bool { return outside().hasIdentity(ctx) }

// HasIdentity reports whether git knows an author and a committer.
func (r *Repo) HasIdentity(ctx context.Context) bool { return r.git.hasIdentity(ctx) }

func (r Runner) hasIdentity(ctx context.Context) bool {
	for _, role := range []string{"GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"} {
		if _, err := r.Run(ctx, "", "var", role); err != nil {
			return false
		}
	}
	return true
}

// WriteCommit makes a commit with the user's identity and signature.
func (r *Repo) WriteCommit(ctx context.Context, c Commit) (string, error) {
	args := []string{"commit-tree", c.Tree, "-p", c.Parents}
	if r.Settings.isOn("commit.gpgsign", false) {
		args = append(args, "-S") // unlike git commit, it does not look at that setting
	}
	return r.git.withConfig("i18n.commitEncoding=UTF-8").line(ctx, c.Message, args...)
}

// WriteStandIn makes a commit that is never pushed, so it needs no identity.
func (r *Repo) WriteStandIn(ctx context.Context, c Commit) (string, error) {
	anonymous := r.git.withConfig("i18n.commitEncoding=UTF-8")
	anonymous.Env = append(slices.Clip(anonymous.Env),
		"GIT_AUTHOR_NAME=wvbatch", "GIT_AUTHOR_EMAIL=wvbatch@example.invalid",
		"GIT_COMMITTER_NAME=wvbatch", "GIT_COMMITTER_EMAIL=wvbatch@example.invalid")
	return anonymous.line(ctx, c.Message, "commit-tree", c.Tree, "-p", c.Parents)
}
