package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// watchSignals returns a context that ends when the user asks to stop. Asking
// again ends the process at once, which recovery makes safe.
func watchSignals() context.Context {
	// A closed standard output must be a failed write, not the end of the process
	// in the middle of a transaction. Ignoring the signal would pass to children.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	stopping := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		stopping = append(stopping, syscall.SIGHUP)
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, stopping...)
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		<-signals
		cancel()
		// Wrappers such as timeout send one request twice, to the process and to its group.
		for first := time.Now(); time.Since(first) < time.Second; {
			<-signals
		}
		os.Exit(exitInterrupted)
	}()
	return ctx
}
