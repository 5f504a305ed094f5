package fleet

// Which of the user's own checkouts the records of apply were for.

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"wvbatch/commit"
	"wvbatch/internal/git"
	"wvbatch/internal/report"
	"wvbatch/internal/scheduler"
)

// userCheckout is one of the user's, with the records that apply ran in it. All of
// its roots go into one commit, as they share the branch.
type userCheckout struct {
	top     string
	records []appliedRecord
	err     error

	repo *git.Repo
	url  string
	// upstream is the remote's branch that the current one follows, and local the
	// current one's own name. Both may be empty.
	upstream, local string
}

type appliedRecord struct {
	*report.Result
	dir string
}

func (cmd *PublishCommand) addUserCheckouts(ctx context.Context, base string, reports []*report.Report) error {
	base, err := commit.ResolveRoot(base, ".")
	if err != nil {
		return err
	}
	var checkouts []*userCheckout
	incomplete := lacksShards(reports)
	byTop := map[string]*userCheckout{}
	for _, result := range report.LatestOfEachPlan(reports) {
		if result.Root == "" {
			return fmt.Errorf("record %d of the report is too broken to name its root, so some root has only part of its change; fix it and run apply again", result.Index)
		}
		dir, err := commit.ResolveRoot(base, result.Root)
		top := git.Top(dir)
		if err == nil && top == "" {
			err = invalidRoot("the root is not in a git checkout")
		}
		if err != nil {
			top = result.Root
		}
		if byTop[top] == nil {
			byTop[top] = &userCheckout{top: top, err: err}
			checkouts = append(checkouts, byTop[top])
		}
		if incomplete && err == nil && dir != top {
			byTop[top].err = invalidRoot("other shards may have changed other roots of this checkout, which go into the same commit; publish the reports of all shards together")
		}
		byTop[top].records = append(byTop[top].records, appliedRecord{result, dir})
	}

	tasks := make([]scheduler.Task, len(checkouts))
	var lookups errgroup.Group
	lookups.SetLimit(2 * runtime.GOMAXPROCS(0))
	for i, o := range checkouts {
		tasks[i] = o.task(base)
		if tasks[i].Status == "" {
			lookups.Go(func() error { o.err = o.findRemote(ctx); return nil })
		}
	}
	_ = lookups.Wait() // each keeps its own error
	for i, o := range checkouts {
		cmd.add(tasks[i], o, o.url)
	}
	return nil
}

// lacksShards reports whether some run has a shard that is not among the reports.
func lacksShards(reports []*report.Report) bool {
	type sharded struct {
		input report.Input
		count int
	}
	present := map[sharded]map[int]bool{}
	for _, r := range reports {
		if s := r.Summary; s.Shard != nil && s.Input != nil {
			key := sharded{*s.Input, s.Shard.Count}
			if present[key] == nil {
				present[key] = map[int]bool{}
			}
			present[key][s.Shard.Index] = true
		}
	}
	for key, shards := range present {
		if len(shards) < key.count {
			return true
		}
	}
	return false
}

// task is final unless every record succeeded, and one changed something.
func (u *userCheckout) task(base string) scheduler.Task {
	task := scheduler.Task{Result: report.Result{Root: u.records[0].Root}}
	if slices.ContainsFunc(u.records, func(r appliedRecord) bool { return r.dir != u.records[0].dir }) {
		if name, err := filepath.Rel(base, u.top); err == nil {
			task.Root = filepath.ToSlash(name)
		}
	}
	i := slices.IndexFunc(u.records, func(r appliedRecord) bool { return !r.Status.Succeeded() })
	if i < 0 {
		i = slices.IndexFunc(u.records, func(r appliedRecord) bool { return r.Status == report.TurnedDown })
	}
	if i >= 0 {
		task.Status = u.records[i].Status
		task.Error = u.records[i].Error
		task.Message = u.records[i].Message
		return task
	}
	u.records = slices.DeleteFunc(u.records, func(r appliedRecord) bool { return r.Status == report.Unchanged })
	if len(u.records) == 0 {
		task.Status = report.Unchanged
	} else if u.err != nil {
		task.Fail(u.err)
	}
	return task
}
