package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wvbatch/internal/fs/tempdir"
)

// Index is a temporary index in which a tree is built. It knows no file's times,
// so git judges every file by its contents. Close it after use.
type Index struct {
	git    Runner // in an empty directory, so that only the index's own attributes count
	dir    string
	remove func()
}

// NewIndex returns an index that holds a tree.
func (r *Repo) NewIndex(ctx context.Context, tree string) (*Index, error) {
	dir, remove, err := tempdir.New("wvbatch-index-")
	if err != nil {
		return nil, err
	}
	x := &Index{dir: dir, remove: remove}
	x.git = r.git.withConfig("core.sparseCheckout=false", "index.sparse=false", "core.ignoreStat=false")
	x.git.Env = append(slices.Clip(x.git.Env), "GIT_DIR="+r.gitDir, "GIT_INDEX_FILE="+filepath.Join(dir, "index"))
	x.git, err = x.inNewDirectory()
	if err == nil {
		_, err = x.git.Run(ctx, "", "read-tree", "--no-recurse-submodules", "--end-of-options", tree)
	}
	if err != nil {
		remove()
		return nil, err
	}
	return x, nil
}

// Close removes the index, and what was checked out of it.
func (x *Index) Close() { x.remove() }

func (x *Index) inNewDirectory() (Runner, error) {
	dir, err := os.MkdirTemp(x.dir, "files-")
	return x.git.inWorktree(dir), err
}

// Files lists the index.
func (x *Index) Files(ctx context.Context) ([]File, error) { return x.git.Files(ctx) }

// CheckOut writes some files into a new directory, as a clean checkout has them.
func (x *Index) CheckOut(ctx context.Context, paths []string) (dir string, err error) {
	fresh, err := x.inNewDirectory()
	if err == nil {
		err = fresh.feed(ctx, paths, "checkout-index", "-z", "--stdin")
	}
	return fresh.Dir, err
}

// Unnormalized returns those of the files that are dirty in a clean checkout,
// because they were committed in another form than their attributes ask for.
// Git converts all of such a file as soon as it is added again.
func (x *Index) Unnormalized(ctx context.Context, paths []string) ([]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	dir, err := x.CheckOut(ctx, paths)
	if err != nil {
		return nil, err
	}
	// The files that were not checked out count as modified too.
	modified, err := x.git.inWorktree(dir).List(ctx, "", "ls-files", "-z", "--modified")
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		_, found := slices.BinarySearch(modified, path)
		return !found
	}), err
}

// Remove takes paths out of the index.
func (x *Index) Remove(ctx context.Context, paths []string) error {
	return x.git.feed(ctx, paths, "update-index", "--force-remove", "-z", "--stdin")
}

// Add stores files of a checkout as git add would, also ignored ones.
func (x *Index) Add(ctx context.Context, checkout string, paths []string) error {
	return x.git.inWorktree(checkout).feed(ctx, paths, "update-index", "--add", "-z", "--stdin")
}

// Chmod gives files of a checkout the mode "+x" or "-x".
func (x *Index) Chmod(ctx context.Context, checkout, mode string, paths []string) error {
	return x.git.inWorktree(checkout).feed(ctx, paths, "update-index", "--chmod="+mode, "-z", "--stdin")
}

// Put adds files that the repository has already.
func (x *Index) Put(ctx context.Context, blobs []Blob) error {
	lines := make([]string, len(blobs))
	for i, blob := range blobs {
		lines[i] = fmt.Sprintf("%s %s\t%s", blob.Mode, blob.ID, blob.Path)
	}
	return x.git.feed(ctx, lines, "update-index", "-z", "--index-info")
}

// WriteTree returns the tree that the index holds.
func (x *Index) WriteTree(ctx context.Context) (string, error) {
	// A partial clone lacks the files that do not change, and need not get them.
	return x.git.line(ctx, "", "write-tree", "--missing-ok")
}

// Conversion is the attributes that decide how git stores a file.
type Conversion struct {
	// Filter is empty if the file has none.
	Filter string
	others string
}

// Conversions returns those of the paths by the attributes in the index.
func (x *Index) Conversions(ctx context.Context, paths []string) (map[string]Conversion, error) {
	return x.git.conversions(ctx, paths, "--cached")
}

// ConversionsIn returns those that [Index.Add] uses, for which the attributes in the
// checkout come first.
func (x *Index) ConversionsIn(ctx context.Context, checkout string, paths []string) (map[string]Conversion, error) {
	return x.git.inWorktree(checkout).conversions(ctx, paths)
}

func (r Runner) conversions(ctx context.Context, paths []string, options ...string) (map[string]Conversion, error) {
	args := slices.Concat([]string{"check-attr", "-z", "--stdin"}, options, []string{"filter", "text", "eol", "crlf", "ident", "working-tree-encoding"})
	fields, err := r.List(ctx, terminated(paths), args...)
	conversions := map[string]Conversion{}
	for i := 0; i+2 < len(fields); i += 3 {
		path := fields[i]
		attribute := fields[i+1]
		value := fields[i+2]
		conversion := conversions[path]
		if attribute != "filter" {
			conversion.others += value + " "
		} else if !slices.Contains([]string{"unspecified", "unset", "set"}, value) {
			conversion.Filter = value
		}
		conversions[path] = conversion
	}
	return conversions, err
}

// PathsInLFS returns the files that the attributes put in Git LFS, in order.
func (x *Index) PathsInLFS(ctx context.Context) ([]string, error) {
	return x.git.List(ctx, "", "ls-files", "-z", "--", inLFS)
}

// feed runs a command that reads a list, unless the list is empty.
func (r Runner) feed(ctx context.Context, list []string, args ...string) error {
	if len(list) == 0 {
		return nil
	}
	_, err := r.List(ctx, terminated(list), args...)
	return err
}

// terminated writes a list as git's -z options take it.
func terminated(list []string) string { return strings.Join(list, "\x00") + "\x00" }
