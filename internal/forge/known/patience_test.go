package known

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"wvbatch/internal/forge"
)

// lateGitLab learns of a branch only after a while, by a clock that runs while it is waited for.
type lateGitLab struct{ waited, lag time.Duration }

func (g *lateGitLab) after(wait time.Duration) <-chan time.Time {
	g.waited += wait
	return time.After(0)
}

func (g *lateGitLab) RoundTrip(req *http.Request) (*http.Response, error) {
	status, reply := http.StatusOK, `{"path_with_namespace":"o/r"}`
	switch {
	case req.Method == http.MethodPost && g.waited < g.lag:
		status, reply = http.StatusBadRequest, `{"message":{"source_branch":["does not exist"]}}`
	case req.Method == http.MethodPost:
		status, reply = http.StatusCreated, `{"iid":1}`
	case strings.HasSuffix(req.URL.Path, "/merge_requests"):
		reply = "[]"
	}
	return &http.Response{StatusCode: status, Body: io.NopCloser(strings.NewReader(reply)), Request: req}, nil
}

func TestGitLabGetsAMinuteToNoticeABranch(t *testing.T) {
	const remote = "https://git.test/o/r"
	for lag, wantsSuccess := range map[time.Duration]bool{time.Minute: true, time.Hour: false} {
		gitlab := &lateGitLab{lag: lag}
		set, err := forge.New(forge.Config{Known: Forges(), Kind: "gitlab", Getenv: tokens, Transport: gitlab, After: gitlab.after}, []string{remote})
		if err != nil {
			t.Fatal(err)
		}
		repo, _ := set.Repo(remote)
		if _, err := repo.Open(t.Context(), forge.Proposal{Head: forge.Head{Branch: "b"}, Base: "main"}, nil); (err == nil) != wantsSuccess {
			t.Errorf("with a lag of %s, got %v after %s", lag, err, gitlab.waited)
		}
	}
}
