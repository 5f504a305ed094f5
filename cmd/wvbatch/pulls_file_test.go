//go:build unix

package main

// The scenarios of a migration file on a forge. No report is kept in them.

import (
	"fmt"
	"path"
	"strings"

	"wvbatch/internal/forge/forgetest"
)

// inFile writes the trial's file, with more keys or steps, and has m use it.
func (c *trial) inFile(more string) {
	c.write("m.yaml", renameFile+more+fmt.Sprintf("\nforge: %s\nforge-url: %s\n", c.forge.Kind(), c.forge.URL()))
	c.prelude += `m() { name=$1; shift; wvbatch "$name" -f m.yaml --json "$@"; }
		`
}

func goesThroughAnOrganisationInWaves(c trial) {
	org := "org-" + path.Base(c.repo)
	names := []string{"a", "b", "c", "d"}
	for _, name := range append(names, "archived", "other") {
		c.forge.CreateRepo(c, org+"/"+name, map[string]string{"a": "old\n"})
		c.forge.Describe(c, org+"/"+name, forgetest.Traits{Topics: []string{"go"}, Archived: name == "archived"})
	}
	c.forge.Describe(c, org+"/other", forgetest.Traits{})
	c.inFile("topic: Go\nmax-open: 2\npull-request: true")
	c.shell(0, "sed -i.bak 's/^repos:.*/org: "+org+"/' m.yaml")
	count := func(state string) (n int) {
		for _, name := range names {
			c.forge.Settle(c, org+"/"+name)
			for _, pull := range c.forge.Pulls(c, org+"/"+name) {
				if pull.State == state {
					n++
				}
			}
		}
		return n
	}
	c.prints("wvbatch repos -f m.yaml 2>&1 | sed 's,.*/,,'", "wvbatch: left out: 1 archived, 1 without the topic a.git b.git c.git d.git")

	c.reports("m run --pull-request --only d", "published")
	c.shell(0, "for k in 1 2; do m run --pull-request --root shard-$k --shard $k/2 --discard > shard-$k.jsonl & done; wait; wvbatch report shard-?.jsonl")
	c.equal("open after the shards", count("open"), 2)
	c.reports("m run", "applied applied applied applied")
	c.contains(c.shell(0, "m publish"), `"counts":{"published":2,"waiting":2}`)

	c.forge.Describe(c, org+"/d", forgetest.Traits{})
	c.contains(c.shell(0, "m status --merge --yes 2>&1"), org+"/d, and leaves its open pull request")
	c.contains(c.shell(0, "m run --pull-request 2>&1"), org+"/d, and leaves its open pull request")
	c.equal("open and merged", []int{count("open"), count("merged")}, []int{2, 1})

	c.forge.Describe(c, org+"/d", forgetest.Traits{Topics: []string{"go"}})
	c.shell(0, "m status --merge --yes")
	follow := c.hint(0, "wvbatch publish -f m.yaml", "To follow")
	c.equal("open and merged", []int{count("open"), count("merged")}, []int{1, 3})
	c.shell(0, "rm -r .cache; "+c.hint(0, follow, "To merge"))
	c.equal("merged", count("merged"), 4)
}

func mergesOnlyWhatTheFileMakes(c trial) {
	c.write("files/b", "one\n")
	c.inFile("  - template: files")
	c.gives("m run --pull-request", "published created")
	c.forge.Edit(c, c.repo, 1, forgetest.Pull{Body: "Theirs"})
	c.stands("-f m.yaml", "ready")
	c.write("files/b", "two\n")
	c.contains(c.stands("-f m.yaml --merge --yes", "outdated").Message, "other steps")
	c.stands("--merge --yes < $(cp status.jsonl again.jsonl; echo again.jsonl)", "outdated")
	c.gives("m run --pull-request", "published updated")

	// Other steps give the same change, so nothing is pushed.
	c.inFile("  - template: files\nif: test -e a")
	c.stands("-f m.yaml", "outdated")
	c.gives("m run --pull-request", "published untouched")
	c.stands("-f m.yaml", "ready")
	c.gives("m run --pull-request --verify false", "ALREADY_BROKEN untouched")
	c.contains(c.stands("-f m.yaml --merge --yes", "outdated").Message, "the last run failed")
	c.gives("m run --pull-request", "published untouched")
	c.contains(c.pull().Body, "Theirs")

	c.shell(0, "rm -r files .cache")
	for _, flags := range []string{"--with other", "--only-missing", "--literal old --with new --template other"} {
		c.stands("-f m.yaml "+flags, "outdated")
	}
	c.stands("-f m.yaml --merge --yes", "merged")
}

