package spool

import "golang.org/x/sys/unix"

// unnamed opens a file that never has a name, so that no kill can leave it behind.
const unnamed = unix.O_TMPFILE
