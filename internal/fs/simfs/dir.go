package simfs

import (
	"io"
	"io/fs"
	"slices"
	"strings"
	"syscall"

	"wvbatch/internal/fs/vfs"
)

type dir struct{ handle }

// lookup returns ENOENT for a name that is free. It panics on what is not a
// single name, since the real filesystem would follow that out of the root.
func (d *dir) lookup(name string) (*inode, syscall.Errno) {
	switch {
	case name == "" || name == ".." || strings.Contains(name, "/"):
		panic("simfs: not a single name: " + name)
	case d.closed:
		return nil, syscall.EBADF
	case len(name) > maxName:
		return nil, syscall.ENAMETOOLONG
	case name == ".":
		return d.inode, ok
	}
	if n := d.fs.child(d.inode, name); n != nil {
		return n, ok
	}
	return nil, syscall.ENOENT
}

// vacant tells whether an entry can be added under a name.
func (d *dir) vacant(name string) syscall.Errno {
	switch _, errno := d.lookup(name); {
	case errno == ok:
		return syscall.EEXIST
	case errno == syscall.ENOENT && d.inode.links > 0:
		return ok
	default:
		return errno
	}
}

// with runs the body of a method on an entry that must exist.
func (d *dir) with(op, name string, body func(*inode) syscall.Errno) error {
	return d.call(op, name, func() syscall.Errno {
		n, errno := d.lookup(name)
		if errno != ok {
			return errno
		}
		return body(n)
	})
}

func (d *dir) add(name string, mode fs.FileMode) (*inode, syscall.Errno) {
	if errno := d.vacant(name); errno != ok {
		return nil, errno
	}
	n := d.fs.newInode(mode &^ umask)
	d.fs.record(d.inode, d.fs.binding(name, n))
	return n, ok
}

func (d *dir) Stat(name string) (info vfs.Info, err error) {
	err = d.with("stat", name, func(n *inode) syscall.Errno {
		info = n.info()
		return ok
	})
	return info, err
}

// Names lists in reverse order: repeatable, and no help to a caller that
// forgets to sort.
func (d *dir) Names() (names []string, err error) {
	err = d.call("list", d.name, func() syscall.Errno {
		for _, key := range slices.Backward(d.inode.keys()) {
			names = append(names, d.inode.entries[key].name)
		}
		return ok
	})
	return names, err
}

func (d *dir) OpenDir(name string) (child vfs.Dir, err error) {
	err = d.with("open", name, func(n *inode) syscall.Errno {
		if !n.live.mode.IsDir() {
			return syscall.ENOTDIR
		}
		child = &dir{d.fs.newHandle(n, name)}
		return ok
	})
	return child, err
}

func (d *dir) OpenView(name string) (vfs.View, error) { return d.OpenDir(name) }

func (d *dir) Readlink(name string) (target string, err error) {
	err = d.with("read the link", name, func(n *inode) syscall.Errno {
		if n.live.mode&fs.ModeSymlink == 0 {
			return syscall.EINVAL
		}
		target = string(n.live.data)
		return ok
	})
	return target, err
}

func (d *dir) Symlink(target, name string, owner *vfs.Owner) error {
	return d.call("make the link", name, func() syscall.Errno {
		n, errno := d.add(name, 0)
		if errno == ok {
			n.live.mode = fs.ModeSymlink | 0o777
			n.live.data = []byte(target)
			if owner != nil {
				n.live.chown(*owner)
			}
			n.persist()
		}
		return errno
	})
}

func (d *dir) Open(name string) (opened io.ReadCloser, err error) {
	err = d.with("open", name, func(n *inode) syscall.Errno {
		if n.live.mode&fs.ModeSymlink != 0 {
			return syscall.ELOOP
		}
		opened = &file{handle: d.fs.newHandle(n, name)}
		return ok
	})
	return opened, err
}

func (d *dir) Writable() error {
	return d.call("write to", d.name, func() syscall.Errno { return ok })
}

