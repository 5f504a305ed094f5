// Launch runs a command and writes its time, processor time, peak memory and
// exit status to a file:
//
//	launch RESULT COMMAND [ARGUMENT...]
//
// Linux starts a child's peak memory at its parent's. The harness holds whole
// source trees, so it measures through this small parent.
package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"time"
)

func main() {
	if err := launch(os.Args[1], os.Args[2], os.Args[3:]); err != nil {
		fmt.Fprintln(os.Stderr, "launch:", err)
		os.Exit(1)
	}
}

func launch(result, program string, args []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdin = os.Stdin
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr

	start := time.Now()
	err := cmd.Run()
	elapsed := time.Since(start)
	if cmd.ProcessState == nil {
		return err
	}
	state := cmd.ProcessState
	line := fmt.Sprintln(elapsed.Seconds(), (state.UserTime() + state.SystemTime()).Seconds(), peakBytes(state), state.ExitCode())
	return os.WriteFile(result, []byte(line), 0o644)
}
