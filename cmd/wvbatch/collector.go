package main

import (
	"runtime"
	"runtime/debug"
)

var ballast []byte //nolint:unused // Only its size counts.

// paceCollector lets a short command end without a collection. After the first one, the
// heap grows by half between them, plus half of a ballast that is never touched. Otherwise
// a small heap would be collected all the time, and a large one would double.
func paceCollector() {
	const firstAt16MiB, later = 400, 50
	debug.SetGCPercent(firstAt16MiB)
	runtime.AddCleanup(new([64]byte), func(struct{}) {
		if chosen := debug.SetGCPercent(later); chosen != firstAt16MiB {
			debug.SetGCPercent(chosen) // the command has set its own
		}
		ballast = make([]byte, 32<<20)
	}, struct{}{})
}
