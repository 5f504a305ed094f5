//go:build unix

package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"wvbatch/internal/testutil"
)

func TestMCPWithTheTypeScriptSDK(t *testing.T) {
	if testing.Short() {
		t.Skip("starts Node.js and a language server")
	}
	node := testutil.Need(t, "node")
	testutil.Need(t, "gopls")
	if _, err := os.Stat("testdata/mcp/node_modules"); err != nil {
		testutil.Lacks(t, "the MCP SDK")
	}
	if output, err := exec.Command(node, "testdata/mcp/client.test.js").CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestMCPRefusesWrongFlagsAndEndsWithItsInput(t *testing.T) {
	for flags, want := range map[string]string{
		"--root=": "--root is empty", "--root=missing": "missing", "--verify=": "--verify is empty",
		"--server='": "--server", "--token-lifetime=0": "more than 0", "--verify-timeout=1s": "needs --verify",
	} {
		cmd := exec.Command("wvbatch", "mcp", flags)
		if output, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != exitUsage || !strings.Contains(string(output), want) {
			t.Errorf("mcp %s: %v: %s", flags, cmd.ProcessState, output)
		}
	}
	if output, err := exec.Command("wvbatch", "mcp").CombinedOutput(); err != nil || len(output) > 0 {
		t.Errorf("without input: %v: %s", err, output)
	}
}
