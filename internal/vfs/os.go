package vfs

import (
	"io/fs"
	"syscall"
)

// OS is the filesystem of the host.
var OS FS = hostFS{}

type hostFS struct{}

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
