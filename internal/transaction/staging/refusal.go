package staging

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"unicode/utf8"

	"wvbatch/internal/digest"
	"wvbatch/internal/fs/tree"
	"wvbatch/internal/fs/vfs"
	"wvbatch/internal/planformat/decode"
	"wvbatch/internal/text/textedit"
	"wvbatch/plan"
)

const remake = "make the plan again from this checkout"

func refuse(code plan.Code, format string, args ...any) *plan.Error {
	return &plan.Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Unseal refuses the nil that a plan holds which package validate did not make.
func Unseal(p *decode.Plan) (*decode.Plan, error) {
	if p == nil {
		return nil, InPhase(plan.PhaseOpen, refuse(plan.ErrInvalidOptions, "the plan was not validated; get it from package validate"))
	}
	return p, nil
}

// InPhase returns err as the one error type, with a phase if it has none.
func InPhase(phase plan.Phase, err error) *plan.Error {
	problem, ok := errors.AsType[*plan.Error](err)
	switch {
	case ok:
	case errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded):
		problem = &plan.Error{Code: plan.ErrCancelled, Err: err, Message: "the work was interrupted; run it again to finish"}
	default:
		problem = &plan.Error{Code: plan.ErrIO, Err: err, Message: err.Error() + "; fix that and run again"}
	}
	problem.Phase = cmp.Or(problem.Phase, phase)
	return problem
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

func folded(path string) *plan.Error {
	return refuse(plan.ErrPathExists, "%+q cannot be made, because this filesystem ignores case or Unicode form and has another spelling of it; move that away, or use a filesystem that tells them apart", path)
}

func otherMode(op *decode.Operation) error {
	state := "is not executable"
	if op.Executable {
		state = "is executable already"
	}
	return refuse(plan.ErrSourceHashMismatch, "%q %s, so it is not the file that the plan was made for; %s", op.From, state, remake)
}

func rejected(path string, rejection *textedit.Rejection) error {
	problem := refuse(plan.ErrEditRejected, "in %q, edit %d %s; the file is the one that the plan names, so check how its producer counts lines and UTF-16 units",
		path, rejection.Index, rejection.Message)
	problem.Reason = rejection.Reason
	problem.EditIndex = &rejection.Index
	return problem
}

func unreadable(path string, err error) *plan.Error {
	if refusal, ok := errors.AsType[*plan.Error](err); ok {
		return refusal // of the view's guard
	}
	problem := refuse(plan.ErrIO, "%q cannot be read: %v; fix that and run again", path, err)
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
func (w *worker) stale(p *pending) error {
	op, data := &w.plan.Operations[p.Operation], p.source.data
	const mark = "\xef\xbb\xbf"
	lf := bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	advice := "the file differs from the one that the plan was made for; " + remake
	switch {
	case p.source.stream != nil:
	case op.Kind == plan.KindModify && w.isResult(p.Operation, p.source.Contents):
		advice = "the file already has this change, but the rest of the plan is not all there; restore the file, or " + remake
	case digest.Sum(lf) == op.Hash:
		advice = "it would match with LF line endings, and has CRLF; check core.autocrlf and .gitattributes, or " + remake
	case digest.Sum(bytes.ReplaceAll(lf, []byte("\n"), []byte("\r\n"))) == op.Hash:
		advice = "it would match with CRLF line endings, and has LF; check core.autocrlf and .gitattributes, or " + remake
	case digest.Sum(bytes.TrimPrefix(data, []byte(mark))) == op.Hash:
		advice = "it would match without its byte order mark; " + remake
	}
	return refuse(plan.ErrSourceHashMismatch, "%q has the SHA-256 %x, expected %x: %s", op.From, p.sourceHash, op.Hash, advice)
}
