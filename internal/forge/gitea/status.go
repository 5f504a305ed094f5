package gitea

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"wvbatch/internal/forge"
	"wvbatch/internal/git/remote"
)

func (c client) Statuses(ctx context.Context, refs []forge.Ref) []forge.Reading {
	return forge.ReadEach(ctx, refs, c.status)
}

// status judges by the rules, since Gitea gives its own verdict only to an attempt to merge.
func (c client) status(ctx context.Context, ref forge.Ref) (*forge.Status, error) {
	var p pull
	if err := c.api.Get(ctx, pullPath(ref), &p); err != nil {
		return nil, err
	}
	status := &forge.Status{PullRequest: *p.convert(), BranchPoints: []string{p.MergeBase}, BranchIsGone: p.Head.Ref != p.Head.Name}
	switch {
	case status.State != forge.Open && !status.BranchIsGone:
		return status, c.correctCommit(ctx, &status.PullRequest)
	case status.State != forge.Open:
		return status, nil
	case p.Mergeable:
		status.Conflicts = forge.NoConflicts
	case status.Draft: // never counts as mergeable
		status.Conflicts = forge.ConflictsUnknown
	default:
		status.Conflicts = forge.Conflicting
		status.MayBeChecking = true
	}
	rules, err := c.rules(ctx, status.Repo, status.Base)
	if err != nil {
		return nil, err
	}
	reviews, err := c.reviews(ctx, status.Ref)
	if err != nil {
		return nil, err
	}
	judgeReviews(status, reviews, rules)
	status.Checks, err = c.checks(ctx, status.Repo, status.Commit)
	if err != nil {
		return nil, err
	}
	requireChecks(status, rules)
	status.Method = p.Base.Repo.method()
	status.IsBehind = (rules.BlockOnOutdated || status.Method == fastForwardOnly) && p.MergeBase != p.Base.SHA
	switch {
	case p.Base.Repo.Archived:
		status.UnmetRule = "the repository is archived"
	case !rules.MayMerge:
		status.UnmetRule = forge.UnmetRule("the token may not merge into " + status.Base)
	case status.Obstacle().Code == "":
		status.UnmetRule, err = c.openDependency(ctx, status.Ref)
	}
	return status, err
}

type rules struct {
	Approvals   int      `json:"required_approvals"`
	NeedsChecks bool     `json:"enable_status_check"`
	Checks      []string `json:"status_check_contexts"`
	MayMerge    bool     `json:"user_can_merge"`

	// Only an administrator of the repository is told these.
	Name            string `json:"effective_branch_protection_name"`
	BlockOnRequests bool   `json:"block_on_official_review_requests"`
	BlockOnOutdated bool   `json:"block_on_outdated_branch"`
	IgnoreStale     bool   `json:"ignore_stale_approvals"`
}

func (c client) rules(ctx context.Context, repo, branch string) (r rules, err error) {
	if err := c.api.Get(ctx, branchPath(repo, branch), &r); err != nil || r.Name == "" {
		return r, err
	}
	err = c.api.Get(ctx, repoPath(repo)+"/branch_protections/"+url.PathEscape(r.Name), &r)
	return r, err
}

// checks does not use the combined status, which sums up only its first page.
func (c client) checks(ctx context.Context, repo, commit string) (checks []forge.Check, err error) {
	type commitStatus struct {
		ID              int64
		Context, Status string
		URL             string `json:"target_url"`
	}
	all, err := forge.List[commitStatus](ctx, c.api, repoPath(repo)+"/commits/"+commit+"/statuses"+paged)
	slices.SortFunc(all, func(a, b commitStatus) int { return cmp.Or(cmp.Compare(a.Context, b.Context), cmp.Compare(b.ID, a.ID)) })
	// A word that is not known to be good counts as a failure, so that it cannot lead to a merge.
	states := map[string]forge.CheckState{"success": forge.ChecksPassed, "skipped": forge.ChecksPassed, "pending": forge.ChecksPending}
	for _, latest := range slices.CompactFunc(all, func(a, b commitStatus) bool { return a.Context == b.Context }) {
		checks = append(checks, forge.Check{Name: latest.Context, URL: c.absolute(latest.URL), State: cmp.Or(states[latest.Status], forge.ChecksFailed)})
	}
	return checks, err
}

// absolute completes the links of Gitea's own Actions, which have only a path.
func (c client) absolute(link string) string {
	if strings.HasPrefix(link, "/") {
		return remote.Parse(c.api.Root).Origin() + link
	}
	return link
}

func requireChecks(status *forge.Status, rules rules) {
	if !rules.NeedsChecks {
		return
	}
	patterns := rules.Checks
	if len(patterns) == 0 {
		patterns = []string{"*"}
	}
	// In Gitea's patterns a slash is like any other character.
	flat := strings.NewReplacer("/", "\x1f").Replace
	for _, pattern := range patterns {
		status.Require(pattern, func(check forge.Check) bool { return doublestar.MatchUnvalidated(flat(pattern), flat(check.Name)) })
	}
}

func (c client) openDependency(ctx context.Context, ref forge.Ref) (forge.UnmetRule, error) {
	var issues []struct {
		State string
		URL   string `json:"html_url"`
	}
	err := c.api.Get(ctx, issuePath(ref)+"/dependencies"+paged, &issues)
	if forge.IsHidden(err) { // the repository has them turned off
		return "", nil
	}
	for _, issue := range issues {
		if issue.State == "open" {
			return forge.UnmetRule("it depends on " + cmp.Or(issue.URL, "an open issue")), nil
		}
	}
	return "", err
}
