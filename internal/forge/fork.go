package forge

import (
	"context"
	"errors"
	"net/http"
	"path"
	"strings"
	"time"
)

// Fork is a fork that can be pushed to.
type Fork struct {
	Path   string // for Head.Repo
	Remote string // over HTTP if the repository's own is, and else over SSH
}

// CanPush reports whether the user may push to the repository itself.
func (r *Repo) CanPush(ctx context.Context) (bool, error) {
	err := r.lookUp(ctx)
	return err == nil && r.found.CanPush, err
}

// FindFork returns the user's fork, or nil.
func (r *Repo) FindFork(ctx context.Context) (*Fork, error) {
	if err := r.lookUp(ctx); err != nil {
		return nil, err
	}
	fork, err := r.client.FindFork(ctx, r.found)
	if fork == nil || fork.Copying {
		return nil, r.explain("find the fork", err)
	}
	return r.asFork(fork), nil
}

// Fork returns the user's fork, which it makes if there is none.
func (r *Repo) Fork(ctx context.Context) (*Fork, error) {
	if err := r.lookUp(ctx); err != nil {
		return nil, err
	}
	const longest = 256 * time.Second // with the earlier waits, past the five minutes that GitHub allows itself
	for wait := time.Second; ; wait *= 2 {
		var fork *Repository
		err := r.retryWrite(ctx, func() (err error) {
			fork, err = r.findOrCreateFork(ctx)
			return err
		})
		switch {
		case err != nil:
			return nil, r.explain("fork the repository", err)
		case !fork.Copying:
			return r.asFork(fork), nil
		case wait > longest:
			return nil, r.explain("push to "+fork.Path, errors.New("the fork is still being made; run the same command again later"))
		}
		r.config.Notice(r.server.web.host + ": waiting for the fork " + fork.Path)
		if err := r.config.sleep(ctx, wait); err != nil {
			return nil, err
		}
	}
}

// findOrCreateFork names a new fork for its owner too, if the plain name is taken.
func (r *Repo) findOrCreateFork(ctx context.Context) (fork *Repository, err error) {
	for _, name := range []string{path.Base(r.path), strings.ReplaceAll(r.path, "/", "-")} {
		fork, err = r.client.FindFork(ctx, r.found)
		if fork != nil || err != nil {
			break
		}
		fork, err = r.client.CreateFork(ctx, r.found, name)
		if !HasStatus(err, http.StatusConflict) {
			break
		}
	}
	return fork, err
}

func (r *Repo) asFork(fork *Repository) *Fork {
	if r.overHTTP {
		return &Fork{fork.Path, fork.HTTPURL}
	}
	return &Fork{fork.Path, fork.SSHURL}
}
