package git

import (
	"context"
	"path/filepath"
	"time"

	"wvbatch/internal/fs/tempdir"
)

// InScratchClone calls use with an empty clone of a remote, which is deleted afterwards.
// commit is any of the remote's, and tells its kind of hash.
func InScratchClone(ctx context.Context, url, commit string, credential *Credential, use func(*Repo) error) error {
	err := inScratchClone(ctx, url, commit, credential, Extent{Depth: 1, Partial: true}, use)
	if RefusedPartial(err) {
		return inScratchClone(ctx, url, commit, credential, Extent{Depth: 1}, use)
	}
	return err
}

func inScratchClone(ctx context.Context, url, commit string, credential *Credential, extent Extent, use func(*Repo) error) error {
	dir, remove, err := tempdir.New("wvbatch-clone-")
	if err != nil {
		return err
	}
	defer remove()
	access := Access{Credential: credential, Timeout: 10 * time.Minute}
	clone := &Repo{Origin: "origin", gitDir: filepath.Join(dir, "clone"), access: access, extent: extent}
	if err := clone.create(ctx, url, objectFormatOf(commit)); err != nil {
		return err
	}
	return use(clone)
}
