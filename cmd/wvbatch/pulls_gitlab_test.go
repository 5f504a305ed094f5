//go:build unix

package main

import (
	"strings"
	"testing"

	"wvbatch/internal/forge/forgetest"
)

func TestGitLabsPipelineOfAnEarlierCommit(t *testing.T) {
	gitlab := forgetest.StartGitLab(t)
	for name, settings := range map[string]forgetest.GitLabSettings{"branch": {}, "merged results": {MergedResults: true}} {
		t.Run(name, func(t *testing.T) {
			c := newTrial(t, gitlab)
			gitlab.Configure(t, c.repo, settings)
			gitlab.Check(t, c.repo, c.propose().Commit, "test", "success")
			c.stands("first.jsonl", "ready")
			commit := c.gives("propose --literal old --with other", "published updated").Commit
			c.stands("--merge --yes last.jsonl", "check_pending")
			gitlab.Check(t, c.repo, commit, "test", "success")
			c.stands("--merge --yes last.jsonl", "merged")
		})
	}
}

func TestGitLabsMergeTrain(t *testing.T) {
	gitlab := forgetest.StartGitLab(t)
	c := newTrial(t, gitlab)
	gitlab.Configure(t, c.repo, forgetest.GitLabSettings{MergeTrains: true, MergedResults: true, LateBranches: true})
	gitlab.Check(t, c.repo, c.propose().Commit, "test", "success")
	c.stands("--merge --yes first.jsonl", "queued")
	c.stands("--merge --yes first.jsonl", "queued")
	c.has("open branch")
	gitlab.RunTrain(t, c.repo)
	c.stands("--merge --yes first.jsonl", "merged")
	c.has("merged")
}

func TestGitLabsQuickActionsStayText(t *testing.T) {
	c := newTrial(t, forgetest.StartGitLab(t))
	c.write("body", "/merge\r\n```\n/close\n```\n/usr/bin is a path\n/label ~x\n\r/close\r\r\n```a```\n/close")
	c.propose("--body-file body")
	pull := c.pull()
	visible, _, _ := strings.Cut(pull.Body, "\n\n<!--")
	c.equal("the merge request", []any{pull.State, len(pull.Labels), visible},
		[]any{"open", 0, "\\/merge\n```\n /close\n```\n/usr/bin is a path\n /label ~x\n /close\n```a```\n /close"})
	c.equal("the notes", c.gives("propose $RENAME --body-file body", "published untouched").Message, "")
}

func TestGitLabsDroppedLabel(t *testing.T) {
	c := newTrial(t, forgetest.StartGitLab(t))
	c.says(c.gives("as_guest; propose $RENAME --fork --label codemod", "FORGE_FAILED created"), `dropped the label "codemod"`)
}

func TestGitLabsOwnChoiceToSquash(t *testing.T) {
	gitlab := forgetest.StartGitLab(t)
	c := newTrial(t, gitlab)
	gitlab.Configure(t, c.repo, forgetest.GitLabSettings{Squashes: true})
	mergesByTheChosenMethod(c)
}

// GitLab refuses such a merge with the status that otherwise means a wrong token.
func TestGitLabsTokenThatMayNotMerge(t *testing.T) {
	c := newTrial(t, forgetest.StartGitLab(t))
	c.propose()
	c.prelude += "as_guest\n"
	c.contains(c.stands("--merge --yes first.jsonl", "blocked").Message, "may not merge")
}
