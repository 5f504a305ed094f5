//go:build !unix

package giteaserver

import "os/exec"

func dropRoot(*exec.Cmd, ...string) error { return nil }
