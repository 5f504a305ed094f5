package checkout

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wvbatch/internal/portable"
	"wvbatch/internal/produce"
	"wvbatch/internal/produce/git"
)

// repository asks git about one root, with plumbing commands only: git diff
// and git status would rewrite the index.
type repository struct {
	git.Runner
	gitDir, commit string
	prefix         string // from the top of the checkout to the root
	trustsModes    bool
}

func open(ctx context.Context, dir, revision string) (*repository, error) {
	if managed, err := git.Manages(ctx, dir); err != nil {
		return nil, err
	} else if !managed {
		return nil, errors.New("the root is not in a git checkout, or the checkout around it ignores it")
	}
	r := &repository{Runner: git.Runner{Dir: dir}}
	out, err := r.Run(ctx, "", "rev-parse", "--absolute-git-dir", "--show-prefix", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	if git.Declined(err) {
		return nil, fmt.Errorf("the repository has no commit %q; name one with --base", revision)
	} else if err != nil {
		return nil, err
	}
	lines := strings.Split(out, "\n")
	if len(lines) != 4 || strings.HasPrefix(lines[2], "^") {
		return nil, fmt.Errorf("git rev-parse gave no single commit for %q", revision)
	}
	r.gitDir, r.prefix, r.commit = lines[0], lines[1], lines[2]
	out, err = r.Run(ctx, "", "config", "--type=bool", "--default=true", "core.fileMode")
	r.trustsModes = out == "true\n"
	return r, err
}

// candidates returns the paths that differ from the commit, in order, along
// with those that were only touched.
func (r *repository) candidates(ctx context.Context, tree *produce.Tree) ([]*entry, error) {
	fields, err := r.List(ctx, "", "diff-index", "-z", "--raw", "--no-abbrev", "--no-renames", "--relative", "--ignore-submodules=none", r.commit, "--")
	if err != nil {
		return nil, err
	}
	entries := map[string]*entry{}
	for pair := range slices.Chunk(fields, 2) {
		// ":oldMode newMode oldObject newObject status", then the path.
		words := strings.Fields(strings.TrimPrefix(pair[0], ":"))
		if len(words) != 5 || len(pair) != 2 {
			return nil, fmt.Errorf("git diff-index printed %q", pair)
		}
		if words[0] != modeAbsent || words[1] != modeAbsent {
			entries[pair[1]] = &entry{path: pair[1], oldMode: words[0], newMode: words[1], object: words[2]}
		}
	}
	if err := r.addFlagged(ctx, tree, entries); err != nil {
		return nil, err
	}
	untracked, err := r.List(ctx, "", "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return nil, err
	}
	for _, name := range untracked {
		path, nested := strings.CutSuffix(name, "/")
		if produce.InReserved(path) {
			continue
		}
		if entries[path] == nil {
			entries[path] = &entry{path: path, oldMode: modeAbsent}
		}
		if entries[path].newMode = modeUntracked; nested {
			entries[path].newMode = modeSubmodule
		}
	}
	return slices.SortedFunc(maps.Values(entries), func(a, b *entry) int { return strings.Compare(a.path, b.path) }), nil
}

// addFlagged adds the files that have a merge conflict, and those that git was
// told not to look at, and so calls unchanged whatever they hold.
func (r *repository) addFlagged(ctx context.Context, tree *produce.Tree, entries map[string]*entry) error {
	tracked, err := r.List(ctx, "", "ls-files", "-z", "-v", "--stage")
	for _, line := range tracked {
		// "tag mode object stage", where M is unmerged, h assume-unchanged, S skip-worktree and s both.
		if !strings.ContainsAny(line[:1], "MhSs") {
			continue
		}
		head, path, _ := strings.Cut(line, "\t")
		words := strings.Fields(head)
		switch {
		case len(words) != 4:
			return fmt.Errorf("git ls-files printed %q", line)
		case words[0] == "M":
			entries[path] = &entry{path: path, oldMode: modeAbsent, unmerged: true}
			continue
		case entries[path] != nil, words[1] == modeSubmodule, produce.InReserved(path):
			continue
		}
		e := &entry{path: path, oldMode: words[1], newMode: words[1], object: words[2], overlooked: true}
		if info, err := tree.Lstat(path); err != nil || info.IsDir() {
			if words[0] != "h" {
				continue // outside a sparse checkout
			}
			e.newMode = modeAbsent
		}
		entries[path] = e
	}
	return err
}

// readBase reads the old contents as a clean checkout has them, after line end
// conversion and filters. Git checks them out from a scratch index into an
// empty directory, where only the commit's own attributes count.
func (r *repository) readBase(ctx context.Context, entries []*entry) error {
	wanted := map[string]*entry{}
	var request strings.Builder
	for _, e := range entries {
		if e.oldMode != modeAbsent && e.oldMode != modeSubmodule && !produce.InReserved(e.path) {
			wanted[r.prefix+e.path] = e
			request.WriteString(r.prefix + e.path + "\x00")
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	dir, err := os.MkdirTemp("", "wvbatch-git-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // Scratch files that stay behind do no harm.
	if dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	scratch := git.Runner{Dir: dir, Env: []string{"GIT_DIR=" + r.gitDir, "GIT_WORK_TREE=" + dir, "GIT_INDEX_FILE=" + filepath.Join(dir, "index")}}
	if _, err := scratch.Run(ctx, "", "read-tree", "--no-sparse-checkout", "--no-recurse-submodules", r.commit); err != nil {
		return err
	}
	written, err := scratch.List(ctx, request.String(), "checkout-index", "--temp", "-z", "--stdin")
	if err != nil {
		return err
	}
	for _, line := range written {
		name, path, _ := strings.Cut(line, "\t")
		if e := wanted[path]; e != nil {
			e.before = &produce.File{Path: e.path, Executable: e.oldMode == modeExecutable}
			if e.before.Data, err = os.ReadFile(filepath.Join(dir, name)); err != nil {
				return err
			}
			delete(wanted, path)
		}
	}
	if len(wanted) > 0 {
		return fmt.Errorf("git did not check out %q", slices.Min(slices.Collect(maps.Keys(wanted))))
	}
	return nil
}

// withoutConversions drops the files that git calls unchanged because they
// differ from a clean checkout only in the line ends that it converts.
func (r *repository) withoutConversions(ctx context.Context, modified []*entry) ([]*entry, error) {
	bare := func(file *produce.File) []byte { return bytes.ReplaceAll(file.Data, []byte("\r\n"), []byte("\n")) }
	var kept, suspects []*entry
	var request strings.Builder
	for _, e := range modified {
		if portable.Check(e.path) == nil && bytes.Equal(bare(e.before), bare(e.after)) {
			suspects = append(suspects, e)
			// Git reads these from the top of the checkout, and unquotes a leading quote.
			request.WriteString("./" + r.prefix + e.path + "\n")
		} else {
			kept = append(kept, e)
		}
	}
	if len(suspects) == 0 {
		return kept, nil
	}
	top := git.Runner{Dir: filepath.Join(r.Dir, strings.Repeat("../", strings.Count(r.prefix, "/")))}
	out, err := top.Run(ctx, request.String(), "hash-object", "--stdin-paths")
	if err != nil {
		return nil, err
	}
	objects := strings.Fields(out)
	for i, e := range suspects {
		if i >= len(objects) || objects[i] != e.object {
			kept = append(kept, e)
		}
	}
	return kept, nil
}
