package vfs

import (
	"encoding/binary"
	"io"
	"io/fs"
	"maps"
)

// Attributes are the extended attributes of a file or directory, by name. On Linux
// the access control list (ACL) is among them.
type Attributes map[string]string

// AttributesOf is [View.Attributes] for a file that the view has opened. It saves
// opening that again, where it can.
func AttributesOf(dir View, name string, open io.Reader) (Attributes, error) {
	if file, ok := open.(interface{ attributes() (Attributes, error) }); ok {
		return file.attributes()
	}
	return dir.Attributes(name)
}

const (
	accessACL  = "system.posix_acl_access"
	defaultACL = "system.posix_acl_default"
)

// Linux stores an ACL as a version, and then a tag, permissions and an ID for each entry.
const (
	aclHeaderSize = 4
	aclEntrySize  = 8

	tagOwner  = 0x01
	tagGroup  = 0x04
	tagOthers = 0x20
)

// Inherited returns what a new file gets in a directory that has these attributes,
// or nil for nothing.
func (a Attributes) Inherited() Attributes {
	if acl, found := a[defaultACL]; found {
		return Attributes{accessACL: acl}
	}
	return nil
}

// KeepsSomeOut reports whether the ACL denies some user or group the reading that it
// allows to everyone else. Without the ACL, they would gain that.
func (a Attributes) KeepsSomeOut() bool {
	acl := []byte(a[accessACL])
	allowedToAll := byte(0o7)
	allowedToOthers := byte(0)
	for at := aclHeaderSize; at+aclEntrySize <= len(acl); at += aclEntrySize {
		switch permissions := acl[at+2]; binary.LittleEndian.Uint16(acl[at:]) {
		case tagOwner:
		case tagOthers:
			allowedToOthers = permissions
		default:
			allowedToAll &= permissions
		}
	}
	const read = 0o4
	return allowedToOthers&^allowedToAll&read != 0
}

// WithoutGroupRights returns attributes and a mode by which the owning group may do
// no more than everyone else.
func (a Attributes) WithoutGroupRights(mode fs.FileMode) (Attributes, fs.FileMode) {
	others := mode & 0o007
	acl := []byte(a[accessACL])
	if len(acl) == 0 {
		return a, mode &^ (0o070 &^ (others << 3))
	}
	// With an ACL, the mode's group bits are the mask, which the named users need.
	for at := aclHeaderSize; at+aclEntrySize <= len(acl); at += aclEntrySize {
		if binary.LittleEndian.Uint16(acl[at:]) == tagGroup {
			acl[at+2] &= byte(others)
		}
	}
	narrowed := maps.Clone(a)
	narrowed[accessACL] = string(acl)
	return narrowed, mode
}
