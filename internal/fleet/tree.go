package fleet

import (
	"context"
	"fmt"
	"slices"

	"wvbatch/internal/fleet/ondisk"
	"wvbatch/internal/fs/portable"
	"wvbatch/internal/git"
	"wvbatch/internal/produce/codemod"
	"wvbatch/plan"
)

// treeBuilder makes a change of some files in a checkout. It gives git just those
// files, so nothing else gets in. Close it after use.
type treeBuilder struct {
	repo                 *git.Repo
	checkout             string
	baseCommit, baseTree string
	// mayHaveFilters is false where the base is known to have no attributes.
	mayHaveFilters bool

	// imported has all the files so far, until an index is needed and takes over.
	imported *Change
	index    *git.Index
	files    ondisk.Files // all that were added
	// wereInLFS is set once the attributes change, to the base's files in Git LFS.
	wereInLFS map[string]bool
}

func newTreeBuilder(repo *git.Repo, checkout, baseCommit, baseTree string) *treeBuilder {
	b := &treeBuilder{repo: repo, checkout: checkout, baseCommit: baseCommit, baseTree: baseTree, mayHaveFilters: true, files: ondisk.Files{}}
	b.imported = b.changeTo(baseTree)
	return b
}

func (b *treeBuilder) changeTo(tree string) *Change {
	return &Change{BaseCommit: b.baseCommit, BaseTree: b.baseTree, Tree: tree, isAudited: true}
}

func (b *treeBuilder) close() {
	if b.index != nil {
		b.index.Close()
	}
}

func (b *treeBuilder) openIndex(ctx context.Context) (err error) {
	if b.index == nil {
		b.index, err = b.repo.NewIndex(ctx, b.imported.Tree)
	}
	return err
}

// checkOut writes files of the tree so far into a new directory.
func (b *treeBuilder) checkOut(ctx context.Context, paths []string) (dir string, err error) {
	if err := b.openIndex(ctx); err != nil {
		return "", err
	}
	return b.index.CheckOut(ctx, paths)
}

// unnormalized returns those of some files that are dirty in a checkout of the tree so far.
func (b *treeBuilder) unnormalized(ctx context.Context, paths []string) ([]string, error) {
	if err := b.openIndex(ctx); err != nil {
		return nil, err
	}
	return b.index.Unnormalized(ctx, paths)
}

// add takes files from the checkout as git add would, provided that they are as
// their transitions say.
func (b *treeBuilder) add(ctx context.Context, files ondisk.Files) error {
	if len(files) == 0 {
		return nil
	}
	// This comes first, so that git never stores a secret.
	if err := b.refuseSecrets(ctx, b.checkout, files.Where(ondisk.IsWritten), files.Paths()); err != nil {
		return err
	}
	if err := b.rememberLFS(ctx, files); err != nil {
		return err
	}
	isImported, stageErr := b.tryImport(ctx, files)
	if !isImported && stageErr == nil {
		stageErr = b.stage(ctx, files)
	}
	// Looking after git has read the files leaves no moment for a change to slip in.
	if err := requireUnchanged(files, b.checkout); err != nil {
		return err
	}
	for name, transition := range files {
		b.files.Add(name, transition)
	}
	return withCode(plan.ErrCommandFailed, plan.PhaseCommit, stageErr)
}

func requireUnchanged(files ondisk.Files, dir string) error {
	name, err := files.FirstChanged(dir)
	if name == "" || err != nil {
		return err
	}
	return &plan.Error{Code: plan.ErrConcurrentModification, Phase: plan.PhaseCommit, Path: name,
		Message: fmt.Sprintf("%q has changed since the change was made; put it back, or make and review the change again", name)}
}

