package fleet

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"wvbatch/internal/forge"
	"wvbatch/internal/git"
	"wvbatch/internal/proc"
	"wvbatch/internal/report"
	"wvbatch/plan"
)

// Spec is what the user asked for. Publish takes its repositories and their changes
// from reports, and has no use for the first group of fields.
type Spec struct {
	Repositories []Repository
	// List is the absolute name of the file that lists them, or "" for a pipe.
	List string
	// Steps run in order, and together make one commit.
	Steps []Step
	// Verifier may be nil.
	Verifier *proc.Verifier
	// Depth is the number of commits that commands can read, or zero for all.
	Depth  int
	Limits plan.Limits
	// ListFiles puts each changed path in the result.
	ListFiles bool
	// Discard deletes what the workspace has of a repository once nothing is left to publish.
	Discard bool

	AllowPartial, AllowDeleteAll bool
	// Approvals, unless nil, are the only changes that may go ahead.
	Approvals *report.Approvals
	// Publication is nil for a run that pushes nothing.
	Publication *Publication

	// Workers bounds the repositories that use the processor at once, and
	// Connections those that use the network.
	Workers, Connections int
	// Timeout limits each command, git's included, unless it is zero.
	Timeout time.Duration
	// Logs is a directory that gets a log for each repository, unless it is empty.
	Logs string
}

// Check says what is wrong with the spec's settings, in the words of the flags.
func (s *Spec) Check() error {
	switch {
	case s.Connections < 1:
		return fmt.Errorf("--connections must be 1 or more, not %d", s.Connections)
	case s.Depth < 0:
		return fmt.Errorf("--depth must be a number of commits, or 0 for all of them, not %d", s.Depth)
	case s.Timeout < 0:
		return errors.New("--timeout cannot be negative")
	case s.Publication != nil:
		return s.Publication.check()
	}
	return nil
}

// MaxRoots is how many repositories should be under way, so that neither the
// network nor the processors wait for the other.
func (s *Spec) MaxRoots() int { return s.Connections + 2*s.Workers }

// recipe is a digest of what decides the change. It is stored in reports, so what
// goes into it must stay as it is.
func (s *Spec) recipe() string {
	text := []byte("wvbatch.recipe.v1\x00")
	for _, step := range s.Steps {
		text = fmt.Appendf(text, "%s\x00", step.digest())
	}
	return plan.Hash(text)
}

// digestOf keeps its words apart, whatever they hold.
func digestOf(words ...string) string {
	var text []byte
	for _, word := range words {
		text = fmt.Appendf(text, "%d:%s", len(word), word)
	}
	return plan.Hash(text)
}

func (s *Spec) proposes() bool { return s.Publication != nil && s.Publication.PullRequest }

func (s *Spec) hasCommandSteps() bool {
	for _, step := range s.Steps {
		if _, isCommands := step.(*commandsStep); isCommands {
			return true
		}
	}
	return false
}

// Publication says how a change is committed, pushed and proposed.
type Publication struct {
	Branch, Message string
	// Pace is the least time between two pushes, each of which may start a build.
	Pace time.Duration
	// Rebase pushes a branch whose base has moved, also where it holds the same change.
	Rebase bool

	PullRequest, Fork, Draft bool
	// Body is the pull request's. If it is empty, the message gives one.
	Body              string
	Labels, Reviewers []string

	findAuthor sync.Once
	author     string
}

func (p *Publication) check() error {
	switch {
	case p.Branch == "" || strings.TrimSpace(p.Message) == "":
		return errors.New("publishing needs --branch and --message")
	case !validBranch(p.Branch) || strings.HasPrefix(p.Branch, "refs/"):
		return fmt.Errorf("--branch %q is not a name that a branch can have; use one such as go-fix", p.Branch)
	case !utf8.ValidString(p.Message):
		return errors.New("--message is not UTF-8")
	case p.Pace < 0:
		return errors.New("--pace cannot be negative")
	}
	return p.refuseSecrets()
}

func (p *Publication) proposal(head forge.Head, base, commit string) forge.Proposal {
	text := textOf(p.Message)
	text.Body = cmp.Or(p.Body, text.Body)
	return forge.Proposal{
		Text: text, Head: head, Commit: commit, Base: base,
		Draft: p.Draft, Labels: p.Labels, Reviewers: p.Reviewers,
	}
}

// isMetBy reports whether an earlier result leaves nothing to do.
func (s *Spec) isMetBy(r *report.Result) bool {
	isUnverified := s.Verifier != nil && r.Recipe != "" && r.ChangeDigest != "" && !r.Verified
	return !isUnverified && s.Publication.isMetBy(r)
}

// isMetBy is that of [Spec], as far as publishing goes. p may be nil.
func (p *Publication) isMetBy(r *report.Result) bool {
	if p == nil {
		return r.Status.Succeeded()
	}
	// A closed pull request says nothing about another branch.
	if r.Status == report.Unchanged && !r.IsDeclined() {
		mayHavePullRequest := p.PullRequest && r.Action == ""
		return !mayHavePullRequest
	}
	lacksPullRequest := p.PullRequest && r.PullRequest == nil
	wasCorrected := r.MessageDigest != "" && r.MessageDigest != p.messageDigest()
	isToBeRebased := p.Rebase && r.OwnBaseCommit != ""
	return r.Status == report.Published && r.Branch == p.Branch && !lacksPullRequest && !wasCorrected && !isToBeRebased
}

// messageDigest tells a later command whether the message or the author has changed,
// without a look at the commit.
func (p *Publication) messageDigest() string {
	p.findAuthor.Do(func() { p.author = git.UsualAuthor() })
	return digestOf(strings.TrimSpace(p.Message), p.author)
}
