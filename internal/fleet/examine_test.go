//go:build unix

package fleet

import (
	"strings"
	"testing"
)

// The base edits the changed file far below the change, moves another, and adds one.
func TestABranchIsJudgedByItsContent(t *testing.T) {
	const (
		merge  = "git merge -q --no-edit origin/main; "
		rebase = "git rebase -q origin/main; "
		amend  = "git add -A; git commit -q --amend --no-edit; "
		again  = "(cd ../src/api; echo 1 > later; git add later; git commit -qm later; git push -q); git fetch -q; "
	)
	for name, c := range map[string]struct {
		work   string
		isOurs bool
	}{
		"a merge":                      {merge, true},
		"a rebase":                     {rebase, true},
		"both, and an empty commit":    {rebase + "git commit -q --allow-empty -m CI; " + again + merge, true},
		"two merges":                   {merge + again + merge, true},
		"a merge with an edit":         {merge + "echo mine >> a; " + amend, false},
		"a merge that drops a file":    {merge + "rm added; " + amend, false},
		"a rebase that drops a file":   {rebase + "rm added; " + amend, false},
		"a rebase with another mode":   {rebase + "chmod +x a; " + amend, false},
		"a rebase that is signed off":  {"git rebase -q --signoff origin/main; ", false},
		"a merge of another branch":    {"git switch -qc side origin/main; echo 1 > side; git add side; git commit -qm side; git switch -q change; git merge -q --no-edit side; ", false},
		"a commit and its revert":      {"echo 1 > mine; git add mine; git commit -qm mine; git revert --no-edit HEAD; ", false},
		"a rebase onto their own work": {"git switch -qc side origin/main; echo 1 > side; git add side; git commit -qm side; git switch -q change; git rebase -q side; ", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, `remote api '(echo old; seq 9) > a; (echo old; seq 50) > moves'`)
			w.expect(w.run("work", w.spec("api", w.rename()).pushing("change")), "published")
			tip := strings.TrimSpace(w.shell(`advance api 'echo far >> a; git mv moves moved; echo 1 > added'
				git clone -q -b change remotes/api.git theirs; cd theirs; { ` + c.work + `} >/dev/null; git push -qf origin change; git rev-parse HEAD`))
			if !c.isOurs {
				w.expect(w.run("shallow", w.spec("api", w.rename()).pushing("change")), "BRANCH_DIVERGED")
				w.prints(`on api rev-parse change`, tip)
				return
			}
			w.expect(w.run("shallow", w.spec("api", w.rename()).pushing("change")), "published")
			w.prints(`on api rev-parse change`, tip)
			w.expect(w.run("whole", w.spec("api", w.commands("echo other > a")).pushing("change")), "published")
			w.pushed("M a")
		})
	}
}

func TestUpdatesThatAreHardToFollow(t *testing.T) {
	for name, c := range map[string]struct{ command, meanwhile, update string }{
		"the base edits a moved file":    {"git mv a moved", "echo far >> a", "git merge -q --no-edit origin/main"},
		"the base has made a part":       {"echo new > a; echo new > b", "echo new > b", "git rebase -q origin/main"},
		"a conflict goes the steps' way": {"echo new > a", "echo other > a", "git merge -q --no-edit -X ours origin/main"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, `remote api 'seq 20 > a; echo old > b'`)
			spec := w.spec("api", w.commands(c.command)).pushing("change")
			w.expect(w.run("work", spec), "published")
			tip := w.shell(`advance api '` + c.meanwhile + `'; git clone -q -b change remotes/api.git theirs; cd theirs
				` + c.update + ` >/dev/null; git push -qf; git rev-parse HEAD`)
			w.expect(w.run("work", spec), "published")
			w.prints(`on api rev-parse change`, strings.TrimSpace(tip))
		})
	}
}

func TestABranchOnRemovedHistoryIsReplaced(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `remote api; advance api 'echo > secret'`)
	w.expect(w.run("work", w.spec("api", w.rename()).pushing("change")), "published")
	w.shell(`cd src/api; git reset -q --hard HEAD^; git push -qf`)
	w.expect(w.run("work", w.spec("api", w.rename()).pushing("change")), "published")
	w.pushed("M a")
}

func TestJudgingABranchLeavesCommandsTheirHistory(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `remote api; cd src/api; for n in $(seq 120); do git commit -q --allow-empty -m $n; done; git push -q`)
	spec := w.spec("api", w.commands("git log -100 > /dev/null; echo new > a")).pushing("change")
	spec.Depth = 100
	w.expect(w.run("work", spec), "published")
	w.shell(`git clone -q -b change remotes/api.git theirs; cd theirs; git commit -q --allow-empty -m CI; git push -q`)
	for range 2 {
		w.expect(w.run("work", spec), "published")
	}
}
