package pool

import "runtime/debug"

// Buffer returns an empty buffer for contents of some size. A huge one first gives the memory
// of earlier ones back, which the collector would do only afterwards.
func Buffer(size int64) []byte {
	const huge = 64 << 20
	if size >= huge {
		debug.FreeOSMemory()
	}
	buffer := make([]byte, size)
	if size > SmallFile {
		askForLargePages(buffer)
	}
	return buffer[:0]
}
