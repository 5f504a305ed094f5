package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
)

// Proposal is the pull request that a run wants.
type Proposal struct {
	Text
	// Head.Repo is empty for a branch of the repository itself.
	Head   Head
	Commit string // at the head
	Base   string
	// Earlier is the text that the branch's earlier commit gave, if it had one of ours.
	Earlier Text
	// Draft applies only when the pull request is opened.
	Draft  bool
	Labels []string
	// Reviewers are user names, or "organisation/team" on GitHub and Gitea.
	Reviewers []string
	Assignees []string
	// LastRun is for [PullRequest.LastRun], and is made of a-z, 0-9, dots and hyphens.
	LastRun string
}

// Proposed is what became of a proposal.
type Proposed struct {
	*PullRequest
	IsNew, WasEdited bool
	// Notes tell the user of what was left out, and why.
	Notes []string
}

// Open opens a pull request for a branch that has been pushed. after is the branch's
// latest one, which is not open, or nil.
//
// If another run has been quicker, Open goes on with that one's. If a label or a
// person is refused, it returns both the pull request and an error.
func (r *Repo) Open(ctx context.Context, p Proposal, after *PullRequest) (*Proposed, error) {
	if err := checkLastRun(p.LastRun); err != nil {
		return nil, err
	}
	repo, err := r.lookUpOrListed(ctx)
	if err != nil {
		return nil, err
	}
	marked := p
	marked.Head.Repo = cmp.Or(p.Head.Repo, r.path)
	marked.Text = r.server.asStored(p.Text)
	m := markOf(marked.Text)
	m.lastRun = p.LastRun
	marked.Body = m.putInto(marked.Body)
	for failures := 1; ; failures++ {
		pr, createErr := r.client.Create(ctx, repo, &marked)
		isOurs := createErr == nil || isTransient(createErr)
		if createErr != nil {
			if isTransient(createErr) && ctx.Err() == nil {
				if err := r.config.backOff(ctx, r.server, failures); err != nil {
					return nil, err
				}
			}
			// The reply may have been lost.
			found, err := r.Find(ctx, p.Head, p.Base)
			if err != nil {
				return nil, err
			}
			pr = found.IntoBase
		}
		isOpened := pr != nil && (after == nil || pr.Number > after.Number || pr.State == Open)
		if isOpened {
			proposed, err := r.Update(ctx, pr, p)
			proposed.IsNew = isOurs
			return proposed, err
		}
		if !isTransient(createErr) || failures >= attemptsAfter(createErr) {
			return nil, r.explain("open a pull request", createErr)
		}
	}
}

// Update brings an open pull request up to date. It keeps the text that people have
// edited, and writes nothing that is so already. It returns the pull request also with an error.
func (r *Repo) Update(ctx context.Context, pr *PullRequest, p Proposal) (*Proposed, error) {
	proposed := &Proposed{PullRequest: pr}
	if pr.State != Open {
		return proposed, nil
	}
	if err := checkLastRun(p.LastRun); err != nil {
		return proposed, err
	}
	revised := revise(Text{pr.Title, pr.Body}, r.server.asStored(p.Text), p.Earlier, p.LastRun)
	if len(revised.kept) > 0 {
		proposed.Notes = append(proposed.Notes, "kept the "+strings.Join(revised.kept, " and ")+" that someone has edited")
	}
	if revised.Title != nil || revised.Body != nil {
		if err := r.edit(ctx, pr, revised.Edit); err != nil {
			return proposed, r.explain("update "+pr.URL, err)
		}
		proposed.WasEdited = revised.isVisible
	}
	labelErr := r.addLabels(ctx, proposed, p.Labels)
	reviewerErr := r.addReviewers(ctx, proposed, p.Reviewers)
	assigneeErr := r.addAssignees(ctx, proposed, p.Assignees)
	return proposed, errors.Join(
		r.explain("label "+pr.URL, labelErr),
		r.explain("ask for a review of "+pr.URL, reviewerErr),
		r.explain("assign "+pr.URL, assigneeErr),
	)
}

