package git

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"
	"time"
)

// Access is how a [Repo] runs git.
type Access struct {
	// Credential reaches git, and no other command. It may be nil.
	Credential *Credential
	// Timeout limits each command, unless it is zero.
	Timeout time.Duration
	// Log receives each command line and its messages, unless it is nil.
	Log io.Writer
	// MaySkipLFS lets GIT_LFS_SKIP_SMUDGE leave pointers in a clone's checkouts.
	MaySkipLFS bool
}

// Repo is one repository, with the operations that a migration needs. It is
// either a clone of ours, in which no personal setting alters a file, or a
// checkout of the user's, whose files were made with their settings.
type Repo struct {
	// Origin is the name under which git knows the remote.
	Origin string
	// Settings are the user's and the repository's own.
	Settings Settings

	git     Runner
	gitDir  string
	access  Access
	neutral Settings // overrides the personal settings; nil in a user's checkout
	extent  Extent
}

// OpenCheckout opens the user's checkout whose top is dir.
func OpenCheckout(ctx context.Context, dir string, access Access) (*Repo, error) {
	plain := Runner{Dir: dir, Timeout: access.Timeout, Log: access.Log}
	gitDir, err := plain.line(ctx, "", "rev-parse", "--absolute-git-dir")
	if err != nil {
		return nil, err
	}
	r := &Repo{Origin: "origin", gitDir: gitDir}
	r.Settings, err = plain.Settings(ctx)
	if err != nil {
		return nil, err
	}
	r.git = Runner{Dir: dir, Config: r.Settings.HooksOff().arguments(), LazyFetch: true}
	r.SetAccess(access)
	return r, nil
}

// OpenShallowCheckout is OpenCheckout for one that is ours to deepen, as 1.1.0 made them.
func OpenShallowCheckout(ctx context.Context, dir string, access Access) (*Repo, error) {
	r, err := OpenCheckout(ctx, dir, access)
	if err == nil {
		r.extent.Depth = 1
	}
	return r, err
}

// SetAccess serves a checkout whose remote was not known when it was opened. A
// login in that remote's URL takes the place of the credential.
func (r *Repo) SetAccess(access Access) {
	r.access = access
	r.git.Timeout = access.Timeout
	r.git.Log = access.Log
	r.SetCredential(cmp.Or(credentialIn(r.configuredURL()), credentialIn(r.pushURL()), access.Credential))
}

// SetCredential serves another server or account from now on. c may be nil.
func (r *Repo) SetCredential(c *Credential) {
	// Git would hand these URLs to its helpers as arguments, which every user can read.
	var hidden Settings
	for _, url := range []string{r.configuredURL(), r.pushURL()} {
		if used := c.urlFor(url); used != url {
			hidden = append(hidden, Setting{Name: "url." + used + ".insteadOf", Value: url})
		}
	}
	if url := r.pushURL(); url != "" {
		hidden = append(hidden, Setting{Name: "remote." + pushRemote + ".url", Value: url})
	}
	r.git.confidential = confidentialEnv(c, hidden)
}

// URL returns the remote's URL, without a password.
func (r *Repo) URL() string { return withoutPassword(r.configuredURL()) }

func (r *Repo) configuredURL() string { return r.Settings.First("remote." + r.Origin + ".url") }

func (r *Repo) pushURL() string { return r.Settings.First("remote." + r.Origin + ".pushurl") }

const pushRemote = "wvbatch-pushurl"

// PushRemote returns the name under which git reads what is pushed to Origin.
func (r *Repo) PushRemote() string {
	if r.pushURL() != "" {
		return pushRemote
	}
	return r.Origin
}

// CurrentBranch returns "" where HEAD is detached.
func (r *Repo) CurrentBranch(ctx context.Context) (string, error) {
	head, err := r.git.line(ctx, "", "symbolic-ref", "--quiet", "HEAD")
	if Declined(err) {
		return "", nil
	}
	return strings.TrimPrefix(head, "refs/heads/"), err
}

// ErrUnrelated says that two commits have no common ancestor.
var ErrUnrelated = errors.New("the commits share no history")

// MergeBase returns the last commit that two share.
func (r *Repo) MergeBase(ctx context.Context, one, other string) (string, error) {
	shared, err := r.git.line(ctx, "", "merge-base", "--end-of-options", one, other)
	if Declined(err) {
		return "", ErrUnrelated
	}
	return shared, err
}

// DiffersFrom reports whether a directory of the user's checkout holds anything
// that a commit does not, whether it is committed or not.
func (r *Repo) DiffersFrom(ctx context.Context, commit, dir string) (bool, error) {
	inside := r.git
	inside.Dir = dir
	modified, err := inside.List(ctx, "", "status", "--porcelain", "-z", "--untracked-files=normal", "--", ".")
	if err != nil {
		return false, err
	}
	committed, err := inside.List(ctx, "", "diff-tree", "-r", "-z", "--name-only", commit, "HEAD", "--", ".")
	return len(modified)+len(committed) > 0, err
}
