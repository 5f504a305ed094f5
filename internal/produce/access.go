package produce

import (
	"io/fs"
	"strings"
)

const othersMayRead = 0o004

// Openness returns the mode of an entry, but closed to others if its ACL keeps some
// of them out.
func (t *Tree) Openness(path string) (mode fs.FileMode, err error) {
	err = t.visit(path, func(e entry) error {
		mode = e.info.Mode
		isSpecial := !mode.IsRegular() && !mode.IsDir()
		if mode&othersMayRead == 0 || isSpecial {
			return nil
		}
		attributes, _ := e.dir.Attributes(e.name) // where the ACL cannot be read, the mode has to do
		if attributes.KeepsSomeOut() {
			mode &^= othersMayRead
		}
		return nil
	})
	return mode, err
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
