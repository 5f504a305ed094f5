package fleet

// The guards for files that attributes convert, or pass through a filter such as Git LFS.

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"wvbatch/internal/fleet/ondisk"
	"wvbatch/internal/fs/tree"
	"wvbatch/internal/git"
	"wvbatch/plan"
)

// rememberLFS is called before files are added, which may change the attributes.
func (b *treeBuilder) rememberLFS(ctx context.Context, files ondisk.Files) (err error) {
	if b.wereInLFS != nil || !slices.ContainsFunc(files.Paths(), git.IsAttributesFile) {
		return nil
	}
	b.mayHaveFilters = true
	if err := b.openIndex(ctx); err != nil {
		return err
	}
	b.wereInLFS, err = b.pathsInLFS(ctx)
	return err
}

func (b *treeBuilder) pathsInLFS(ctx context.Context) (map[string]bool, error) {
	paths, err := b.index.PathsInLFS(ctx)
	set := map[string]bool{}
	for _, path := range paths {
		set[path] = true
	}
	return set, err
}

// checkFilters refuses a change that stores a file otherwise than its filter would,
// and returns the objects that Git LFS has made for it.
func (b *treeBuilder) checkFilters(ctx context.Context, c *Change) (lfsObjects []string, err error) {
	if err := b.openIndex(ctx); err != nil {
		return nil, err
	}
	if err := b.requireSameFilesInLFS(ctx, c); err != nil {
		return nil, err
	}
	conversions, err := b.index.Conversions(ctx, b.files.Paths())
	if err != nil {
		return nil, err
	}
	if err := b.requireConvertedAs(ctx, conversions); err != nil {
		return nil, err
	}
	wasInLFS := func(path string) bool { return b.wereInLFS[path] || conversions[path].Filter == git.FilterLFS }
	var ofLFS []git.Difference
	for _, d := range c.differences {
		switch filter := conversions[d.New.Path].Filter; {
		case !d.New.Exists() || d.New.Mode == git.ModeLink:
		case filter == git.FilterLFS || wasInLFS(d.Old.Path):
			ofLFS = append(ofLFS, d)
		case filter != "" && !b.repo.HasFilter(filter):
			return nil, refusedFile(d.New.Path, fmt.Sprintf("has the filter %q, which is not set up here, so it would be committed unfiltered; set filter.%s.clean in your git configuration", filter, filter))
		}
	}
	var refusal error
	err = readDifferences(ctx, b.repo, ofLFS, func(d git.Difference, before, after []byte) {
		isInLFS := conversions[d.New.Path].Filter == git.FilterLFS
		sawPointer := git.IsLFSPointer(before) && b.files[d.Old.Path].Before.SHA256 == plan.Hash(before)
		object := b.files[d.New.Path].After.SHA256 // Git LFS names an object by its SHA-256
		switch {
		case sawPointer && isInLFS && d.Old.ID == d.New.ID: // only its name or its mode changes
		case sawPointer:
			refusal = cmp.Or(refusal, refusedFile(d.Old.Path, "was not downloaded, and its Git LFS pointer must not be changed; install Git LFS, and let it download the file"))
		case !isInLFS || len(after) == 0:
		case git.IsLFSPointer(after) && bytes.Contains(after, []byte("\noid sha256:"+object)):
			lfsObjects = append(lfsObjects, object)
		default:
			refusal = cmp.Or(refusal, refusedFile(d.New.Path, "belongs in Git LFS, and cannot be stored there; install Git LFS, and write the file's contents, not a pointer"))
		}
	})
	if _, movesServer := b.files[".lfsconfig"]; movesServer && len(lfsObjects) > 0 {
		refusal = cmp.Or(refusal, refusedFile(".lfsconfig", "changes along with files in Git LFS, so it is not clear where those go; make two changes of it"))
	}
	return lfsObjects, cmp.Or(err, refusal)
}

// requireConvertedAs refuses a file that git has converted by attributes which are in
// the checkout and not in the commit.
func (b *treeBuilder) requireConvertedAs(ctx context.Context, inCommit map[string]git.Conversion) error {
	written := b.files.Where(ondisk.IsWritten)
	if len(written) == 0 {
		return nil
	}
	inCheckout, err := b.index.ConversionsIn(ctx, b.checkout, written)
	if err != nil {
		return err
	}
	for _, path := range written {
		if inCheckout[path] != inCommit[path] {
			return refusedFile(path, "would be converted by a .gitattributes that the commit does not have; push that first, add it to the change, or remove it")
		}
	}
	return nil
}

// hasAttributesAbove reports whether a checkout has attributes for one of the files.
func hasAttributesAbove(checkout string, files ondisk.Files) bool {
	directories := map[string]bool{"": true}
	for name := range files {
		tree.AddParents(directories, name)
	}
	for dir := range directories {
		if exists(filepath.Join(checkout, dir, ".gitattributes")) {
			return true
		}
	}
	return false
}

// requireSameFilesInLFS refuses new attributes that leave a file which no step has
// changed as a pointer to nothing, or as raw bytes where a pointer belongs.
func (b *treeBuilder) requireSameFilesInLFS(ctx context.Context, c *Change) error {
	if b.wereInLFS == nil {
		return nil
	}
	areInLFS, err := b.pathsInLFS(ctx)
	if err != nil {
		return err
	}
	either := maps.Clone(areInLFS)
	maps.Copy(either, b.wereInLFS)
	for _, path := range git.PathsOf(c.differences) {
		delete(either, path)
	}
	for _, path := range slices.Sorted(maps.Keys(either)) {
		switch {
		case !areInLFS[path]:
			return refusedFile(path, "would stay a pointer, but the new attributes take it out of Git LFS; keep its line in .gitattributes")
		case !b.wereInLFS[path]:
			return refusedFile(path, "is stored as it is, but the new attributes put it in Git LFS; convert it with git lfs migrate first")
		}
	}
	return nil
}

func refusedFile(path, why string) error {
	return &plan.Error{Code: plan.ErrProducerFailed, Phase: plan.PhasePrepare, Path: path, Message: fmt.Sprintf("%q %s", path, why)}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
