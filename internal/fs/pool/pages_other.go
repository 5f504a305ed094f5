//go:build !linux

package pool

func askForLargePages([]byte) {}
