package fleet

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"wvbatch/internal/fleet/roster"
	"wvbatch/internal/fleet/variable"
	"wvbatch/internal/proc"
	"wvbatch/internal/report"
	"wvbatch/plan"
)

// Spec is what the user asked for, with flags or in a file. Publish runs no step, and
// needs the steps and the verifier only to refuse what others have made.
type Spec struct {
	roster.Roster
	// List is the absolute name of the file that lists repositories, or "" if there is none.
	List string
	// Dir is the folder of the migration's file, or else the current one.
	Dir string
	// Condition, unless it is empty, is a command that chooses the repositories to change.
	Condition string
	// Steps run in order, and together make one commit.
	Steps []Step
	// Verifier may be nil.
	Verifier *proc.Verifier
	// Depth is the number of commits that commands can read, or zero for all.
	Depth  int
	Limits plan.Limits
	// ListFiles puts each changed path in the result.
	ListFiles bool
	// Discard deletes what the workspace has of a repository once nothing is left to publish.
	Discard bool

	AllowPartial, AllowDeleteAll bool
	// Approvals, unless nil, are the only changes that may go ahead.
	Approvals *report.Approvals
	// ReviewFile is where a review lies beside the migration's file, or "" without that.
	ReviewFile string
	// Publication is nil for a run that pushes nothing.
	Publication *Publication

	// Workers bounds the repositories that use the processor at once, and
	// Connections those that use the network.
	Workers, Connections int
	// Timeout limits each command, git's included, unless it is zero.
	Timeout time.Duration
	// Logs is a directory that gets a log for each repository, unless it is empty.
	Logs string
}

// Check says what is wrong with the spec's settings, in the words of the flags.
func (s *Spec) Check() error {
	switch {
	case s.Connections < 1:
		return fmt.Errorf("--connections must be 1 or more, not %d", s.Connections)
	case s.Depth < 0:
		return fmt.Errorf("--depth must be a number of commits, or 0 for all of them, not %d", s.Depth)
	case s.Timeout < 0:
		return errors.New("--timeout cannot be negative")
	case s.Publication == nil:
		return nil
	case s.Publication.Branch == "" || strings.TrimSpace(s.Publication.Message) == "":
		return errors.New("publishing needs --branch and --message")
	}
	return s.Publication.Check(s.Chosen)
}

// MaxRoots is how many repositories should be under way, so that neither the
// network nor the processors wait for the other.
func (s *Spec) MaxRoots() int { return s.Connections + 2*s.Workers }

func (s *Spec) proposes() bool { return s.Publication != nil && s.Publication.PullRequest }

// runsCommands reports whether the change depends on commands, which may give another one each time.
func (s *Spec) runsCommands() bool { return s.Condition != "" || hasStep[*commandsStep](s) }

func (s *Spec) reverts() bool { return hasStep[*revertStep](s) }

// isRepeatable reports whether the same recipe on the same base is sure to give the same
// change, so that a rerun may take the stored one.
func (s *Spec) isRepeatable() bool { return !s.runsCommands() && !s.reverts() }

func hasStep[Kind Step](s *Spec) bool {
	return slices.ContainsFunc(s.Steps, func(step Step) bool {
		_, isOfKind := step.(Kind)
		return isOfKind
	})
}

// verifierDigest is empty without a verify command.
func (s *Spec) verifierDigest() string {
	if s.Verifier == nil {
		return ""
	}
	return commandsRecipe([]string{s.Verifier.Command.Shell}, s.Dir).outline
}

// needsNoRetry reports whether an earlier result for a repository leaves nothing to do.
func (s *Spec) needsNoRetry(r *report.Result, repository roster.Repository) bool {
	isUnverified := s.Verifier != nil && r.Recipe != "" && r.ChangeDigest != "" && !r.Verified
	hasSameVariables := variable.Equal(r.Variables, repository.Variables)
	return !isUnverified && hasSameVariables && s.Publication.needsNoRetry(r, repository.Values(r.Base))
}
