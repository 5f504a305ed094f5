package fleet

// What keeps a secret out of a commit. Files are read from the disk, since git
// stores only a pointer for those in Git LFS.

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"

	"wvbatch/internal/fleet/ondisk"
	"wvbatch/internal/git"
	"wvbatch/internal/secret"
	"wvbatch/internal/secret/audit"
)

// refuseSecrets fails if some files in dir hold a secret that the builder's tree
// does not have. The sources are the files of that tree that they come from.
func (b *treeBuilder) refuseSecrets(ctx context.Context, dir string, written, sources []string) error {
	found := audit.New()
	if found == nil {
		return nil
	}
	for _, name := range written {
		if _, err := ondisk.Copy(found.File(name), dir, name); err != nil {
			return err
		}
	}
	wholeBase := func(w io.Writer) error { return b.repo.WriteContents(ctx, b.baseTree, w) }
	return found.Verdict(func(w io.Writer) error { return b.writeFiles(ctx, sources, w) }, wholeBase)
}

// writeFiles writes those of some files that the tree so far has.
func (b *treeBuilder) writeFiles(ctx context.Context, paths []string, w io.Writer) error {
	if err := b.openIndex(ctx); err != nil {
		return err
	}
	all, err := b.index.Files(ctx)
	if err != nil {
		return err
	}
	var present []string
	for _, file := range all {
		if _, isWanted := slices.BinarySearch(paths, file.Path); isWanted {
			present = append(present, file.Path)
		}
	}
	dir, err := b.checkOut(ctx, present)
	if err != nil {
		return err
	}
	for _, name := range present {
		if _, err := ondisk.Copy(w, dir, name); err != nil {
			return err
		}
	}
	return nil
}

// refuseSecrets looks at a change that an earlier process made, which may have
// known fewer of them.
func (c *Change) refuseSecrets(ctx context.Context, repo *git.Repo) error {
	if c.isAudited || secret.Longest() == 0 {
		return nil
	}
	changed := newTreeBuilder(repo, "", c.BaseCommit, c.Tree)
	defer changed.close()
	_, after := git.SidesOf(c.differences)
	written := slices.Sorted(maps.Keys(after))
	dir, err := changed.checkOut(ctx, written)
	if err != nil {
		return err
	}
	base := newTreeBuilder(repo, "", c.BaseCommit, c.BaseTree)
	defer base.close()
	return base.refuseSecrets(ctx, dir, written, c.oldPaths())
}

// refuseSecrets covers what is published beside the change.
func (p *Publication) refuseSecrets() error {
	texts := map[string][]string{
		"--branch":    {p.Branch},
		"--message":   {p.Message},
		"--body-file": {p.Body},
		"--label":     p.Labels,
		"--reviewer":  p.Reviewers,
		"--assignee":  p.Assignees,
	}
	for _, flag := range slices.Sorted(maps.Keys(texts)) {
		for _, text := range texts[flag] {
			if found := secret.Find([]byte(text)); found != nil {
				return fmt.Errorf("%s holds %s, which would be published; take it out", flag, found[0].Origin)
			}
		}
	}
	return nil
}
