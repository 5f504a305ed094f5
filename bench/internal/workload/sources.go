package workload

import (
	"bytes"
	"fmt"
	"io/fs"
	"iter"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"wvbatch/internal/fs/portable"
)

// Corpus is real code.
type Corpus struct {
	// All holds every Go file in path order, and Matching those with [OldWord].
	All, Matching []File
}

// ReadCorpus reads the Go files of a tree, leaving out its testdata and any
// file that a plan cannot edit.
func ReadCorpus(tree fs.FS) (*Corpus, error) {
	var corpus Corpus
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && entry.Name() == "testdata":
			return fs.SkipDir
		case !entry.Type().IsRegular() || path.Ext(name) != ".go" || portable.Check(name) != nil:
			return nil
		}
		text, err := fs.ReadFile(tree, name)
		if err != nil || !utf8.Valid(text) {
			return err
		}
		file := File{Path: name, Text: text}
		corpus.All = append(corpus.All, file)
		if file.hasMatch() {
			corpus.Matching = append(corpus.Matching, file)
		}
		return nil
	})
	if err == nil && len(corpus.Matching) == 0 {
		err = fmt.Errorf("no Go file holds the word %q", OldWord)
	}
	return &corpus, err
}

// First returns the first count matching files, or all if there are fewer.
func (c *Corpus) First(count int) iter.Seq[File] {
	return slices.Values(c.Matching[:min(count, len(c.Matching))])
}

// Creates returns the files of First as files to create. Source code is full
// of newlines, tabs and quotes, which JSON must escape.
func (c *Corpus) Creates(count int) iter.Seq[File] {
	return generate(min(count, len(c.Matching)), func(i int) File {
		file := c.Matching[i]
		file.Create = true
		return file
	})
}

// Group returns the index-th run of size matching files, starting over at the
// end of the corpus.
func (c *Corpus) Group(index, size int) iter.Seq[File] {
	size = min(size, len(c.Matching))
	return generate(size, func(i int) File { return c.Matching[(index*size+i)%len(c.Matching)] })
}

// Stream returns a workload of count bare plans.
func Stream(count int, files func(index int) iter.Seq[File]) Workload {
	return Workload{Jobs: generate(count, func(i int) Job { return Job{Files: files(i)} })}
}

// Fleet returns a workload of count jobs, each with a root of its own.
func Fleet(count int, files func(index int) iter.Seq[File]) Workload {
	return Workload{Jobs: generate(count, func(i int) Job {
		return Job{Root: fmt.Sprintf("repo%04d", i), Files: files(i)}
	})}
}

// filesPerDirectory spreads made-up files as a repository would.
const filesPerDirectory = 100

func madeUp(index, edits int) File {
	return File{
		Path: fmt.Sprintf("pkg%d/file%d.go", index/filesPerDirectory, index),
		Text: fmt.Appendf(nil, "package p%d\n%s", index, strings.Repeat("\treturn "+OldWord+"\n", edits)),
	}
}

// MadeUp returns count small files, numbered from first, with edits edits each.
func MadeUp(first, count, edits int) iter.Seq[File] {
	return generate(count, func(i int) File { return madeUp(first+i, edits) })
}

// Distinct is like MadeUp, but no two changed lines are alike, and others lie between them.
func Distinct(first, count, edits int) iter.Seq[File] {
	between := strings.Repeat("\tlog.Println(\"this line stays just as it has been\")\n", 4)
	return generate(count, func(i int) File {
		file := madeUp(first+i, 0)
		for edit := range edits {
			file.Text = fmt.Appendf(file.Text, "\treturn wrapped(%s, number%d, place%d, details)\n%s", OldWord, first+i, edit, between)
		}
		return file
	})
}

// NonASCII returns count files with one edit each, at paths in several scripts.
func NonASCII(count int) iter.Seq[File] {
	directories := []string{"größe", "модуль", "模块", "ΟΔΟΣ", "cafe\u0301", "🚀"}
	return generate(count, func(i int) File {
		file := madeUp(i, 1)
		file.Path = fmt.Sprintf("src/%s/fichier-é%d.go", directories[i%len(directories)], i)
		return file
	})
}

// OneLine returns a file with all its edits on one line, among characters of
// one and two UTF-16 units.
func OneLine(edits int) iter.Seq[File] {
	return slices.Values([]File{{Path: "bundle.js", Text: bytes.Repeat([]byte("é😀 "+OldWord+";"), edits)}})
}

// Table returns one file of some size, with the word in one line in its middle.
func Table(size int) iter.Seq[File] {
	return generate(1, func(int) File {
		text := make([]byte, 0, size+100)
		for row, hasWord := 0, false; len(text) < size; row++ {
			if !hasWord && len(text) > size/2 {
				text = append(text, "return "+OldWord+"\n"...)
				hasWord = true
			}
			text = fmt.Appendf(text, "%d,a row of a large table,%x\n", row, uint32(row)*2654435761)
		}
		return File{Path: "table.csv", Text: text}
	})
}

// The least that an edit, and an operation around its edits or contents, take
// in a plan.
const editBytes, operationBytes = 118, 64

// Bulky returns count files whose plan takes at least planBytes. Half are
// modified by many edits, and half are created.
func Bulky(count, planBytes int) iter.Seq[File] {
	const line = "const name = value // a line of generated code\n"
	each := planBytes/count - operationBytes
	contents := bytes.Repeat([]byte(line), each/len(line)+1)
	return generate(count, func(i int) File {
		file := madeUp(i, each/editBytes+1)
		if i%2 == 1 {
			file.Text, file.Create = contents, true
		}
		return file
	})
}
