//go:build unix

package proc

import (
	"bytes"
	"crypto/rand"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func shell(command string) *exec.Cmd { return exec.Command("/bin/sh", "-c", "--", command) }

// group is a command and all that it starts: a session, which also leaves it
// no terminal to prompt on.
type group struct {
	leader  int
	git     bool
	mark    string // in the environment of its daemons, if they are to be killed
	unwatch func()
}

func startGroup(cmd *exec.Cmd, c Command) (*group, error) {
	watchdog, err := theWatchdog()
	if err != nil {
		return nil, err
	}
	kind, signal := watchKill, unix.SIGKILL
	if c.Git {
		kind, signal = watchTerminate, unix.SIGTERM
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	signalOnOurDeath(cmd.SysProcAttr, signal)
	g := &group{git: c.Git}
	if c.KillDaemons {
		// The name is the unique part, so that a nested wvbatch keeps our mark too.
		g.mark = "WVBATCH_COMMAND_" + rand.Text() + "=1"
		cmd.Env = append(cmd.Env, g.mark)
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	g.leader = cmd.Process.Pid
	g.unwatch = watchdog.watch(kind, cmd.Process.Pid, g.mark)
	return g, nil
}

// terminate asks the processes to end.
func (g *group) terminate() { g.signal(unix.SIGTERM) }

// close kills what is left.
func (g *group) close() {
	if g.git {
		// Git's helpers stay in its process group, and may be removing their locks.
		if unix.Kill(-g.leader, unix.SIGTERM) == nil {
			g.awaitEnd()
		}
	} else {
		g.signal(unix.SIGKILL)
	}
	for round := 0; g.mark != "" && round < 100 && killMarked(g.mark); round++ {
		time.Sleep(time.Millisecond) // one may have forked meanwhile
	}
	g.unwatch()
}

// killMarked reports whether it found a process with this entry in its environment.
func killMarked(mark string) (found bool) {
	for _, pid := range processes() {
		env, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
		if bytes.Contains(env, []byte(mark)) && unix.Kill(pid, unix.SIGKILL) == nil {
			found = true
		}
	}
	return found
}

// processes lists none where there is no /proc.
func processes() (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// awaitEnd gives the process group a moment to end, and then kills it.
func (g *group) awaitEnd() {
	for pause := time.Millisecond; pause < grace/4; pause *= 2 {
		time.Sleep(pause)
		if unix.Kill(-g.leader, 0) != nil {
			return
		}
	}
	_ = unix.Kill(-g.leader, unix.SIGKILL)
}

func (g *group) signal(signal syscall.Signal) {
	_ = unix.Kill(-g.leader, signal)
	// Programs such as timeout and ninja make process groups of their own. Where
	// there is a /proc, they can be found by their session.
	for _, pid := range processes() {
		if session, err := unix.Getsid(pid); err != nil || session != g.leader {
			continue
		}
		if other, err := unix.Getpgid(pid); err == nil && other != g.leader {
			_ = unix.Kill(-other, signal)
		}
	}
}
