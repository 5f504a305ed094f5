package vfs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

// OS is the filesystem of the host.
var OS FS = hostFS{}

type hostFS struct{}

func (h hostFS) RealPath(path string) (string, error) {
	if runtime.GOOS == "windows" { // where a path that is not absolute may still name a drive or its top
		var err error
		path, err = filepath.Abs(path)
		if err != nil {
			return "", err
		}
	}
	resolved, err := followLinks(path)
	if err == nil {
		if filepath.IsAbs(resolved) {
			return resolved, nil
		}
		// The working directory may be spelled with links too.
		here, err := os.Getwd()
		if err == nil {
			here, err = followLinks(here)
		}
		return filepath.Join(here, resolved), err
	}
	// Something that is there and does not resolve is a link to nowhere.
	if _, absent := os.Lstat(path); absent == nil || filepath.Dir(path) == path {
		return "", err
	}
	path = filepath.Clean(path)
	parent, err := h.RealPath(filepath.Dir(path))
	return filepath.Join(parent, filepath.Base(path)), err
}

// followLinks spares most paths a look at each of their ancestors.
func followLinks(path string) (string, error) {
	if path == filepath.Clean(path) && surelyHasNoLink(path) {
		return path, nil
	}
	return filepath.EvalSymlinks(path)
}

// NewError describes a failed call as OS does, for other implementations of FS.
// The result is an *fs.PathError that matches errno and the errors of this
// package and of io/fs that errno stands for.
func NewError(op, name string, errno syscall.Errno) error {
	return &fs.PathError{Op: op, Path: name, Err: cause(errno)}
}

// cause wraps an errno without an Unwrap method, which would make a directory
// that is not empty match fs.ErrExist.
type cause syscall.Errno

func (c cause) Error() string { return syscall.Errno(c).Error() }

func (c cause) Is(target error) bool {
	errno := syscall.Errno(c)
	switch target {
	case errno:
		return true
	case ErrNotDir:
		return errno == syscall.ENOTDIR
	case ErrNotEmpty:
		return errno == syscall.ENOTEMPTY
	case ErrCrossDevice:
		return errno == syscall.EXDEV
	}
	return errno != syscall.ENOTEMPTY && errno.Is(target)
}

func (c cause) As(target any) bool {
	errno, ok := target.(*syscall.Errno)
	if ok {
		*errno = syscall.Errno(c)
	}
	return ok
}

// NotAllowed reports whether a call was refused by a permission or a policy. That
// includes an owner that has no number in this user namespace.
func NotAllowed(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL)
}
