// Package forge opens, follows, merges and closes pull requests.
//
// A [Set] knows which forge each remote of a run is on, and where each token
// may go. It hands out a [Repo] for each remote, whose methods hold the rules
// that are the same everywhere. What differs between forges is in a [Descriptor]
// and its [Client]. Each has a folder below this one, and package known lists them.
package forge

import (
	"context"
	"strings"
	"time"
)

// Descriptor is a family of forges with one API.
type Descriptor struct {
	// Kind is the value for --forge. Package secret knows the names of its tokens by it.
	Kind string
	// PublicHosts need no --forge. Each is mapped to the host of its web pages.
	PublicHosts map[string]string
	// DefaultHost is where an owner is looked for without --forge-url. It may be empty.
	DefaultHost string
	// GitUser goes with the token when git logs in.
	GitUser string
	// APIPath leads from the web address to the API.
	APIPath string
	// IsCloud, if set, knows the hosts that have their API at api.HOST instead.
	IsCloud func(host string) bool
	// CloudWriteGap is the time that those ask for between two writes of one account.
	CloudWriteGap time.Duration
	// NestsGroups says that a repository's path may have more than two parts.
	NestsGroups bool
	// EscapeCommands, if set, keeps the forge from taking part of a text for a command.
	EscapeCommands func(text string) string
	// NewClient makes no connection.
	NewClient func(*API) Client
}

// Client is one forge's API. Its methods are safe for concurrent use.
type Client interface {
	// User returns the name of the token's account.
	User(ctx context.Context) (string, error)
	// Repository looks up a path such as "owner/name".
	Repository(ctx context.Context, path string) (*Repository, error)
	// Owned lists the repositories of an organisation, a group or a user, in any order.
	// For an owner that it cannot find, it fails with the status 404.
	Owned(ctx context.Context, owner string) ([]Owned, error)
	// FindFork returns the user's fork, or nil.
	FindFork(ctx context.Context, repo *Repository) (*Repository, error)
	// CreateFork fails with a conflict if the user has another repository of that name,
	// unless the forge chooses another by itself.
	CreateFork(ctx context.Context, repo *Repository, name string) (*Repository, error)
	// Tip returns the commit that a branch is at.
	Tip(ctx context.Context, head Head) (string, error)
	// CreateBranch fails if the branch exists.
	CreateBranch(ctx context.Context, head Head, commit string) error
	DeleteBranch(ctx context.Context, head Head) error
	// OpenOn returns the URLs of a repository's open pull requests that come from head,
	// or go into it.
	OpenOn(ctx context.Context, repo string, head Head) ([]string, error)

	// List returns pull requests that come from head, in any order. Among them are
	// the open ones and, if none of those goes into base, the latest that did.
	List(ctx context.Context, repo *Repository, head Head, base string) ([]*PullRequest, error)
	// History returns all pull requests from a branch of that name in any fork, in any order.
	History(ctx context.Context, repo *Repository, branch string) ([]*PullRequest, error)
	// Create opens a pull request, without labels, reviewers or assignees.
	Create(ctx context.Context, repo *Repository, p *Proposal) (*PullRequest, error)
	// Edit leaves a draft a draft, and the reverse.
	Edit(ctx context.Context, pr *PullRequest, edit Edit) error
	MarkReady(ctx context.Context, pr *PullRequest) error
	// AddAssignees returns all that the pull request has afterwards.
	AddAssignees(ctx context.Context, pr *PullRequest, users []string) ([]string, error)
	// AddLabels returns all that the pull request has afterwards.
	AddLabels(ctx context.Context, pr *PullRequest, labels []string) ([]string, error)
	// AddReviewers takes a team without its organisation. It may find that all have been asked.
	AddReviewers(ctx context.Context, pr *PullRequest, users, teams []string) (askedAny bool, err error)
	Comments(ctx context.Context, pr *PullRequest) ([]string, error)
	Comment(ctx context.Context, pr *PullRequest, text string) error
	// WantsNewBase reports whether a pull request whose base has moved cannot be merged as it is.
	WantsNewBase(ctx context.Context, pr *PullRequest) (bool, error)

	// Statuses returns a reading for each of up to [BatchSize] pull requests.
	Statuses(ctx context.Context, refs []Ref) []Reading
	// Merge merges a pull request or puts it in the queue, unless it has left its commit.
	// The empty method stands for the repository's own choice.
	Merge(ctx context.Context, pr *Status, method MergeMethod) (isQueued bool, err error)
	// AutoMerge has a pull request merged once the rules are met. Its method is like Merge's.
	AutoMerge(ctx context.Context, pr *Status, method MergeMethod) error
	// StopMerging turns auto-merge off and leaves the queue. Neither need be on.
	StopMerging(ctx context.Context, pr *PullRequest) error
}

// Repository is a repository as its forge describes it.
type Repository struct {
	ID            int64
	Path          string
	DefaultBranch string
	HTTPURL       string
	SSHURL        string
	CanPush       bool
	// FastForwardOnly says that a branch must have the base's last commit to be merged.
	FastForwardOnly bool
	// Copying says that a new fork cannot be pushed to yet.
	Copying bool
}

// Head is a branch that a pull request comes from.
type Head struct {
	Repo   string // the fork's path, if it is in one
	Branch string
}

// State is where a pull request is in its life.
type State string

// The states.
const (
	Open   State = "open"
	Merged State = "merged"
	Closed State = "closed"
)

// PullRequest is a pull request, or GitLab's merge request.
type PullRequest struct {
	// Ref has the repository's present path, also after a rename.
	Ref
	// NodeID is its name in GitHub's GraphQL API.
	NodeID string
	URL    string
	State  State
	Draft  bool
	// IsQueued says that it waits in a merge queue, or on a merge train.
	IsQueued bool
	// MergesByItself says that auto-merge is on. Gitea does not tell.
	MergesByItself bool
	Author         string
	// Title lacks the prefix that marks a draft on GitLab and Gitea.
	Title string
	Body  string
	// Head.Repo is empty for a fork that has been deleted.
	Head   Head
	Commit string
	Base   string
	// MergeCommit is where the base took a merged one in.
	MergeCommit string

	Labels    []string
	Assignees []string
	// Reviewers are known to have been asked, or to have given a review.
	Reviewers []string
	HasReview bool
}

// IsFrom tells a branch from those of the same name in other forks.
func (pr *PullRequest) IsFrom(head Head) bool {
	return pr.Head.Branch == head.Branch && strings.EqualFold(pr.Head.Repo, head.Repo)
}

// Needs reports whether the pull request comes from a branch, or goes into it.
func (pr *PullRequest) Needs(branch Head) bool {
	return pr.IsFrom(branch) || pr.Base == branch.Branch && pr.Repo == branch.Repo
}

// Ref names a pull request.
type Ref struct {
	Repo   string
	Number int
}

// Edit is a change to a pull request. What is nil stays as it is.
type Edit struct {
	Title, Body   *string
	Close, Reopen bool
}

// MergeMethod is how a pull request's commit reaches the base.
type MergeMethod string

// The methods.
const (
	MergeCommit MergeMethod = "merge"
	Squash      MergeMethod = "squash"
	Rebase      MergeMethod = "rebase"
)
