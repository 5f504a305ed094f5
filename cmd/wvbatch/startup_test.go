package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// Every command pays for the initialisation of every package. Allocations stand
// in for time, which a test cannot measure on a busy machine.
func TestPackagesDoNoWorkAtStartUp(t *testing.T) {
	const mostBytes = 8 << 10
	cmd := exec.Command("wvbatch", "--version")
	cmd.Env = append(os.Environ(), "GODEBUG=inittrace=1")
	trace, err := cmd.CombinedOutput()
	noError(t, err)
	packages := 0
	for line := range strings.Lines(string(trace)) {
		var name string
		var start, clock float64
		var bytes int
		if _, err := fmt.Sscanf(line, "init %s @%f ms, %f ms clock, %d bytes", &name, &start, &clock, &bytes); err != nil {
			continue
		}
		// In this binary the command's package includes the variables of its tests.
		isOfTests := name == "wvbatch/cmd/wvbatch" || strings.HasSuffix(name, "test")
		packages++
		if strings.HasPrefix(name, "wvbatch/") && !isOfTests && bytes > mostBytes {
			t.Errorf("%s allocates %d bytes at start-up; put its patterns and tables behind sync.OnceValue", name, bytes)
		}
	}
	if packages == 0 {
		t.Errorf("the trace names no package:\n%s", trace)
	}
}
