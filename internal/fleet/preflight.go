package fleet

// What can be found wrong before anything is fetched.

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"wvbatch/internal/fleet/variable"
	"wvbatch/internal/fleet/workspace"
	"wvbatch/internal/git"
	"wvbatch/internal/git/remote"
)

// checkSteps refuses a variable that no repository has a value for, and a revert of its own branch.
func (s *Spec) checkSteps() error {
	for _, step := range s.Steps {
		if revert, isRevert := step.(*revertStep); isRevert && s.Publication != nil && revert.branch == s.Publication.Branch {
			return fmt.Errorf("--branch is the one that --revert takes back; name another, such as revert-%s", revert.branch)
		}
	}
	return errorIfAllFail(s.Chosen, func(values variable.Values) (err error) {
		for _, step := range s.Steps {
			if step, hasVariables := step.(variableStep); hasVariables {
				err = cmp.Or(err, step.checkValues(values))
			}
		}
		return err
	})
}

var errNoIdentity = errors.New("git does not know who makes the commits; set user.name and user.email with git config --global, " +
	"or the variables GIT_AUTHOR_NAME, GIT_AUTHOR_EMAIL, GIT_COMMITTER_NAME and GIT_COMMITTER_EMAIL")

// requireIdentity also asks in a remote's clone, since includeIf may give one only there.
func requireIdentity(ctx context.Context, w *workspace.Workspace, remotes []string) error {
	if len(remotes) == 0 || git.HasUsualIdentity(ctx) {
		return nil
	}
	url, _, _ := remote.CutLogin(remotes[0]) // it has been read before
	clones, err := w.LockClones(ctx, remote.Location(url))
	if err != nil {
		return err
	}
	defer clones.Unlock()
	clone, err := clones.Open(ctx, url, git.Extent{Depth: 1}, git.Access{})
	if err != nil || clone.HasIdentity(ctx) {
		return err
	}
	return errNoIdentity
}
