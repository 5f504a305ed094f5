package git

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"wvbatch/internal/fs/tempdir"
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
	if r.Settings, err = plain.Settings(ctx); err != nil {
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
	r.access, r.git.Timeout, r.git.Log = access, access.Timeout, access.Log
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

// originFile holds a clone's URL. It is written last, so it also marks a clone
// that was set up completely.
const originFile = "origin"

// OpenClone opens our bare clone in gitDir, or sets up an empty one. The url is stored,
// so it must have no password; an empty one keeps that of the clone. The caller must
// keep other processes out.
func OpenClone(ctx context.Context, gitDir, url string, extent Extent, access Access) (*Repo, error) {
	r := &Repo{Origin: "origin", gitDir: gitDir, access: access, extent: extent}
	if !IsClone(gitDir) {
		return r, r.create(ctx, url, "sha1")
	}
	r.removeLeftovers()
	if err := r.configure(ctx, url); err != nil || r.URL() != "" {
		return r, err
	}
	// A power loss has emptied a file without which git does not see the clone.
	return r, r.create(ctx, url, "sha1")
}

// IsClone reports whether [OpenClone] would find a clone in gitDir.
func IsClone(gitDir string) bool {
	info, err := os.Stat(filepath.Join(gitDir, originFile))
	return err == nil && info.Size() > 0
}

func (r *Repo) create(ctx context.Context, url, objectFormat string) error {
	if err := tempdir.RemoveAll(r.gitDir); err != nil {
		return err
	}
	// Which hooks the settings name can be asked only once there is a repository.
	withoutSettings := []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_COUNT=0", "GIT_DEFAULT_REF_FORMAT=files"}
	creator := Runner{Dir: filepath.Dir(r.gitDir), Env: withoutSettings, Timeout: r.access.Timeout, Log: r.access.Log}
	if _, err := creator.Run(ctx, "", "init", "--quiet", "--bare", "--template=", "--object-format="+objectFormat, r.gitDir); err != nil {
		return err
	}
	config, err := os.ReadFile(r.path("config"))
	if err != nil {
		return err
	}
	config = append(config, settingsOf("include.path="+originFile, "lfs.storage=lfs").String()...)
	if err := os.WriteFile(r.path("config"), config, 0o666); err != nil {
		return err
	}
	return r.configure(ctx, url)
}

func (r *Repo) configure(ctx context.Context, url string) (err error) {
	if url != "" {
		if err := replaceFile(r.path(originFile), settingsOf("remote.origin.url="+url).String()); err != nil {
			return err
		}
	}
	r.git = Runner{Dir: r.gitDir, Env: []string{"GIT_DIR=" + r.gitDir}, Timeout: r.access.Timeout, Log: r.access.Log}
	if r.Settings, err = r.git.Settings(ctx); err != nil {
		return err
	}
	r.neutral = r.neutralSettings()
	// A damaged clone is fetched again, so nothing in it need be durable. Its objects stay
	// compressed, or a command's grep -r would find old text in them.
	quick := []string{"core.fsync=none", "core.looseCompression=1", "fetch.unpackLimit=1"}
	r.git.Config = append(r.neutral.arguments(), quick...)
	r.git.Env = slices.Concat(r.git.Env, r.neutralEnv(), []string{"GIT_LFS_SKIP_DOWNLOAD_ERRORS=1"})
	r.SetCredential(r.access.Credential)
	r.git.LazyFetch = true
	return nil
}

func (r *Repo) path(name string) string { return filepath.Join(r.gitDir, name) }

// removeLeftovers clears up after a git that was killed, or whose machine was.
func (r *Repo) removeLeftovers() {
	_ = filepath.WalkDir(r.gitDir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case path == r.path("objects"), path == r.path("lfs"):
			return fs.SkipDir
		case strings.HasSuffix(entry.Name(), ".lock"):
			_ = os.Remove(path) // git names a lock that is still in its way
		case strings.HasPrefix(path, r.path("refs")) && entry.Type().IsRegular():
			if info, err := entry.Info(); err == nil && info.Size() == 0 {
				_ = os.Remove(path) // git would refuse to fetch it again
			}
		}
		return nil
	})
}

// IsDamaged reports whether git finds fault with the clone's own files.
func (r *Repo) IsDamaged(ctx context.Context) bool {
	local := r.git
	local.LazyFetch = false
	// Unlike git fsck, these accept the odd objects that old projects have.
	_, err := local.Run(ctx, "", "rev-list", "--all", "--objects", "--quiet", "--missing=allow-promisor")
	if err != nil {
		return Failed(err)
	}
	complaints, err := local.run(ctx, nil, io.Discard, []string{"cat-file", "--batch-all-objects", "--batch", "--unordered"})
	return Failed(err) || strings.Contains(complaints, "error:")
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
