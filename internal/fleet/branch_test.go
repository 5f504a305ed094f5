//go:build unix

package fleet

import (
	"fmt"
	"sync"
	"testing"

	pt "wvbatch/internal/produce/producetest"
	"wvbatch/internal/report"
)

func (s *Spec) onBase(base string) *Spec {
	s.Chosen[0].Base = base
	return s
}

func TestOurCommitForAnotherBaseStays(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `remote api; on api branch release`)
	first := w.expect(w.run("work", w.spec("api", w.rename()).pushing("change")), "published")[0]
	forRelease := w.spec("api", w.rename()).onBase("release").pushing("change")
	w.says(w.expect(w.run("work", forRelease), "BRANCH_DIVERGED")[0], "the change for the base main")
	w.prints(`on api rev-parse change`, first.Commit)

	w.shell(`on api branch -m main trunk`)
	w.expect(w.run("work", w.spec("api", w.rename()).pushing("change")), "published")
}

func TestACorrectedMessageOrAuthorReachesTheCommit(t *testing.T) {
	w := newWorld(t, `remote api; on api config core.logAllRefUpdates true`)
	reviewed, spec := w.run("work", w.spec("api", w.rename())), w.spec("api").pushing("change")
	publish := func(want string) {
		t.Helper()
		w.expect(w.publish("work", spec, reviewed), "published")
		w.prints(`on api log -1 --format='%s %an' change; on api reflog change | wc -l`, want)
	}
	publish("Change Test 1")
	t.Setenv("GIT_COMMITTER_NAME", "Another")
	t.Setenv("GIT_AUTHOR_DATE", "2030-01-01T00:00:00Z")
	publish("Change Test 1")
	spec.Publication.Message = "Corrected\n\n"
	publish("Corrected Test 2")
	t.Setenv("GIT_AUTHOR_NAME", "Author")
	publish("Corrected Author 3")
	publish("Corrected Author 3")
}

func TestPublishCommitsOnTheBaseThatItsReportVerified(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `remote api`)
	older := w.run("work", w.spec("api", w.rename()).verifying("test ! -e b"))
	w.shell(`advance api 'echo > b'`)
	w.expect(w.run("work", w.spec("api", w.rename()).verifying("true")), "applied")
	w.expect(w.publish("work", w.spec("api").pushing("change"), older), "published")
	w.prints(`on api rev-parse change^`, older.Results[0].BaseCommit)

	// Without a command, the run keeps another clone, which never had that commit.
	w.expect(w.run("work", w.spec("api", w.rename())), "applied")
	w.says(w.expect(w.publish("work", w.spec("api").pushing("other"), older), "NOT_APPROVED")[0], "verified the change on")
}

func TestAKeptCommitDoesNotPassForVerified(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `remote api`)
	older, spec := w.run("work", w.spec("api", w.rename()).verifying("test ! -e b")), w.spec("api").pushing("change")
	w.shell(`advance api 'echo > b'`)
	newer := w.expect(w.run("elsewhere", w.spec("api", w.rename()).pushing("change")), "published")[0]
	kept := w.publish("work", spec, older)
	w.prints(`on api rev-parse change`, newer.Commit)
	spec.Publication.Message = "Corrected"
	w.expect(w.publish("work", spec, kept), "published")
	w.prints(`on api rev-parse change^`, older.Results[0].BaseCommit)
}

func TestRemovedHistoryIsNotPushedBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `remote api; advance api 'echo > secret'`)
	whole, shallow := w.run("whole", w.spec("api", w.commands("echo new > a"))), w.run("shallow", w.spec("api", w.rename()))
	w.shell(`cd src/api; for n in $(seq 25); do git commit -q --allow-empty -m $n; done; git push -q`)
	w.expect(w.publish("shallow", w.spec("api").pushing("early"), shallow), "published")
	w.shell(`cd src/api; git reset -q --hard HEAD~26; git commit -q --allow-empty -m purged; git push -qf`)
	for workspace, reviewed := range map[string]*report.Report{"whole": whole, "shallow": shallow} {
		w.says(w.expect(w.publish(workspace, w.spec("api").pushing("change"), reviewed), "PUSH_REJECTED")[0], "was rewritten")
	}
}

func TestEqualRunsAtOnceAllSucceed(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `for name in api web; do
		remote $name; mkdir remotes/$name.git/hooks
		printf '#!/bin/sh\nsleep 0.2\n' > remotes/$name.git/hooks/pre-receive; chmod +x remotes/$name.git/hooks/*
	done`)
	var runs sync.WaitGroup
	reports := make([]*report.Report, 4)
	for i := range reports {
		spec := w.spec("api web", w.commands(fmt.Sprintf("sleep %d.1; echo new > a", i%2))).pushing("change")
		m, err := NewMigration(w.Context(), spec, nil, w.path(fmt.Sprint("work", i%3)), nil)
		pt.Must(t, err)
		runs.Go(func() { reports[i] = w.do(spec, m) })
	}
	runs.Wait()
	for _, r := range reports {
		for _, result := range w.expect(r, "published published") {
			w.prints(`on `+result.Root+` rev-parse change`, result.Commit)
		}
	}
	w.pushed("M a")
}

// The hook lets another push of the same change in, after ours has been offered.
func TestLosingARaceOnTheServer(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `remote api; mkdir remotes/api.git/hooks`)
	w.expect(w.run("work", w.spec("api", w.rename()).pushing("change")), "published")
	winner := w.shell(`winner=$(on api cat-file commit change | sed 's/^committer Test/committer Winner/' | on api hash-object -t commit -w --stdin)
		on api branch -qD change; printf '#!/bin/sh\necho %s > refs/heads/change\n' $winner > remotes/api.git/hooks/pre-receive
		chmod +x remotes/api.git/hooks/*; printf %s $winner`)
	if got := w.expect(w.run("work", w.spec("api", w.rename()).pushing("change")), "published")[0].Commit; got != winner {
		t.Errorf("the result has the commit %s, and the branch %s", got, winner)
	}
}

func TestAnEmptyRemoteGetsNoBranch(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `git init -q --bare remotes/api.git; remote emptied; mkdir files; echo 1 > files/a`)
	w.says(w.expect(w.run("work", w.spec("api", w.template("files")).pushing("change")), "unchanged")[0], "has no commit")
	reviewed := w.run("work", w.spec("emptied", w.rename()))
	w.shell(`on emptied update-ref -d refs/heads/main`)
	w.expect(w.publish("work", w.spec("emptied").pushing("change"), reviewed), "unchanged")
	w.prints(`on api for-each-ref; on emptied for-each-ref`, "")
}
