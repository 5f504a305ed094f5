// Package unidiff writes the change to one file as git does, for people to
// review and for git apply.
package unidiff

import (
	"bytes"
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// File is one operation. A path is empty on the side where the file is absent.
// A rename that changes no content may leave Old and New nil.
type File struct {
	OldPath, NewPath string
	Old, New         []byte
	OldMode, NewMode fs.FileMode
}

const (
	contextLines = 3
	noObject     = "0000000000000000000000000000000000000000"
)

// Append appends the diff of f, which is valid UTF-8, or nothing if f changes
// nothing. Contents that are not UTF-8, and a deleted binary file, are named
// by their git object IDs and not shown; git apply needs no more to delete one.
//
// The entries of one plan may follow each other. Those of successive plans need
// a [Series]: git apply goes wrong without a word when a path that an earlier
// entry wrote is deleted or renamed.
func Append(out []byte, f File) []byte {
	same := bytes.Equal(f.Old, f.New)
	if same && f.staysInPlace() {
		return out
	}
	out = appendHeader(out, f)
	switch {
	case same:
		return out
	case !utf8.Valid(f.Old) || !utf8.Valid(f.New) || f.NewPath == "" && bytes.IndexByte(f.Old, 0) >= 0:
		return appendBinary(out, f, objectID(f.OldPath, f.Old), objectID(f.NewPath, f.New))
	}
	before, after := splitLines(f.Old), splitLines(f.New)
	return appendHunks(out, f, before, after, compare(before, after))
}

func (f File) staysInPlace() bool {
	return f.OldPath == f.NewPath && gitMode(f.OldMode) == gitMode(f.NewMode)
}

func appendBinary(out []byte, f File, oldID, newID string) []byte {
	return fmt.Appendf(out, "index %s..%s\nBinary files %s and %s differ\n", oldID, newID, sideName("a/", f.OldPath), sideName("b/", f.NewPath))
}

func sideName(prefix, path string) string {
	if path == "" {
		return "/dev/null"
	}
	return quote(prefix + path)
}

func appendHeader(out []byte, f File) []byte {
	const opening = "diff --git %s %s\n"
	switch {
	case f.OldPath == "":
		return fmt.Appendf(out, opening+"new file mode %s\n", quote("a/"+f.NewPath), quote("b/"+f.NewPath), gitMode(f.NewMode))
	case f.NewPath == "":
		return fmt.Appendf(out, opening+"deleted file mode %s\n", quote("a/"+f.OldPath), quote("b/"+f.OldPath), gitMode(f.OldMode))
	}
	out = fmt.Appendf(out, opening, quote("a/"+f.OldPath), quote("b/"+f.NewPath))
	if gitMode(f.OldMode) != gitMode(f.NewMode) {
		out = fmt.Appendf(out, "old mode %s\nnew mode %s\n", gitMode(f.OldMode), gitMode(f.NewMode))
	}
	if f.OldPath != f.NewPath {
		out = fmt.Appendf(out, "rename from %s\nrename to %s\n", quote(f.OldPath), quote(f.NewPath))
	}
	return out
}

func gitMode(mode fs.FileMode) string {
	if mode&0o100 != 0 {
		return "100755"
	}
	return "100644"
}

func objectID(path string, contents []byte) string {
	if path == "" {
		return noObject
	}
	hash := sha1.New()
	fmt.Fprintf(hash, "blob %d\x00", len(contents))
	hash.Write(contents)
	return hex.EncodeToString(hash.Sum(nil))
}

// quote spells a name as git does with core.quotePath off, so that names in
// any script stay readable, but also escapes what cannot be seen.
func quote(name string) string {
	if !strings.ContainsFunc(name, needsEscape) {
		return name
	}
	quoted := []byte{'"'}
	for _, c := range []byte(name) {
		switch {
		case c == '"' || c == '\\':
			quoted = append(quoted, '\\', c)
		case c < ' ' || c > '~':
			quoted = fmt.Appendf(quoted, `\%03o`, c)
		default:
			quoted = append(quoted, c)
		}
	}
	return string(append(quoted, '"'))
}

func needsEscape(r rune) bool {
	return r == '"' || r == '\\' || r == utf8.RuneError || !strconv.IsPrint(r)
}

// endName marks the end of a name whose last word could be taken for a date.
func endName(name string) string {
	if strings.Contains(name, " ") {
		return name + "\t"
	}
	return name
}

func splitLines(contents []byte) []string {
	lines := strings.SplitAfter(string(contents), "\n")
	if last := len(lines) - 1; lines[last] == "" {
		return lines[:last]
	}
	return lines
}

func appendHunks(out []byte, f File, before, after []string, changes []lcs.Diff) []byte {
	out = fmt.Appendf(out, "--- %s\n+++ %s\n", endName(sideName("a/", f.OldPath)), endName(sideName("b/", f.NewPath)))
	for len(changes) > 0 {
		n := 1
		for n < len(changes) && changes[n].Start-changes[n-1].End <= 2*contextLines {
			n++
		}
		first, last := changes[0], changes[n-1]
		lead, trail := min(contextLines, first.Start), min(contextLines, len(before)-last.End)
		out = fmt.Appendf(out, "@@ -%s +%s @@\n",
			span(first.Start-lead, last.End+trail), span(first.ReplStart-lead, last.ReplEnd+trail))
		next := first.Start - lead
		for _, change := range changes[:n] {
			out = appendLines(out, ' ', before[next:change.Start])
			out = appendLines(out, '-', before[change.Start:change.End])
			out = appendLines(out, '+', after[change.ReplStart:change.ReplEnd])
			next = change.End
		}
		out = appendLines(out, ' ', before[next:next+trail])
		changes = changes[n:]
	}
	return out
}

func span(start, end int) string {
	switch end - start {
	case 0:
		return fmt.Sprintf("%d,0", start)
	case 1:
		return strconv.Itoa(end)
	}
	return fmt.Sprintf("%d,%d", start+1, end-start)
}

func appendLines(out []byte, mark byte, lines []string) []byte {
	for _, line := range lines {
		out = append(append(out, mark), line...)
		if !strings.HasSuffix(line, "\n") {
			out = append(out, "\n\\ No newline at end of file\n"...)
		}
	}
	return out
}
