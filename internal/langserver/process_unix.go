//go:build unix

package langserver

import (
	"os"
	"os/exec"
	"syscall"
)

// ownGroup lets killGroup reach the server's children too.
func ownGroup(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

func killGroup(leader *os.Process) {
	_ = syscall.Kill(-leader.Pid, syscall.SIGKILL) // fails when none is left
}
