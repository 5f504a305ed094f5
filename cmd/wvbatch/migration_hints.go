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

	// savedReport is the file that has got the command's report, or "".
	savedReport string
	lines       []string
}

func (h *hints) nextCommands() []string {
	counts := h.summary.Counts
	if h.file != nil && !h.isGiven("root") && counts[report.Applied]+counts[report.Failed] > 0 {
		h.lines = append(h.lines, "The checkouts are in "+h.root)
	}
	h.addFailureHints()
	switch {
	case h.summary.Shard != nil && h.json:
		h.lines = append(h.lines, "This is one shard. When all have ended, join their reports with the command report.")
	case counts[report.Applied] > 0:
		h.add("To review: ", h.reviewCommand())
		h.addPublishHint()
	case h.publication.PullRequest && counts[report.Published]+counts[report.Waiting] > 0:
		h.addStatusHint()
	case counts[report.Published] > 0 && h.hasForge:
		h.add("To open pull requests:", h.sameCommand().without("push", "json").with("--pull-request"))
	}
	if counts[report.Waiting] > 0 && h.maxOpen > 0 {
		h.add("For the next wave, once some are merged:", h.sameCommand().without("json"))
	}
	return h.lines
}

func (h *hints) add(purpose string, command commandLine) {
	if text := command.String(); text != "" {
		h.lines = append(h.lines, purpose+" "+text)
	}
}

// sameCommand is the command as it was typed.
func (h *hints) sameCommand() commandLine {
	return h.suggestedCommand(h.cmd.Name()).withInputs(h.reports...)
}

// withNewReportFile names a new file for the report, since the shell would empty the saved one.
func (h *hints) withNewReportFile(command commandLine) commandLine {
	if h.savedReport == "" {
		return command
	}
	extension := filepath.Ext(h.savedReport)
	return command.into(unusedName(strings.TrimSuffix(h.savedReport, extension), extension))
}

func (h *hints) addFailureHints() {
	s := h.summary
	unfinished := s.Counts[report.Failed] + s.Counts[report.Skipped]
	needAnotherCommand := s.Failures[plan.ErrNotApproved] + s.Failures[plan.ErrOutdatedRun] + h.failedBefore
	if unfinished > needAnotherCommand {
		command := h.sameCommand()
		// A file's steps may be corrected before the command is pasted, and then --retry would be refused.
		if h.savedReport != "" && h.cmd.Name() == "run" && h.file == nil {
			command = command.without("retry").with("--retry", h.savedReport)
		}
		h.add("To try the failures again:", h.withNewReportFile(command))
	}
	awaitReview := s.Failures[plan.ErrNotApproved] > 0 && h.spec.Approvals == nil
	hasNewFailures := h.failedBefore < s.Counts[report.Failed]
	if awaitReview && hasNewFailures {
		h.add("To approve what is new:", h.reviewCommand())
	}
	switch {
	case h.failedBefore == 0 && s.Failures[plan.ErrOutdatedRun] == 0:
	case h.file != nil:
		looking := h.suggestedCommand("run").without("json", "approved").without(h.groups[publishingFlags]...).without(h.groups[proposingFlags]...)
		h.add("Some have no good run to publish. To run again:", looking)
	default:
		h.lines = append(h.lines, "Some have no good run to publish. To try those again, repeat the command that made the change.")
	}
}

func (h *hints) reviewCommand() commandLine {
	command := h.suggestedCommand("review")
	if h.file != nil {
		return command
	}
	// The workspace knows all that these would tell.
	return command.without(h.groups[recipeFlags]...).without(h.groups[verifyingFlags]...).without("repos", "org", "topic", "forge", "forge-url")
}

// laterCommand is another command for the same migration. Without a file, it goes by the saved report if there is one.
func (h *hints) laterCommand(name string) commandLine {
	command := h.suggestedCommand(name).without("json", "pace", "fail-fast")
	if h.file != nil || h.savedReport == "" {
		return command
	}
	command = command.without(h.groups[recipeFlags]...).without(h.groups[verifyingFlags]...)
	return command.without("repos", "org", "topic", "only", "skip").withInputs(h.savedReport)
}

func (h *hints) addPublishHint() { h.add("To publish:", h.publishCommand()) }

func (h *hints) publishCommand() commandLine {
	command := h.laterCommand("publish")
	branch, message := h.suggestedBranchAndMessage()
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
		h.savedReport = ""
	}
	return h.publishCommand().without("approved").arguments()
}

func (h *hints) suggestedBranchAndMessage() (branch, message string) {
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

func (h *hints) addStatusHint() {
	const purpose = "To follow the pull requests:"
	command := h.laterCommand("status").without("max-open")
	switch {
	case h.file == nil && h.savedReport != "":
		h.add(purpose, command.without("branch", "fork"))
	case h.hasSources():
		h.add(purpose, command)
	default:
		h.add(purpose, h.sameCommand().without("json").with("--json").pipedTo(command.without("branch", "fork", "only", "skip")))
	}
}
