package faultfs

import (
	"io/fs"
	"path"

	"wvbatch/internal/vfs"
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

func (d *dir) Open(name string) (vfs.File, error) {
	return d.hook.openFile(d.entry(Open, name), func() (vfs.File, error) { return d.inner.Open(name) })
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

func (d *dir) Flush() error { return d.sync(Flush, d.inner.Flush, nil) }

func (d *dir) CanSyncAll() bool { return d.inner.CanSyncAll() }

func (d *dir) SyncAll() error {
	var lose func()
	if simulated, ok := d.inner.(interface{ FailSyncAll() }); ok {
		lose = simulated.FailSyncAll
	}
	return d.sync(SyncAll, d.inner.SyncAll, lose)
}
