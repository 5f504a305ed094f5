package fleet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"wvbatch/internal/fleet/workspace"
	"wvbatch/internal/git"
	"wvbatch/internal/proc"
	"wvbatch/internal/report"
	"wvbatch/plan"
)

// shell is what the user's commands run in, whether they change or verify.
type shell struct {
	spec     *Spec
	clone    *git.Repo
	checkout *workspace.Checkout
	outcome  *Outcome
	log      io.Writer // may be nil
}

// runCommands calls start, which runs the lines with these additions to the environment
// and this log. It fails where they would be misled by what was not fetched.
func (s *shell) runCommands(lines []string, start func(env []string, log io.Writer) error) error {
	if pointers := s.checkout.LFSPointers; len(pointers) > 0 && !s.spec.AllowPartial {
		return s.notDownloaded(pointers)
	}
	env, done, err := s.clone.CommandEnv()
	if err != nil {
		return err
	}
	defer done()
	env = append(env, "WVBATCH_REMOTE="+s.outcome.Remote, "WVBATCH_BASE="+s.outcome.Base, "GIT_CEILING_DIRECTORIES="+filepath.Dir(s.checkout.Dir))
	if s.spec.Depth == 0 {
		return withPathHint(start(env, s.log), lines)
	}
	watcher := &historyWatcher{log: s.log}
	err = start(env, watcher)
	if watcher.readTooFar {
		return &plan.Error{Code: plan.ErrCommandFailed, Phase: plan.PhasePrepare, Message: fmt.Sprintf(
			"a command reads more history than the %s that --depth gives it; raise that, or leave it out", report.Count(s.spec.Depth, "commit"))}
	}
	return withPathHint(err, lines)
}

func (s *shell) notDownloaded(pointers []string) error {
	why := "Git LFS is not installed"
	if s.clone.HasFilter(git.FilterLFS) {
		why = "Git LFS could not download them"
	}
	message := fmt.Sprintf("a command would get pointers in place of these files, because %s: %s; mend that, or add --allow-partial to go on without them",
		why, report.Some(pointers))
	var warnings proc.Tail
	_, _ = io.WriteString(&warnings, s.checkout.Warnings)
	return &plan.Error{Code: plan.ErrCloneFailed, Phase: plan.PhaseOpen, Message: strings.TrimSpace(message + "\n" + warnings.String())}
}

// historyWatcher notices git's complaint about a commit that was not fetched. A
// pipeline hides git's failure, and git blame goes on with a wrong answer.
type historyWatcher struct {
	log        io.Writer // may be nil
	recent     []byte
	readTooFar bool
}

var missingCommit = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:error|fatal): (?:Could not read|unable to parse commit) [0-9a-f]{40}`)
})

func (w *historyWatcher) Write(p []byte) (int, error) {
	const overlap = 100 // more than a complaint, which may come in two parts
	w.recent = append(w.recent, p...)
	w.readTooFar = w.readTooFar || missingCommit().Match(w.recent)
	w.recent = bytes.Clone(w.recent[max(0, len(w.recent)-overlap):])
	if w.log == nil {
		return len(p), nil
	}
	return w.log.Write(p)
}

// withPathHint explains a script that was not found because it is named from the
// user's own directory.
func withPathHint(err error, lines []string) error {
	const notFound = 127
	failed, ok := errors.AsType[*proc.Error](err)
	if !ok || failed.ExitCode != notFound {
		return err
	}
	for _, line := range lines {
		if script, _, _ := strings.Cut(line, " "); strings.HasPrefix(script, ".") && exists(script) {
			return fmt.Errorf(`commands run in the checkout, so name the script as "$PWD/%s": %w`, strings.TrimPrefix(script, "./"), failed)
		}
	}
	return err
}
