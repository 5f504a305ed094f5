package tree_test

import (
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"

	"wvbatch/internal/fs/simfs"
	"wvbatch/internal/fs/tree"
	"wvbatch/internal/fs/vfs"
)

func sample(t *testing.T, options simfs.Options) (*simfs.FS, tree.View) {
	disk := simfs.New(options)
	disk.Put("/r/Dir/file", simfs.Entry{Mode: 0o644, Data: "text"})
	disk.Put("/r/link", simfs.Entry{Mode: tree.LinkMode, Data: "Dir"})
	root, err := tree.Open(disk, "/r")
	if err != nil {
		t.Fatal(err)
	}
	return disk, root.View()
}

func TestACursorFollowsNoLink(t *testing.T) {
	_, root := sample(t, simfs.Options{})
	cursor := root.Cursor()
	for path, want := range map[string]struct {
		obstacle string
		absent   bool
	}{"link/file": {"link", false}, "Dir/file/x/y": {"Dir/file", true}, "Dir/no/file": {"", true}} {
		_, err := cursor.Stat(path)
		obstacle, blocked := errors.AsType[*tree.Obstacle](err)
		if blocked != (want.obstacle != "") || blocked && obstacle.Path != want.obstacle || tree.Absent(err) != want.absent {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestACursorHoldsFewDirectoriesOpen(t *testing.T) {
	disk, root := sample(t, simfs.Options{})
	deep := strings.Repeat("d/", 40) + "f"
	disk.Put("/r/"+deep, simfs.Entry{})
	cursor := root.Cursor()
	for _, path := range []string{deep, "d/d", "Dir/file", deep} {
		if _, err := cursor.Stat(path); err != nil || disk.OpenHandles() > 1+tree.MaxOpen {
			t.Errorf("%s: %v, with %d open", path, err, disk.OpenHandles())
		}
	}
	cursor.Close()
	if disk.OpenHandles() != 1 {
		t.Errorf("%d are left open", disk.OpenHandles())
	}
}

func TestTwinsMustBeSpelledJustSo(t *testing.T) {
	_, root := sample(t, simfs.Options{Folding: true})
	if _, err := root.Cursor().Stat("dir/file"); err != nil {
		t.Fatal(err)
	}
	root.Twins = tree.Twins([]string{"Dir/file", "dir/file", "other"})
	if got := slices.Sorted(maps.Keys(root.Twins)); !slices.Equal(got, []string{"Dir", "Dir/file", "dir", "dir/file"}) {
		t.Errorf("the twins are %q", got)
	}
	_, right := root.Cursor().Stat("Dir/file")
	if _, wrong := root.Cursor().Stat("dir/file"); right != nil || !errors.Is(wrong, fs.ErrNotExist) {
		t.Errorf("got %v and %v", right, wrong)
	}
}

func TestReadNoticesAChangeOfSize(t *testing.T) {
	disk, root := sample(t, simfs.Options{})
	cursor := root.Cursor()
	info, _ := cursor.Stat("Dir/file")
	dir, name, _ := cursor.Parent("Dir/file")
	for text, want := range map[string]error{"same": nil, "longer": tree.ErrChanged, "": tree.ErrChanged} {
		disk.Overwrite("/r/Dir/file", text)
		if _, err := tree.Read(dir, name, info, nil); !errors.Is(err, want) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestWalkStopsAtTheGuard(t *testing.T) {
	_, root := sample(t, simfs.Options{})
	var seen []string
	visit := func(path string, _ vfs.Info) error { seen = append(seen, path); return nil }
	if err := root.Walk(visit); err != nil || !slices.Equal(slices.Sorted(slices.Values(seen)), []string{"Dir", "Dir/file", "link"}) {
		t.Errorf("got %q, %v", seen, err)
	}
	refusal := errors.New("refused")
	root.Guard = func(vfs.View, string) error { return refusal }
	if err := root.Walk(visit); !errors.Is(err, refusal) {
		t.Errorf("got %v", err)
	}
}

// The digests are compared between machines and releases, so they are pinned. The
// values are sha256sum's, of the text that the manual describes.
func TestDigests(t *testing.T) {
	change := tree.Change{Files: []tree.Transition{
		{Path: "a", Before: &tree.State{Mode: 0o600}, After: &tree.State{Mode: 0o750}},
		{Path: "b", After: &tree.State{Mode: tree.LinkMode}},
	}}
	if before, after := change.Digests(); before != "bc69ee319ed4019158dad02e90c5876ae02b29647ee675864371855e4ae0a42e" || after != "6f3dc3658edc579d7b5eb7c60af28ee4662807cbd71ac7c47567e7de6a4dde79" {
		t.Errorf("got %s and %s", before, after)
	}
}
