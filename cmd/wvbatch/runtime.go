package main

// How the command tunes Go's runtime. The library leaves that to its caller.

import (
	"os"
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

// spareProcessors keeps the workers busy while other goroutines wait for the disk. Each of
// those holds one of Go's processors until the runtime notices. Call it once the number of
// workers is settled.
func spareProcessors() {
	const spare = 4
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + spare)
	}
}
