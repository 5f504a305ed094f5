package forge

import (
	"context"
	"strings"
)

// AutoMerge has the forge merge a pull request at pr.Commit once its rules are met, and
// returns how it stands afterwards. As with [Repo.Merge], it is no error if the pull request
// has got another obstacle, base or commit meanwhile. One that has become ready is merged.
func (r *Repo) AutoMerge(ctx context.Context, pr *Status, method MergeMethod) (*Status, error) {
	const action = "turn on auto-merge"
	var lastErr error
	for failures := 0; ; failures++ {
		// What held it back may have been lifted since pr was read, or a reply may have been lost.
		now, err := r.Status(ctx, pr.Number)
		if err != nil {
			return pr, err
		}
		obstacle := now.Obstacle()
		mayRetry := isTransient(lastErr) && failures < attempts
		switch {
		case now.State != Open, now.differsFrom(pr), now.MergesByItself:
			return now, nil
		case obstacle.Code == "":
			return r.Merge(ctx, now, method)
		case !obstacle.CanBeWaitedOut():
			return now, nil
		case !now.AwaitsCheck && !now.LacksApproval:
			pending := strings.Join(obstacle.Details, ", ")
			return now, r.explain(action, Refusal("no rule makes the forge wait for %s, so it would merge at once; use --merge when that has passed", pending))
		case lastErr != nil && !mayRetry:
			return now, r.explain(action, lastErr)
		}
		lastErr = r.client.AutoMerge(perishable(ctx), now, method)
		if lastErr == nil {
			return r.confirmAutoMerge(ctx, now)
		}
		if isTransient(lastErr) && failures+1 < attempts {
			if err := r.config.backOff(ctx, r.server, failures+1); err != nil {
				return now, err
			}
		}
	}
}

func (s *Status) differsFrom(earlier *Status) bool {
	return s.Commit != earlier.Commit || s.Base != earlier.Base
}

// confirmAutoMerge turns it off again after a push at the same moment, since Gitea
// accepts the request for whatever the branch holds.
func (r *Repo) confirmAutoMerge(ctx context.Context, pr *Status) (*Status, error) {
	pr.MergesByItself = true
	after, err := r.Status(ctx, pr.Number)
	switch {
	case err != nil:
		return pr, err
	case after.State != Open:
		return after, nil
	case after.differsFrom(pr):
		return after, r.StopMerging(ctx, &after.PullRequest)
	}
	after.MergesByItself = true
	return after, nil
}

// StopMerging takes a pull request out of a merge queue, and turns its auto-merge off,
// whoever has turned that on.
func (r *Repo) StopMerging(ctx context.Context, pr *PullRequest) error {
	if err := r.retryWrite(ctx, func() error { return r.client.StopMerging(ctx, pr) }); err != nil {
		return r.explain("keep "+pr.URL+" from being merged", err)
	}
	pr.IsQueued, pr.MergesByItself = false, false
	return nil
}
