// Package producetest helps to test producers.
package producetest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"wvbatch/internal/produce"
	"wvbatch/internal/testutil"
)

// Files holds contents by path. See also [Link] and [Script].
type Files map[string]string

const linkMark, scriptMark = "\x00link\x00", "\x00script\x00"

// Link stands for a symbolic link in [Files].
func Link(target string) string { return linkMark + target }

// Script stands for an executable file in [Files].
func Script(contents string) string { return scriptMark + contents }

// File turns a value of [Files] into a file.
func File(path, value string) *produce.File {
	file := &produce.File{Path: path}
	value, file.Symlink = strings.CutPrefix(value, linkMark)
	value, file.Executable = strings.CutPrefix(value, scriptMark)
	file.Data = []byte(value)
	return file
}

// Write puts files below a directory.
func Write(t testing.TB, dir string, files Files) {
	t.Helper()
	for path, contents := range files {
		name := filepath.Join(dir, path)
		Must(t, os.MkdirAll(filepath.Dir(name), 0o777))
		switch file := File(path, contents); {
		case file.Symlink:
			Must(t, os.Symlink(string(file.Data), name))
		case file.Executable:
			Must(t, os.WriteFile(name, file.Data, 0o777))
		default:
			Must(t, os.WriteFile(name, file.Data, 0o666))
		}
	}
}

// Replace makes a directory hold exactly the files, and its .git.
func Replace(t testing.TB, dir string, files Files) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	Must(t, err)
	for _, entry := range entries {
		if entry.Name() != ".git" {
			Must(t, os.RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
	Write(t, dir, files)
}

// Read returns the files below a directory, without .git and .weavatrix.
func Read(t testing.TB, dir string) Files {
	t.Helper()
	files := Files{}
	Must(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && produce.InReserved(path):
			return fs.SkipDir
		case entry.Type() == fs.ModeSymlink:
			target, err := os.Readlink(filepath.Join(dir, path))
			files[path] = Link(target)
			return err
		case entry.IsDir():
			return nil
		}
		data, readErr := os.ReadFile(filepath.Join(dir, path))
		info, err := entry.Info()
		files[path] = string(data)
		if err == nil && info.Mode()&0o100 != 0 {
			files[path] = Script(files[path])
		}
		return errors.Join(readErr, err)
	}))
	return files
}

// Watch returns a function that fails the test if anything below a directory
// has been written meanwhile.
func Watch(t testing.TB, dir string) (check func()) {
	before := snapshot(t, dir)
	return func() {
		t.Helper()
		after := snapshot(t, dir)
		for _, paths := range []map[string]string{before, after} {
			for path := range paths {
				if before[path] != after[path] {
					t.Fatalf("%s has changed from %q to %q", path, before[path], after[path])
				}
			}
		}
	}
}

func snapshot(t testing.TB, dir string) map[string]string {
	state := map[string]string{}
	Must(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		info, err := os.Lstat(path)
		if err != nil {
			return err
		}
		// Git renews the time of an object or a shared index to say that it is in use.
		renewed := strings.Contains(filepath.ToSlash(path), "/objects/") || strings.HasPrefix(info.Name(), "sharedindex.")
		state[path] = fmt.Sprint(info.Size())
		if !renewed {
			state[path] += " " + info.ModTime().String()
		}
		return nil
	}))
	return state
}

// Tree returns a temporary tree with the files.
func Tree(t testing.TB, files Files) *produce.Tree {
	t.Helper()
	dir := t.TempDir()
	Write(t, dir, files)
	return Open(t, dir)
}

// Open opens a tree.
func Open(t testing.TB, dir string) *produce.Tree {
	t.Helper()
	return OpenWith(t, dir, produce.Options{})
}

// OpenWith opens a tree with options.
func OpenWith(t testing.TB, dir string, options produce.Options) *produce.Tree {
	t.Helper()
	tree, err := produce.Open(dir, options)
	Must(t, err)
	t.Cleanup(tree.Close)
	return tree
}

// Must ends a test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// IsolateGit keeps the user's git settings from a test and what it runs.
func IsolateGit(t testing.TB) {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
}

// Git runs git in a directory, and returns its standard output.
func Git(t testing.TB, dir string, args ...string) string {
	t.Helper()
	settings := []string{"-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "maintenance.auto=false"}
	cmd := exec.Command(testutil.Need(t, "git"), append(settings, args...)...)
	var stderr strings.Builder
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("git %q: %v\n%s", args, err, &stderr)
	}
	return string(out)
}

// Commit commits everything in a directory, making it a repository if need be.
func Commit(t testing.TB, dir string) {
	t.Helper()
	Git(t, dir, "init", "--quiet", "--template=")
	Git(t, dir, "add", "--all")
	Git(t, dir, "commit", "--quiet", "--allow-empty", "--message=test")
}
