package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"wvbatch/internal/fs/tempdir"
)

// Transplant returns the tree of a clean merge: onto, with all that changed between
// from and to. It returns "" for a conflict. Each of the three is a tree or a commit.
//
// It stands in for git merge-tree --merge-base, which needs git 2.40.
func (r *Repo) Transplant(ctx context.Context, from, to, onto string) (string, error) {
	ours, theirs, err := r.bothSides(ctx, from, to, onto)
	if err != nil {
		return "", err
	}
	fates := fatesOf(theirs)
	_, theirFiles := SidesOf(theirs)
	var removed []string
	var written []Blob
	for _, change := range ours {
		present, result := change.Old, change.New
		if fate, isContested := fates[change.Old.Path]; isContested {
			var isClean bool
			result, isClean, err = r.mergeFile(ctx, change.Old, change.New, fate)
			if !isClean {
				return "", err
			}
			present = fate
		}
		if other := theirFiles[result.Path]; other.Exists() && other != present && other != result {
			return "", nil
		}
		if present.Exists() {
			removed = append(removed, present.Path)
		}
		if result.Exists() {
			written = append(written, result)
		}
	}
	return r.editTree(ctx, onto, removed, written)
}

// TransplantGives reports whether [Repo.Transplant] gives the files of a tree. The two may
// still differ in what an index drops and an import keeps: an empty folder, or an outdated mode.
func (r *Repo) TransplantGives(ctx context.Context, from, to, onto, tree string) (bool, error) {
	merged, err := r.Transplant(ctx, from, to, onto)
	if merged == "" || merged == tree || err != nil {
		return merged == tree, err
	}
	differences, err := r.DiffPaths(ctx, merged, tree)
	return err == nil && len(differences) == 0, err
}

// bothSides looks for moves only if a file that one side changes is gone on the other.
func (r *Repo) bothSides(ctx context.Context, from, to, onto string) (ours, theirs []Difference, err error) {
	for _, diff := range []func(context.Context, string, string) ([]Difference, error){r.DiffPaths, r.Diff} {
		ours, err = diff(ctx, from, to)
		if err != nil {
			return nil, nil, err
		}
		theirs, err = diff(ctx, from, onto)
		if err != nil {
			return nil, nil, err
		}
		fates := fatesOf(theirs)
		mayHaveMoved := func(change Difference) bool {
			fate, isContested := fates[change.Old.Path]
			return isContested && (!fate.Exists() || !change.New.Exists())
		}
		if !slices.ContainsFunc(ours, mayHaveMoved) {
			break
		}
	}
	return ours, theirs, nil
}

// fatesOf returns what has become of each old file that differs, by its path.
func fatesOf(differences []Difference) map[string]Blob {
	fates := map[string]Blob{}
	for _, d := range differences {
		if d.Old.Exists() {
			fates[d.Old.Path] = d.New
		}
	}
	return fates
}

// mergeFile joins two changes to one file: its path, its mode and its contents.
func (r *Repo) mergeFile(ctx context.Context, old, ours, theirs Blob) (merged Blob, isClean bool, err error) {
	if ours == theirs {
		return theirs, true, nil
	}
	if !old.isRegular() || !ours.isRegular() || !theirs.isRegular() {
		return Blob{}, false, nil
	}
	merged = Blob{whicheverChanged(old.Path, ours.Path, theirs.Path), whicheverChanged(old.Mode, ours.Mode, theirs.Mode), whicheverChanged(old.ID, ours.ID, theirs.ID)}
	if merged.ID == "" {
		merged.ID, err = r.mergeLines(ctx, ours.ID, old.ID, theirs.ID)
	}
	return merged, merged.Path != "" && merged.ID != "" && err == nil, err
}

// whicheverChanged returns "" if both sides have changed a value, each in its own way.
func whicheverChanged(old, ours, theirs string) string {
	switch {
	case ours == old:
		return theirs
	case theirs == old, theirs == ours:
		return ours
	}
	return ""
}

// mergeLines takes our blob, the old one and theirs. It returns "" for a conflict.
func (r *Repo) mergeLines(ctx context.Context, blobs ...string) (string, error) {
	dir, remove, err := tempdir.New("wvbatch-merge-")
	if err != nil {
		return "", err
	}
	defer remove()
	files := make([]string, len(blobs))
	var writeErr error
	err = r.ReadBlobs(ctx, blobs, func(i int, data []byte) {
		files[i] = filepath.Join(dir, strconv.Itoa(i))
		if writeErr == nil {
			writeErr = os.WriteFile(files[i], data, 0o600)
		}
	})
	if err != nil {
		return "", err
	}
	if writeErr != nil {
		return "", writeErr
	}
	// The exit status counts the conflicts, and is not zero for a binary file either.
	_, err = r.git.Run(ctx, "", append([]string{"merge-file", "--quiet", "--"}, files...)...)
	if Failed(err) {
		return "", ctx.Err()
	}
	if err != nil {
		return "", err
	}
	return r.git.line(ctx, "", "hash-object", "-w", "--no-filters", "--", files[0])
}

// editTree returns "" where a file and a directory collide, of which the index drops one in silence.
func (r *Repo) editTree(ctx context.Context, tree string, removed []string, written []Blob) (string, error) {
	index, err := r.NewIndex(ctx, tree)
	if err != nil {
		return "", err
	}
	defer index.Close()
	if err := index.Remove(ctx, removed); err != nil {
		return "", err
	}
	if err := index.Put(ctx, written); err != nil {
		return "", err
	}
	edited, err := index.WriteTree(ctx)
	if err != nil {
		return "", err
	}
	made, err := r.DiffPaths(ctx, tree, edited)
	slices.Sort(removed)
	for _, difference := range made {
		if _, isMeant := slices.BinarySearch(removed, difference.Old.Path); difference.Old.Exists() && !difference.New.Exists() && !isMeant {
			return "", nil
		}
	}
	return edited, err
}
