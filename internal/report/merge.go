package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"wvbatch/internal/ui/words"
)

// Merge joins the reports of one run's shards, with the results in input
// order. It drops no result. If the reports are not exactly one whole run, the
// summary's Error says why, a line for each reason.
//
// Reports of run and publish may also be retries: see [Latest].
func Merge(reports []*Report) *Report {
	if areRetries(reports) {
		return Latest(reports)
	}
	return mergeShards(reports)
}

func mergeShards(reports []*Report) *Report {
	merged := &Report{Summary: NewSummary("")}
	var problems []string
	var finished []*Report
	for _, r := range reports {
		merged.Results = append(merged.Results, r.Results...)
		for _, flaw := range r.reasonsIncomplete() {
			problems = append(problems, r.Name+": "+flaw)
		}
		if r.Summary != nil {
			finished = append(finished, r)
			merged.Summary.Interrupted = merged.Summary.Interrupted || r.Summary.Interrupted
		}
	}
	slices.SortStableFunc(merged.Results, func(a, b *Result) int { return cmp.Compare(a.Index, b.Index) })
	for _, result := range merged.Results {
		merged.Summary.Add(result)
	}
	if len(finished) > 0 {
		model := commonestRun(finished)
		merged.Summary.Command = model.Summary.Command
		merged.Summary.Input = model.Summary.Input
		problems = append(problems, checkShards(finished, model)...)
	}
	if len(problems) == 0 && merged.Summary.Input != nil {
		problems = checkRecords(merged.Results, merged.Summary.Input.Records)
	}
	merged.Summary.Error = strings.Join(problems, "\n")
	return merged
}

// NextOf returns [Summary.Next] for the merge of some reports: that of the last which speaks for all of it.
func NextOf(reports []*Report, merged *Report) []string {
	for _, r := range slices.Backward(reports) {
		if r.Summary == nil || r.Summary.Next == nil {
			continue
		}
		speaksForAll := r.Summary.Shard != nil || len(r.Results) == len(merged.Results)
		if speaksForAll {
			return r.Summary.Next
		}
	}
	return nil
}

// Print writes the whole report.
func (r *Report) Print(p Printer) error {
	for _, result := range r.Results {
		if err := p.Result(result); err != nil {
			return err
		}
	}
	return p.Summary(r.Summary)
}

// reasonsIncomplete are the reasons why a report is not all that its own run should give.
func (r *Report) reasonsIncomplete() []string {
	s := r.Summary
	switch {
	case s == nil:
		return []string{"cut short after " + Count(len(r.Results), "result") + "; run it again"}
	case s.Total != len(r.Results):
		return []string{fmt.Sprintf("holds %s, but its summary counts %d", Count(len(r.Results), "result"), s.Total)}
	case s.Error != "":
		return strings.Split(s.Error, "\n")
	case s.Interrupted:
		return []string{"its run was interrupted"}
	case s.Shard != nil && s.Input == nil:
		return []string{"does not say which input it is a shard of"}
	}
	return nil
}

// AreOfOtherRecipes reports whether two reports are known to be of runs that were
// to make different changes.
func AreOfOtherRecipes(a, b *Report) bool {
	return a.recipe() != "" && b.recipe() != "" && a.recipe() != b.recipe()
}

func (r *Report) recipe() string {
	for _, result := range r.Results {
		if result.Recipe != "" {
			return result.Recipe
		}
	}
	return ""
}

// runIdentity is what the shards of one run have in common.
type runIdentity struct {
	command string
	shards  int
	input   Input
}

func (r *Report) identity() runIdentity {
	id := runIdentity{command: r.Summary.Command}
	if r.Summary.Shard != nil {
		id.shards = r.Summary.Shard.Count
	}
	if r.Summary.Input != nil {
		id.input = *r.Summary.Input
	}
	return id
}

// commonestRun returns a report of the run that most whole reports belong to, so
// that the stray ones get the blame.
func commonestRun(reports []*Report) *Report {
	votes := map[runIdentity]int{}
	for _, r := range reports {
		if len(r.reasonsIncomplete()) == 0 {
			votes[r.identity()]++
		}
	}
	return slices.MaxFunc(reports, func(a, b *Report) int { return cmp.Compare(votes[a.identity()], votes[b.identity()]) })
}

func checkShards(reports []*Report, model *Report) (problems []string) {
	problem := func(format string, args ...any) { problems = append(problems, fmt.Sprintf(format, args...)) }
	want := model.identity()
	names := map[int]string{}
	var present []int
	for _, r := range reports {
		got := r.identity()
		shard := r.Summary.Shard
		switch {
		case got.command != want.command:
			problem("%s: a report of %s, but %s is one of %s", r.Name, words.Quote(got.command), model.Name, words.Quote(want.command))
		case shard == nil && r != model:
			problem("%s: not a shard, so not of the same run as %s", r.Name, model.Name)
		case got.shards != want.shards:
			problem("%s: shard %s, but %s is not one of %s", r.Name, shard, model.Name, Count(shard.Count, "shard"))
		case shard == nil:
		case names[shard.Index] != "":
			problem("%s: shard %s is repeated; %s holds it too", r.Name, shard, names[shard.Index])
		default:
			names[shard.Index] = r.Name
			present = append(present, shard.Index)
			// A run that stopped early has seen only a part of its input.
			if AreOfOtherRecipes(r, model) {
				problem("%s: of another change than %s; every shard must get the same steps", r.Name, model.Name)
			} else if got.input != want.input && len(r.reasonsIncomplete()) == 0 {
				problem("%s: from other input than %s; every shard must read the same records in the same order", r.Name, model.Name)
			}
		}
	}
	if missing := missingRanges(present, 1, want.shards); missing != "" {
		problem("no finished report of shard %s of %d", missing, want.shards)
	}
	return problems
}

// checkRecords is the final proof: each record of the input has one result.
func checkRecords(sorted []*Result, records int) []string {
	indexes := make([]int, len(sorted))
	for i, result := range sorted {
		indexes[i] = result.Index
	}
	if missing := missingRanges(indexes, 0, records-1); missing != "" {
		return []string{"no result with index " + missing}
	}
	if len(sorted) != records {
		return []string{fmt.Sprintf("%s for an input of %s", Count(len(sorted), "result"), Count(records, "record"))}
	}
	return nil
}

// missingRanges lists the numbers from first to last that are not present, as "2, 5-9".
func missingRanges(present []int, first, last int) string {
	const most = 20
	var ranges []string
	next := first
	for _, n := range append(slices.Sorted(slices.Values(present)), last+1) {
		n = min(n, last+1)
		if n == next+1 {
			ranges = append(ranges, fmt.Sprint(next))
		} else if n > next {
			ranges = append(ranges, fmt.Sprintf("%d-%d", next, n-1))
		}
		next = max(next, n+1)
	}
	if len(ranges) > most {
		ranges = append(ranges[:most], "...")
	}
	return strings.Join(ranges, ", ")
}
