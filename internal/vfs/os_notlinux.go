//go:build !linux

package vfs

import (
	"errors"
	"io/fs"
)

func (*file) StartSync() {}

func (*dir) CanSyncAll() bool { return false }

func (d *dir) SyncAll() error {
	return &fs.PathError{Op: "sync the filesystem of", Path: d.name, Err: errors.ErrUnsupported}
}
