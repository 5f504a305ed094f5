package faultfs

import (
	"io"
	"io/fs"
	"path"

	"wvbatch/internal/fs/vfs"
)

type dir struct {
	node
	inner vfs.Dir
}

func (d *dir) entry(op Op, name string) Call { return Call{Op: op, Path: path.Join(d.path, name)} }

func (d *dir) between(op Op, name string, to vfs.Dir, toName string, method func(string, vfs.Dir, string) error) error {
	target := to.(*dir)
	call := Call{op, path.Join(d.path, name), path.Join(target.path, toName)}
	return d.hook.do(call, func() error { return method(name, target.inner, toName) })
}

func (d *dir) Stat(name string) (vfs.Info, error) {
	return get(d.hook, d.entry(Stat, name), func() (vfs.Info, error) { return d.inner.Stat(name) })
}

func (d *dir) Names() ([]string, error) { return get(d.hook, d.own(Names), d.inner.Names) }

func (d *dir) OpenDir(name string) (vfs.Dir, error) {
	return d.hook.openDir(d.entry(OpenDir, name), func() (vfs.Dir, error) { return d.inner.OpenDir(name) })
}

func (d *dir) OpenView(name string) (vfs.View, error) { return d.OpenDir(name) }

func (d *dir) Open(name string) (io.ReadCloser, error) {
	call := d.entry(Open, name)
	inner, err := get(d.hook, call, func() (io.ReadCloser, error) { return d.inner.Open(name) })
	if err != nil {
		return nil, err
	}
	return &reader{d.hook, call.Path, inner}, nil
}

func (d *dir) Readlink(name string) (string, error) {
	return get(d.hook, d.entry(Readlink, name), func() (string, error) { return d.inner.Readlink(name) })
}

func (d *dir) Attributes(name string) (vfs.Attributes, error) {
	return get(d.hook, d.entry(Attributes, name), func() (vfs.Attributes, error) { return d.inner.Attributes(name) })
}

func (d *dir) Locked(name string) (bool, error) {
	return get(d.hook, d.entry(Locked, name), func() (bool, error) { return d.inner.Locked(name) })
}

func (d *dir) Symlink(target, name string, owner *vfs.Owner) error {
	return d.hook.do(d.entry(Symlink, name), func() error { return d.inner.Symlink(target, name, owner) })
}

func (d *dir) Exchange(name string, with vfs.Dir, withName string) error {
	return d.between(Exchange, name, with, withName, d.inner.Exchange)
}

func (d *dir) SetModTime(time int64) error {
	return d.hook.do(d.own(SetModTime), func() error { return d.inner.SetModTime(time) })
}

func (d *dir) SyncFile(name string) error {
	var lose func()
	if simulated, ok := d.inner.(interface{ FailSyncFile(string) }); ok {
		lose = func() { simulated.FailSyncFile(name) }
	}
	return d.hook.sync(d.entry(SyncFile, name), func() error { return d.inner.SyncFile(name) }, lose)
}

func (d *dir) Writable() error { return d.hook.do(d.own(Writable), d.inner.Writable) }

func (d *dir) Create(name string, mode fs.FileMode) (vfs.File, error) {
	return d.hook.openFile(d.entry(Create, name), func() (vfs.File, error) { return d.inner.Create(name, mode) })
}

func (d *dir) Mkdir(name string) error {
	return d.hook.do(d.entry(Mkdir, name), func() error { return d.inner.Mkdir(name) })
}

func (d *dir) Link(name string, to vfs.Dir, toName string) error {
	return d.between(Link, name, to, toName, d.inner.Link)
}

func (d *dir) Rename(name string, to vfs.Dir, toName string) error {
	return d.between(Rename, name, to, toName, d.inner.Rename)
}

func (d *dir) RenameNew(name string, to vfs.Dir, toName string) error {
	return d.between(RenameNew, name, to, toName, d.inner.RenameNew)
}

func (d *dir) Remove(name string) error {
	return d.hook.do(d.entry(Remove, name), func() error { return d.inner.Remove(name) })
}

func (d *dir) RemoveDir(name string) error {
	return d.hook.do(d.entry(RemoveDir, name), func() error { return d.inner.RemoveDir(name) })
}

func (d *dir) Lock(name string) (vfs.File, error) {
	return d.hook.openFile(d.entry(Lock, name), func() (vfs.File, error) { return d.inner.Lock(name) })
}

func (d *dir) Flush() error { return d.hook.sync(d.own(Flush), d.inner.Flush, nil) }

func (d *dir) Traits() vfs.Traits { return d.inner.Traits() }

func (d *dir) SyncAll() error {
	var lose func()
	if simulated, ok := d.inner.(interface{ FailSyncAll() }); ok {
		lose = simulated.FailSyncAll
	}
	return d.hook.sync(d.own(SyncAll), d.inner.SyncAll, lose)
}
