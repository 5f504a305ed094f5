package git

import (
	"context"
	"os"
	"slices"

	"wvbatch/internal/text/gitbinary"
)

// BlobCache spares git from unpacking files that lie on the disk anyway. It keeps each
// under its own hash, so it cannot answer with anything but what git has stored.
type BlobCache struct {
	repo     *Repo
	contents map[string][]byte
	room     int64
}

// NewBlobCache returns an empty one.
func (r *Repo) NewBlobCache() *BlobCache {
	const mostBytes = 4 << 20
	return &BlobCache{repo: r, contents: map[string][]byte{}, room: mostBytes}
}

// Learn reads those of some files in dir for which there is room.
func (c *BlobCache) Learn(dir string, paths []string) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return
	}
	defer root.Close()
	for _, path := range paths {
		info, err := root.Lstat(path)
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		c.room -= info.Size()
		if c.room < 0 {
			return
		}
		if data, err := root.ReadFile(path); err == nil {
			c.contents[gitbinary.ID(data)] = data
		}
	}
}

// ReadBlobs is [Repo.ReadBlobs].
func (c *BlobCache) ReadBlobs(ctx context.Context, ids []string, use func(index int, data []byte)) error {
	if slices.ContainsFunc(ids, func(id string) bool { return c.contents[id] == nil }) {
		return c.repo.ReadBlobs(ctx, ids, use)
	}
	for i, id := range ids {
		use(i, c.contents[id])
	}
	return nil
}
