//go:build linux || darwin

package vfs

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// systemsOwn are kept by the system for each file, and say nothing true of another.
var systemsOwn = []string{"security.ima", "security.evm", "com.apple.provenance", "com.apple.macl", "com.apple.decmpfs"}

func (d *dir) Attributes(name string) (Attributes, error) {
	if name == "." {
		return d.attributes()
	}
	f, err := d.open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.attributes()
}

func (d *descriptor) attributes() (Attributes, error) {
	names, err := whole(func(buffer []byte) (int, error) { return unix.Flistxattr(d.fd(), buffer) })
	hasNone := err == nil && names == ""
	if errors.Is(err, errors.ErrUnsupported) || hasNone {
		return nil, nil
	}
	if err != nil {
		return nil, failure("list the attributes of", d.name, err)
	}
	found := Attributes{}
	for name := range strings.SplitSeq(strings.TrimSuffix(names, "\x00"), "\x00") {
		if slices.Contains(systemsOwn, name) {
			continue
		}
		found[name], err = whole(func(buffer []byte) (int, error) { return unix.Fgetxattr(d.fd(), name, buffer) })
		if err != nil {
			return nil, failure("read the attribute "+name+" of", d.name, err)
		}
	}
	return found, nil
}

// whole asks for a size first, which is the only call for most files.
func whole(get func(buffer []byte) (int, error)) (string, error) {
	var buffer []byte
	for {
		size, err := get(buffer)
		switch {
		case errors.Is(err, unix.EINTR), errors.Is(err, unix.ERANGE) && buffer != nil: // it has grown
			buffer = nil
		case err != nil:
			return "", err
		case size <= len(buffer):
			return string(buffer[:size]), nil
		default:
			buffer = make([]byte, size)
		}
	}
}

func (d *descriptor) SetAttributes(want Attributes) error {
	have, err := d.attributes()
	if err != nil {
		return err
	}
	var failures []error
	// The ACL comes after the user's own attributes, since it may take the right to write those.
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(want))) {
		// A security label may be set only by a privilege, even to what it is.
		if value, found := have[name]; !found || value != want[name] {
			err := retry(func() error { return unix.Fsetxattr(d.fd(), name, []byte(want[name]), 0) })
			failures = append(failures, failure("set the attribute "+name+" of", d.name, err))
		}
	}
	for _, name := range []string{accessACL, defaultACL} {
		if have[name] != "" && want[name] == "" {
			failures = append(failures, failure("remove the ACL of", d.name, retry(func() error { return unix.Fremovexattr(d.fd(), name) })))
		}
	}
	return errors.Join(failures...)
}
