package main

// The commands that follow run and publish. Each is printed whole, so that it can be pasted.

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"wvbatch/internal/fleet/roster"
	"wvbatch/internal/fleet/specfile"
	"wvbatch/internal/report"
	"wvbatch/plan"
)

type hints struct {
	*migrationFlags
	summary *report.Summary
	// reports are those that the command has read.
	reports  []string
	hasForge bool
	// failedBefore counts the failures that publish took over from a run.
	failedBefore int

	// saved is the file that has got the command's report, or "".
	saved string
	lines []string
}

func (h *hints) afterWork() []string {
	counts := h.summary.Counts
	if h.file != nil && !h.isGiven("root") && counts[report.Applied]+counts[report.Failed] > 0 {
		h.lines = append(h.lines, "The checkouts are in "+h.root)
	}
	h.afterFailures()
	switch {
	case h.summary.Shard != nil && h.json:
		h.lines = append(h.lines, "This is one shard. When all have ended, join their reports with the command report.")
	case counts[report.Applied] > 0:
		h.add("To review: ", h.reviewing())
		h.toPublish()
	case h.publication.PullRequest && counts[report.Published]+counts[report.Waiting] > 0:
		h.toFollow()
	case counts[report.Published] > 0 && h.hasForge:
		h.add("To open pull requests:", h.again().without("push", "json").with("--pull-request"))
	}
	if counts[report.Waiting] > 0 && h.maxOpen > 0 {
		h.add("For the next wave, once some are merged:", h.again().without("json"))
	}
	return h.lines
}

func (h *hints) add(purpose string, command commandLine) {
	if text := command.String(); text != "" {
		h.lines = append(h.lines, purpose+" "+text)
	}
}

// again is the command as it was typed.
func (h *hints) again() commandLine {
	return h.typedFor(h.cmd.Name()).withInputs(h.reports...)
}

// savedAgain names a new file for the report, since the shell would empty the saved one.
func (h *hints) savedAgain(command commandLine) commandLine {
	if h.saved == "" {
		return command
	}
	extension := filepath.Ext(h.saved)
	return command.into(unusedName(strings.TrimSuffix(h.saved, extension), extension))
}

func (h *hints) afterFailures() {
	s := h.summary
	if left := s.Counts[report.Failed] + s.Counts[report.Skipped] - s.Failures[plan.ErrNotApproved] - s.Failures[plan.ErrOutdatedRun] - h.failedBefore; left > 0 {
		command := h.again()
		// A file's steps may be corrected before the command is pasted, and then --retry would be refused.
		if h.saved != "" && h.cmd.Name() == "run" && h.file == nil {
			command = command.without("retry").with("--retry", h.saved)
		}
		h.add("To try the failures again:", h.savedAgain(command))
	}
	if s.Failures[plan.ErrNotApproved] > 0 && h.spec.Approvals == nil && h.failedBefore < s.Counts[report.Failed] {
		h.add("To approve what is new:", h.reviewing())
	}
	switch {
	case h.failedBefore == 0 && s.Failures[plan.ErrOutdatedRun] == 0:
	case h.file != nil:
		looking := h.typedFor("run").without("json", "approved").without(h.groups[publishingFlags]...).without(h.groups[proposingFlags]...)
		h.add("Some have no good run to publish. To run again:", looking)
	default:
		h.lines = append(h.lines, "Some have no good run to publish. To try those again, repeat the command that made the change.")
	}
}

func (h *hints) reviewing() commandLine {
	command := h.typedFor("review")
	if h.file != nil {
		return command
	}
	// The workspace knows all that these would tell.
	return command.without(h.groups[recipeFlags]...).without(h.groups[verifyingFlags]...).without("repos", "org", "topic", "forge", "forge-url")
}

// later is another command for the same migration. Without a file, it goes by the saved report if there is one.
func (h *hints) later(name string) commandLine {
	command := h.typedFor(name).without("json", "pace", "fail-fast")
	if h.file != nil || h.saved == "" {
		return command
	}
	command = command.without(h.groups[recipeFlags]...).without(h.groups[verifyingFlags]...)
	return command.without("repos", "org", "topic", "only", "skip").withInputs(h.saved)
}

func (h *hints) toPublish() { h.add("To publish:", h.publishing()) }

func (h *hints) publishing() commandLine {
	command := h.later("publish")
	branch, message := h.suggestions()
	if h.publication.Branch == "" {
		command = command.with("--branch", branch)
	}
	if isBlank(h.publication.Message) {
		command = command.with("--message", message)
	}
	if h.hasForge && h.file == nil {
		command = command.with("--pull-request")
	}
	return command
}

// afterApproval is what a report names as the command to go on with, once it has been reviewed.
func (h hints) afterApproval(shard *report.Shard) []string {
	if h.spec.Publication != nil {
		return nil
	}
	if shard != nil { // whose report has only some of the repositories
		h.saved = ""
	}
	return h.publishing().without("approved").arguments()
}

func (h *hints) suggestions() (branch, message string) {
	if at := slices.IndexFunc(h.typed, func(s specfile.Setting) bool { return s.Key == "revert" }); at >= 0 {
		reverted := h.typed[at].Values[0]
		return "revert-" + reverted, "Take back " + reverted
	}
	branch = fmt.Sprintf("migration-%.8s", h.spec.Recipe().Digest)
	if slices.ContainsFunc(h.spec.Chosen, func(r roster.Repository) bool { return r.Base != "" }) {
		branch += "-{{wvbatch.base}}"
	}
	return branch, "Apply the migration"
}

func (h *hints) toFollow() {
	const purpose = "To follow the pull requests:"
	command := h.later("status").without("max-open")
	switch {
	case h.file == nil && h.saved != "":
		h.add(purpose, command.without("branch", "fork"))
	case h.hasSources():
		h.add(purpose, command)
	default:
		h.add(purpose, h.again().without("json").with("--json").pipedTo(command.without("branch", "fork", "only", "skip")))
	}
}