func (r *Repo) addLabels(ctx context.Context, pr *Proposed, labels []string) error {
	missing := Missing(labels, pr.Labels)
	if len(missing) == 0 {
		return nil
	}
	return r.retryWrite(ctx, func() error {
		present, err := r.client.AddLabels(ctx, pr.PullRequest, missing)
		if err != nil {
			return err
		}
		if dropped := Missing(missing, present); len(dropped) > 0 {
			return Refusal("the forge dropped the label %q; the token may lack the right to set labels here", dropped[0])
		}
		pr.WasEdited = true
		return nil
	})
}

func (r *Repo) addAssignees(ctx context.Context, pr *Proposed, assignees []string) error {
	assign := func(users ...string) error {
		return r.retryWrite(ctx, func() error {
			present, err := r.client.AddAssignees(ctx, pr.PullRequest, users)
			if err != nil {
				return err
			}
			pr.Assignees = present
			dropped := Missing(users, present)
			pr.WasEdited = pr.WasEdited || len(dropped) < len(users)
			if len(dropped) > 0 {
				return Refusal("the forge dropped %s; an assignee needs access to the repository, the token needs the right to assign, and some plans allow only one",
					strings.Join(dropped, ", "))
			}
			return nil
		})
	}
	missing := Missing(assignees, pr.Assignees)
	if len(missing) == 0 {
		return nil
	}
	err := assign(missing...)
	if !IsHidden(err) && !HasStatus(err, http.StatusUnprocessableEntity) {
		return err
	}
	// A forge stops at the first name that it does not accept.
	var refusals []error
	for _, user := range missing {
		if err := assign(user); err != nil {
			refusals = append(refusals, fmt.Errorf("%s: %w", user, err))
		}
	}
	return errors.Join(refusals...)
}

func (r *Repo) addReviewers(ctx context.Context, pr *Proposed, reviewers []string) error {
	users, teams := r.reviewersToAsk(pr, reviewers)
	ask := func(users, teams []string) error {
		return r.retryWrite(ctx, func() error {
			askedAny, err := r.client.AddReviewers(ctx, pr.PullRequest, users, teams)
			pr.WasEdited = pr.WasEdited || askedAny && err == nil
			return err
		})
	}
	if len(users)+len(teams) == 0 {
		return nil
	}
	err := ask(users, teams)
	isRejected := HasStatus(err, http.StatusUnprocessableEntity) || HasStatus(err, http.StatusNotFound)
	if !isRejected {
		return err
	}
	// For one name that it does not accept, a forge asks nobody.
	var refusals []error
	for _, user := range users {
		if err := ask([]string{user}, nil); err != nil {
			refusals = append(refusals, fmt.Errorf("%s: %w", user, err))
		}
	}
	for _, team := range teams {
		if err := ask(nil, []string{team}); err != nil {
			refusals = append(refusals, fmt.Errorf("%s: %w", team, err))
		}
	}
	return errors.Join(refusals...)
}

// reviewersToAsk leaves out those who cannot be asked here, and those who have been.
func (r *Repo) reviewersToAsk(pr *Proposed, reviewers []string) (users, teams []string) {
	owner, _, _ := strings.Cut(pr.Repo, "/")
	for _, reviewer := range reviewers {
		organisation, team, isTeam := strings.Cut(reviewer, "/")
		switch {
		case strings.EqualFold(reviewer, pr.Author):
			pr.Notes = append(pr.Notes, reviewer+" is the author, and is not asked for a review")
		case !isTeam || r.server.NestsGroups:
			users = append(users, reviewer)
		case !strings.EqualFold(organisation, owner):
			pr.Notes = append(pr.Notes, reviewer+" is a team of another organisation, and is not asked for a review")
		case !pr.HasReview: // a member's review ends the team's request, and does not name the team
			teams = append(teams, team)
		}
	}
	return Missing(users, pr.Reviewers), Missing(teams, nil)
}
