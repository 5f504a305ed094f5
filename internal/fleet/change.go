package fleet

import (
	"context"
	"maps"
	"path"
	"slices"

	"wvbatch/internal/fleet/seal"
	"wvbatch/internal/git"
	"wvbatch/internal/text/unidiff"
)

// Change is a tree on a base commit.
type Change struct {
	BaseCommit string `json:"baseCommit"`
	BaseTree   string `json:"baseTree"`
	Tree       string `json:"tree"`
	// Digest is empty if the tree is the base's.
	Digest string `json:"digest,omitempty"`
	// LFSObjects must reach the remote before the commit does.
	LFSObjects []string `json:"lfsObjects,omitempty"`

	differences []git.Difference
	// isAudited says that this process has found no new secret in it.
	isAudited bool
}

func (c *Change) isEmpty() bool { return c.Tree == c.BaseTree }

// loadDifferences completes a change from its trees.
func (c *Change) loadDifferences(ctx context.Context, repo *git.Repo) (err error) {
	if c.isEmpty() {
		return nil
	}
	c.differences, err = repo.Diff(ctx, c.BaseTree, c.Tree)
	c.Digest = seal.Digest(c.differences)
	return err
}

// oldPaths returns the paths of the base's files that the change touches.
func (c *Change) oldPaths() []string {
	before, _ := git.SidesOf(c.differences)
	return slices.Sorted(maps.Keys(before))
}

// deletedPaths returns those of them that have no file afterwards.
func (c *Change) deletedPaths() []string {
	_, after := git.SidesOf(c.differences)
	return slices.DeleteFunc(c.oldPaths(), func(name string) bool { return after[name].Exists() })
}

// blobReader is a repository, or a cache before it.
type blobReader interface {
	ReadBlobs(ctx context.Context, ids []string, use func(index int, data []byte)) error
}

// diff shows what git stores, for people and for git apply. Its paths start with dir.
func (c *Change) diff(ctx context.Context, repo blobReader, dir string) (string, error) {
	var patch unidiff.Patch
	err := readDifferences(ctx, repo, c.differences, func(d git.Difference, before, after []byte) {
		file := unidiff.File{Old: before, New: after, OldMode: d.Old.FileMode(), NewMode: d.New.FileMode()}
		if d.Old.Exists() {
			file.OldPath = path.Join(dir, d.Old.Path)
		}
		if d.New.Exists() {
			file.NewPath = path.Join(dir, d.New.Path)
		}
		patch = append(patch, unidiff.Compare(file)...)
	})
	return patch.Text(), err
}

// readDifferences calls use with the contents of both sides of each difference.
func readDifferences(ctx context.Context, repo blobReader, differences []git.Difference, use func(d git.Difference, before, after []byte)) error {
	var ids []string
	var owners []git.Difference
	for _, d := range differences {
		for _, side := range []git.Blob{d.Old, d.New} {
			if side.Exists() {
				ids = append(ids, side.ID)
				owners = append(owners, d)
			}
		}
	}
	var before []byte
	hasBefore := false
	return repo.ReadBlobs(ctx, ids, func(i int, data []byte) {
		switch d := owners[i]; {
		case !d.New.Exists():
			use(d, data, nil)
		case d.Old.Exists() && !hasBefore:
			before, hasBefore = data, true
		default:
			use(d, before, data)
			before, hasBefore = nil, false
		}
	})
}

// movedTo returns the same change on another commit, or nil if the repository lacks that
// commit or the change's files differ there.
func (c *Change) movedTo(ctx context.Context, repo *git.Repo, baseCommit string) (*Change, error) {
	base, err := repo.ReadCommit(ctx, baseCommit)
	if err != nil {
		return nil, ctx.Err()
	}
	moved := &Change{BaseCommit: baseCommit, BaseTree: base.Tree, LFSObjects: c.LFSObjects}
	moved.Tree, err = repo.Transplant(ctx, c.BaseTree, c.Tree, base.Tree)
	if moved.Tree == "" {
		return nil, err
	}
	if err := moved.loadDifferences(ctx, repo); err != nil || moved.Digest != c.Digest {
		return nil, err
	}
	return moved, nil
}

// firstUnnormalized returns the first file that git converts as a whole along with
// the change, or "". The diff of a plan does not show that.
func (c *Change) firstUnnormalized(ctx context.Context, repo *git.Repo) (string, error) {
	var kept []string
	for _, d := range c.differences {
		if d.Old.Exists() && d.New.Exists() && d.Old.ID != d.New.ID {
			kept = append(kept, d.Old.Path)
		}
	}
	base := newTreeBuilder(repo, "", c.BaseCommit, c.BaseTree)
	defer base.close()
	dirty, err := base.unnormalized(ctx, kept)
	if err != nil || len(dirty) == 0 {
		return "", err
	}
	return dirty[0], nil
}
