// Package unidiff writes changes as git does, for people to review and for git
// apply. Secrets are masked in what it prints.
//
// [Compare] turns the two states of a file into a [Patch], which keeps little
// more than what it will print. A [Series] joins the patches of successive plans.
package unidiff

import (
	"bytes"
	"encoding/binary"
	"io/fs"
	"strings"
	"unicode/utf8"

	"wvbatch/internal/input"
	"wvbatch/internal/text/diff"
	"wvbatch/internal/text/gitbinary"
	"wvbatch/internal/text/patchfile"
)

// File is one operation. A path is empty on the side where the file is absent.
// A link has fs.ModeSymlink in its mode, and its target as contents. Old and New
// may be left nil if the contents and the type stay the same.
type File struct {
	OldPath, NewPath string
	Old, New         []byte
	OldMode, NewMode fs.FileMode
}

// Patch holds changes that happen at once, as those of a plan do. Append patches
// to each other to join the files of one plan. Successive plans need a [Series]:
// git apply goes wrong without a word when a path that an earlier entry wrote is
// deleted or renamed.
type Patch []*entry

// header is what an entry says about a file besides its contents.
type header struct {
	oldPath, newPath string
	oldMode, newMode string // as git spells them
}

// entry is the part of a diff about one file.
type entry struct {
	header
	// hunks change a text file. They may hold bytes that are not UTF-8.
	hunks []diff.Hunk
	// binary stands in for hunks that cannot be printed, or that there are not.
	binary *binaryChange
}

// binaryChange is a change of contents that is printed in base 85.
type binaryChange struct {
	old, new blob
	// delta, if there is one, is printed in place of the new contents.
	delta *gitbinary.Block
	// readable shows the change to people.
	readable []diff.Hunk
	// encodings is empty unless the encoding changes, which readable does not show.
	encodings string
}

// blob is contents with git's name for them.
type blob struct {
	id   string
	data []byte
	// dropped says that data was not kept, because no output needs it.
	dropped bool
}

const (
	modeLink = "120000"
	noObject = "0000000000000000000000000000000000000000"
)

func gitMode(mode fs.FileMode) string {
	switch {
	case mode&fs.ModeSymlink != 0:
		return modeLink
	case mode&0o100 != 0:
		return "100755"
	}
	return "100644"
}

// Compare returns the patch for one file, which is empty if nothing changes. It
// keeps no hold on the file's contents.
func Compare(f File) Patch {
	h := header{f.OldPath, f.NewPath, gitMode(f.OldMode), gitMode(f.NewMode)}
	if f.OldPath != "" && f.NewPath != "" && (h.oldMode == modeLink) != (h.newMode == modeLink) {
		// git has no entry for a change of type.
		return append(Compare(File{OldPath: f.OldPath, Old: f.Old, OldMode: f.OldMode}),
			Compare(File{NewPath: f.NewPath, New: f.New, NewMode: f.NewMode})...)
	}
	if e := compare(h, blob{data: f.Old}, blob{data: f.New}); !e.idle() {
		return Patch{e}
	}
	return nil
}

func (e *entry) idle() bool {
	return e.oldPath == e.newPath && e.oldMode == e.newMode && e.hunks == nil && e.binary == nil
}

func compare(h header, before, after blob) *entry {
	e := &entry{header: h}
	if before.dropped && before.id == gitbinary.ID(after.data) || !before.dropped && bytes.Equal(before.data, after.data) {
		return e
	}
	if !before.dropped && isText(before.data) && isText(after.data) {
		e.hunks = detach(diff.CompareFile(before.data, after.data))
		if !allUTF8(e.hunks) {
			e.binary = &binaryChange{old: blob{id: id(h.oldPath, before)}, new: blob{id: id(h.newPath, after)}, readable: e.hunks}
			e.binary.useDelta(before.data, after.data)
			e.binary.encodings = encodingChange(before.data, after.data)
		}
		return e
	}
	e.binary = &binaryChange{
		old: blob{id: id(h.oldPath, before), dropped: true},
		new: blob{id: id(h.newPath, after), data: bytes.Clone(after.data)},
	}
	e.binary.encodings = encodingChange(before.data, after.data)
	oldText, oldReadable := asText(before.data)
	if oldReadable && !before.dropped {
		e.binary.old.data = bytes.Clone(before.data)
		e.binary.old.dropped = false
		if newText, ok := asText(after.data); ok {
			e.binary.readable = detach(diff.CompareFile(oldText, newText))
			e.binary.useDelta(before.data, after.data)
		}
	}
	return e
}

// useDelta keeps an edit small. git apply takes no delta that makes an empty file.
func (b *binaryChange) useDelta(before, after []byte) {
	block := gitbinary.Literal(nil)
	if len(after) > 0 {
		block = gitbinary.Delta(len(before), diff.EditsOfFile(before, after))
	}
	b.delta = &block
}

func id(path string, b blob) string {
	switch {
	case path == "":
		return noObject
	case b.dropped:
		return b.id
	}
	return gitbinary.ID(b.data)
}

// isText follows git, but for UTF-16 that happens to have no zero byte.
func isText(contents []byte) bool {
	const sniffed = 8000
	return bytes.IndexByte(contents[:min(len(contents), sniffed)], 0) < 0 && input.UTF16Order(contents) == nil
}

// asText returns contents in the form that people can read, if they have one.
func asText(contents []byte) ([]byte, bool) {
	if text, ok := input.FromUTF16(contents); ok {
		return text, utf8.Valid(text) && bytes.IndexByte(text, 0) < 0
	}
	// Source code can have a zero byte in a string, but not many.
	return contents, isText(contents) || utf8.Valid(contents) && bytes.Count(contents, []byte{0}) <= 1+len(contents)/100
}

// encodingChange returns "" if there is none, or if one side is empty or not known.
func encodingChange(before, after []byte) string {
	from, to := encodingOf(before), encodingOf(after)
	if from == to || len(before) == 0 || len(after) == 0 {
		return ""
	}
	return from + " to " + to
}

func encodingOf(contents []byte) string {
	_, isReadable := asText(contents)
	switch order := input.UTF16Order(contents); {
	case !isReadable:
		return patchfile.NoText
	case order == binary.LittleEndian:
		return "UTF-16LE"
	case order == binary.BigEndian:
		return "UTF-16BE"
	case utf8.Valid(contents):
		return "UTF-8"
	}
	return "text that is not UTF-8"
}

func allUTF8(hunks []diff.Hunk) bool {
	for _, h := range hunks {
		for _, line := range h.Lines {
			if !utf8.ValidString(line.Text) {
				return false
			}
		}
	}
	return true
}

// detach copies the lines of hunks, so that the files that they come from can be freed.
func detach(hunks []diff.Hunk) []diff.Hunk {
	for _, h := range hunks {
		size := 0
		for _, line := range h.Lines {
			size += len(line.Text)
		}
		var text strings.Builder
		text.Grow(size)
		for i, line := range h.Lines {
			text.WriteString(line.Text)
			h.Lines[i].Text = text.String()[text.Len()-len(line.Text):]
		}
	}
	return hunks
}
