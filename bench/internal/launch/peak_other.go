//go:build !unix

package main

import "os"

// peakBytes returns 0, which the harness reports as not measured.
func peakBytes(*os.ProcessState) int64 { return 0 }
