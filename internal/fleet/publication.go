package fleet

// What the user wants published, and what that comes to for one repository.

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"wvbatch/internal/fleet/roster"
	"wvbatch/internal/fleet/variable"
	"wvbatch/internal/forge"
	"wvbatch/internal/git"
	"wvbatch/internal/git/remote"
	"wvbatch/internal/report"
	"wvbatch/internal/ui/words"
)

// Publication says how a change is committed, pushed and proposed. Its texts may name variables.
type Publication struct {
	Branch, Message string
	// Pace is the least time between two pushes, each of which may start a build.
	Pace time.Duration
	// Rebase pushes a branch whose base has moved, also where it holds the same change.
	Rebase bool

	PullRequest, Fork, Draft bool
	// Body is the pull request's. If it is empty, the message gives one.
	Body                         string
	Labels, Reviewers, Assignees []string
	// MaxOpen, unless it is nil, is how many of the migration's pull requests may be open.
	MaxOpen *int
}

// Check finds what would keep all of some repositories from being published, as far as it is given.
func (p *Publication) Check(repositories []roster.Repository) error {
	switch {
	case !utf8.ValidString(p.Message):
		return errors.New("--message is not UTF-8")
	case p.Pace < 0:
		return errors.New("--pace cannot be negative")
	case p.MaxOpen != nil && *p.MaxOpen < 0:
		return errors.New("--max-open cannot be negative; leave it out for no limit")
	}
	if _, err := p.mapTexts(func(text string) (string, error) { return text, variable.Check(text) }); err != nil {
		return err
	}
	if err := p.refuseSecrets(); err != nil || p.Branch == "" {
		return err
	}
	if err := checkBranch("--branch", p.Branch); err != nil {
		return err
	}
	if err := p.requireOwnBranches(repositories); err != nil {
		return err
	}
	return errorIfAllFail(repositories, func(values variable.Values) error {
		_, err := p.expand(values)
		return err
	})
}

// someBase stands for a default branch that is not known yet.
const someBase = "default"

// errorIfAllFail returns the first repository's error if each has one.
func errorIfAllFail(repositories []roster.Repository, check func(variable.Values) error) (first error) {
	for _, r := range repositories {
		err := check(r.Values(cmp.Or(r.Base, someBase)))
		if err == nil {
			return nil
		}
		first = cmp.Or(first, err)
	}
	return first
}

func (p *Publication) requireOwnBranches(repositories []roster.Repository) error {
	takenBy := map[remote.RepoID]string{}
	for _, r := range repositories {
		branch := remote.ID(r.URL, p.branchFor(r.Values(cmp.Or(r.Base, someBase))))
		if other, isTaken := takenBy[branch]; isTaken && branch.Base != "" {
			return fmt.Errorf("--branch is the same for %s and %s, which are two bases of one repository; put {{wvbatch.base}} into it", other, r.Name)
		}
		takenBy[branch] = r.Name
	}
	return nil
}

// checkBranch refuses a name that is bad whatever its variables stand for.
func checkBranch(flag, name string) error {
	filled, err := variable.Fill(name, "x")
	if err != nil {
		return fmt.Errorf("%s: %w", flag, err)
	}
	if !isBranchName(filled) {
		return badBranch(flag, name)
	}
	return nil
}

func expandBranch(flag, name string, values variable.Values) (string, error) {
	branch, err := values.Expand(name)
	if err != nil {
		return "", fmt.Errorf("%s: %w", flag, err)
	}
	if !isBranchName(branch) {
		return "", badBranch(flag, branch)
	}
	return branch, nil
}

func isBranchName(name string) bool {
	return git.ValidBranch(name) && !strings.HasPrefix(name, "refs/")
}

func badBranch(flag, name string) error {
	return fmt.Errorf("%s %s is not a name that a branch can have; use one such as go-fix", flag, words.Quote(name))
}

// branchFor returns "" where the branch has no name, so that nothing can have been published. p may be nil.
func (p *Publication) branchFor(values variable.Values) string {
	if p == nil {
		return ""
	}
	branch, _ := expandBranch("--branch", p.Branch, values)
	return branch
}

// branchOnly is expand for a repository that has nothing to publish.
func (p *Publication) branchOnly(values variable.Values) *Publication {
	return &Publication{Branch: p.branchFor(values), PullRequest: p.PullRequest, Fork: p.Fork}
}

// expand returns the publication for one repository.
func (p *Publication) expand(values variable.Values) (*Publication, error) {
	own, err := p.mapTexts(values.Expand)
	if err != nil {
		return nil, err
	}
	own.Reviewers = accountsIn(own.Reviewers)
	own.Assignees = accountsIn(own.Assignees)
	own.Branch, err = expandBranch("--branch", p.Branch, values)
	return own, err
}

// mapTexts returns a copy, with each text but the branch put through change.
func (p *Publication) mapTexts(change func(string) (string, error)) (_ *Publication, err error) {
	each := func(flag string, texts ...string) (changed []string) {
		for _, text := range texts {
			text, problem := change(text)
			if problem != nil && err == nil {
				err = fmt.Errorf("%s: %w", flag, problem)
			}
			changed = append(changed, text)
		}
		return changed
	}
	own := *p
	own.Message = each("--message", p.Message)[0]
	own.Body = each("--body-file", p.Body)[0]
	own.Labels = each("--label", p.Labels...)
	own.Reviewers = each("--reviewer", p.Reviewers...)
	own.Assignees = each("--assignee", p.Assignees...)
	return &own, err
}

// accountsIn lets one variable name several, as in owners=@ana,@ben.
func accountsIn(texts []string) (accounts []string) {
	for _, name := range strings.Fields(strings.ReplaceAll(strings.Join(texts, " "), ",", " ")) {
		accounts = append(accounts, strings.TrimPrefix(name, "@"))
	}
	return accounts
}

func (p *Publication) proposal(head forge.Head, base, commit string) forge.Proposal {
	text := textOf(p.Message)
	text.Body = cmp.Or(p.Body, text.Body)
	return forge.Proposal{
		Text: text, Head: head, Commit: commit, Base: base,
		Draft: p.Draft, Labels: p.Labels, Reviewers: p.Reviewers, Assignees: p.Assignees,
	}
}

// needsNoRetry is that of [Spec], as far as publishing goes. p may be nil.
func (p *Publication) needsNoRetry(r *report.Result, values variable.Values) bool {
	if p == nil {
		return r.Status.Succeeded() && r.Status != report.TurnedDown
	}
	// A closed pull request says nothing about another branch.
	if r.Status == report.Unchanged && !r.IsDeclined() {
		mayHavePullRequest := p.PullRequest && r.Action == ""
		return !mayHavePullRequest
	}
	own, err := p.expand(values)
	if err != nil {
		return false
	}
	lacksPullRequest := p.PullRequest && r.PullRequest == nil
	wasCorrected := r.MessageDigest != "" && r.MessageDigest != own.messageDigest()
	isToBeRebased := p.Rebase && r.OwnBaseCommit != ""
	return r.Status == report.Published && r.Branch == own.Branch && !lacksPullRequest && !wasCorrected && !isToBeRebased
}

var usualAuthor = sync.OnceValue(git.UsualAuthor)

// messageDigest tells a later command whether the message or the author has changed,
// without a look at the commit.
func (p *Publication) messageDigest() string {
	return digestOf(strings.TrimSpace(p.Message), usualAuthor())
}