func (d *dir) Create(name string, mode fs.FileMode) (created vfs.File, err error) {
	err = d.call("create", name, func() syscall.Errno {
		n, errno := d.add(name, vfs.Info{Mode: mode}.Permissions())
		if errno == ok {
			created = &file{handle: d.fs.newHandle(n, name), writable: true}
		}
		return errno
	})
	return created, err
}

func (d *dir) Mkdir(name string) error {
	return d.call("mkdir", name, func() syscall.Errno {
		_, errno := d.add(name, fs.ModeDir|0o777)
		return errno
	})
}

func (d *dir) Link(name string, to vfs.Dir, toName string) error {
	target := to.(*dir)
	return d.with("link", name, func(n *inode) syscall.Errno {
		if errno := target.vacant(toName); errno != ok {
			return errno
		}
		if d.fs.options.NoLinks || n.live.mode.IsDir() {
			return syscall.EPERM
		}
		d.fs.record(target.inode, d.fs.binding(toName, n))
		return ok
	})
}

func (d *dir) Rename(name string, to vfs.Dir, toName string) error {
	target := to.(*dir)
	return d.with("rename", name, func(n *inode) syscall.Errno {
		switch old, _ := target.lookup(toName); {
		case old == nil:
			return d.moveToVacant(n, name, target, toName)
		case old == n:
			return ok
		case n.live.mode.IsDir() && !old.live.mode.IsDir():
			return syscall.ENOTDIR
		case !n.live.mode.IsDir() && old.live.mode.IsDir():
			return syscall.EISDIR
		case len(old.entries) > 0:
			return syscall.ENOTEMPTY
		}
		d.move(n, name, target, toName)
		return ok
	})
}

func (d *dir) RenameNew(name string, to vfs.Dir, toName string) error {
	return d.with("rename", name, func(n *inode) syscall.Errno { return d.moveToVacant(n, name, to.(*dir), toName) })
}

func (d *dir) moveToVacant(n *inode, name string, to *dir, toName string) syscall.Errno {
	errno := to.vacant(toName)
	if errno == ok {
		d.move(n, name, to, toName)
	}
	return errno
}

func (d *dir) move(n *inode, name string, to *dir, toName string) {
	bound := d.fs.binding(toName, n)
	if d.inode == to.inode {
		bound.free = d.fs.key(name)
		d.fs.record(d.inode, bound)
		return
	}
	d.recordBoth(change{free: d.fs.key(name)}, to, bound)
}

func (d *dir) recordBoth(own change, other *dir, others change) {
	if d.fs.options.Journaled {
		own.move = d.fs.now()
		others.move = own.move
	}
	d.fs.record(other.inode, others)
	d.fs.record(d.inode, own)
}

// Exchange works everywhere, so that a test can show what it does without a journal.
func (d *dir) Exchange(name string, with vfs.Dir, withName string) error {
	other := with.(*dir)
	return d.with("exchange", name, func(n *inode) syscall.Errno {
		m, errno := other.lookup(withName)
		if errno == ok {
			d.recordBoth(d.fs.binding(name, m), other, d.fs.binding(withName, n))
		}
		return errno
	})
}

func (d *dir) Remove(name string) error {
	return d.with("remove", name, func(n *inode) syscall.Errno {
		if n.live.mode.IsDir() {
			return syscall.EISDIR
		}
		d.fs.record(d.inode, change{free: d.fs.key(name)})
		return ok
	})
}

func (d *dir) RemoveDir(name string) error {
	return d.with("remove", name, func(n *inode) syscall.Errno {
		if !n.live.mode.IsDir() {
			return syscall.ENOTDIR
		}
		if len(n.entries) > 0 {
			return syscall.ENOTEMPTY
		}
		if d.fs.options.Journaled {
			d.fs.sync(n) // a journal never removes a directory before the moves that emptied it
		}
		d.fs.record(d.inode, change{free: d.fs.key(name)})
		return ok
	})
}

func (d *dir) SetModTime(time int64) error {
	return d.call("set the time of", d.name, func() syscall.Errno {
		d.inode.modTime = time
		d.inode.changeTime = d.fs.now()
		return ok
	})
}
