//go:build !unix

package produce

import (
	"io/fs"
	"os"
)

const openFlags = os.O_RDONLY

// There is nothing to go by here, which leaves these checks to apply.

func identity(fs.FileInfo) (device, links uint64) { return 0, 1 }

func writable(string) bool { return true }
