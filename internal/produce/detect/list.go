package detect

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"wvbatch/internal/fs/tree"
	"wvbatch/internal/git"
	"wvbatch/internal/produce"
)

// Listing is what belongs to a tree: in a checkout whatever git does not ignore,
// and elsewhere everything.
type Listing struct {
	Files []string // sorted; git also lists deleted ones
	Dirs  []string // those that may hold no file
	// Repositories holds each checkout by its directory.
	Repositories map[string]*Repository

	submodules map[string]string // the commit that the index has for each
	index      map[string]indexed
	// lfsPointers are the files that Git LFS has not downloaded.
	lfsPointers []string
	// These are not among the files, since no plan can change them. The reserved ones are tracked.
	reserved, untrackedInStores []string

	tree *produce.Tree
	git  git.Runner
	// untrackedIn is the directory whose untracked files belong to the listing.
	untrackedIn string
}

// indexed is a file as the index of the checkout at dir has it.
type indexed struct {
	dir, mode, object string
	sparse            bool // whether the disk need not have it
}

// Repository is where git keeps the state of one checkout.
type Repository struct {
	git.Runner
	// GitDir and CommonDir differ for a linked worktree.
	GitDir, CommonDir string
	ObjectFormat      string
	Head              string // "" before the first commit
}

// List lists a tree before the commands. It leaves out the untracked files that
// lie outside root.
func List(ctx context.Context, tree *produce.Tree, root string, runner git.Runner) (*Listing, error) {
	l, err := list(ctx, tree, root, runner)
	if err != nil {
		return nil, err
	}
	if top := l.Repositories["."]; top != nil {
		if err := top.describe(ctx); err != nil {
			return nil, err
		}
	}
	return l, l.findLFSPointers(ctx)
}

func list(ctx context.Context, tree *produce.Tree, untrackedIn string, runner git.Runner) (*Listing, error) {
	l := &Listing{
		tree: tree, git: runner, untrackedIn: untrackedIn,
		Repositories: map[string]*Repository{}, submodules: map[string]string{}, index: map[string]indexed{},
	}
	err := l.walk(ctx, ".")
	l.Add()
	return l, err
}

// Add adds files that git does not find on the disk.
func (l *Listing) Add(files ...string) {
	l.Files = append(l.Files, files...)
	slices.Sort(l.Files)
	l.Files = slices.Compact(l.Files)
}

func (l *Listing) walk(ctx context.Context, dir string) error {
	l.Dirs = append(l.Dirs, dir)
	entries, err := l.tree.ReadDir(dir)
	if err != nil {
		return fmt.Errorf("%q: %w", dir, err)
	}
	host := filepath.Join(l.tree.Dir(), dir)
	if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == ".git" }) && git.IsTop(host) {
		return l.askGit(ctx, dir, host)
	}
	for _, entry := range entries {
		switch name := path.Join(dir, entry.Name()); {
		case produce.IsStore(entry.Name()):
		case entry.IsDir():
			if err := errors.Join(ctx.Err(), l.walk(ctx, name)); err != nil {
				return err
			}
		default:
			l.Files = append(l.Files, name)
		}
	}
	return nil
}

func (l *Listing) askGit(ctx context.Context, dir, host string) error {
	runner := l.git
	runner.Dir = host
	l.Repositories[dir] = &Repository{Runner: runner}
	// A comparison needs to know only whether those further down have another commit.
	if dir != "." {
		if err := l.Repositories[dir].describe(ctx); err != nil {
			return err
		}
	}
	files, err := runner.Files(ctx, "--others", "--exclude-standard")
	if err != nil {
		return err
	}
	for _, file := range files {
		name := path.Join(dir, file.Path)
		untracked := file.Untracked()
		if file.Submodule() {
			l.submodules[name] = file.Object + " " + file.Stage
		}
		switch {
		case untracked && inStore(name):
			l.untrackedInStores = append(l.untrackedInStores, name)
		case produce.InReserved(name):
			l.reserved = append(l.reserved, name)
		case untracked && l.untrackedIn != "." && !tree.Within(name, l.untrackedIn):
		case !file.Nested():
			l.Files = append(l.Files, name)
			if !untracked {
				l.index[name] = indexed{dir, file.Mode, file.Object, file.Sparse}
			}
		default:
			if info, err := l.tree.Lstat(name); err == nil && info.IsDir() {
				if err := l.walk(ctx, name); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func inStore(name string) bool { return slices.ContainsFunc(strings.Split(name, "/"), produce.IsStore) }

func (r *Repository) describe(ctx context.Context) error {
	out, err := r.Run(ctx, "", "rev-parse", "--absolute-git-dir", "--git-common-dir", "--show-object-format", "--verify", "--quiet", "HEAD")
	if err != nil && !git.Declined(err) {
		return err
	}
	lines := strings.Split(out, "\n")
	if len(lines) < 4 || len(lines) > 5 {
		return fmt.Errorf("git rev-parse printed %q", out)
	}
	r.GitDir = lines[0]
	r.CommonDir = lines[1]
	r.ObjectFormat = lines[2]
	r.Head = lines[3]
	if !filepath.IsAbs(r.CommonDir) {
		r.CommonDir = filepath.Join(r.Dir, r.CommonDir)
	}
	return nil
}

func (l *Listing) findLFSPointers(ctx context.Context) error {
	if !slices.ContainsFunc(l.Files, git.IsAttributesFile) {
		return nil
	}
	for dir, repo := range l.Repositories {
		pointers, err := repo.LFSPointers(ctx)
		if err != nil {
			return err
		}
		for _, name := range pointers {
			l.lfsPointers = append(l.lfsPointers, path.Join(dir, name))
		}
	}
	slices.Sort(l.lfsPointers)
	return nil
}

// ignored returns the files that git ignores, in every checkout.
func (l *Listing) ignored(ctx context.Context) (paths []string, err error) {
	for dir, repo := range l.Repositories {
		// A directory that cannot be read gets a warning, and is no reason to fail.
		names, err := repo.Run(ctx, "", "ls-files", "-z", "--others", "--ignored", "--exclude-standard")
		if err != nil {
			return nil, err
		}
		for name := range strings.FieldsFuncSeq(names, func(r rune) bool { return r == 0 }) {
			switch full := path.Join(dir, name); {
			case inStore(full):
			case strings.HasSuffix(name, "/"): // git does not enter another repository
				paths = l.appendFiles(paths, full)
			default:
				paths = append(paths, full)
			}
		}
	}
	slices.Sort(paths)
	return paths, nil
}

// appendFiles appends all that can be listed below a directory.
func (l *Listing) appendFiles(paths []string, dir string) []string {
	entries, _ := l.tree.ReadDir(dir)
	for _, entry := range entries {
		switch name := path.Join(dir, entry.Name()); {
		case produce.IsStore(entry.Name()):
		case entry.IsDir():
			paths = l.appendFiles(paths, name)
		default:
			paths = append(paths, name)
		}
	}
	return paths
}

// IsAbsent reports whether an error of a tree means that a path holds no file
// or link.
func IsAbsent(err error) bool {
	if obstacle, ok := errors.AsType[*tree.Obstacle](err); ok {
		return !obstacle.Mode.IsDir()
	}
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, produce.ErrNotRegular)
}