func publishesNothingThatALaterRunRevoked(c trial) {
	c.write("fix.sh", "echo one > b")
	c.inFile("  - exec: test -e \"$WVBATCH_DIR/pause\" || sh \"$WVBATCH_DIR/fix.sh\"\npull-request: true")
	c.gives("m run --pull-request", "published created")
	c.stands("-f m.yaml last.jsonl", "ready")
	c.write("fix.sh", "echo two > b")
	c.contains(c.stands("-f m.yaml --merge --yes last.jsonl", "outdated").Message, "fix.sh has changed")
	c.stands("-f m.yaml", "outdated")
	c.write("fix.sh", "echo one > b")

	const later = "sleep 1; m run --pull-request --root elsewhere "
	c.gives(later+"--verify false", "ALREADY_BROKEN untouched")
	c.gives("m publish", "OUTDATED_RUN")
	c.stands("-f m.yaml --merge --yes", "outdated")
	c.gives("m run > /dev/null; m publish", "published untouched")
	c.gives(later+"--if false", "unchanged closed")
	c.gives("m publish", "OUTDATED_RUN")
	c.has("closed")
}

func actsOnPullRequests(c trial) {
	c.shell(0, "sed -i.bak 's/$/ owners=@colleague/' repos.txt")
	c.inFile("draft: true\nassignee: '{{wvbatch.var.owners}}'\nlabel: in-{{wvbatch.base}}")
	first := c.gives("m run --pull-request", "published created")
	c.equal("assignees and labels", append(c.pull().Assignees, c.pull().Labels...), []string{"colleague", "in-main"})
	for range 2 {
		c.stands("-f m.yaml --ready --comment 'Please look, {{wvbatch.var.owners}}' --yes", "ready")
	}
	c.equal("comments", c.pull().Comments, []string{"Please look, @colleague"})
	c.stands("-f m.yaml --close --yes", "closed")
	c.has("closed")
	c.contains(c.stands("-f m.yaml --reopen --max-open 0 --yes", "closed").Message, "--max-open 0 is reached")
	c.stands("-f m.yaml --reopen --max-open 1 --yes", "ready")
	c.equal("the branch", c.tip(), first.Commit)

	c.gives("m run --pull-request --literal older --with new", "unchanged closed")
	c.stands("-f m.yaml --reopen --yes", "closed")
	c.work("change", "echo theirs > b")
	c.forge.Open(c, c.repo, "change", "main", "Theirs")
	c.contains(c.shell(0, "m status --comment Hello --close --yes"), `"without":1`)
	c.has("closed open branch")
}

func turnsAutoMergeOffForAnotherChange(c trial) {
	c.forge.Protect(c, c.repo, forgetest.Rules{Checks: []string{"ci"}})
	c.inFile("")
	schedule := func(flags string) {
		c.forge.Check(c, c.repo, c.tip(), "ci", "pending")
		c.contains(c.stands("-f m.yaml --auto-merge --yes"+flags, "check_pending").Message, "auto-merge is on")
	}
	pass := func() {
		c.forge.Check(c, c.repo, c.tip(), "ci", "success")
		c.forge.Settle(c, c.repo)
	}
	c.gives("m run --pull-request", "published created")
	schedule("")
	c.gives("m run --push --with pushed", "published updated")
	pass()
	c.has("open branch")

	c.gives("m run --pull-request --with other", "published updated")
	schedule(" --with other")
	c.gives("m run --pull-request --with other --verify false", "ALREADY_BROKEN untouched")
	pass()
	c.has("open branch")

	c.gives("m run --pull-request --with third", "published updated")
	schedule(" --with third")
	c.stands("-f m.yaml --auto-merge --yes", "outdated")
	pass()
	c.has("open branch")

	c.gives("m run --pull-request", "published updated")
	schedule("")
	pass()
	forgetest.AwaitAutoMerge(c, c.forge, c.repo, "ci")
	c.prints("show main:a", "new 2 3 4 5")
}

func revertsWhatWasMerged(c trial, style string) {
	c.inFile("  - exec: echo made > made\nif: grep -q old a")
	const revert = "m run --revert change"
	c.gives("m run --pull-request", "published created")
	c.contains(c.gives(revert, "unchanged").Message, "is still open")
	c.work("change", "echo added > added")
	c.work("main", "echo before > before")
	c.forge.Merge(c, c.repo, 1, style)

	c.work("main", "sed -i.bak 1s/new/newest/ a; rm a.bak")
	c.says(c.gives(revert, "PRODUCER_FAILED"), "conflicts with later work")
	c.work("main", "sed -i.bak 1s/newest/new/ a; rm a.bak; "+editFarBelow)
	publish := c.hint(0, strings.Replace(revert, "m run", "wvbatch run -f m.yaml", 1), "To publish")
	follow := c.hint(0, publish+" --pull-request", "To follow")
	c.forge.Settle(c, c.repo)
	c.shell(0, follow+" --merge --yes")
	c.prints("show main:a; git -C shown ls-tree --name-only main", "old 2 3 4 5 more a before")
	c.contains(c.gives(revert, "unchanged").Message, "taken back already")
}
