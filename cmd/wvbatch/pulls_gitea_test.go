//go:build unix

package main

import (
	"fmt"
	"path"
	"strings"
	"testing"

	"wvbatch/internal/forge/forgetest"
)

// These change a repository's names and settings, which only a real forge follows in full.
func TestOwnersChangeTheirRepository(t *testing.T) {
	t.Parallel()
	gitea := forgetest.StartGitea(t)
	for name, scenario := range map[string]func(giteaTrial){
		"renamed":          followsARenamedRepository,
		"name-taken":       leavesTheNamesNewOwnerAlone,
		"merged-by-hand":   leavesOthersEmptyPullRequestAlone,
		"renamed-branch":   leavesARenamedBranchAlone,
		"default-renamed":  followsARenamedDefaultBranch,
		"default-switched": holdsWhatIsForTheFormerDefaultBranch,
		"write-access":     staysWithItsFork,
		"merge-settings":   mergesAsTheSettingsAllow,
		"file-renames":     fileFollowsRenames,
	} {
		t.Run(name, func(t *testing.T) { scenario(giteaTrial{newTrial(t, gitea), gitea}) })
	}
}

type giteaTrial struct {
	trial
	gitea *forgetest.Gitea
}

type settings = map[string]any

// set sends a request whose %s stands for the repository.
func (c giteaTrial) set(request string, body settings) {
	c.Helper()
	c.gitea.API(c, forgetest.Owner, fmt.Sprintf(request, "/repos/"+c.repo), body, nil)
	c.gitea.Settle(c, c.repo)
}

func followsARenamedRepository(c giteaTrial) {
	c.propose()
	c.set("PATCH %s", settings{"name": path.Base(c.repo) + "-new"})
	c.shell(0, "sed s/.git$/-new.git/ repos.txt > renamed.txt")
	c.gives("run --repos renamed.txt $RENAME"+failsVerify, "VERIFY_FAILED")
	c.stands("--merge --yes first.jsonl last.jsonl", "outdated")
	c.gives("propose --repos renamed.txt $RENAME"+failsVerify, "VERIFY_FAILED untouched")
	c.stands("--merge --yes first.jsonl last.jsonl", "outdated")
	c.gives("propose $RENAME", "published untouched")
	c.stands("--merge --yes first.jsonl last.jsonl", "merged")
	c.contains(c.shell(0, "cat status.jsonl"), `"total":1,`)
}

func leavesTheNamesNewOwnerAlone(c giteaTrial) {
	c.propose()
	c.set("PATCH %s", settings{"name": path.Base(c.repo) + "-old"})
	c.forge.CreateRepo(c, c.repo, map[string]string{"a": "other\n"})
	c.work("develop", "echo > b")
	c.forge.Merge(c, c.repo, c.forge.Open(c, c.repo, "develop", "main", "Release"), "squash")
	c.contains(c.shell(exitFailed, "status --merge --yes first.jsonl"), "it comes from the branch develop")
	c.prints("tip develop | wc -l", "1")

	c.shell(0, `sed 's/"branch":"change"/"branch":"develop"/' first.jsonl > same-branch.jsonl`)
	c.contains(c.stands("--merge --yes same-branch.jsonl", "merged").Message, "branch kept")
	c.prints("tip develop | wc -l", "1")
}

func leavesOthersEmptyPullRequestAlone(c giteaTrial) {
	c.work("change", "echo theirs > b")
	c.forge.Open(c, c.repo, "change", "main", "Theirs")
	c.shell(0, "git -C theirs push -q origin change:main")
	c.forge.Settle(c, c.repo)
	theirs := c.pull()
	c.gives("propose $RENAME --label ours", "BRANCH_DIVERGED untouched")
	c.equal("their pull request", c.pull(), theirs)
}

func leavesARenamedBranchAlone(c giteaTrial) {
	c.propose()
	c.set("PATCH %s/branches/change", settings{"name": "theirs"})
	c.contains(c.stands("--merge --yes first.jsonl", "other_work").Message, "renamed its branch: theirs")
	c.forge.Merge(c, c.repo, 1, "merge")
	c.stands("--merge --yes first.jsonl", "merged")
	c.prints("tip theirs | wc -l", "1")
}

func followsARenamedDefaultBranch(c giteaTrial) {
	c.propose()
	c.set("PATCH %s/branches/main", settings{"name": "trunk"})
	c.gives("propose $RENAME | tee second.jsonl", "published untouched")
	c.gives("run $RENAME"+failsVerify, "VERIFY_FAILED")
	c.stands("--merge --yes first.jsonl second.jsonl last.jsonl", "outdated")
	c.stands("--merge --yes first.jsonl second.jsonl", "merged")
}

func holdsWhatIsForTheFormerDefaultBranch(c giteaTrial) {
	c.propose()
	c.work("develop", ":")
	c.set("PATCH %s", settings{"default_branch": "develop"})
	c.contains(c.gives("propose"+noLongerMatches, "unchanged untouched").Message, "for another base")
	c.stands("--merge --yes first.jsonl last.jsonl", "outdated")
	c.gives("run $RENAME", "applied")
	c.contains(c.stands("--merge --yes first.jsonl last.jsonl", "outdated").Message, "for the base develop")
}

func staysWithItsFork(c giteaTrial) {
	const propose = "as_guest; propose --fork "
	c.gives(propose+"$RENAME", "published created")
	c.set("PUT %s/collaborators/"+forgetest.Guest, settings{"permission": "write"})
	c.gives(propose+"--literal old --with other", "published updated")
	c.work("release", ":")
	c.forge.Edit(c, c.repo, 1, forgetest.Pull{Base: "release"})
	c.gives(propose+"$RENAME", "BRANCH_DIVERGED untouched")
	c.forge.Edit(c, c.repo, 1, forgetest.Pull{Base: "main"})
	c.gives(propose+noLongerMatches, "unchanged closed")
	c.gives(propose+"$RENAME", "published created")
	c.has("closed open branch")
}

func mergesAsTheSettingsAllow(c giteaTrial) {
	c.propose()
	c.set("POST %s/branch_protections", settings{"rule_name": "main", "require_signed_commits": true})
	c.stands("--merge --yes first.jsonl", "blocked")
	c.set("DELETE %s/branch_protections/main", nil)
	c.set("PATCH %s", settings{"has_pull_requests": true, "allow_merge_commits": false})
	c.stands("--merge --yes first.jsonl", "merged")
	c.equal("parents", len(strings.Fields(c.shell(0, "show -s --format=%P main"))), 1)
}

func fileFollowsRenames(c giteaTrial) {
	c.inFile("  - exec: echo $WVBATCH_NAME > b")
	c.gives("m run --pull-request", "published created")
	c.gitea.API(c, forgetest.Owner, "PATCH /repos/"+c.repo, settings{"name": "new-" + path.Base(c.repo)}, nil)
	c.repo = "acme/new-" + path.Base(c.repo)
	c.prints("wvbatch repos -f m.yaml --repos repos.txt --org acme | grep -c "+strings.TrimPrefix(c.repo, "acme/new-"), "1")

	c.shell(0, "sed -i.bak s,acme/,acme/new-, repos.txt")
	c.stands("-f m.yaml", "outdated")
	c.gives("m run --pull-request", "published updated")
	c.stands("-f m.yaml --merge --yes", "merged")
	c.set("PATCH %s/branches/main", settings{"name": "trunk"})
	c.contains(c.gives("m run --revert change", "applied").Diff, "-new\n+old")
}
