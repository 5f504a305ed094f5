// Package patchfile reads unified diffs: those of git, diff, Mercurial and
// Subversion, alone or as a series with prose between them.
//
// Libraries for this skip the lines between files, which is where a tool says
// what it could not show. Here each such line becomes a [Notice] or an error.
package patchfile

import (
	"cmp"
	"strings"

	"wvbatch/internal/text/diff"
	"wvbatch/internal/text/gitbinary"
)

// Diff is what a diff says. It shares the memory of its text.
type Diff struct {
	Entries []*Entry
	Notices []Notice
}

// The modes of git.
const (
	ModeFile       = "100644"
	ModeExecutable = "100755"
	ModeLink       = "120000"
	ModeSubmodule  = "160000"
)

// Entry is the part of a diff about one file.
type Entry struct {
	// Line is where it starts in the diff.
	Line int
	// Step is the number of its patch in a series, from 1, and 0 outside one. The
	// entries of one step happen at once, and after those of the step before.
	Step int
	// Git says that it has git's headers, and OfTrees that diff compared two
	// directories.
	Git, OfTrees bool
	// CRLF says that the headers end in CRLF, so something converted the diff.
	CRLF bool

	// Old and New are the names with their prefixes. From and To are those of a
	// rename or copy, which have none.
	Old, New, From, To       string
	Created, Deleted, Copied bool
	// The modes are empty where the diff does not give them.
	OldMode, NewMode string
	// The IDs are git's names for the contents, or their first digits.
	OldID, NewID string

	Hunks []diff.Hunk
	// HunkLines holds the line of the diff on which each hunk starts.
	HunkLines []int

	// Binary says that the contents change, and that no hunks show how.
	Binary bool
	// Forward makes the new contents of a binary file, and Backward the old. A
	// diff may lack either.
	Forward, Backward *gitbinary.Block
	// Readable holds the hunks that package unidiff prints after the binary patch
	// of a text file. They are for people, and cannot be applied.
	Readable []diff.Hunk
	// Encodings is as in "UTF-16LE to UTF-8", where that package says that the encoding changes.
	Encodings string
}

const (
	// EncodingsComment starts the line that has [Entry.Encodings], after the readable hunks.
	EncodingsComment = "# encoding: "
	// NoText stands there for a side that has no encoding.
	NoText = "binary data"
)

// Paths returns the paths of an entry that has git's usual prefixes. The one of
// a missing side is empty.
func (e *Entry) Paths() (oldPath, newPath string) {
	if !e.Created {
		oldPath = cmp.Or(e.From, strings.TrimPrefix(e.Old, "a/"))
	}
	if !e.Deleted {
		newPath = cmp.Or(e.To, strings.TrimPrefix(e.New, "b/"))
	}
	return oldPath, newPath
}

// Notice is a change that a diff mentions and does not show.
type Notice struct {
	Name, Reason string
	// Bare says that Name has no prefix.
	Bare bool
	// Property says that the change is to what Subversion keeps about a file, and
	// not to the file.
	Property bool
	// Submodule says that the change is to a submodule. It comes with no reason.
	Submodule bool
}

// ReasonBinary is why a binary change that a diff only mentions cannot be made.
const ReasonBinary = "the diff lacks the new contents of a binary file; make it with git diff --binary"
