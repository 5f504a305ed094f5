package fleet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wvbatch/internal/fleet/variable"
	"wvbatch/internal/fleet/workspace"
	"wvbatch/internal/git"
	"wvbatch/internal/git/remote"
	"wvbatch/internal/proc"
	"wvbatch/internal/report"
	"wvbatch/plan"
)

// shell is what the user's commands run in, whether they change or verify.
type shell struct {
	spec     *Spec
	clone    *git.Repo
	checkout *workspace.Checkout
	values   variable.Values
	log      io.Writer // may be nil
}

// runCommands calls start, which runs the lines with these additions to the
// environment. It fails where they would be misled by what was not fetched.
func (s *shell) runCommands(ctx context.Context, lines []string, start func(env []string) error) error {
	if pointers := s.checkout.LFSPointers; len(pointers) > 0 && !s.spec.AllowPartial {
		return s.notDownloaded(pointers)
	}
	env, done, err := s.clone.CommandEnv()
	if err != nil {
		return err
	}
	defer done()
	env = slices.Concat(env, variable.Blanks(os.Environ()), s.values.Env())
	env = append(env,
		"WVBATCH_REMOTE="+remote.WithoutUser(s.clone.URL()),
		"WVBATCH_DIR="+s.spec.Dir,
		"GIT_CEILING_DIRECTORIES="+filepath.Dir(s.checkout.Dir),
	)
	history, err := s.clone.WatchHistory(ctx)
	if err != nil {
		return err
	}
	defer history.Close()
	err = start(append(env, history.Env()...))
	if history.WasExceeded() {
		return s.readTooFar()
	}
	return s.withPathHint(err, lines)
}

func (s *shell) readTooFar() error {
	limit := "the remote has, since that is a shallow clone itself; list the full repository"
	if s.spec.Depth > 0 {
		limit = "the " + report.Count(s.spec.Depth, "commit") + " that --depth gives it; raise that, or leave it out"
	}
	return &plan.Error{Code: plan.ErrCommandFailed, Phase: plan.PhasePrepare, Message: "a command reads more history than " + limit}
}

func (s *shell) notDownloaded(pointers []string) error {
	why := "Git LFS is not installed"
	if s.clone.HasFilter(git.FilterLFS) {
		why = "Git LFS could not download them"
	}
	message := fmt.Sprintf("a command would get pointers in place of these files, because %s: %s; mend that, or add --allow-partial to go on without them",
		why, report.ListSome(pointers))
	var warnings proc.Tail
	_, _ = io.WriteString(&warnings, s.checkout.Warnings)
	return &plan.Error{Code: plan.ErrCloneFailed, Phase: plan.PhaseOpen, Message: strings.TrimSpace(message + "\n" + warnings.String())}
}

// withPathHint explains a script that was not found because it is named from the
// migration's own directory.
func (s *shell) withPathHint(err error, lines []string) error {
	failed, ok := errors.AsType[*proc.Error](err)
	if !ok {
		return err
	}
	isFile := func(dir, name string) bool {
		info, err := os.Stat(filepath.Join(dir, name))
		return err == nil && !info.IsDir()
	}
	for _, line := range lines {
		words := strings.Fields(line)
		for _, script := range words[:min(len(words), 2)] { // a program, or what an interpreter runs
			isOnlyBesideMigration := isFile(s.spec.Dir, script) && !isFile(s.checkout.Dir, script)
			if isOnlyBesideMigration && strings.Contains(failed.Output, script) {
				return fmt.Errorf(`commands run in the checkout, so name the script as "$WVBATCH_DIR/%s": %w`, strings.TrimPrefix(script, "./"), failed)
			}
		}
	}
	return err
}
