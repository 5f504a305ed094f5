package forge

import (
	"context"
	"errors"
)

// Merge merges a ready pull request, or puts it in its repository's queue, if it is
// still at pr.Commit. It returns how the pull request stands afterwards. It may have
// got an obstacle, another base or another commit meanwhile, which is no error.
func (r *Repo) Merge(ctx context.Context, pr *Status, method MergeMethod) (*Status, error) {
	for failures := 1; ; failures++ {
		isQueued, mergeErr := r.client.Merge(perishable(ctx), pr, method)
		if mergeErr == nil {
			after := *pr
			after.IsQueued = isQueued
			if !isQueued {
				after.State = Merged
			}
			return &after, nil
		}
		mayRetry := isTransient(mergeErr) && failures < attempts
		if mayRetry {
			if err := r.config.backOff(ctx, r.server, failures); err != nil {
				return pr, err
			}
		}
		// The reply may have been lost, or someone may have stepped in.
		now, err := r.Status(ctx, pr.Number)
		if err != nil {
			return pr, r.explain("merge", mergeErr)
		}
		if unmet, ok := errors.AsType[UnmetRule](mergeErr); ok {
			now.UnmetRule = unmet
		}
		if now.State != Open || now.Obstacle().Code != "" || now.differsFrom(pr) {
			return now, nil
		}
		if !mayRetry {
			return now, r.explain("merge", mergeErr)
		}
	}
}
