// Package workload makes the benchmark's inputs: trees of files, and the plans
// that change them.
//
// Every workload is the same migration, the whole-word rename of [OldWord] to
// [NewWord], plus files to create. It shares no code with wvbatch's own plan
// producers or edit engine, so its expected trees are a second opinion. Files
// are produced on demand, so a workload need not fit in memory.
package workload

import (
	"bytes"
	"iter"
	"unicode/utf16"
)

// The rename.
const (
	OldWord = "err"
	NewWord = "failure"
)

// Workload is a stream of records, and the tree that they apply to.
type Workload struct {
	Jobs iter.Seq[Job]
	// Extensions adds members to the plan, every file and every edit.
	Extensions bool
	// Respell, if set, rewrites each record's JSON without changing its value.
	Respell func(record []byte) ([]byte, error)
}

// Job is one record. Without a Root it is written as a bare plan.
type Job struct {
	Root  string
	Files iter.Seq[File]
}

// File is a source file. The plan leaves it alone if it lacks [OldWord].
type File struct {
	Path string
	Text []byte
	// Create says that the plan adds the file, with Text as it stands.
	Create bool
}

// OnePlan returns the workload that changes files with a single plan.
func OnePlan(files iter.Seq[File]) Workload {
	return Workload{Jobs: generate(1, func(int) Job { return Job{Files: files} })}
}

func generate[T any](count int, item func(index int) T) iter.Seq[T] {
	return func(yield func(T) bool) {
		for i := range count {
			if !yield(item(i)) {
				return
			}
		}
	}
}

// matches yields the offset of each OldWord that is a whole word.
func matches(text []byte) iter.Seq[int] {
	return func(yield func(int) bool) {
		for from := 0; ; {
			found := bytes.Index(text[from:], []byte(OldWord))
			if found < 0 {
				return
			}
			start := from + found
			from = start + len(OldWord)
			if !isWordAt(text, start-1) && !isWordAt(text, from) && !yield(start) {
				return
			}
		}
	}
}

func isWordAt(text []byte, i int) bool {
	if i < 0 || i >= len(text) {
		return false
	}
	c := text[i]
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

func (f File) hasMatch() bool {
	for range matches(f.Text) {
		return true
	}
	return false
}

// WithoutMatch returns the file as the rename leaves it.
func (f File) WithoutMatch() File { return File{Path: f.Path, Text: f.renamed()} }

func (f File) renamed() []byte {
	out := make([]byte, 0, len(f.Text)+len(f.Text)/8)
	copied := 0
	for start := range matches(f.Text) {
		out = append(append(out, f.Text[copied:start]...), NewWord...)
		copied = start + len(OldWord)
	}
	return append(out, f.Text[copied:]...)
}

// Edits returns the edits that rename the word in the file.
func (f File) Edits() []Edit {
	var edits []Edit
	line, char, counted := 1, 0, 0
	for start := range matches(f.Text) {
		passed := f.Text[counted:start]
		if last := bytes.LastIndexByte(passed, '\n'); last >= 0 {
			line += bytes.Count(passed, []byte("\n"))
			char = 0
			passed = passed[last+1:]
		}
		for _, r := range string(passed) {
			char += utf16.RuneLen(r)
		}
		counted = start
		edits = append(edits, Edit{
			StartLine: line, StartChar: char, EndLine: line, EndChar: char + len(OldWord),
			Before: OldWord, After: NewWord, Provenance: "LEXICAL_EXACT",
		})
	}
	return edits
}
