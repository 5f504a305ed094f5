package checkout

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wvbatch/internal/fs/tempdir"
	"wvbatch/internal/git"
	"wvbatch/internal/proc"
	"wvbatch/internal/produce"
)

// repository asks git about one root, with plumbing commands only: git diff
// and git status would rewrite the index. Objects that git fetches or writes go
// to a temporary directory.
type repository struct {
	git.Runner
	gitDir string
	prefix string // from the top of the checkout to the root
	commit string // "" before the first one
	base   string // the commit, or the empty tree

	trustsModes, hasLinks, partial bool

	temporary string
	close     func()
	indexed   bool // whether the temporary index holds the base
}

func open(ctx context.Context, dir, revision string) (*repository, error) {
	if managed, err := git.Manages(ctx, dir); err != nil {
		return nil, err
	} else if !managed {
		return nil, errors.New("the root is not in a git checkout, or the checkout around it ignores it")
	}
	r := &repository{Runner: git.Runner{Dir: dir}}
	objects, err := r.resolve(ctx, revision)
	if err == nil {
		err = r.readConfig(ctx)
	}
	if err == nil {
		err = r.divertObjects(objects)
	}
	return r, err
}

// resolve finds the base, and returns the directory of the objects.
func (r *repository) resolve(ctx context.Context, revision string) (objects string, err error) {
	out, err := r.Run(ctx, "", "rev-parse", "--absolute-git-dir", "--show-prefix", "--git-path", "objects", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	lines := strings.Split(out, "\n")
	switch {
	case git.Declined(err) && len(lines) == 4 && revision == "HEAD" && r.unborn(ctx):
		out, err = r.Run(ctx, "", "hash-object", "-t", "tree", "--stdin")
		if err != nil {
			return "", err
		}
		r.base = strings.TrimSpace(out)
	case git.Declined(err):
		return "", fmt.Errorf("the repository has no commit %q; name one with --base", revision)
	case err != nil:
		return "", err
	case len(lines) != 5 || strings.HasPrefix(lines[3], "^"):
		return "", fmt.Errorf("git rev-parse gave no single commit for %q", revision)
	default:
		r.commit, r.base = lines[3], lines[3]
	}
	r.gitDir = lines[0]
	r.prefix = lines[1]
	objects = lines[2]
	if !filepath.IsAbs(objects) {
		objects = filepath.Join(r.Dir, objects)
	}
	return objects, nil
}

// unborn tells a branch without commits from one whose commit is missing.
func (r *repository) unborn(ctx context.Context) bool {
	_, err := r.Run(ctx, "", "rev-parse", "--verify", "--quiet", "HEAD")
	return git.Declined(err)
}

func (r *repository) readConfig(ctx context.Context) error {
	out, err := r.Run(ctx, "", "config", "--type=bool", "--get-regexp", `^(core\.(filemode|symlinks)|remote\..*\.promisor)$`)
	if err != nil && !git.Declined(err) {
		return err
	}
	r.trustsModes, r.hasLinks = true, true
	for line := range strings.Lines(out) {
		switch name, value, _ := strings.Cut(strings.TrimSpace(line), " "); name {
		case "core.filemode":
			r.trustsModes = value == "true"
		case "core.symlinks":
			r.hasLinks = value == "true"
		default:
			r.partial = r.partial || value == "true"
		}
	}
	return nil
}

func (r *repository) divertObjects(objects string) (err error) {
	r.temporary, r.close, err = tempdir.New("wvbatch-git-")
	if err != nil {
		return err
	}
	own := filepath.Join(r.temporary, "objects")
	err = errors.Join(
		os.Mkdir(filepath.Join(r.temporary, "files"), 0o700),
		os.MkdirAll(filepath.Join(own, "info"), 0o700),
		os.WriteFile(filepath.Join(own, "info", "alternates"), []byte(objects+"\n"), 0o600),
	)
	if err != nil {
		r.close()
	}
	r.Env = []string{"GIT_OBJECT_DIRECTORY=" + own}
	r.LazyFetch = true
	return err
}

// readStored reads the files that only git has: the old ones, and the new ones
// outside a sparse checkout.
func (r *repository) readStored(ctx context.Context, entries []*entry) error {
	var old, now []request
	for _, e := range entries {
		if e.old.mode != modeAbsent {
			old = append(old, request{e.path, e.old, &e.Before})
		}
		if e.now.object != "" {
			now = append(now, request{e.path, e.now, &e.After})
		}
	}
	if r.partial {
		if err := r.prefetch(ctx, slices.Concat(old, now)); err != nil {
			return err
		}
	}
	if err := r.checkOut(ctx, old, false); err != nil {
		return err
	}
	return r.checkOut(ctx, now, true)
}

// request asks for a blob as a clean checkout would have it at a path.
type request struct {
	path string
	blob
	into **produce.File
}

// prefetch gets what a partial clone lacks in one request, as pack-objects
// does. Checking the files out would ask for each by itself.
func (r *repository) prefetch(ctx context.Context, requests []request) error {
	var objects strings.Builder
	for _, request := range requests {
		objects.WriteString(request.object + "\n")
	}
	err := r.Stream(ctx, strings.NewReader(objects.String()), io.Discard, "pack-objects", "--quiet", "--stdout", "--window=0", "--compression=0")
	if _, ran := errors.AsType[*proc.Error](err); ran {
		return fmt.Errorf("this partial clone lacks some files, and fetching them failed: %w", err)
	}
	return err
}

// checkOut reads files after line end conversion and filters. Git checks them
// out from a temporary index into an empty directory, where only the base's own
// attributes count. Blobs that the base does not have must be staged.
func (r *repository) checkOut(ctx context.Context, requests []request, stage bool) error {
	if len(requests) == 0 {
		return nil
	}
	clean := r.Runner
	clean.Dir = filepath.Join(r.temporary, "files")
	clean.Config = []string{"core.sparseCheckout=false", "index.sparse=false"}
	clean.Env = append([]string{"GIT_DIR=" + r.gitDir, "GIT_WORK_TREE=" + clean.Dir, "GIT_INDEX_FILE=" + filepath.Join(r.temporary, "index")}, r.Env...)
	if !r.indexed {
		if _, err := clean.Run(ctx, "", "read-tree", "--no-recurse-submodules", r.base); err != nil {
			return err
		}
		r.indexed = true
	}
	var staged, paths strings.Builder
	for _, request := range requests {
		fmt.Fprintf(&staged, "%s %s\t%s\x00", request.mode, request.object, r.prefix+request.path)
		paths.WriteString(r.prefix + request.path + "\x00")
	}
	if stage {
		if _, err := clean.Run(ctx, staged.String(), "update-index", "-z", "--index-info"); err != nil {
			return err
		}
	}
	written, err := clean.List(ctx, paths.String(), "checkout-index", "--temp", "-z", "--stdin")
	if err != nil {
		return err
	}
	names := map[string]string{}
	for _, line := range written {
		name, path, _ := strings.Cut(line, "\t")
		names[path] = name
	}
	for _, request := range requests {
		name, ok := names[r.prefix+request.path]
		if !ok {
			return fmt.Errorf("git did not check out %q", request.path)
		}
		file := &produce.File{Path: request.path, Executable: request.mode == git.ModeExecutable, Symlink: request.mode == git.ModeLink}
		file.Data, err = os.ReadFile(filepath.Join(clean.Dir, name))
		if err != nil {
			return err
		}
		*request.into = file
	}
	return nil
}
