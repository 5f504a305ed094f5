package clients

import (
	"errors"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"wvbatch/internal/forge"
)

// people do on a forge what its users and their CI would. "owner" may push to
// what createRepo makes, and "guest" may read it. Reviews and conflicts are
// those of the first pull request.
type people interface {
	address() string
	token(user string) string
	createRepo(t *testing.T, name string)
	push(t *testing.T, repo, branch string) (commit string)
	hasBranch(t *testing.T, repo, branch string) bool
	makeConflict(t *testing.T, repo string)
	check(t *testing.T, repo, commit, name, state string)
	review(t *testing.T, repo string, verdict forge.Reviews)
	pulls(t *testing.T, repo string) []seen
}

// seen is a pull request as a person sees it.
type seen struct {
	State             forge.State
	Title, Body, Base string
	Draft             bool
	Labels, Reviewers []string
}

func TestGitHub(t *testing.T) { runContract(t, forge.GitHub, newFake(t, fakeGitHub)) }
func TestGitLab(t *testing.T) { runContract(t, forge.GitLab, newFake(t, fakeGitLab)) }

func TestGitea(t *testing.T) {
	server := startGitea(t)
	runContract(t, forge.Gitea, server)
	t.Run("race", func(t *testing.T) {
		server.createRepo(t, "race")
		opensOneForEqualRunsAtOnce(&trial{T: t, people: server, kind: forge.Gitea, path: "owner/race"})
	})
}

func runContract(t *testing.T, kind forge.Kind, p people) {
	for name, test := range map[string]func(*trial){
		"update": opensOnceAndUpdates, "closed": leavesAClosedOneClosed, "merge": mergesOnlyOurCommit,
		"status": readsChecksReviewsAndConflicts, "fork": proposesFromAFork,
	} {
		t.Run(name, func(t *testing.T) {
			p.createRepo(t, name)
			c := &trial{T: t, people: p, kind: kind, path: "owner/" + name}
			c.repo = c.open(p.token("owner"), c.path)
			test(c)
		})
	}
	t.Run("refusals", func(t *testing.T) { explainsRefusals(&trial{T: t, people: p, kind: kind, path: "owner/update"}) })
}

const branch = "codemod/fix#1"

// trial is one repository, and the network between it and the client.
type trial struct {
	*testing.T
	people
	kind forge.Kind
	path string
	repo *forge.Repo

	writes    int
	loseReply bool // of the next write
}

func (c *trial) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err == nil && req.Method != http.MethodGet {
		if c.writes++; c.loseReply {
			c.loseReply = false
			return nil, errors.Join(errors.New("connection reset"), resp.Body.Close())
		}
	}
	return resp, err
}

func (c *trial) open(token, path string) *forge.Repo {
	remote := c.address() + "/" + path + ".git"
	set, err := forge.New(forge.Config{Kind: c.kind, Dial: Dial, Transport: c, Getenv: func(string) string { return token },
		After: func(time.Duration) <-chan time.Time { return time.After(0) }}, []string{remote})
	c.must(err)
	repo, err := set.Repo(remote)
	c.must(err)
	return repo
}

