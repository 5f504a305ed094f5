package git

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"wvbatch/internal/proc"
)

// Declined reports whether git exited with 1, its way of saying no.
func Declined(err error) bool {
	failure, ok := errors.AsType[*proc.Error](err)
	return ok && failure.ExitCode == 1
}

// Failed reports whether git itself has failed, as opposed to another program, a
// timeout or an interruption.
func Failed(err error) bool {
	failure, ok := errors.AsType[*proc.Error](err)
	return ok && failure.Git && !failure.TimedOut
}

// failedWith reports whether git failed with one of these phrases.
func failedWith(err error, phrases ...string) bool {
	failure, ok := errors.AsType[*proc.Error](err)
	return ok && slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(failure.Error(), phrase) })
}

// connect runs a command that talks to a remote, and tries again after the
// failures that a busy server causes.
func (r *Repo) connect(ctx context.Context, args ...string) (string, error) {
	for pause := time.Second; ; pause *= 4 {
		out, err := r.git.Run(ctx, "", args...)
		isBusy := failedWith(err, "Connection reset", "Connection closed by", "early EOF", "RPC failed; curl",
			"error: 429", "error: 502", "error: 503", "error: 504", "HTTP 429", "HTTP 502", "HTTP 503", "HTTP 504")
		if !isBusy || pause > 4*time.Second {
			return out, err
		}
		if err := proc.Sleep(ctx, pause); err != nil {
			return "", err
		}
	}
}

// WasDenied reports whether a server did not accept the credentials, or wanted some.
func WasDenied(err error) bool {
	return LackedCredentials(err) || failedWith(err, "Authentication failed", "error: 401")
}

// LackedCredentials reports whether git would have had to ask for some.
func LackedCredentials(err error) bool {
	return failedWith(err, "could not read Username", "could not read Password")
}
