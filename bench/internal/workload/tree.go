package workload

import (
	"bytes"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"
)

// Tree yields the path and the contents of each file below a directory.
type Tree iter.Seq2[string, []byte]

// Before returns the tree that the workload applies to.
func (w Workload) Before() Tree {
	return func(yield func(string, []byte) bool) {
		for name, file := range w.files() {
			if !file.Create && !yield(name, file.Text) {
				return
			}
		}
	}
}

// After returns the tree that the workload must leave.
func (w Workload) After() Tree {
	return func(yield func(string, []byte) bool) {
		for name, file := range w.files() {
			text := file.Text
			if !file.Create {
				text = file.renamed()
			}
			if !yield(name, text) {
				return
			}
		}
	}
}

func (w Workload) files() iter.Seq2[string, File] {
	return func(yield func(string, File) bool) {
		for job := range w.Jobs {
			for file := range job.Files {
				if !yield(path.Join(job.Root, file.Path), file) {
					return
				}
			}
		}
	}
}

// Write makes dir hold the tree and nothing else.
func (t Tree) Write(dir string) error {
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return t.each(func(name string, text []byte) error {
		name = filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return err
		}
		return os.WriteFile(name, text, 0o644)
	})
}

// each visits the files on all cores, since most of a benchmark run goes into
// writing and comparing trees.
func (t Tree) each(visit func(name string, text []byte) error) error {
	var group errgroup.Group
	group.SetLimit(2 * runtime.GOMAXPROCS(0))
	for name, text := range t {
		group.Go(func() error { return visit(name, text) })
	}
	return group.Wait()
}

// Compare returns an error unless dir holds the tree and no other file,
// wvbatch's state directories aside.
func (t Tree) Compare(dir string) error {
	var expected sync.Map
	err := t.each(func(name string, want []byte) error {
		expected.Store(name, nil)
		got, err := os.ReadFile(filepath.Join(dir, name))
		if err == nil && !bytes.Equal(got, want) {
			err = fmt.Errorf("%s differs from the expected file", name)
		}
		return err
	})
	if err != nil {
		return err
	}
	return fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		_, isExpected := expected.Load(name)
		switch {
		case err != nil:
			return err
		case entry.IsDir() && entry.Name() == ".weavatrix":
			return fs.SkipDir
		case !entry.IsDir() && !isExpected:
			return fmt.Errorf("%s should not exist", name)
		}
		return nil
	})
}
