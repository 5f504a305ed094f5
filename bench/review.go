package main

// The rows of wvbatch review: from its start to a page that shows its first diffs.

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/dustin/go-humanize"

	"wvbatch/bench/internal/figures"
	"wvbatch/bench/internal/workload"
	"wvbatch/internal/review/browsertest/chromium"
)

var reviewLines = []figures.Line{
	{ID: "review/open", Work: "Start `review` and draw the page, for 2,000 repositories and 500 MB of diffs"},
	{ID: "review/memory", Work: "Its peak memory"},
}

const (
	reviewedFiles, reviewedEdits = 21, 40
	leastDiffBytes               = 250_000 // of a repository
)

func reviewTrials(in inputs) []trial {
	count := max(in.of(2000)/in.divisor, 2) // even the small run has large diffs
	fleet := madeUpRemotes("reviewed", count, 0, func(i int) iter.Seq[workload.File] {
		return workload.Distinct(i*reviewedFiles, reviewedFiles, reviewedEdits)
	})
	opening := &contender{"wvbatch review, in Chromium", fleet.input, func(ctx context.Context, l *lab, in *staged) (sampler, error) {
		if err := need("chromium"); err != nil {
			return nil, err
		}
		program, err := l.build(ctx, wvbatchPackage)
		if err == nil {
			err = fleet.create(ctx, l, in)
		}
		if err == nil {
			err = runForReview(ctx, l, program, in)
		}
		return func() (sample, error) { return openReview(ctx, program, in) }, err
	}}
	return []trial{{"review", "Reviewing", slow, []row{
		{id: "open", measure: figures.Time, subject: opening, target: 2}, memory("memory", opening, noTarget),
	}}}
}

func runForReview(ctx context.Context, l *lab, program string, in *staged) error {
	_, err := l.measure(ctx, process{dir: in.dir, args: []string{
		program, "run", "--repos", "repos.txt", "--root", "work", "--literal", workload.OldWord, "--word", "--with", workload.NewWord, "--diff",
	}})
	if err != nil {
		return err
	}
	diffs, err := os.Stat(l.stdoutFile())
	if err == nil && diffs.Size() < int64(in.Records)*leastDiffBytes {
		return fmt.Errorf("the diffs have only %d bytes", diffs.Size())
	}
	return err
}

// openReview starts the clock once the browser is running, as the user's is.
func openReview(ctx context.Context, program string, in *staged) (sample, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	tab, closeBrowser := chromium.Allocate(ctx, "chromium")
	defer closeBrowser()
	tab, closeTab := chromedp.NewContext(tab)
	defer closeTab()
	if err := chromedp.Do(tab, chromedp.Navigate("about:blank")); err != nil {
		return sample{}, err
	}
	time.Sleep(time.Second) // in which it ends its own start

	cmd := exec.CommandContext(ctx, program, "review", "--root", filepath.Join(in.dir, "work"))
	stdout, err := cmd.StdoutPipe()
	start := time.Now()
	if err := errors.Join(err, cmd.Start()); err != nil {
		return sample{}, err
	}
	defer func() { cancel(); _ = cmd.Wait() }()
	address, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		return sample{}, fmt.Errorf("wvbatch review has printed no address: %w", err)
	}
	if err := chromedp.Do(tab, chromedp.Navigate(strings.TrimSpace(address)), chromium.AwaitRest()); err != nil {
		return sample{}, err
	}
	s := sample{seconds: time.Since(start).Seconds()}
	if peak, err := humanize.ParseBytes(strings.Replace(procValue(fmt.Sprint(cmd.Process.Pid, "/status"), "VmHWM"), "kB", "KiB", 1)); err == nil {
		s.peakBytes = int64(peak)
	}
	return s, checkReviewPage(tab, in)
}

func checkReviewPage(tab context.Context, in *staged) error {
	got, err := chromedp.Run(tab, chromedp.Evaluate[[]string](`[...document.querySelectorAll("main h2, .spread, mark, article > .more")].map(e => e.textContent)`))
	want := []string{
		workload.OldWord + " → " + workload.NewWord,
		fmt.Sprintf("%s places in %s repositories", humanize.Comma(int64(in.Edits)), humanize.Comma(int64(in.Records))),
		workload.OldWord, workload.NewWord, humanize.Comma(int64(in.Edits-1)) + " more variants",
	}
	if err == nil && !slices.Equal(got, want) {
		return fmt.Errorf("the page shows %.400q instead of %q", got, want)
	}
	return err
}
