//go:build unix && !linux

package spool

// unnamed is not available: a spool has a name until it is unlinked, at once.
const unnamed = 0
