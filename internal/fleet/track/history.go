package track

import (
	"cmp"
	"slices"

	"wvbatch/internal/forge"
	"wvbatch/internal/git/remote"
	"wvbatch/internal/report"
)

// history is what some reports say, arranged for finding the last word on a pull request.
type history struct {
	// urls are those of the pull requests, in the order in which they first appear.
	urls    []string
	byURL   map[string][]historyEntry
	byPlace map[string][]historyEntry
	// byRoot has the results that name no remote, such as that of a checkout in which apply failed.
	byRoot map[string][]historyEntry
	// cutShort has one for each run that was killed. Nothing tells which repositories that
	// would have reached, or whether its scripts had been corrected.
	cutShort []historyEntry
}

// historyEntry is a result with its place in the history.
type historyEntry struct {
	*report.Result
	order int
	// branch is the one that the result names, or its pull request came from. It may be empty.
	branch string
	// runBranches are those of all the results of its report.
	runBranches map[string]bool
}

// unfinished stands for each result that a killed run did not write.
var unfinished = &report.Result{Status: report.Skipped}

// historyOf takes the reports oldest first.
func historyOf(reports []*report.Report) *history {
	h := &history{byURL: map[string][]historyEntry{}, byPlace: map[string][]historyEntry{}, byRoot: map[string][]historyEntry{}}
	order := 0
	for _, r := range reports {
		branches := map[string]bool{}
		order++
		if r.IsCutShort() {
			h.cutShort = append(h.cutShort, historyEntry{Result: unfinished, order: order, runBranches: branches})
		}
		for _, result := range r.Results {
			branch := h.branchOf(result)
			if branch != "" {
				branches[branch] = true
			}
			order++
			h.add(historyEntry{result, order, branch, branches})
		}
	}
	return h
}

func (h *history) branchOf(r *report.Result) string {
	if r.Branch != "" || r.PullRequest == nil {
		return r.Branch
	}
	if earlier := h.byURL[r.PullRequest.URL]; len(earlier) > 0 {
		return earlier[len(earlier)-1].branch
	}
	return ""
}

func (h *history) add(s historyEntry) {
	if s.Remote == "" {
		h.byRoot[s.Root] = append(h.byRoot[s.Root], s)
	} else {
		place := remote.ForgePlace(s.Remote)
		h.byPlace[place] = append(h.byPlace[place], s)
	}
	if s.PullRequest == nil {
		return
	}
	url := s.PullRequest.URL
	if h.byURL[url] == nil {
		h.urls = append(h.urls, url)
	}
	h.byURL[url] = append(h.byURL[url], s)
}

// reportedResults is what the reports say of one pull request.
type reportedResults struct {
	// named is the last result that names it. published is the last that has its commit,
	// and latest the last about its repository. Either may be named.
	named, published, latest *report.Result
}

// resultsAbout takes all the URLs of one pull request. It has several once its repository is renamed.
func (h *history) resultsAbout(urls ...string) (w reportedResults) {
	for _, s := range h.entriesAbout(urls) {
		switch {
		case s.repeats(w.published):
		case s.PullRequest != nil && slices.Contains(urls, s.PullRequest.URL):
			w.named, w.latest = s.Result, s.Result
			if w.published == nil || s.Commit != "" {
				w.published = s.Result
			}
		case s.Remote == "" && s.PullRequest != nil: // of a namesake
		case w.named != nil && s.isOfBranch(w.published.Branch) && s.isOfBaseOf(w.named):
			w.latest = s.Result
		}
	}
	return w
}

// entriesAbout returns, in their order, the entries that may bear on the pull request with these URLs.
func (h *history) entriesAbout(urls []string) []historyEntry {
	found := slices.Clone(h.cutShort)
	places := map[string]bool{}
	roots := map[string]bool{}
	for _, url := range urls {
		places[remote.ForgePlace(forge.RemoteOf(url))] = true
		for _, s := range h.byURL[url] {
			roots[s.Root] = true
			if s.Remote != "" {
				places[remote.ForgePlace(s.Remote)] = true
			}
		}
	}
	for place := range places {
		found = append(found, h.byPlace[place]...)
	}
	for root := range roots {
		found = append(found, h.byRoot[root]...)
	}
	slices.SortFunc(found, func(a, b historyEntry) int { return cmp.Compare(a.order, b.order) })
	return found
}

// repeats reports whether the entry is only a copy of what was known, and so no new finding.
func (s historyEntry) repeats(published *report.Result) bool {
	return s.Copied && published != nil && s.ChangeDigest == published.ChangeDigest && (s.Commit == "" || s.Commit == published.Commit)
}

// isOfBranch is false for a run with another branch, since that is another migration.
// An unknown branch may be any.
func (s historyEntry) isOfBranch(branch string) bool {
	switch {
	case branch == "":
		return true
	case s.branch != "":
		return s.branch == branch
	}
	return len(s.runBranches) == 0 || s.runBranches[branch]
}

// isOfBaseOf follows the default branch when that changes.
func (s historyEntry) isOfBaseOf(earlier *report.Result) bool {
	if s.Remote == "" || s.Base == earlier.Base || earlier.Base == "" {
		return true
	}
	// Without a base, it failed before it knew the default branch.
	return (s.Base == "" || s.DefaultBase) && earlier.MayBeOfDefaultBase()
}
