//go:build !unix

package langserver

import (
	"os"
	"os/exec"
)

func ownGroup(*exec.Cmd) {}

// killGroup kills the server alone. Its children see their input end.
func killGroup(leader *os.Process) {
	_ = leader.Kill() // fails when it has ended
}
