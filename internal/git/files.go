package git

import (
	"context"
	"path"
	"strings"
)

// IsAttributesFile reports whether the file at a path gives others their attributes.
func IsAttributesFile(name string) bool { return path.Base(name) == ".gitattributes" }

// File is a path that git lists. An untracked one has no mode, object or stage.
type File struct {
	Path                string
	Mode, Object, Stage string
	// Sparse says that the checkout need not have it.
	Sparse bool
}

// Untracked reports whether the index lacks the file.
func (f File) Untracked() bool { return f.Mode == "" }

// Submodule reports whether the index has a commit at the path.
func (f File) Submodule() bool { return f.Mode == ModeSubmodule }

// Nested reports whether the path is a repository of its own, tracked or not.
func (f File) Nested() bool { return f.Submodule() || strings.HasSuffix(f.Path, "/") }

// Files lists the index, and whatever the options of git ls-files add.
func (r Runner) Files(ctx context.Context, options ...string) ([]File, error) {
	lines, err := r.List(ctx, "", append([]string{"ls-files", "-z", "-t", "--stage"}, options...)...)
	files := make([]File, len(lines))
	for i, line := range lines {
		// Either "? path" or "tag mode object stage\tpath".
		f := File{Path: line[2:], Sparse: line[0] == 'S'}
		if line[0] != '?' {
			var rest string
			f.Mode, rest, _ = strings.Cut(f.Path, " ")
			f.Object, rest, _ = strings.Cut(rest, " ")
			f.Stage, f.Path, _ = strings.Cut(rest, "\t")
		}
		files[i] = f
	}
	return files, err
}
