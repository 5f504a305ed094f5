package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"wvbatch/internal/fleet"
	"wvbatch/internal/forge"
	"wvbatch/internal/report"
	"wvbatch/internal/report/text"
	"wvbatch/internal/scheduler"
	"wvbatch/internal/ui/words"
)

// notices go to standard error, through the progress display while there is one.
type notices struct {
	mu sync.Mutex
	to io.Writer
}

func (n *notices) print(message string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	fmt.Fprintln(n.to, "wvbatch:", words.Line(message))
}

// fleetWork is what run or publish has to do.
type fleetWork interface {
	Stages() []string
	FailedBefore() int
	Tasks(fleet.Services) (scheduler.Tasks, scheduler.Work)
	LeftBehindWarnings(context.Context, fleet.Services) []string
}

// runFleet reports on the work, and ends with what happened and what to do next. reports
// names those that the command was given.
func (m *migrationFlags) runFleet(ctx context.Context, work fleetWork, services fleet.Services, reports []string) error {
	if m.spec.Logs != "" {
		if err := os.MkdirAll(m.spec.Logs, 0o777); err != nil {
			return usageErrorf("--logs: %v", err)
		}
	}
	// Results go by the repository's name, without the workspace in front.
	shown := m.runFlags
	shown.root = "."
	out := newOutput(m.cmd, &shown, outputOptions{diff: m.diff})
	m.notices.to, services.Enter = out.stderr, out.meter.Enter
	tasks, workOnTask := work.Tasks(services)

	own, hasForge := 0, false
	for i := range tasks {
		if tasks[i].BelongsTo(services.Shard) {
			own++
		}
		hasForge = hasForge || mayPropose(services.Forges, &tasks[i].Result)
	}
	hints := hints{migrationFlags: m, summary: out.summary, reports: reports, hasForge: hasForge, failedBefore: work.FailedBefore()}
	if m.json {
		hints.savedReport = stdoutName()
		out.summary.Next = hints.afterApproval(services.Shard)
	}
	out.meter.Expect(own, work.Stages()...)
	err := out.run(ctx, tasks, workOnTask, scheduler.Options{FailFast: m.failFast, Shard: services.Shard, MaxRoots: m.spec.MaxRoots()})
	if m.json {
		_ = text.New(m.cmd.ErrOrStderr(), text.Options{}).Summary(out.summary) // a message, like the progress
	}
	if out.summary.Interrupted { // the summary says what to do
		return err
	}
	m.warn(work.LeftBehindWarnings(ctx, services))
	m.printHints(hints.nextCommands())
	return err
}

func (m *migrationFlags) warn(warnings []string) {
	for _, warning := range warnings {
		m.notices.print("warning: " + warning)
	}
}

func (m *migrationFlags) printHints(lines []string) {
	for _, line := range lines {
		fmt.Fprintln(m.cmd.ErrOrStderr(), words.Block(line))
	}
}

// mayPropose reports whether a pull request is possible, given a token.
func mayPropose(forges *forge.Set, r *report.Result) bool {
	_, err := forges.Repo(r.Remote)
	return err == nil || errors.Is(err, forge.ErrNoToken)
}
