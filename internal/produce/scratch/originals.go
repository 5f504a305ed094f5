package scratch

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"wvbatch/internal/produce"
	"wvbatch/internal/produce/detect"
)

// originals are the files of the root itself, which stays as it is.
type originals struct{ *Copy }

func (o originals) Read(ctx context.Context, paths []string) ([]*produce.File, error) {
	files := make([]*produce.File, len(paths))
	return files, produce.Each(ctx, len(paths), func(i int) (err error) {
		rel := o.FromRoot(paths[i])
		files[i], err = o.root.ReadEntry(rel)
		if err != nil && !detect.IsAbsent(err) {
			return fmt.Errorf("cannot read %q after the command: %w", rel, err)
		}
		listed, _ := slices.BinarySearch(o.Listing.Files, paths[i])
		if err != nil || signatureOf(files[i]) != o.Signatures[listed] {
			return fmt.Errorf("%q changed in the root while the command ran; run it again", rel)
		}
		return nil
	})
}

func signatureOf(file *produce.File) detect.Signature {
	var mode fs.FileMode
	switch {
	case file.Symlink:
		mode = fs.ModeSymlink
	case file.Executable:
		mode = 0o100
	}
	signer := detect.NewSigner(mode)
	signer.Write(file.Data)
	return signer.Signature()
}

// Uncommitted leaves the index alone, unlike git status.
func (o originals) Uncommitted(ctx context.Context, dir string, paths []string) (map[string]string, error) {
	repo := o.Listing.Repositories[dir]
	statuses := map[string]string{}
	if repo.Head == "" {
		for _, name := range paths {
			statuses[name] = "A"
		}
		return statuses, nil
	}
	modified, err := repo.List(ctx, "", "ls-files", "-z", "--modified")
	if err != nil {
		return nil, err
	}
	for _, name := range modified {
		statuses[path.Join(dir, name)] = "M"
	}
	fields, err := repo.List(ctx, "", "diff-index", "--cached", "-z", "--name-status", "--no-renames", repo.Head, "--")
	for i := 0; i+1 < len(fields); i += 2 {
		statuses[path.Join(dir, fields[i+1])] = fields[i]
	}
	return statuses, err
}