func (c *trial) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *trial) equal(what string, got, want any) {
	c.Helper()
	if !reflect.DeepEqual(got, want) {
		c.Fatalf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func (c *trial) proposal(branch string) forge.Proposal {
	return forge.Proposal{Head: forge.Head{Branch: branch}, Commit: c.push(c.T, c.path, branch), Base: "main", Title: "Fix", Body: "Why.\r\n"}
}

func (c *trial) propose(p forge.Proposal) *forge.PullRequest {
	c.Helper()
	pr, err := c.repo.Propose(c.Context(), p)
	c.must(err)
	return pr
}

func (c *trial) proposeInVain(p forge.Proposal, number int, state forge.State) {
	c.Helper()
	before := c.writes
	pr := c.propose(p)
	c.equal("number, state and writes", []any{pr.Number, pr.State, c.writes - before}, []any{number, state, 0})
}

// await reads the first pull request, and gives a real forge the time to notice a push.
func (c *trial) await(commit, obstacle string) *forge.Status {
	c.Helper()
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(200 * time.Millisecond) {
		status, err := c.repo.Status(c.Context(), 1)
		c.must(err)
		if status.Obstacle(commit) == obstacle {
			return status
		} else if _, isFake := c.people.(*fake); isFake || time.Now().After(deadline) {
			c.Fatalf("the obstacle is %q, want %q", status.Obstacle(commit), obstacle)
		}
	}
}

func opensOneForEqualRunsAtOnce(c *trial) {
	p := c.proposal(branch)
	c.repo = c.open(c.token("owner"), c.path)
	var runs sync.WaitGroup
	for range 6 {
		own := *c // each counts its own writes
		repo := own.open(c.token("owner"), c.path)
		runs.Go(func() {
			if pr, err := repo.Propose(c.Context(), p); err != nil || pr.Number != 1 {
				c.Errorf("got %+v, %v", pr, err)
			}
		})
	}
	runs.Wait()
	open := slices.DeleteFunc(c.pulls(c.T, c.path), func(pr seen) bool { return pr.State != forge.Open })
	c.equal("open pull requests", len(open), 1)
	c.must(c.repo.Close(c.Context(), c.propose(p)))
	c.proposeInVain(p, 1, forge.Closed)
}

func opensOnceAndUpdates(c *trial) {
	p := c.proposal(branch)
	p.Draft, p.Labels, p.Reviewers = true, []string{"a b", "codemod", "Codemod"}, []string{"guest"}
	c.loseReply = true
	pr := c.propose(p)
	want := seen{State: forge.Open, Title: "Fix", Body: "Why.", Base: "main", Draft: true, Labels: []string{"a b", "codemod"}, Reviewers: p.Reviewers}
	c.equal("after a lost reply", c.pulls(c.T, c.path), []seen{want})
	c.equal("the remote", forge.RemoteOf(pr.URL), c.address()+"/"+c.path)
	c.proposeInVain(p, 1, forge.Open)
	c.await(p.Commit, "it is a draft")

	c.push(c.T, c.path, "release")
	p.Title, p.Body, p.Base, p.Draft, p.Labels = "Fix more", "", "release", false, []string{"later"}
	c.propose(p)
	want.Title, want.Body, want.Base, want.Labels = p.Title, p.Body, p.Base, append(want.Labels, "later")
	c.equal("after an update", c.pulls(c.T, c.path), []seen{want})

	c.review(c.T, c.path, forge.Approved)
	c.proposeInVain(p, 1, forge.Open)

	p.Reviewers = []string{"nobody"}
	if pr, err := c.repo.Propose(c.Context(), p); pr == nil || err == nil || !strings.Contains(err.Error(), "cannot ask for a review of "+pr.URL) {
		c.Fatalf("an unknown reviewer gave %v, %v", pr, err)
	}
}

func leavesAClosedOneClosed(c *trial) {
	p := c.proposal(branch)
	p.Base = "release/1"
	c.push(c.T, c.path, p.Base)
	pr := c.propose(p)
	for _, other := range []string{branch + "0", "b", "c"} { // which fill a page
		c.propose(c.proposal(other))
	}
	c.proposeInVain(p, 1, forge.Open)
	c.must(c.repo.Close(c.Context(), pr))
	p.Commit, p.Title = c.push(c.T, c.path, branch), "Another"
	c.proposeInVain(p, 1, forge.Closed)

	for _, step := range []struct {
		ours string
		kept bool
	}{{pr.Commit, true}, {p.Commit, false}, {p.Commit, false}} {
		kept, err := c.repo.DeleteBranch(c.Context(), pr, step.ours)
		c.must(err)
		c.equal("kept, and there", []bool{kept, c.hasBranch(c.T, c.path, branch)}, []bool{step.kept, step.kept})
	}
	c.proposeInVain(p, 1, forge.Closed)
}

func mergesOnlyOurCommit(c *trial) {
	p := c.proposal(branch)
	pr := c.propose(p)
	p.Commit = c.push(c.T, c.path, branch)
	status := c.await(p.Commit, "")
	c.await(pr.Commit, "the branch is not at the published commit")
	if err := c.repo.Merge(c.Context(), pr, ""); err == nil || c.pulls(c.T, c.path)[0].State != forge.Open {
		c.Fatalf("a merge of an earlier commit gave %v", err)
	}
	c.await(p.Commit, "")
	c.loseReply = true
	c.must(c.repo.Merge(c.Context(), &status.PullRequest, ""))
	c.equal("the state", c.pulls(c.T, c.path)[0].State, forge.Merged)
	c.proposeInVain(p, 1, forge.Merged)
	c.equal("a later change on that branch", c.propose(c.proposal(branch)).Number, 2)
}

func readsChecksReviewsAndConflicts(c *trial) {
	p := c.proposal(branch)
	c.propose(p)
	status := c.await(p.Commit, "")
	c.equal("at first", []any{status.Checks, status.Reviews}, []any{forge.NoChecks, forge.NoReviews})
	for _, step := range []struct{ check, state, obstacle string }{
		{"run9", "pending", "a check is pending"}, {"run1", "success", "a check is pending"}, {"run2", "success", "a check is pending"},
		{"lint", "success", "a check is pending"}, {"run9", "failure", "a check failed"}, {"run9", "success", ""},
		{"lint", "failure", "a check failed"}, {"lint", "success", ""},
	} {
		c.check(c.T, c.path, p.Commit, step.check, step.state)
		status = c.await(p.Commit, step.obstacle)
	}
	c.equal("the checks", status.Checks, forge.ChecksPassed)
	for _, verdict := range []forge.Reviews{forge.ChangesRequested, forge.Approved} {
		c.review(c.T, c.path, verdict)
		c.equal("the reviews", c.await(p.Commit, "").Reviews, verdict)
	}
	c.makeConflict(c.T, c.path)
	c.await(p.Commit, "it conflicts with its base")
}

func proposesFromAFork(c *trial) {
	fork, err := c.repo.ForkIfNeeded(c.Context())
	c.equal("the owner's fork", []any{fork == nil, err}, []any{true, nil})
	for _, c.loseReply = range []bool{true, false} {
		c.repo = c.open(c.token("guest"), "OWNER/fork")
		fork, err = c.repo.ForkIfNeeded(c.Context())
		c.must(err)
		c.equal("the fork", *fork, forge.Fork{Path: "guest/fork", Remote: c.address() + "/guest/fork.git"})
	}
	c.propose(c.proposal(branch)) // of the same name, but in the repository itself
	p := forge.Proposal{Head: forge.Head{Repo: fork.Path, Branch: branch}, Commit: c.push(c.T, fork.Path, branch), Base: "main", Title: "Fix"}
	pr := c.propose(p)
	c.proposeInVain(p, 2, forge.Open)
	c.must(c.repo.Close(c.Context(), pr))
	c.proposeInVain(p, 2, forge.Closed)
	_, err = c.repo.DeleteBranch(c.Context(), pr, p.Commit)
	c.must(err)
	c.equal("the branches", []bool{c.hasBranch(c.T, c.path, branch), c.hasBranch(c.T, fork.Path, branch)}, []bool{true, false})
}

func explainsRefusals(c *trial) {
	for want, repo := range map[string]*forge.Repo{
		"is a valid token":           c.open("a-wrong-token", c.path),
		"has access to owner/absent": c.open(c.token("owner"), "owner/absent"),
		"cannot open a pull request": c.open(c.token("owner"), c.path),
	} {
		_, err := repo.Propose(c.Context(), forge.Proposal{Head: forge.Head{Branch: "never-pushed"}, Base: "main", Title: "Fix"})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "a-wrong-token") {
			c.Errorf("got %v, want %q", err, want)
		}
	}
	c.equal("writes", c.writes, 1)
}
