package known

import (
	"sync"
	"testing"

	"wvbatch/internal/forge"
	"wvbatch/internal/forge/forgetest"
)

// Gitea itself accepts equal requests that come at the same moment.
func TestEqualRunsAtOnceOpenOnePullRequest(t *testing.T) {
	gitea := forgetest.StartGitea(t)
	remote := gitea.CreateRepo(t, "acme/api", map[string]string{"a": "old\n"})
	file := map[string]any{"new_branch": "codemod/fix#1", "content": []byte("new\n")}
	gitea.API(t, forgetest.Owner, "POST /repos/acme/api/contents/b", file, nil)
	proposal := forge.Proposal{Text: forge.Text{Title: "Fix"}, Head: forge.Head{Branch: "codemod/fix#1"}, Base: "main"}
	set, err := forge.New(forge.Config{Known: Forges(), Kind: "gitea", Getenv: func(string) string { return gitea.Token(forgetest.Owner) }}, []string{remote})
	if err != nil {
		t.Fatal(err)
	}
	var runs sync.WaitGroup
	for range 6 {
		repo, _ := set.Repo(remote)
		runs.Go(func() {
			if pr, err := repo.Open(t.Context(), proposal, nil); err != nil || pr.Number != 1 {
				t.Errorf("got %+v, %v", pr, err)
			}
		})
	}
	runs.Wait()
	gitea.Close(t, "acme/api", 1)
	repo, _ := set.Repo(remote)
	if found, err := repo.Find(t.Context(), proposal.Head, "main"); err != nil || found.IntoBase.Number != 1 || found.IntoBase.State != forge.Closed {
		t.Errorf("got %+v, %v", found.IntoBase, err)
	}
}