// tryImport is the fast path of stage, for files that git would store as they are.
func (b *treeBuilder) tryImport(ctx context.Context, files ondisk.Files) (isDone bool, err error) {
	// For each path, git's import searches all the entries of its directory.
	const mostPaths = 1000
	mayConvert := b.mayHaveFilters || !b.repo.TakesFilesAsTheyLie() || hasAttributesAbove(b.checkout, files)
	if b.index != nil || len(files) > mostPaths || mayConvert {
		return false, nil
	}
	for name, transition := range files {
		// An index refuses some names and links, but no file with a portable path.
		if transition.After.Mode == git.ModeLink || portable.Check(name) != nil {
			return false, nil
		}
	}
	tree, err := b.repo.ImportFiles(ctx, b.imported.Tree, b.checkout, files.Where(ondisk.IsRemoved), files.Where(ondisk.IsWritten))
	if err != nil {
		return false, err
	}
	change := b.changeTo(tree)
	if err := change.loadDifferences(ctx, b.repo); err != nil {
		return false, err
	}
	// The index refuses a file in the place of a submodule, or of one that the checkout lacks.
	isDisplaced := func(d git.Difference) bool {
		_, isOfThisStep := files[d.Old.Path]
		_, isOfEarlierStep := b.files[d.Old.Path]
		return d.Old.Exists() && (!isOfThisStep && !isOfEarlierStep || d.Old.Mode == git.ModeSubmodule)
	}
	if slices.ContainsFunc(change.differences, isDisplaced) {
		return false, nil
	}
	b.imported = change
	return true, nil
}

func (b *treeBuilder) stage(ctx context.Context, files ondisk.Files) error {
	if err := b.openIndex(ctx); err != nil {
		return err
	}
	// Removals come first, since a removed file may make room for a directory.
	if err := b.index.Remove(ctx, files.Where(ondisk.IsRemoved)); err != nil {
		return err
	}
	if err := b.index.Add(ctx, b.checkout, files.Where(ondisk.IsWritten)); err != nil || b.repo.KeepsModes() {
		return err
	}
	gainsBit := func(t ondisk.Transition) bool {
		return t.After.Mode == git.ModeExecutable && t.Before.Mode != git.ModeExecutable
	}
	losesBit := func(t ondisk.Transition) bool {
		return t.After.Mode == git.ModeFile && t.Before.Mode == git.ModeExecutable
	}
	if err := b.index.Chmod(ctx, b.checkout, "+x", files.Where(gainsBit)); err != nil {
		return err
	}
	return b.index.Chmod(ctx, b.checkout, "-x", files.Where(losesBit))
}

// change returns what has been added so far.
func (b *treeBuilder) change(ctx context.Context) (*Change, error) {
	if b.index == nil || len(b.files) == 0 {
		return b.imported, nil
	}
	tree, err := b.index.WriteTree(ctx)
	if err != nil {
		return nil, withCode(plan.ErrCommandFailed, plan.PhaseCommit, err)
	}
	c := b.changeTo(tree)
	return c, c.loadDifferences(ctx, b.repo)
}

// finish returns the change, unless a guard refuses it.
func (b *treeBuilder) finish(ctx context.Context, allowDeleteAll bool) (*Change, error) {
	c, err := b.change(ctx)
	if err != nil || c.isEmpty() {
		return c, err
	}
	if !allowDeleteAll {
		if err := b.requireSomeFile(ctx, c); err != nil {
			return nil, err
		}
	}
	if b.mayHaveFilters || hasAttributesAbove(b.checkout, b.files) {
		c.LFSObjects, err = b.checkFilters(ctx, c)
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}

func (b *treeBuilder) requireSomeFile(ctx context.Context, c *Change) error {
	if slices.ContainsFunc(c.differences, func(d git.Difference) bool { return d.New.Exists() }) {
		return nil
	}
	if err := b.openIndex(ctx); err != nil {
		return err
	}
	left, err := b.index.Files(ctx)
	if err != nil || slices.ContainsFunc(left, func(file git.File) bool { return !file.Submodule() }) {
		return err
	}
	return withCode(plan.ErrProducerFailed, plan.PhasePrepare, codemod.ErrDeletesEverything)
}
