package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"wvbatch/bench/internal/figures"
)

// pageTopics are the rows that a user decides by. The rest stay in the JSON.
var pageTopics = []figures.Topic{
	{Title: "Changing remotes", Lines: fleetLines},
	{Title: "Reviewing", Lines: reviewLines},
	{Title: "Checking and applying", Lines: []figures.Line{
		{ID: "check/real-all/git", Work: "Check 2,754 files"},
		{ID: "check/real-all/one-core", Work: "The same on one core"},
		{ID: "check/real-all/avx2", Work: "The same with only AVX2: no SHA instructions, no AVX-512"},
		{ID: "apply/real-all/git", Work: "Apply to 2,754 files"},
		{ID: "apply/real-10/git", Work: "Apply to 10 files"},
		{ID: "apply/real-10/nosync", Work: "The same with `--sync none`"},
		{ID: "apply/roots/git", Work: "Apply to 300 repositories"},
		{ID: "apply/roots/nosync", Work: "The same with `--sync none`"},
		{ID: "replace/sed", Work: "Find and replace a word in Go's source tree"},
	}},
	{Title: "Applying on other filesystems", Lines: []figures.Line{
		{ID: "filesystem/ext4/real-all", Work: "2,754 files on ext4 with a journal"},
		{ID: "filesystem/xfs/real-all", Work: "on xfs"},
		{ID: "filesystem/btrfs/real-all", Work: "on btrfs"},
		{ID: "filesystem/overlayfs/real-all", Work: "on overlayfs"},
		{ID: "filesystem/ext4/roots", Work: "300 repositories on ext4 with a journal"},
		{ID: "filesystem/xfs/roots", Work: "on xfs"},
		{ID: "filesystem/btrfs/roots", Work: "on btrfs"},
		{ID: "filesystem/overlayfs/roots", Work: "on overlayfs"},
	}},
	{Title: "Validating and fingerprinting", Lines: []figures.Line{
		{ID: "plan/real-500/js", Work: "A plan for 500 files"},
		{ID: "plan/real-500/js-by-hand", Work: "The same"},
		{ID: "plan/many-plans/js", Work: "300 plans for 8 files each"},
		{ID: "plan/many-plans/js-by-hand", Work: "The same"},
		{ID: "plan/extensions/js", Work: "A plan full of extensions"},
		{ID: "plan/extensions/js-by-hand", Work: "The same"},
	}},
	{Title: "Start-up", Lines: []figures.Line{{ID: "start-up/go", Work: "Start and exit"}}},
	{Title: "Peak memory", Lines: append(fleetMemoryLines, figures.Line{ID: "memory/huge-plan/apply/file", Work: "`apply` of a plan of 1 GiB"})},
}

func onPage(id string) bool {
	return slices.ContainsFunc(pageTopics, func(topic figures.Topic) bool {
		return slices.ContainsFunc(topic.Lines, func(line figures.Line) bool { return line.ID == id })
	})
}

var chartPanels = []figures.Panel{
	{Title: "Run a command in 24 remotes, and push", Rows: []string{"fleet/exec", "fleet/corrected"}},
	{Title: "Validate and fingerprint a 500-file plan, on one core", Rows: []string{"plan/real-500/js", "plan/real-500/js-by-hand"}},
	{Title: "Check a rename across Go's source tree", Rows: []string{"check/real-all/git", "check/real-all/one-core"}},
	{Title: "Apply that rename", Rows: []string{"apply/real-all/git"}},
	{Title: "Find and apply that rename", Rows: []string{"replace/sed"}},
	{Title: "Apply plans to 300 repositories", Rows: []string{"apply/roots/git", "apply/roots/nosync"}},
}

// publish merges runs into the JSON of the docs, and renders the page's figures
// and the chart from it.
func publish(module string, runs ...figures.Run) error {
	base := filepath.Join(module, "docs", "benchmarks")
	results, err := readResults(base + ".json")
	if err != nil {
		return err
	}
	known := rowIDs(allTrials(fullSize))
	for _, run := range slices.Backward(runs) {
		if run.Small {
			return errors.New("a run on small inputs is not published")
		}
		results.Merge(run, func(id string) bool { return slices.Contains(known, id) })
	}
	// The samples go first, so that no later failure loses a long run.
	if err := errors.Join(writeJSON(results, base+".json"), writeChart(results, base+".svg")); err != nil {
		return err
	}
	page, err := os.ReadFile(base + ".md")
	if err != nil {
		return err
	}
	rewritten, err := withFigures(string(page), results)
	if err != nil {
		return fmt.Errorf("%s.md: %w", base, err)
	}
	return os.WriteFile(base+".md", []byte(rewritten), 0o644)
}

func withFigures(page string, results *figures.Results) (string, error) {
	const chart = "\n![Best times of wvbatch and its peers](benchmarks.svg)\n"
	return figures.ReplaceSection(page, chart+results.Markdown(pageTopics)+"\n")
}

func writeChart(results *figures.Results, name string) error {
	chart, err := results.Chart(chartPanels, "Best times; shorter is better. Each group has its own scale. No peer syncs to disk or can recover from a crash.")
	if err != nil {
		return err
	}
	return os.WriteFile(name, []byte(chart), 0o644)
}

func writeJSON(results *figures.Results, name string) error {
	text, err := json.MarshalIndent(results, "", " ")
	if err != nil {
		return err
	}
	return os.WriteFile(name, append(text, '\n'), 0o644)
}

func readResults(name string) (*figures.Results, error) {
	text, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	var results figures.Results
	err = json.Unmarshal(text, &results)
	if err == nil {
		err = results.Check()
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not what -json writes: %w", name, err)
	}
	return &results, nil
}
