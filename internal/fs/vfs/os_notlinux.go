//go:build !linux

package vfs

import (
	"errors"
	"io/fs"
)

func surelyHasNoLink(string) bool { return false }

func (*file) StartSync() {}

func (*dir) Traits() Traits { return Traits{} }

func (*dir) Exchange(_ string, _ Dir, withName string) error {
	return &fs.PathError{Op: "exchange", Path: withName, Err: errors.ErrUnsupported}
}

func (d *dir) SyncAll() error {
	return &fs.PathError{Op: "sync the filesystem of", Path: d.name, Err: errors.ErrUnsupported}
}
