package gitea

import (
	"context"
	"net/http"

	"wvbatch/internal/forge"
)

// review is a verdict, a comment, or a request for a review.
type review struct {
	User                       user
	Team                       struct{ Name string }
	State                      string
	Stale, Official, Dismissed bool
}

const requested = "REQUEST_REVIEW"

// reviews are in the order in which they were made.
func (c client) reviews(ctx context.Context, ref forge.Ref) ([]review, error) {
	return forge.List[review](ctx, c.api, pullPath(ref)+"/reviews"+paged)
}

// AddReviewers looks at the reviews first, since a pull request tells of neither teams nor comments.
func (c client) AddReviewers(ctx context.Context, pr *forge.PullRequest, users, teams []string) (askedAny bool, err error) {
	reviews, err := c.reviews(ctx, pr.Ref)
	if err != nil {
		return false, err
	}
	for _, review := range reviews {
		users = forge.Missing(users, []string{review.User.Login})
		teams = forge.Missing(teams, []string{review.Team.Name})
		if review.State != requested {
			teams = nil
		}
	}
	if len(users)+len(teams) == 0 {
		return false, nil
	}
	request := struct {
		Users []string `json:"reviewers,omitempty"`
		Teams []string `json:"team_reviewers,omitempty"`
	}{users, teams}
	return true, c.api.Send(ctx, http.MethodPost, pullPath(pr.Ref)+"/requested_reviewers", request, nil)
}

// judgeReviews counts as Gitea does, by its flag for the reviews that a rule takes.
func judgeReviews(status *forge.Status, reviews []review, rules rules) {
	meaning := map[string]forge.Reviews{"APPROVED": forge.Approved, "REQUEST_CHANGES": forge.ChangesRequested}
	verdicts := map[user]forge.Reviews{}
	approvals := 0
	for _, review := range reviews {
		if verdict, isVerdict := meaning[review.State]; isVerdict && !review.Dismissed {
			verdicts[review.User] = verdict
		}
		hasExpired := review.Stale && rules.IgnoreStale
		switch {
		case !review.Official, review.Dismissed:
		case review.State == requested && rules.BlockOnRequests:
			status.LacksApproval = true
		case review.State == "APPROVED" && !hasExpired:
			approvals++
		}
	}
	status.LacksApproval = status.LacksApproval || approvals < rules.Approvals
	status.Reviews = forge.NoReviews
	for _, verdict := range verdicts {
		status.Reviews = status.Reviews.And(verdict)
	}
}
