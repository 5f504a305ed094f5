package simfs

import (
	"net/url"
	"syscall"

	"wvbatch/internal/fs/vfs"
)

func (d *dir) Attributes(name string) (found vfs.Attributes, err error) {
	err = d.with("list the attributes of", name, func(n *inode) syscall.Errno {
		values, _ := url.ParseQuery(n.live.attributes) // a test's mistake shows as a missing one
		found = vfs.Attributes{}
		for name := range values {
			found[name] = values.Get(name)
		}
		return ok
	})
	return found, err
}

// SetAttributes gives an ACL no meaning.
func (h *handle) SetAttributes(attributes vfs.Attributes) error {
	return h.call("set the attributes of", h.name, func() syscall.Errno {
		values, _ := url.ParseQuery(h.inode.live.attributes)
		for name, value := range attributes {
			values.Set(name, value)
		}
		h.inode.live.attributes = values.Encode()
		h.inode.changeTime = h.fs.now()
		return ok
	})
}
