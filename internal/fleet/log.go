package fleet

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"wvbatch/internal/scheduler"
	"wvbatch/internal/secret"
)

// repositoryWork is what run or publish does for one repository. log may be nil.
type repositoryWork func(ctx context.Context, s *session, t *scheduler.Task, log io.Writer) error

// withLog gives work its repository's log, which it opens with mode, and turns its error
// into one that a report may show.
func (s *session) withLog(mode int, work repositoryWork) scheduler.Work {
	return func(ctx context.Context, t *scheduler.Task) error {
		if s.skipIfStopped(&t.Result) {
			return nil
		}
		if s.spec.Logs == "" {
			return asResultError(ctx, work(ctx, s, t, nil))
		}
		log, err := openLog(s.spec.Logs, t.Root, mode)
		if err != nil {
			return err
		}
		defer log.Close()
		err = asResultError(ctx, work(ctx, s, t, log))
		if err != nil {
			cause, _, _ := strings.Cut(secret.Mask(err.Error()), "\n") // the output is above
			fmt.Fprintln(log, "wvbatch:", strings.TrimSuffix(cause, "; its output ends:"))
		}
		return err
	}
}

func openLog(dir, name string, mode int) (*os.File, error) {
	// A root of apply may be absolute, or "."; its log stays in the directory.
	path := filepath.Join(dir, strings.ReplaceAll(filepath.Clean("/"+name), ":", "_")+".log")
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|mode, 0o666)
}
