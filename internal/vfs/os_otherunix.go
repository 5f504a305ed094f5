//go:build unix && !linux && !darwin

package vfs

import "errors"

func renameExclusive(int, string, int, string) error { return errors.ErrUnsupported }

func (*dir) Flush() error { return nil }
