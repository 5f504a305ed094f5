package commit

import (
	"errors"
	"io"
	"io/fs"
	"syscall"

	"wvbatch/internal/tree"
	"wvbatch/internal/vfs"
)

// writeFile makes a file with exactly this mode, and this owner if the process
// may set it. finish, if given, sees the file last. The result is the mode that
// the filesystem kept.
func writeFile(dir vfs.Dir, name string, mode fs.FileMode, owner *vfs.Owner, fill func(io.Writer) error, finish func(vfs.File) error) (kept fs.FileMode, err error) {
	file, err := dir.Create(name, mode.Perm())
	if err != nil {
		return 0, err
	}
	defer func() {
		if closeErr := file.Close(); err == nil {
			err = closeErr
		}
	}()
	if err := fill(file); err != nil {
		return 0, err
	}
	if kept, err = setAttributes(file, file.Stat, mode, owner); err != nil || finish == nil {
		return kept, err
	}
	return kept, finish(file)
}

func contents(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		n, err := w.Write(data)
		if err == nil && n < len(data) {
			return io.ErrShortWrite
		}
		return err
	}
}

// setAttributes makes only the calls that change something, and returns the
// mode that the filesystem kept.
func setAttributes(node vfs.Node, stat func() (vfs.Info, error), mode fs.FileMode, owner *vfs.Owner) (fs.FileMode, error) {
	info, err := stat()
	if err != nil {
		return 0, err
	}
	// The owner comes first, because changing it clears the set-ID bits.
	if owner != nil && info.Owner != *owner {
		err := node.Chown(*owner)
		if notAllowed(err) {
			err = node.Chown(vfs.Owner{UID: -1, GID: owner.GID})
			mode &^= fs.ModeSetuid // it would lend this user's rights, not the owner's
		}
		if notAllowed(err) {
			mode &^= fs.ModeSetgid
		} else if err != nil {
			return 0, err
		}
	}
	if info.Permissions() == mode {
		return mode, nil
	}
	if err := node.Chmod(mode); err != nil {
		return 0, err
	}
	info, err = stat()
	return info.Permissions(), err
}

// notAllowed includes an owner that has no number in this user namespace.
func notAllowed(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL)
}

// duplicate gives the file at name a second name, as a link or, where links
// fail, as a durable copy.
func (s *session) duplicate(dir vfs.Dir, name string, to vfs.Dir, toName string) error {
	err := dir.Link(name, to, toName)
	if !linksUnavailable(err) {
		return err
	}
	info, err := dir.Stat(name)
	if err != nil {
		return err
	}
	copyAll := func(w io.Writer) error {
		_, err := tree.Copy(w, dir, name, info)
		return err
	}
	_, err = writeFile(to, toName, info.Permissions(), &info.Owner, copyAll, func(file vfs.File) error { return s.barrier.SyncNode(file) })
	return err
}

// linksUnavailable tells a filesystem or a policy that has no hard links from a
// link that went wrong.
func linksUnavailable(err error) bool {
	return notAllowed(err) || errors.Is(err, syscall.EMLINK)
}
