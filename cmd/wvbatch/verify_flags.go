package main

import (
	"time"

	"github.com/spf13/cobra"

	"wvbatch/internal/proc"
)

// verifyFlags are --verify and --verify-timeout.
type verifyFlags struct {
	command string
	timeout time.Duration
}

func (f *verifyFlags) register(cmd *cobra.Command, usage string) {
	cmd.Flags().StringVar(&f.command, "verify", "", usage)
	cmd.Flags().DurationVar(&f.timeout, "verify-timeout", 10*time.Minute, "fail a --verify command after this long; 0 for never")
}

// verifier returns nil without --verify.
func (f *verifyFlags) verifier(cmd *cobra.Command, workers int) (*proc.Verifier, error) {
	// An empty value, as from an unset variable, must not turn a safeguard off.
	switch verifying := cmd.Flags().Changed("verify"); {
	case verifying && isBlank(f.command):
		return nil, usageErrorf("--verify is empty; give a command, or leave the flag out")
	case f.timeout < 0:
		return nil, usageErrorf("--verify-timeout cannot be negative")
	case verifying:
		return proc.NewVerifier(f.command, f.timeout, workers), nil
	case cmd.Flags().Changed("verify-timeout"):
		return nil, usageErrorf("--verify-timeout needs --verify")
	}
	return nil, nil
}
