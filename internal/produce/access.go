package produce

import (
	"io/fs"
	"strings"
)

const othersMayRead = 0o004

// Openness returns the mode of a file or directory, but closed to others if its ACL
// keeps some of them out.
func (t *Tree) Openness(path string, info fs.FileInfo) fs.FileMode {
	mode := info.Mode()
	_ = t.visit(path, func(e entry) error { // where the ACL cannot be read, the mode has to do
		if attributes, _ := e.dir.Attributes(e.name); attributes.KeepsSomeOut() {
			mode &^= othersMayRead
		}
		return nil
	})
	return mode
}

// isGuarded reports whether a file has more to lose than a new one would get.
func isGuarded(e entry) bool {
	if !e.info.Mode.IsRegular() {
		return false
	}
	attributes, _ := e.dir.Attributes(e.name) // reading the file will fail too
	for name := range attributes {
		if !strings.HasPrefix(name, "security.") { // every file has such a label
			return true
		}
	}
	return e.info.Mode&othersMayRead == 0
}
