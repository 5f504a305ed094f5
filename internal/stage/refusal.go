package stage

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"unicode/utf8"

	sha256 "github.com/minio/sha256-simd"

	"wvbatch/internal/decode"
	"wvbatch/internal/limittext"
	"wvbatch/internal/tree"
	"wvbatch/internal/vfs"
	"wvbatch/plan"
)

const remake = "make the plan again from this checkout"

func refuse(code plan.Code, format string, args ...any) *plan.Error {
	return &plan.Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (r *run) refuseSource(path string, info vfs.Info) error {
	switch {
	case info.Mode&fs.ModeSymlink != 0:
		return symlink(path)
	case !info.Mode.IsRegular():
		return refuse(plan.ErrNotRegularFile, "%q is %s, expected a regular file; a plan names each file by itself", path, describe(info))
	case info.Links > 1:
		return refuse(plan.ErrHardlinkNotAllowed, "%q has %d hard links, and replacing it would part them; make it a copy of its own first", path, info.Links)
	case info.Mode&0o222 == 0:
		return refuse(plan.ErrReadOnlyFile, "%q is read-only (mode %04o); run chmod u+w on it if it may change", path, info.Mode.Perm())
	case info.Size > r.Limits.Get(plan.MaxFileSourceBytes):
		return refuse(plan.ErrSourceTooLarge, "%q has %d bytes; %s", path, info.Size, limittext.Explain(*r.Limits, plan.MaxFileSourceBytes))
	}
	return nil
}

func describe(info vfs.Info) string {
	switch {
	case info.Mode.IsDir():
		return "a directory"
	case info.Mode.IsRegular():
		return "a file"
	}
	return "a special file"
}

func symlink(path string) error {
	return refuse(plan.ErrSymlinkNotAllowed, "%q is a symbolic link, and links are never followed; name the real path in the plan", path)
}

func occupied(path string, info vfs.Info) error {
	if info.Mode&fs.ModeSymlink != 0 {
		return symlink(path)
	}
	return refuse(plan.ErrPathExists, "%q should be free, but %s is there; move it away, or %s", path, describe(info), remake)
}

// unreachable explains an error on the way to path. blocked is the code for a
// file that stands where a directory should.
func unreachable(path string, blocked plan.Code, err error) error {
	obstacle, ok := errors.AsType[*tree.Obstacle](err)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return refuse(plan.ErrPathMissing, "%q does not exist; check the root and its branch, or %s", path, remake)
	case !ok:
		return unreadable(path, err)
	case obstacle.Mode&fs.ModeSymlink != 0:
		return symlink(obstacle.Path)
	case obstacle.Mode.IsDir():
		return refuse(plan.ErrCrossFilesystem, "%v than the root, so %q cannot change with the rest; give it a root and a plan of its own", obstacle, path)
	}
	return refuse(blocked, "%q cannot be reached: %v; %s", path, obstacle, remake)
}

// checkNewNames asks dir about the names that will be made below it, so that
// one which is too long for the filesystem is refused before any change.
func checkNewNames(dir vfs.Dir, rest string) error {
	for name := range strings.SplitSeq(rest, "/") {
		const alwaysFits = 128
		if len(name) > alwaysFits {
			if _, err := dir.Stat(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return fs.ErrNotExist
}

func unreadable(path string, err error) *plan.Error {
	problem := refuse(plan.ErrIO, "%q cannot be read: %v; mend that and run again", path, err)
	if errors.Is(err, tree.ErrChanged) {
		problem = refuse(plan.ErrConcurrentModification, "%q changed while it was read; stop the program that writes it and run again", path)
	}
	problem.Err = err
	return problem
}

func unwritable(path, dir string, err error) error {
	problem := refuse(plan.ErrReadOnlyFile, "%q cannot change, as the directory %q may not be written: %v; change its permissions, or run as its owner", path, cmp.Or(dir, "."), err)
	if !errors.Is(err, fs.ErrPermission) {
		problem.Code = plan.ErrIO
	}
	problem.Err = err
	return problem
}

func notText(path string, source []byte) error {
	offset := 0
	for {
		r, size := utf8.DecodeRune(source[offset:])
		if r == utf8.RuneError && size <= 1 {
			break
		}
		offset += size
	}
	return refuse(plan.ErrNonUTF8Source, "%q cannot be edited: the byte 0x%02x on line %d is not UTF-8; convert the file, or leave it out of the plan",
		path, source[offset], 1+bytes.Count(source[:offset], []byte("\n")))
}

// stale explains a hash mismatch, with the likely cause if one fits.
func stale(op *decode.Operation, data []byte, found [sha256.Size]byte, done bool) error {
	const mark = "\xef\xbb\xbf"
	lf := bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	advice := "the file differs from the one that the plan was made for; " + remake
	switch {
	case done:
		advice = "the file already has this change, but the rest of the plan is not all there; restore the file, or " + remake
	case sha256.Sum256(lf) == op.Hash:
		advice = "it would match with LF line endings, and has CRLF; check core.autocrlf and .gitattributes, or " + remake
	case sha256.Sum256(bytes.ReplaceAll(lf, []byte("\n"), []byte("\r\n"))) == op.Hash:
		advice = "it would match with CRLF line endings, and has LF; check core.autocrlf and .gitattributes, or " + remake
	case sha256.Sum256(bytes.TrimPrefix(data, []byte(mark))) == op.Hash:
		advice = "it would match without its byte order mark; " + remake
	}
	return refuse(plan.ErrSourceHashMismatch, "%q has the SHA-256 %x, expected %x: %s", op.From, found, op.Hash, advice)
}
