//go:build unix

package produce_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	pt "wvbatch/internal/produce/producetest"
)

func TestTreeRefusesWhatApplyRefuses(t *testing.T) {
	large := strings.Repeat("0123456789", 300_000)
	tree := pt.Tree(t, pt.Files{"d/plain": "x", "large": large, "linked": "", "frozen": "", ".git/config": "", "d/.Weavatrix/x": ""})
	in := func(path string) string { return filepath.Join(tree.Dir(), path) }
	pt.Must(t, os.Link(in("linked"), in("twin")))
	pt.Must(t, os.Chmod(in("frozen"), 0o444))
	pt.Must(t, os.Symlink("d", in("dirlink")))
	pt.Must(t, os.Symlink("d/plain", in("link")))
	pt.Must(t, syscall.Mkfifo(in("pipe"), 0o666))
	for path, want := range map[string]string{
		"d/plain":        "<nil>",
		"linked":         "the file has several hard links",
		"frozen":         "the file is read-only",
		"link":           "it is a symbolic link",
		"dirlink/plain":  `"dirlink" is a symbolic link`,
		"pipe":           "it is not a regular file",
		"d":              "it is not a regular file",
		"none/x":         "no such file or directory",
		".git/config":    "a plan cannot name the path...",
		"d/.Weavatrix/x": "a plan cannot name the path...",
		"d/../d/plain":   "a plan cannot name the path...",
		"/d/plain":       "a plan cannot name the path...",
		"":               "a plan cannot name the path...",
	} {
		file, err := tree.Read(path)
		if err == nil {
			err = file.Obstacle
		}
		pt.Expect(t, path+": "+fmt.Sprint(err), path+": "+want)
	}
	if file, err := tree.Read("large"); err != nil || string(file.Data) != large {
		t.Errorf("a file beyond the first read came back changed: %v", err)
	}
}

func TestRel(t *testing.T) {
	tree := pt.Tree(t, nil)
	alias := filepath.Join(t.TempDir(), "alias")
	pt.Must(t, os.Symlink(tree.Dir(), alias))
	for name, want := range map[string]string{
		"./a//b": "a/b", tree.Dir() + "/a/b": "a/b", alias + "/a/b": "a/b", "../a": "", tree.Dir() + "x/a": "",
	} {
		if got, err := tree.Rel(name); got != want || (err == nil) != (want != "") {
			t.Errorf("Rel(%q) = %q, %v; want %q", name, got, err, want)
		}
	}
}
