package git

// Setting up our own bare clones, and opening them again.

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"wvbatch/internal/fs/tempdir"
)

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
	if err := r.makeBlank(ctx, objectFormat); err != nil {
		return err
	}
	return r.configure(ctx, url)
}

// blankConfigs has what git init has found out about the filesystem of some clones.
var blankConfigs sync.Map

// makeBlank asks git for the first clone of a workspace, and makes the others like it.
func (r *Repo) makeBlank(ctx context.Context, objectFormat string) error {
	kind := [2]string{filepath.Dir(filepath.Dir(r.gitDir)), objectFormat}
	if config, isKnown := blankConfigs.Load(kind); isKnown {
		files := map[string]string{"HEAD": "ref: refs/heads/main\n", "config": config.(string)}
		return errors.Join(writeFiles(r.gitDir, files), os.Mkdir(r.path("objects"), 0o777), os.Mkdir(r.path("refs"), 0o777))
	}
	// Which hooks the settings name can be asked only once there is a repository.
	withoutSettings := []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_COUNT=0", "GIT_DEFAULT_REF_FORMAT=files"}
	creator := Runner{Dir: filepath.Dir(r.gitDir), Env: withoutSettings, Timeout: r.access.Timeout, Log: r.access.Log}
	if _, err := creator.Run(ctx, "", "init", "--quiet", "--bare", "--template=", "--object-format="+objectFormat, r.gitDir); err != nil {
		return err
	}
	found, err := os.ReadFile(r.path("config"))
	if err != nil {
		return err
	}
	config := string(found) + settingsOf("include.path="+originFile, "lfs.storage=lfs").String()
	blankConfigs.Store(kind, config)
	return writeFiles(r.gitDir, map[string]string{"config": config})
}

func (r *Repo) configure(ctx context.Context, url string) (err error) {
	if url != "" {
		if err := replaceFile(r.path(originFile), settingsOf("remote.origin.url="+url).String()); err != nil {
			return err
		}
	}
	r.git = Runner{Dir: r.gitDir, Env: []string{"GIT_DIR=" + r.gitDir}, Timeout: r.access.Timeout, Log: r.access.Log}
	r.Settings, err = r.git.Settings(ctx)
	if err != nil {
		return err
	}
	r.neutral = r.neutralSettings()
	// A damaged clone is fetched again, so nothing in it need be durable. Its objects stay
	// compressed, or a command's grep -r would find old text in them.
	quick := []string{"core.fsync=none", "core.looseCompression=1", "fetch.unpackLimit=1"}
	// To push a file as a delta takes five times its size in memory, so a huge one goes whole.
	r.git.Config = slices.Concat(r.neutral.arguments(), quick, []string{"core.bigFileThreshold=100m"})
	r.git.Env = slices.Concat(r.git.Env, r.neutralEnv(), []string{"GIT_LFS_SKIP_DOWNLOAD_ERRORS=1"})
	r.SetCredential(r.access.Credential)
	r.git.LazyFetch = true
	return nil
}

// Dir returns the repository's own directory.
func (r *Repo) Dir() string { return r.gitDir }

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
