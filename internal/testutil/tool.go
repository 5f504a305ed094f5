package testutil

import (
	"os"
	"os/exec"
	"testing"
)

// Need returns the path of a program. Without it, the test ends as by [Lacks].
func Need(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		Lacks(t, program)
	}
	return path
}

// Lacks skips a test that cannot run without something. It fails the test where
// WVBATCH_REQUIRE_TOOLS is set, so that CI cannot pass by skipping.
func Lacks(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("WVBATCH_REQUIRE_TOOLS") != "" {
		t.Fatalf("this test needs %s", what)
	}
	t.Skipf("this test needs %s, which .ci/run has", what)
}
