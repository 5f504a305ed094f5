package state

import (
	"errors"
	"fmt"
	"io/fs"

	"wvbatch/internal/fs/tree"
	"wvbatch/internal/fs/vfs"
)

// Metadata is what a file or directory has besides its contents.
type Metadata struct {
	Mode fs.FileMode
	// Owner is set as far as the process may. It is nil for the process's own.
	Owner *vfs.Owner
	// Attributes are nil to leave whatever the directory passes on.
	Attributes vfs.Attributes

	// guardsGroup keeps the rights of a group that cannot be set from going to another.
	guardsGroup bool
}

// plainFile is the metadata of a file of our own.
var plainFile = Metadata{Mode: 0o644}

// metadataOf returns all that a copy of an entry must get.
func metadataOf(dir vfs.View, name string, info vfs.Info) (m Metadata, err error) {
	m = Metadata{Mode: tree.ModeOf(info), Owner: &info.Owner}
	if m.Mode != tree.LinkMode {
		m.Attributes, err = dir.Attributes(name)
	}
	if m.Attributes == nil {
		m.Attributes = vfs.Attributes{}
	}
	return m, err
}

// ErrAttributeLost says that a new file cannot have the extended attributes of an old one.
var ErrAttributeLost = errors.New("its ACL or another extended attribute cannot be kept")

// achieved is what a filesystem kept of a mode and an owner.
type achieved struct {
	mode  fs.FileMode
	owner vfs.Owner
}

// setOn makes only the calls that change something. After [ErrAttributeLost], all
// else is set.
func (m Metadata) setOn(node vfs.Node, stat func() (vfs.Info, error)) (achieved, error) {
	info, err := stat()
	if err != nil {
		return achieved{}, err
	}
	// The owner comes first, because changing it clears the set-ID bits and capabilities.
	if m.Owner != nil && info.Owner != *m.Owner {
		m, err = m.setOwner(node, &info)
		if err != nil {
			return achieved{}, err
		}
	}
	var lost error
	if m.Attributes != nil {
		err = node.SetAttributes(m.Attributes)
		if vfs.NotAllowed(err) {
			lost = fmt.Errorf("%w: %w", ErrAttributeLost, err)
		} else if err != nil {
			return achieved{}, err
		}
		info, err = stat() // an ACL sets the mode
		if err != nil {
			return achieved{}, err
		}
	}
	if info.Permissions() != m.Mode {
		if err := node.Chmod(m.Mode); err != nil {
			return achieved{}, err
		}
		info, err = stat()
		if err != nil {
			return achieved{}, err
		}
	}
	return achieved{info.Permissions(), info.Owner}, lost
}

// setOwner returns the metadata without the rights that would go to the wrong people.
func (m Metadata) setOwner(node vfs.Node, info *vfs.Info) (Metadata, error) {
	err := node.Chown(*m.Owner)
	if err == nil {
		info.Owner = *m.Owner
	}
	if !vfs.NotAllowed(err) {
		return m, err
	}
	m.Mode &^= fs.ModeSetuid
	if err := node.Chown(vfs.Owner{UID: -1, GID: m.Owner.GID}); !vfs.NotAllowed(err) {
		return m, err
	}
	m.Mode &^= fs.ModeSetgid
	if m.guardsGroup && info.Owner.GID != m.Owner.GID {
		m.Attributes, m.Mode = m.Attributes.WithoutGroupRights(m.Mode)
	}
	return m, nil
}
