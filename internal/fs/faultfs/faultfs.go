// Package faultfs wraps a filesystem so that a test sees every call first, and
// can fail it, drop it, or act just before it.
package faultfs

import (
	"io"
	"io/fs"
	"path"
	"syscall"

	"wvbatch/internal/fs/vfs"
)

// Op names a method.
type Op string

// The methods that can fail.
const (
	OpenRoot      Op = "OpenRoot"
	OpenDir       Op = "OpenDir"
	Open          Op = "Open"
	Stat          Op = "Stat"
	Names         Op = "Names"
	Writable      Op = "Writable"
	Readlink      Op = "Readlink"
	Locked        Op = "Locked"
	Symlink       Op = "Symlink"
	Exchange      Op = "Exchange"
	SetModTime    Op = "SetModTime"
	Read          Op = "Read"
	Close         Op = "Close"
	Create        Op = "Create"
	Mkdir         Op = "Mkdir"
	Link          Op = "Link"
	Rename        Op = "Rename"
	RenameNew     Op = "RenameNew"
	Remove        Op = "Remove"
	RemoveDir     Op = "RemoveDir"
	Lock          Op = "Lock"
	Write         Op = "Write"
	Chmod         Op = "Chmod"
	Chown         Op = "Chown"
	Attributes    Op = "Attributes"
	SetAttributes Op = "SetAttributes"
	SyncFile      Op = "SyncFile"
	SyncDir       Op = "SyncDir"
	SyncAll       Op = "SyncAll"
	Flush         Op = "Flush"
)

// Syncs reports whether the method makes something durable.
func (op Op) Syncs() bool { return op == SyncFile || op == SyncDir || op == SyncAll || op == Flush }

// Mutates reports whether the method can change what calls see.
func (op Op) Mutates() bool {
	switch op {
	case Create, Mkdir, Symlink, Link, Rename, RenameNew, Exchange, Remove, RemoveDir, Lock, Write, Chmod, Chown, SetAttributes:
		return true
	}
	return false
}

// Call is a call about to be made. Its paths hold the names that the
// directories had when they were opened.
type Call struct {
	Op       Op
	Path, To string
}

func (c Call) String() string {
	if c.To != "" {
		return string(c.Op) + " " + c.Path + " to " + c.To
	}
	return string(c.Op) + " " + c.Path
}

// Effect is how much of a call takes place.
type Effect int

// The effects. A Close always takes place.
const (
	Whole Effect = iota
	Half         // of a Write; nothing of any other call
	None
)

// Fault is what happens to a call. The zero value lets it through, and None
// without an Errno drops it silently, which suits only calls with no result.
type Fault struct {
	Effect Effect
	Errno  syscall.Errno
}

// Hook decides on a call. It is called from every goroutine that uses the
// filesystem.
type Hook func(Call) Fault

// Wrap puts a hook before every call to inner.
func Wrap(inner vfs.FS, hook Hook) vfs.FS { return &wrapper{inner, hook} }

type wrapper struct {
	inner vfs.FS
	hook  Hook
}

func (w *wrapper) OpenRoot(path string) (vfs.Dir, error) {
	return w.hook.openDir(Call{Op: OpenRoot, Path: path}, func() (vfs.Dir, error) { return w.inner.OpenRoot(path) })
}

func (w *wrapper) RealPath(path string) (string, error) { return w.inner.RealPath(path) }

func (f Fault) report(call Call, err error) error {
	if f.Errno != 0 {
		return vfs.NewError(string(call.Op), path.Base(call.Path), f.Errno)
	}
	return err
}

func (h Hook) do(call Call, body func() error) (err error) {
	fault := h(call)
	if fault.Effect == Whole {
		err = body()
	}
	return fault.report(call, err)
}

// get is do for a call with a result. When it fails after the call took place,
// the result is withheld, and closed if it can be.
func get[T any](h Hook, call Call, body func() (T, error)) (result T, err error) {
	err = h.do(call, func() (err error) {
		result, err = body()
		return err
	})
	if err == nil {
		return result, nil
	}
	if node, ok := any(result).(io.Closer); ok {
		node.Close()
	}
	return *new(T), err
}

func (h Hook) openDir(call Call, open func() (vfs.Dir, error)) (vfs.Dir, error) {
	inner, err := get(h, call, open)
	if err != nil {
		return nil, err
	}
	return &dir{node{h, inner, call.Path, SyncDir}, inner}, nil
}

func (h Hook) openFile(call Call, open func() (vfs.File, error)) (vfs.File, error) {
	inner, err := get(h, call, open)
	if err != nil {
		return nil, err
	}
	return &file{node{h, inner, call.Path, SyncFile}, inner}, nil
}

type node struct {
	hook   Hook
	node   vfs.Node
	path   string
	syncOp Op
}

func (n *node) own(op Op) Call { return Call{Op: op, Path: n.path} }

func (n *node) Chmod(mode fs.FileMode) error {
	return n.hook.do(n.own(Chmod), func() error { return n.node.Chmod(mode) })
}

func (n *node) Chown(owner vfs.Owner) error {
	return n.hook.do(n.own(Chown), func() error { return n.node.Chown(owner) })
}

func (n *node) SetAttributes(attributes vfs.Attributes) error {
	return n.hook.do(n.own(SetAttributes), func() error { return n.node.SetAttributes(attributes) })
}

// Sync tells a simulated file that its sync failed, which costs it its data.
func (n *node) Sync() error {
	var lose func()
	if simulated, ok := n.node.(interface{ FailSync() }); ok {
		lose = simulated.FailSync
	}
	return n.hook.sync(n.own(n.syncOp), n.node.Sync, lose)
}

func (h Hook) sync(call Call, sync func() error, lose func()) (err error) {
	fault := h(call)
	if fault.Effect == Whole {
		err = sync()
	} else if fault.Errno != 0 && lose != nil {
		lose()
	}
	return fault.report(call, err)
}

func (n *node) Close() error {
	fault := n.hook(n.own(Close))
	return fault.report(n.own(Close), n.node.Close())
}

type file struct {
	node
	inner vfs.File
}

type reader struct {
	hook  Hook
	path  string
	inner io.ReadCloser
}

func (r *reader) Read(p []byte) (int, error) {
	return get(r.hook, Call{Op: Read, Path: r.path}, func() (int, error) { return r.inner.Read(p) })
}

func (r *reader) Close() error {
	call := Call{Op: Close, Path: r.path}
	return r.hook(call).report(call, r.inner.Close())
}

func (f *file) Write(p []byte) (n int, err error) {
	fault := f.hook(f.own(Write))
	switch fault.Effect {
	case Whole:
		n, err = f.inner.Write(p)
	case Half:
		n, err = f.inner.Write(p[:len(p)/2])
	case None:
		if fault.Errno == 0 {
			n = len(p)
		}
	}
	return n, fault.report(f.own(Write), err)
}

func (f *file) Stat() (vfs.Info, error) { return get(f.hook, f.own(Stat), f.inner.Stat) }

func (f *file) StartSync() { f.inner.StartSync() }
