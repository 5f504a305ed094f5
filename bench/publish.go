package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"wvbatch/bench/internal/figures"
)

var chartPanels = []figures.Panel{
	{Title: "Parse, validate and fingerprint a 500-file plan, on one core", Rows: []string{"plan/real-500/js", "plan/real-500/jsontext"}},
	{Title: "Check a rename across Go's source tree", Rows: []string{"check/real-all/git"}},
	{Title: "Apply that rename", Rows: []string{"apply/real-all/git", "apply/real-all/js", "apply/real-all/nosync"}},
	{Title: "Find and apply that rename", Rows: []string{"replace/sed"}},
	{Title: "Apply plans to 300 repositories", Rows: []string{"apply/roots/git", "apply/roots/nosync"}},
}

// publish rewrites the page's figures, and the files beside it, from one run.
func publish(run *figures.Run, module string) error {
	base := filepath.Join(module, "docs", "benchmarks")
	// The samples go first, so that no later failure loses a long run.
	if err := errors.Join(writeJSON(run, base+".json"), writeChart(run, base+".svg")); err != nil {
		return err
	}
	page, err := os.ReadFile(base + ".md")
	if err != nil {
		return err
	}
	const links = "![Median times of wvbatch and its peers](benchmarks.svg)\n\nThe raw samples are in [benchmarks.json](benchmarks.json). "
	rewritten, err := figures.ReplaceSection(string(page), "\n"+links+run.Markdown()+"\n")
	if err != nil {
		return fmt.Errorf("%s.md: %w", base, err)
	}
	return os.WriteFile(base+".md", []byte(rewritten), 0o644)
}

func writeChart(run *figures.Run, name string) error {
	chart, err := run.Chart(chartPanels, "Median times; shorter is better. Each group has its own scale. No peer syncs to disk or can recover from a crash.")
	if err != nil {
		return err
	}
	return os.WriteFile(name, []byte(chart), 0o644)
}

func writeJSON(run *figures.Run, name string) error {
	text, err := json.MarshalIndent(run, "", " ")
	if err != nil {
		return err
	}
	return os.WriteFile(name, append(text, '\n'), 0o644)
}

func readRun(name string) (*figures.Run, error) {
	text, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	var run figures.Run
	if err = json.Unmarshal(text, &run); err == nil {
		err = run.Check()
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not what -json writes: %w", name, err)
	}
	return &run, nil
}
