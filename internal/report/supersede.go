package report

import (
	"path"
	"slices"
)

// Which result of several attempts counts.

// supersede joins the results of some attempts, oldest first. One that has the key of an
// earlier result takes that one's place. keysOf gives those of one attempt.
func supersede[Key comparable](attempts [][]*Result, keysOf func([]*Result) []Key) (joined []*Result) {
	places := map[Key]int{}
	for _, results := range attempts {
		for i, key := range keysOf(results) {
			if place, isKnown := places[key]; isKnown {
				joined[place] = results[i]
				continue
			}
			places[key] = len(joined)
			joined = append(joined, results[i])
		}
	}
	return joined
}

func resultsOfEach(reports []*Report) (attempts [][]*Result) {
	for _, r := range reports {
		attempts = append(attempts, r.Results)
	}
	return attempts
}

// LatestOfEach returns the last result for each subject of reports of run and
// publish, in the order in which the subjects first appear.
func LatestOfEach(reports []*Report) []*Result {
	subjects := subjectsOf(reports)
	return supersede(resultsOfEach(reports), func(results []*Result) (keys []subjectKey) {
		for _, result := range results {
			keys = append(keys, subjects.of(result))
		}
		return keys
	})
}

// LatestOfEachPlan joins reports of apply. A plan that a later report tried again
// keeps its place in the series, and takes the later result.
func LatestOfEachPlan(reports []*Report) []*Result {
	rootOf := func(r *Result) string { return path.Clean(r.Root) }
	return supersede(resultsOfEach(reports), func(results []*Result) []planKey { return planKeys(results, rootOf) })
}

// planKey knows a record in any attempt. repeat counts the same plan's earlier records for the root.
type planKey struct {
	root, fingerprint string
	repeat            int
	// withoutPlan is the result itself if it has no fingerprint, so that none takes its place.
	withoutPlan *Result
}

func planKeys(results []*Result, rootOf func(*Result) string) []planKey {
	keys := make([]planKey, len(results))
	repeats := map[planKey]int{}
	for i, result := range results {
		if result.Fingerprint == "" {
			keys[i].withoutPlan = result
			continue
		}
		first := planKey{root: rootOf(result), fingerprint: result.Fingerprint}
		keys[i] = first
		keys[i].repeat = repeats[first]
		repeats[first]++
	}
	return keys
}

// resultsAfterRetry returns a root's results after one more attempt. The result of a plan that
// the attempt lacks stays if that plan was applied, since undo and publish need it.
// Any other stays unless the root was planned anew, so that retrying one plan does
// not hide those that never ran.
func resultsAfterRetry(earlier, later []*Result) []*Result {
	sameRoot := func(*Result) string { return "" } // its name may differ between reports
	joined := supersede([][]*Result{earlier, later}, func(results []*Result) []planKey { return planKeys(results, sameRoot) })
	wasTried := map[string]bool{}
	for _, r := range earlier {
		wasTried[r.Fingerprint] = r.Fingerprint != ""
	}
	isPlannedAnew := slices.ContainsFunc(later, func(r *Result) bool { return !wasTried[r.Fingerprint] })
	if !isPlannedAnew {
		return joined
	}
	var kept []*Result
	for i, r := range joined {
		isOfEarlierAttempt := i < len(earlier) && r == earlier[i]
		wasApplied := r.Fingerprint != "" && (r.Status == Applied || r.Status == AlreadyApplied)
		if !isOfEarlierAttempt || wasApplied {
			kept = append(kept, r)
		}
	}
	return kept
}
