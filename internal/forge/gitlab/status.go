package gitlab

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"wvbatch/internal/forge"
)

func (c *client) Statuses(ctx context.Context, refs []forge.Ref) []forge.Reading {
	return forge.ReadEach(ctx, refs, c.status)
}

func (c *client) status(ctx context.Context, ref forge.Ref) (*forge.Status, error) {
	var request mergeRequest
	if err := c.api.Get(ctx, requestPath(ref), &request); err != nil {
		return nil, err
	}
	repo, headRepo, err := c.pathsOf(ctx, ref.Repo, &request)
	if err != nil {
		return nil, err
	}
	status := &forge.Status{PullRequest: *request.convert(repo, headRepo), BranchPoints: []string{request.DiffRefs.MergeBase}}
	if status.State != forge.Open {
		status.BranchIsGone, err = c.isGone(ctx, status.Head)
		return status, err
	}
	status.Checks, status.AwaitsCheck, err = c.checks(ctx, &request)
	if err != nil {
		return nil, err
	}
	status.Reviews, err = c.reviews(ctx, status.Ref, &request)
	if err != nil {
		return nil, err
	}
	request.judge(status)
	if request.MergesByItself {
		status.IsQueued, err = c.isOnTrain(ctx, status.Ref)
	}
	return status, err
}

func (c *client) isGone(ctx context.Context, head forge.Head) (bool, error) {
	if head.Repo == "" {
		return true, nil
	}
	_, err := c.Tip(ctx, head)
	if forge.IsHidden(err) {
		return true, nil
	}
	return false, err
}

// pathsOf returns the present paths of the two projects. A project that has moved
// answers reads at its old path, and no writes.
func (c *client) pathsOf(ctx context.Context, known string, request *mergeRequest) (repo, headRepo string, err error) {
	repo = known
	if !strings.Contains(request.URL, "/"+known+"/-/") {
		target, err := c.project(ctx, projectPath(request.TargetProjectID))
		if err != nil {
			return "", "", err
		}
		repo = target.Path
	}
	switch request.SourceProjectID {
	case request.TargetProjectID:
		return repo, repo, nil
	case 0:
		return repo, "", nil
	}
	source, err := c.project(ctx, projectPath(request.SourceProjectID))
	return repo, source.Path, err
}

// judge reads GitLab's verdict, which is the same for an administrator. It names only
// the first rule that is not met.
func (m *mergeRequest) judge(status *forge.Status) {
	status.Conflicts = forge.NoConflicts
	switch m.MergeStatus {
	case "mergeable", "draft_status":
	case "checking", "unchecked", "preparing", "approvals_syncing":
		status.Conflicts = forge.ConflictsUnknown
	case "conflict":
		status.Conflicts = forge.Conflicting
	case "need_rebase":
		status.IsBehind = true
	case "not_approved":
		status.LacksApproval = true
	case "requested_changes":
		status.Reviews = forge.ChangesRequested
	case "ci_must_pass", "ci_still_running":
		status.AwaitsCheck = true
		if state := status.CheckState(); state == forge.NoChecks || state == forge.ChecksPassed {
			status.Checks = []forge.Check{{Name: "pipeline", State: forge.ChecksPending}}
		}
	default:
		status.UnmetRule = forge.UnmetRule("GitLab says " + strings.ReplaceAll(m.MergeStatus, "_", " "))
	}
	if m.HasConflicts && status.Conflicts == forge.NoConflicts && !status.IsBehind {
		status.Conflicts = forge.Conflicting
	}
	if m.MergeStatus == "mergeable" && m.User != nil && !m.User.CanMerge {
		status.UnmetRule = forge.UnmetRule("the token may not merge into " + m.TargetBranch)
	}
}

func (c *client) reviews(ctx context.Context, ref forge.Ref, request *mergeRequest) (forge.Reviews, error) {
	if len(request.Reviewers) > 0 {
		type reviewer struct{ State string }
		reviewers, err := forge.List[reviewer](ctx, c.api, requestPath(ref)+"/reviewers?per_page=100")
		if err != nil || slices.Contains(reviewers, reviewer{"requested_changes"}) {
			return forge.ChangesRequested, err
		}
	}
	// Its "approved" is also true where no approval is required.
	var approvals struct {
		ApprovedBy []struct{} `json:"approved_by"`
	}
	if err := c.api.Get(ctx, requestPath(ref)+"/approvals", &approvals); err != nil || len(approvals.ApprovedBy) == 0 {
		return forge.NoReviews, err
	}
	return forge.Approved, nil
}

type pipeline struct {
	ID               int64
	ProjectID        int64  `json:"project_id"`
	URL              string `json:"web_url"`
	SHA, Ref, Status string
}

// checks also tells whether the commit's own pipeline is under way. Auto-merge waits for
// that one even without a rule, and for no other.
func (c *client) checks(ctx context.Context, request *mergeRequest) (checks []forge.Check, isRunning bool, err error) {
	p := request.HeadPipeline
	if p == nil {
		return nil, false, nil
	}
	whole := forge.Check{Name: "pipeline", URL: p.URL, State: forge.ChecksPending}
	if isCurrent, err := c.isPipelineOf(ctx, p, request.SHA); !isCurrent {
		whole.URL = ""
		return []forge.Check{whole}, false, err
	}
	switch p.Status {
	case "success", "skipped":
		whole.State = forge.ChecksPassed
	case "failed", "canceled", "canceling":
		whole.State = forge.ChecksFailed
		if failed, err := c.failedJobs(ctx, p); len(failed) > 0 || err != nil {
			return failed, false, err
		}
	}
	return []forge.Check{whole}, whole.State == forge.ChecksPending, nil
}

// isPipelineOf reports whether a pipeline is for a commit. After a push, the merge request
// goes on showing the earlier one until there is another.
func (c *client) isPipelineOf(ctx context.Context, p *pipeline, commit string) (bool, error) {
	isOfMergedResult := strings.HasPrefix(p.Ref, "refs/merge-requests/") && !strings.HasSuffix(p.Ref, "/head")
	if p.SHA == commit || !isOfMergedResult {
		return p.SHA == commit, nil
	}
	var merged struct {
		Parents []string `json:"parent_ids"`
	}
	err := c.api.Get(ctx, projectPath(p.ProjectID)+"/repository/commits/"+p.SHA, &merged)
	return slices.Contains(merged.Parents, commit), err
}

// failedJobs returns none where the token may not read them.
func (c *client) failedJobs(ctx context.Context, p *pipeline) (failed []forge.Check, err error) {
	type job struct {
		Name    string
		URL     string `json:"web_url"`
		MayFail bool   `json:"allow_failure"`
	}
	jobs, err := forge.List[job](ctx, c.api, fmt.Sprintf("%s/pipelines/%d/jobs?scope[]=failed&per_page=100", projectPath(p.ProjectID), p.ID))
	if forge.IsHidden(err) {
		return nil, nil
	}
	for _, job := range jobs {
		if !job.MayFail {
			failed = append(failed, forge.Check{Name: job.Name, URL: job.URL, State: forge.ChecksFailed})
		}
	}
	return failed, err
}
