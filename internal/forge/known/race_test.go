package known

import (
	"sync"

	"wvbatch/internal/forge"
)

// Gitea itself accepts equal requests that come at the same moment.
func racing(c *trial) {
	const branch = "codemod/fix#1"
	c.create()
	c.push("new", branch)
	var runs sync.WaitGroup
	for range 6 {
		repo := c.repoAt(c.set, c.path)
		runs.Go(func() {
			if pr, err := repo.Open(c.Context(), proposal(branch), nil); err != nil || pr.Number != 1 {
				c.Errorf("got %+v, %v", pr, err)
			}
		})
	}
	runs.Wait()
	c.server.Close(c, c.path, 1)
	latest := c.find(branch)
	c.equal("the latest", []any{latest.Number, latest.State}, []any{1, forge.Closed})
	all, err := c.repo.History(c.Context(), branch)
	c.must(err)
	c.equal("the history, without duplicates", len(all), 1)
}
