//go:build unix

package verify

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

func shell(command string) *exec.Cmd { return exec.Command("/bin/sh", "-c", "--", command) }

// watchdogScript cleans up if wvbatch is killed: its input ends only then.
const watchdogScript = `
if read -r leader; then
	read -r _
	kill -s KILL -- "-$leader"
	pkill -KILL -s "$leader"
fi
rm -f -- "$1"`

// group is a command and all that it starts: a session, which also leaves it
// no terminal to prompt on. Only a process that starts another session escapes.
type group struct {
	leader   int
	watchdog *exec.Cmd
	lifeline io.WriteCloser
}

// startGroup starts cmd. Should wvbatch die, the group is killed and the
// scratch file removed.
func startGroup(cmd *exec.Cmd, scratch string) (*group, error) {
	g := &group{watchdog: exec.Command("/bin/sh", "-c", watchdogScript, "wvbatch-watchdog", scratch)}
	// In a session of its own, the watchdog outlives a signal to our process group.
	g.watchdog.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	var err error
	if g.lifeline, err = g.watchdog.StdinPipe(); err != nil {
		return nil, err
	}
	if err := g.watchdog.Start(); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		g.dismissWatchdog()
		return nil, err
	}
	g.leader = cmd.Process.Pid
	fmt.Fprintln(g.lifeline, g.leader)
	return g, nil
}

// terminate asks the processes to end.
func (g *group) terminate() { g.signal(unix.SIGTERM) }

// close kills what is left.
func (g *group) close() {
	g.signal(unix.SIGKILL)
	g.dismissWatchdog()
}

func (g *group) dismissWatchdog() {
	_ = g.watchdog.Process.Kill()
	_ = g.watchdog.Wait()
}

func (g *group) signal(signal syscall.Signal) {
	_ = unix.Kill(-g.leader, signal)
	// Programs such as timeout and ninja make process groups of their own. Where
	// there is a /proc, they can be found by their session.
	processes, _ := os.ReadDir("/proc")
	for _, process := range processes {
		pid, err := strconv.Atoi(process.Name())
		if err != nil {
			continue
		}
		if session, err := unix.Getsid(pid); err != nil || session != g.leader {
			continue
		}
		if other, err := unix.Getpgid(pid); err == nil && other != g.leader {
			_ = unix.Kill(-other, signal)
		}
	}
}
