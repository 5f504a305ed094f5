//go:build unix

package giteaserver

import (
	"os"
	"os/exec"
	"syscall"
)

// dropRoot gives the command and its files to "nobody", since Gitea refuses to run as root.
func dropRoot(cmd *exec.Cmd, files ...string) error {
	const nobody = 65534
	if os.Geteuid() != 0 {
		return nil
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	for _, file := range files {
		if err := os.Chown(file, nobody, nobody); err != nil {
			return err
		}
	}
	return nil
}
