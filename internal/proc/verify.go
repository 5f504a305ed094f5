package proc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"
)

// Target is one root to verify. Its fields reach the command through the
// environment and are never part of the command's text.
type Target struct {
	Dir   string    // where the command runs
	Root  string    // WVBATCH_ROOT
	ID    string    // WVBATCH_ID
	Files []string  // a line each in the file that WVBATCH_FILE_LIST names
	Log   io.Writer // receives all of the output, unless it is nil
}

// Verifier runs the user's --verify command for many roots. It is safe for
// concurrent use.
type Verifier struct {
	// Command may be adjusted before the first call of Run.
	Command Command
	slots   *semaphore.Weighted
}

// NewVerifier returns a verifier that runs at most concurrency commands at a
// time. The timeout counts from the start of each command; zero means none.
func NewVerifier(command string, timeout time.Duration, concurrency int) *Verifier {
	return &Verifier{
		Command: Command{Name: "the verify command", Shell: command, Timeout: timeout, TimeoutFlag: "--verify-timeout"},
		slots:   semaphore.NewWeighted(int64(max(1, concurrency))),
	}
}

// Run waits for its turn, and then behaves as Command.Run.
func (v *Verifier) Run(ctx context.Context, target Target) error {
	command := v.Command
	if v.slots.Acquire(ctx, 1) != nil {
		return command.interrupted(ctx)
	}
	defer v.slots.Release(1)
	list, err := writeList(target.Files)
	if err != nil {
		return fmt.Errorf("%s could not be started: %w", command.name(), err)
	}
	defer RemoveOnKill(list)()
	defer func() { _ = os.Remove(list) }()
	command.Dir, command.Log = target.Dir, target.Log
	command.Env = append([]string{"WVBATCH_ROOT=" + target.Root, "WVBATCH_ID=" + target.ID, "WVBATCH_FILE_LIST=" + list}, command.Env...)
	return command.Run(ctx)
}

// writeList puts the paths in a temporary file, because the environment holds
// only some thousands. A path with a line feed is quoted, so that it cannot be
// taken for two other paths.
func writeList(paths []string) (string, error) {
	dir, err := filepath.Abs(os.TempDir())
	if err != nil {
		return "", err
	}
	file, err := os.CreateTemp(dir, "wvbatch-files-")
	if err != nil {
		return "", err
	}
	var list strings.Builder
	for _, path := range paths {
		if strings.Contains(path, "\n") {
			path = strconv.Quote(path)
		}
		list.WriteString(path + "\n")
	}
	_, err = file.WriteString(list.String())
	err = errors.Join(err, file.Close())
	if err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	return file.Name(), nil
}
