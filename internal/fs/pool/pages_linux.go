package pool

import "golang.org/x/sys/unix"

// askForLargePages serves a buffer that is about to be filled. A fault for each
// small page would take longer than the read itself.
func askForLargePages(buffer []byte) { _ = unix.Madvise(buffer, unix.MADV_HUGEPAGE) }
