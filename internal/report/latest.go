package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"wvbatch/internal/ui/words"
)

// areRetries reports whether reports of run and publish go over some ground twice.
func areRetries(reports []*Report) bool {
	subjects := subjectsOf(reports)
	seen := map[subjectKey]*Report{}
	twice := false
	finished := false
	for _, r := range reports {
		if r.Summary != nil && !r.Summary.OfRepositories() {
			return false
		}
		finished = finished || r.Summary != nil
		for _, result := range r.Results {
			subject := subjects.of(result)
			twice = twice || seen[subject] != nil && seen[subject] != r
			seen[subject] = r
		}
	}
	return twice && finished
}

// Latest joins a run with its retries, oldest first. Each subject gets its results
// from the last report that has it, in the order of the first run. Of a root with
// several plans, some earlier results may stay: see [resultsAfterRetry].
//
// The first run, or each of its shards, must have gone through its whole input at
// some attempt. If none did, the summary's Error says so.
func Latest(reports []*Report) *Report {
	subjects := subjectsOf(reports)
	whole := mergeShards(firstRun(reports, subjects))
	joined := &Report{Summary: NewSummary(whole.Summary.Command)}
	joined.Summary.Error = whole.Summary.Error
	joined.Summary.Interrupted = whole.Summary.Interrupted

	var order []subjectKey
	latest := map[subjectKey][]*Result{}
	for _, r := range reports {
		if r.IsCutShort() && len(r.Results) > 0 {
			skipOtherRecipes(latest, r.Results[0].Recipe)
		}
		for subject, results := range subjects.group(r.Results) {
			if joined.Summary.OfRepositories() {
				latest[subject] = results
			} else {
				latest[subject] = resultsAfterRetry(latest[subject], results)
			}
		}
		if s := r.Summary; s != nil && s.OfRepositories() && joined.Summary.OfRepositories() {
			joined.Summary.Command = s.Command
		} else if s != nil && s.Command != joined.Summary.Command {
			joined.Summary.Error += fmt.Sprintf("\n%s: a report of %s is no retry of %s", r.Name, words.Quote(s.Command), words.Quote(joined.Summary.Command))
		}
	}
	joined.Summary.Error = strings.TrimPrefix(joined.Summary.Error, "\n")
	// A record that names no root has no later result, unless its input was read again.
	latest[subjectKey{}] = subjects.group(whole.Results)[subjectKey{}]
	for _, r := range append([]*Report{whole}, reports...) {
		for _, result := range r.Results {
			order = append(order, subjects.of(result))
		}
	}
	for _, subject := range order {
		for _, result := range latest[subject] {
			renumbered := *result
			renumbered.Index = len(joined.Results)
			joined.Results = append(joined.Results, &renumbered)
			joined.Summary.Add(result)
		}
		delete(latest, subject)
	}
	return joined
}

// skipOtherRecipes keeps what a corrected run did not reach from passing for its success.
func skipOtherRecipes(latest map[subjectKey][]*Result, recipe string) {
	for subject, results := range latest {
		if r := results[0]; recipe != "" && r.Recipe != "" && r.Recipe != recipe {
			latest[subject] = []*Result{{
				Root: r.Root, Remote: r.Remote, Base: r.Base, DefaultBase: r.DefaultBase, Recipe: recipe, PullRequest: r.PullRequest,
				Status: Skipped, Message: "a later run with other steps was killed before it got here",
			}}
		}
	}
}

// MayLackResults reports whether one of some reports is incomplete, and no later one
// that is whole went through the same plans.
func MayLackResults(reports []*Report) bool {
	whole := func(r *Report) bool {
		return !r.IsCutShort() && r.Summary.Error == ""
	}
	repeated := map[planKey]bool{}
	for _, r := range slices.Backward(reports) {
		for _, result := range r.Results {
			key := planKey{root: result.Root, fingerprint: result.Fingerprint}
			if whole(r) {
				repeated[key] = true
			} else if !repeated[key] {
				return true
			}
		}
		if r.Summary == nil && len(r.Results) == 0 {
			return true
		}
	}
	return false
}

// firstRun returns, for each shard of the first run, its last attempt that took
// all the roots of the earlier ones. One that was cut short does not replace one
// that was not.
func firstRun(reports []*Report, subjects *subjectIndex) (shards []*Report) {
	first := slices.IndexFunc(reports, func(r *Report) bool { return r.Summary != nil })
	if first < 0 {
		return reports
	}
	shardOf := func(r *Report) Shard { return *cmp.Or(r.Summary.Shard, new(Shard)) }
	isLikeFirst := func(r *Report) bool {
		return r.Summary.Command == reports[first].Summary.Command && shardOf(r).Count == shardOf(reports[first]).Count
	}
	for _, r := range reports {
		if r.Summary != nil && !isLikeFirst(r) {
			continue
		}
		taken := subjects.group(r.Results)
		isLeftOut := func(result *Result) bool { return result.Root != "" && taken[subjects.of(result)] == nil }
		isNew := true
		shards = slices.DeleteFunc(shards, func(earlier *Report) bool {
			if r.Summary != nil && earlier.Summary != nil && shardOf(r) != shardOf(earlier) {
				return false
			}
			covered := !slices.ContainsFunc(earlier.Results, isLeftOut)
			// A record that names no root may have been for one that the retry leaves out.
			if r.Summary != nil && r.Summary.Shard == nil && len(r.Results) < len(earlier.Results) {
				covered = covered && subjects.group(earlier.Results)[subjectKey{}] == nil
			}
			replaced := covered && len(r.reasonsIncomplete()) == 0
			isNew = isNew && (replaced || earlier.Summary == nil)
			return replaced
		})
		if isNew {
			shards = append(shards, r)
		}
	}
	return shards
}
