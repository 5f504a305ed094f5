//go:build !unix

package forgetest

import "os/exec"

func dropRoot(*exec.Cmd, ...string) error { return nil }
