//go:build unix

package main

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
)

// Scenarios with something between wvbatch and the forge.

func survivesLostReplies(c trial) {
	var seen sync.Map
	c.intercept(func(r request) {
		if _, isRepeat := seen.LoadOrStore(r.Method+r.URL.Path, true); isRepeat || !r.isWrite {
			r.forward()
			return
		}
		r.pass()
		r.refuse(http.StatusBadGateway)
	})
	c.propose()
	c.gives("propose"+noLongerMatches, "unchanged closed")
	c.equal("comments", len(c.pull().Comments), 1)
	c.propose()
	c.stands("--merge --yes first.jsonl", "merged")
	c.has("closed merged")
}

func judgesAgainBeforeItRetries(c trial) {
	c.propose()
	var once sync.Once
	c.intercept(func(r request) {
		answer := r.forward
		if r.isWrite {
			once.Do(func() {
				c.forge.RequestChanges(c, c.repo, 1)
				answer = func() { r.refuse(http.StatusBadGateway) }
			})
		}
		answer()
	})
	c.stands("--merge --yes first.jsonl", "changes_requested")
}

// Each run gets one write further than the last, as if it were killed there.
func finishesAnInterruptedWithdrawal(c trial) {
	c.propose()
	var writesLeft atomic.Int64
	c.intercept(func(r request) {
		if isWrite := r.isWrite || strings.HasSuffix(r.URL.Path, "/git-receive-pack"); isWrite && writesLeft.Add(-1) < 0 {
			r.refuse(http.StatusForbidden)
		} else {
			r.forward()
		}
	})
	for _, want := range []string{"FORGE_FAILED untouched", "PUSH_REJECTED closed", "unchanged untouched"} {
		writesLeft.Store(1)
		c.gives("propose"+noLongerMatches, want)
	}
	c.equal("comments", len(c.pull().Comments), 1)
	c.has("closed")
}

func keepsWhatIsPushedAtTheLastMoment(c trial) {
	commit := c.propose().Commit
	c.shell(0, `git clone -q -b change "$URL" theirs`)
	var before atomic.Pointer[string]
	c.intercept(func(r request) {
		if path := before.Load(); path != nil && strings.HasSuffix(r.URL.RequestURI(), *path) && before.CompareAndSwap(path, nil) {
			if output, err := c.command("cd theirs; echo late >> b; git add b; git commit -qm Late; git push -qf").CombinedOutput(); err != nil {
				c.Errorf("%v: %s", err, output)
			}
		}
		r.forward()
	})
	pushBefore := func(path string) {
		c.shell(0, "git -C theirs push -qf origin "+commit+":refs/heads/change")
		c.forge.Settle(c, c.repo)
		before.Store(&path)
	}
	pushBefore("/merge")
	c.stands("--merge --yes first.jsonl", "other_work")
	pushBefore(filepath.Base(c.repo)) // the first request to the API
	c.gives("propose"+noLongerMatches, "unchanged untouched")
	c.has("open branch")
	pushBefore("service=git-receive-pack")
	c.contains(c.stands("--close --yes first.jsonl", "closed").Message, "branch kept")
	c.prints("show change:b", "late late late")
}

func keepsAMergedBranchThatCannotBeDeleted(c trial) {
	c.propose()
	c.intercept(func(r request) {
		if r.Method == http.MethodDelete || strings.HasSuffix(r.URL.RequestURI(), "git-receive-pack") {
			r.refuse(http.StatusForbidden)
		} else {
			r.forward()
		}
	})
	c.contains(c.stands("--merge --yes first.jsonl", "merged").Message, "branch kept")
	c.contains(c.gives("propose $RENAME", "unchanged untouched").Message, "does not let it be deleted")
}

func stopsOnceForAnExpiredToken(c trial) {
	for _, name := range []string{"-b", "-c"} {
		c.shell(0, "echo "+c.forge.CreateRepo(c, c.repo+name, map[string]string{"a": "old\n"})+" >> repos.txt")
	}
	var hasExpired atomic.Bool
	var refused atomic.Int64
	c.intercept(func(r request) {
		if !hasExpired.Load() {
			r.forward()
			return
		}
		if r.isAPI {
			refused.Add(1)
		}
		r.refuse(http.StatusUnauthorized)
	})
	c.shell(0, "for n in $(seq 20); do sed -n 1p repos.txt | sed s/.git$/-$n.git/; done | cat repos.txt - > many.txt")
	hasExpired.Store(true)
	output := c.shell(exitFailed, "propose $RENAME --repos many.txt --connections 1 --workers 1 2>&1 > last.jsonl")
	c.equal("notices", strings.Count(output, "is wrong or has expired"), 1)
	c.contains(output, "20 skipped")
	c.equal("few requests", refused.Load() <= 6, true)

	hasExpired.Store(false)
	c.reports("propose $RENAME --retry last.jsonl", "published published published")
}

// The manual has these counts.
func needsFewRequests(c trial) {
	var requests atomic.Int64
	c.intercept(func(r request) {
		if r.isAPI {
			requests.Add(1)
		}
		r.forward()
	})
	var counts []string
	for _, command := range []string{
		"propose" + noLongerMatches, "propose $RENAME", "propose $RENAME", "propose --literal old --with other | tee first.jsonl",
		"status first.jsonl", "status --merge --yes first.jsonl",
	} {
		c.forge.Settle(c, c.repo)
		c.shell(0, command)
		counts = append(counts, fmt.Sprint(requests.Swap(0)))
	}
	c.has("merged")
	c.contains(readText(c.T, projectDir+"/docs/reference/forges.md"), "| `"+c.forge.Kind()+"` | "+strings.Join(counts, " | ")+" |")
}
