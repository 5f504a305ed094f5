package produce

import (
	"context"
	"io"
	"io/fs"
	"os"

	"wvbatch/internal/git"
	"wvbatch/internal/secret/audit"
)

// RefuseSecrets fails if the draft writes a secret that its root does not have.
// A plan cannot be masked, so there must be none.
func (d *Draft) RefuseSecrets(ctx context.Context, root *Tree) error {
	found := audit.New()
	if found == nil {
		return nil
	}
	changes := d.accepted.changes()
	Parallel(len(changes), func(_, i int) {
		if change := &changes[i]; !change.deletes() && change.sealed == nil {
			change.writeResult(found.File(change.target))
		}
	})
	sources := func(w io.Writer) error {
		for _, change := range changes {
			if !change.creates() {
				_, _ = io.WriteString(w, "\n"+change.source.Path+"\n") // an audit takes all
				_, _ = w.Write(change.source.Data)
			}
		}
		return nil
	}
	return found.Verdict(sources, BaseOf(ctx, root.Dir()))
}

// writeResult serves an audit, whose writer does not fail. The edits must be in order.
func (c *Change) writeResult(w io.Writer) {
	if c.creates() {
		_, _ = io.WriteString(w, c.contents)
		return
	}
	writeEdited(w, c.source.Data, c.edits)
}

// involvesSecret reports whether [Draft.RefuseSecrets] needs the contents of an edited file.
func (c *Change) involvesSecret() bool {
	found := audit.New()
	if found == nil {
		return false
	}
	c.writeResult(found.File(c.target))
	return found.FoundAny()
}

// BaseOf returns what a root had before any change. In a checkout that is the last
// commit, since a file that is not committed may well be there to hold a secret.
func BaseOf(ctx context.Context, dir string) audit.Base {
	return func(w io.Writer) error {
		top := git.Top(dir)
		if top == "" {
			return writeFiles(ctx, os.DirFS(dir), w)
		}
		repo, err := git.OpenCheckout(ctx, top, git.Access{})
		if err != nil {
			return err
		}
		if hasCommit, err := repo.Has(ctx, "HEAD", ""); !hasCommit {
			return err
		}
		return repo.WriteContents(ctx, "HEAD", w)
	}
}

// writeFiles passes over what cannot be read, which excuses no secret.
func writeFiles(ctx context.Context, root fs.FS, w io.Writer) error {
	return fs.WalkDir(root, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && (IsStore(entry.Name()) || hasOwnCommits(root, path)):
			return fs.SkipDir
		case entry.Type().IsRegular():
			if file, err := root.Open(path); err == nil {
				_, _ = io.Copy(w, file)
				file.Close()
			}
		}
		return ctx.Err()
	})
}

func hasOwnCommits(root fs.FS, dir string) bool {
	_, err := fs.Stat(root, dir+"/.git")
	return err == nil
}
