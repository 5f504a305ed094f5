//go:build unix

package proc

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"
	"time"
)

func TestStreams(t *testing.T) {
	input := strings.Repeat("0123456789", 100_000)
	var output, log bytes.Buffer
	err := Command{Shell: "cat; echo oh >&2; exit 4", Stdin: strings.NewReader(input), Stdout: &output, Log: &log}.Run(t.Context())
	failure, ok := errors.AsType[*Error](err)
	if !ok || failure.ExitCode != 4 || failure.Output != "oh" || log.String() != "oh\n" || output.String() != input {
		t.Errorf("got %v, the log %q and %d bytes", err, &log, output.Len())
	}
	if err := (Command{Args: []string{"true"}, Stdin: strings.NewReader(input)}).Run(t.Context()); err != nil {
		t.Errorf("unread input: %v", err)
	}
	if err := (Command{Args: []string{"cat"}, Stdin: iotest.ErrReader(io.ErrNoProgress)}).Run(t.Context()); !errors.Is(err, io.ErrNoProgress) {
		t.Errorf("input that was cut short: %v", err)
	}
	if err := (Command{Args: []string{"wvbatch-no-such-program"}}).Run(t.Context()); !errors.Is(err, exec.ErrNotFound) {
		t.Errorf("a missing program: %v", err)
	}
}

func TestOnlyGitSeesTokens(t *testing.T) {
	for _, name := range []string{"GH_TOKEN", "GITHUB_TOKEN", "GITLAB_TOKEN", "GITEA_TOKEN"} {
		t.Setenv(name, "s3cret")
	}
	t.Setenv("UNWANTED", "s3cret")
	for git, want := range map[bool]int{false: 0, true: 4} {
		var output strings.Builder
		err := Command{Args: []string{"env"}, Unset: []string{"UNWANTED"}, Git: git, Stdout: &output}.Run(t.Context())
		if got := strings.Count(output.String(), "s3cret"); err != nil || got != want {
			t.Errorf("git %v: %d secrets, want %d (%v)", git, got, want, err)
		}
	}
}

func TestServer(t *testing.T) {
	p, err := Command{Shell: `echo ready >&2; read -r line; echo "got $line"; sleep 600`}.Start()
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	_, _ = io.WriteString(p, "hello\n")
	replies := bufio.NewReader(p)
	if reply, _ := replies.ReadString('\n'); reply != "got hello\n" {
		t.Errorf("the reply is %q", reply)
	}
	if p.Stop(0) || p.Err() == nil || p.Tail.String() != "ready" {
		t.Errorf("after Stop: %v, %q", p.Err(), p.Tail.String())
	}
	if _, err := replies.ReadByte(); !errors.Is(err, io.EOF) {
		t.Errorf("reading after the end: %v", err)
	}
}

func TestAKillWarnsGitAndRemovesScratchFiles(t *testing.T) {
	if dir := os.Getenv("PROC_TEST_DIR"); dir != "" {
		RemoveOnKill(filepath.Join(dir, "kept"))()
		RemoveOnKill(filepath.Join(dir, "a $scratch dir "))
		script := `(trap 'rm lock; exit' TERM; exec 3>alive; seq 100000; echo >&3; sleep 600 & wait) & wait`
		t.Fatal(Command{Shell: script, Dir: dir, Git: true}.Run(t.Context()))
	}
	victim, root := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$"), ""
	watch(t, func(dir string) {
		root, victim.Env = dir, append(os.Environ(), "PROC_TEST_DIR="+dir)
		err := errors.Join(os.WriteFile(dir+"/lock", nil, 0o600), os.Mkdir(dir+"/kept", 0o700), os.MkdirAll(dir+"/a $scratch dir /x", 0o700), victim.Start())
		if err != nil {
			t.Fatal(err)
		}
	}, func() {
		_ = victim.Process.Kill()
		_ = victim.Wait()
	})
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		left, _ := os.ReadDir(root)
		if len(left) == 2 && left[1].Name() == "kept" {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("left: %v", left)
		}
	}
}

func TestDaemonsCanBeKilledToo(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs /proc")
	}
	// The command ends only once the daemon has left its session.
	const script = `exec 3>alive; setsid sh -c "touch left; exec sleep 600" & until [ -e left ]; do sleep 0.01; done; seq 100000; echo >&3`
	if dir := os.Getenv("PROC_TEST_DIR"); dir != "" {
		t.Fatal(Command{Shell: script + "; wait", Dir: dir, KillDaemons: true}.Run(t.Context()))
	}
	done := make(chan error)
	watch(t, func(dir string) {
		go func() { done <- Command{Shell: script, Dir: dir, KillDaemons: true}.Run(t.Context()) }()
	}, func() {})
	if err := <-done; err != nil {
		t.Error(err)
	}
	watchKilled(t)
}
