//go:build unix

package proc

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
)

// The kinds of thing that the watchdog cleans up.
const (
	watchKill      = 'k' // a session to kill, with the daemons that have a mark
	watchTerminate = 't' // a session to kill after a second's warning
	watchRemove    = 'r' // a path to remove
)

// watchdogScript keeps a set of entries, each a kind and a number. The line
// "+ENTRY TEXT" adds one and "-ENTRY " takes it away. Its input ends when
// wvbatch does, however that happens, and it then cleans up what is in the set.
const watchdogScript = `
live=' '
while IFS= read -r line; do
	entry=${line%% *} entry=${entry#?}
	case $line in
	+*) live="$live$entry "; eval "$entry=\${line#* }" ;;
	-*) live="${live%% $entry *} ${live#* $entry }"; unset "$entry" ;;
	esac
done
warned=
for entry in $live; do case $entry in
	k*) kill -s KILL -- "-${entry#k}"; pkill -KILL -s "${entry#k}"
		eval "mark=\$$entry"
		[ -z "$mark" ] || kill -s KILL $(grep -lF "$mark" /proc/[0-9]*/environ | cut -d/ -f3) ;;
	t*) kill -s TERM -- "-${entry#t}" && warned="$warned -${entry#t}" ;;
esac; done
for entry in $live; do case $entry in
	r*) eval "rm -rf -- \"\$$entry\"" ;;
esac; done
[ -z "$warned" ] || { sleep 1; kill -s KILL -- $warned; }`

// watchdog is one shell for the life of wvbatch, so that watching a command
// costs two short writes.
type watchdog struct {
	lifeline *os.File
	paths    atomic.Int64
}

var (
	watchdogMu      sync.Mutex
	startedWatchdog *watchdog
)

// theWatchdog starts the watchdog if it does not run yet.
func theWatchdog() (*watchdog, error) {
	watchdogMu.Lock()
	defer watchdogMu.Unlock()
	if startedWatchdog != nil {
		return startedWatchdog, nil
	}
	input, lifeline, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer input.Close()
	cmd := exec.Command("/bin/sh", "-c", watchdogScript, "wvbatch-watchdog")
	cmd.Stdin = input
	cmd.Dir = "/"
	cmd.Env = []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	// In a session of its own, it outlives a signal to our process group.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		lifeline.Close()
		return nil, err
	}
	startedWatchdog = &watchdog{lifeline: lifeline}
	return startedWatchdog, cmd.Process.Release()
}

func (w *watchdog) watch(kind rune, number int, text string) (unwatch func()) {
	fmt.Fprintf(w.lifeline, "+%c%d %s\n", kind, number, text)
	return sync.OnceFunc(func() { fmt.Fprintf(w.lifeline, "-%c%d \n", kind, number) })
}

// RemoveOnKill has a scratch file or directory removed if wvbatch ends before
// release is called. On Windows it does nothing.
func RemoveOnKill(path string) (release func()) {
	watchdog, err := theWatchdog()
	if err != nil || !filepath.IsAbs(path) || strings.Contains(path, "\n") {
		return func() {}
	}
	return watchdog.watch(watchRemove, int(watchdog.paths.Add(1)), path)
}
