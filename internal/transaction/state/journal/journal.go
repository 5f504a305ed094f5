// Package journal is the stored description of one transaction. The same file
// serves recovery, then undo as the receipt, and reruns as their history.
//
// # Format
//
// Lines of UTF-8, with tabs between fields. A line whose value is empty or zero
// is left out, from "follows" to "stored".
//
//	wvbatch.journal.v2
//	id           000007-9f2c41d7
//	fingerprint  <64 hex digits>
//	created      2026-01-02T03:04:05Z
//	label        "a Go string literal"
//	follows      000006-03be55aa              the transaction before it in its series
//	folders      8                            see [Journal.Folders]
//	swaps                                     see [Journal.Swaps]
//	respells                                  see [tree.Change.Respells]
//	stored       <bytes>                      see [Journal.Stored]
//	file         <before>  <after>  <path>    in portable path order
//	made         <path>                       parents first
//	emptied      <mode>  <uid>  <gid>  <path> parents first
//	attributes   <name>  <value> ...          of the directory on the line before
//	sha256       <of all the lines above>
//
// A file's state is "-" if it is absent, or <sha256>:<size>:<mode>. Modes are
// octal, as chmod takes them, and a symbolic link's is 120777. A path that has a
// control character or starts with a quote is written as a Go string literal.
//
// An attribute's name is a Go string literal, and its value is in hex. A journal
// with a line of them is version 3, and any other is version 2, which more releases
// can read. Version 1 has no links, no quoted paths, and none of the lines from
// "folders" to "stored".
//
// # Damage
//
// A journal is written once, and counts only after it is durable. So a torn one
// is never read for recovery, and any damage to one that counts is corruption.
package journal

import (
	"encoding/hex"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"wvbatch/internal/digest"
	"wvbatch/internal/fs/tree"
	"wvbatch/internal/fs/vfs"
)

// Schema names the format that is usually written.
const Schema = schemaFamily + "2"

const (
	schemaFamily     = "wvbatch.journal.v"
	firstSchema      = schemaFamily + "1"
	attributesSchema = schemaFamily + "3"
	linkBits         = 0o120000
)

// Journal is all that a transaction does to its root.
type Journal struct {
	ID          string
	Fingerprint string
	Created     time.Time
	Label       string
	Follows     string

	// Folders is the number of subdirectories over which the backups are spread.
	Folders int
	// Swaps says that a file's output waits under its backup's name, and that the
	// two are exchanged. Until then there is no backup, and none is needed.
	Swaps bool
	// Stored is the size of the undo store with this transaction in it. Later it
	// is an upper bound, since only a newer receipt adds to the store.
	Stored int64

	tree.Change

	first bool // read from version 1
}

// Encode returns the stored form.
func (j *Journal) Encode() []byte {
	schema := Schema
	if j.first {
		schema = firstSchema
	} else if slices.ContainsFunc(j.Emptied, func(dir tree.Directory) bool { return dir.Attributes != nil }) {
		schema = attributesSchema
	}
	const header, line, side = 512, 8, 80
	size := header + len(j.Label)
	for _, file := range j.Files {
		size += line + side + len(file.Path)
		if file.Before != nil && file.After != nil {
			size += side
		}
	}
	out := make([]byte, 0, size)
	out = fmt.Appendf(out, "%s\nid\t%s\nfingerprint\t%s\ncreated\t%s\nlabel\t%q\n",
		schema, j.ID, j.Fingerprint, j.Created.UTC().Format(time.RFC3339), j.Label)
	optional := func(present bool, format string, args ...any) {
		if present {
			out = fmt.Appendf(out, format, args...)
		}
	}
	optional(j.Follows != "", "follows\t%s\n", j.Follows)
	if !j.first {
		optional(j.Folders > 0, "folders\t%d\n", j.Folders)
		optional(j.Swaps, "swaps\n")
		optional(j.Respells, "respells\n")
		optional(j.Stored > 0, "stored\t%d\n", j.Stored)
	}
	for _, file := range j.Files {
		out = j.appendPath(appendState(appendState(append(out, "file\t"...), file.Before), file.After), file.Path)
	}
	for _, path := range j.Made {
		out = j.appendPath(append(out, "made\t"...), path)
	}
	for _, dir := range j.Emptied {
		out = j.appendPath(fmt.Appendf(out, "emptied\t%o\t%d\t%d\t", unixMode(dir.Mode), dir.Owner.UID, dir.Owner.GID), dir.Path)
		if dir.Attributes != nil && !j.first {
			out = appendAttributes(out, dir.Attributes)
		}
	}
	return append(out, seal(out)...)
}

// MaxSize returns a bound on the size of the stored form, at far less cost than Encode.
func (j *Journal) MaxSize() int64 {
	const header, line, escaped = 512, 200, 4
	size := header + escaped*int64(len(j.Label))
	add := func(path string) { size += line + escaped*int64(len(path)) }
	for _, file := range j.Files {
		add(file.Path)
	}
	for _, path := range j.Made {
		add(path)
	}
	for _, dir := range j.Emptied {
		add(dir.Path)
		size += int64(len(appendAttributes(nil, dir.Attributes)))
	}
	return size
}

func (j *Journal) appendPath(out []byte, path string) []byte {
	if !j.first && (strings.HasPrefix(path, `"`) || strings.ContainsFunc(path, func(r rune) bool { return r < ' ' })) {
		return append(strconv.AppendQuoteToASCII(out, path), '\n')
	}
	return append(append(out, path...), '\n')
}

func appendAttributes(out []byte, attributes vfs.Attributes) []byte {
	out = append(out, "attributes"...)
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		out = fmt.Appendf(out, "\t%+q\t%x", name, attributes[name])
	}
	return append(out, '\n')
}

func seal(body []byte) string { return fmt.Sprintf("sha256\t%x\n", digest.Sum(body)) }

func appendState(out []byte, state *tree.State) []byte {
	if state == nil {
		return append(out, "-\t"...)
	}
	out = append(hex.AppendEncode(out, state.SHA256[:]), ':')
	out = append(strconv.AppendInt(out, state.Size, 10), ':')
	return append(strconv.AppendUint(out, unixMode(state.Mode), 8), '\t')
}

var specialBits = [...]struct {
	unix uint64
	mode fs.FileMode
}{{0o4000, fs.ModeSetuid}, {0o2000, fs.ModeSetgid}, {0o1000, fs.ModeSticky}}

func unixMode(mode fs.FileMode) uint64 {
	bits := uint64(mode.Perm())
	if mode == tree.LinkMode {
		return linkBits | bits
	}
	for _, special := range specialBits {
		if mode&special.mode != 0 {
			bits |= special.unix
		}
	}
	return bits
}
