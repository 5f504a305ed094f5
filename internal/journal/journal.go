// Package journal is the stored description of one transaction. The same file
// serves recovery, then undo as the receipt, and reruns as their record.
//
// # Format
//
// Lines of UTF-8, with tabs between fields. A path never holds a tab or a line
// end, and comes last.
//
//	wvbatch.journal.v1
//	id           000007-9f2c41d7
//	fingerprint  <64 hex digits>
//	created      2026-01-02T03:04:05Z
//	label        "a Go string literal"
//	follows      000006-03be55aa              the commit before it in one run, if any
//	file         <before>  <after>  <path>    in portable path order
//	made         <path>                       parents first
//	emptied      <mode>  <uid>  <gid>  <path> parents first
//	sha256       <of all the lines above>
//
// A file's state is "-" if it is absent, or <sha256>:<size>:<mode>. Modes are
// octal, as chmod takes them.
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
	"strconv"
	"time"

	sha256 "github.com/minio/sha256-simd"

	"wvbatch/internal/tree"
	"wvbatch/internal/vfs"
)

// Schema names the format.
const Schema = schemaFamily + "1"

const schemaFamily = "wvbatch.journal.v"

// Journal is all that a transaction does to its root.
type Journal struct {
	ID          string
	Fingerprint string
	Created     time.Time
	Label       string
	Follows     string

	Files   []File
	Made    []string
	Emptied []Directory
}

// File is the transition of one path. A nil state is absence.
type File struct {
	Path          string
	Before, After *tree.State
}

// Directory is one that the transaction removes, as it was.
type Directory struct {
	Path  string
	Mode  fs.FileMode // permissions only
	Owner vfs.Owner
}

// BackupBytes returns the size of the files that the transaction replaces or removes.
func (j *Journal) BackupBytes() int64 {
	var total int64
	for _, file := range j.Files {
		if file.Before != nil {
			total += file.Before.Size
		}
	}
	return total
}

// Encode returns the stored form.
func (j *Journal) Encode() []byte {
	out := make([]byte, 0, 512+200*len(j.Files))
	out = fmt.Appendf(out, "%s\nid\t%s\nfingerprint\t%s\ncreated\t%s\nlabel\t%q\n",
		Schema, j.ID, j.Fingerprint, j.Created.UTC().Format(time.RFC3339), j.Label)
	if j.Follows != "" {
		out = fmt.Appendf(out, "follows\t%s\n", j.Follows)
	}
	for _, file := range j.Files {
		out = appendState(appendState(append(out, "file\t"...), file.Before), file.After)
		out = append(append(out, file.Path...), '\n')
	}
	for _, path := range j.Made {
		out = fmt.Appendf(out, "made\t%s\n", path)
	}
	for _, dir := range j.Emptied {
		out = fmt.Appendf(out, "emptied\t%o\t%d\t%d\t%s\n", unixMode(dir.Mode), dir.Owner.UID, dir.Owner.GID, dir.Path)
	}
	return append(out, seal(out)...)
}

func seal(body []byte) string { return fmt.Sprintf("sha256\t%x\n", sha256.Sum256(body)) }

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
	for _, special := range specialBits {
		if mode&special.mode != 0 {
			bits |= special.unix
		}
	}
	return bits
}
