package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"wvbatch/bench/internal/figures"
	"wvbatch/bench/internal/workload"
	"wvbatch/internal/digest"
)

// A lab is the scratch space of a run, with what has been built in it.
type lab struct {
	module  string // the repository
	scratch string
	corpus  *workload.Corpus
	mounts  bool // it may mount filesystems

	inputDir  string
	staged    map[*input]*staged
	described []figures.Input

	programs map[string]string // by package
	nodes    []*nodeWorker
	noNode   error
}

// newLab takes its real code from a directory below Go's own source tree.
func newLab(ctx context.Context, corpus string) (*lab, error) {
	l := &lab{staged: map[*input]*staged{}, programs: map[string]string{}}
	var err error
	l.module, err = findModule(ctx)
	if err != nil {
		return nil, err
	}
	goroot, err := output(exec.CommandContext(ctx, "go", "env", "GOROOT"))
	if err != nil {
		return nil, err
	}
	l.corpus, err = workload.ReadCorpus(os.DirFS(filepath.Join(goroot, "src", corpus)))
	if err != nil {
		return nil, fmt.Errorf("reading Go's source tree in %s: %w", goroot, err)
	}
	l.scratch, err = os.MkdirTemp("", "wvbatch-bench-")
	if err != nil {
		return nil, err
	}
	l.inputDir = filepath.Join(l.scratch, "inputs")
	return l, nil
}

func findModule(ctx context.Context) (string, error) {
	dir, err := output(exec.CommandContext(ctx, "go", "list", "-f", "{{.Module.Dir}}", "wvbatch/bench"))
	if err != nil {
		return "", fmt.Errorf("run this inside the wvbatch repository: %w", err)
	}
	return dir, nil
}

func (l *lab) close() {
	for _, worker := range l.nodes {
		worker.close()
	}
	if err := errors.Join(l.keepOnly(nil), os.RemoveAll(l.scratch)); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
	}
}

// build compiles a package of the repository as a release is compiled, once.
func (l *lab) build(ctx context.Context, pkg string) (string, error) {
	if program, built := l.programs[pkg]; built {
		return program, nil
	}
	program := filepath.Join(l.scratch, "bin", filepath.Base(pkg))
	if runtime.GOOS == "windows" {
		program += ".exe"
	}
	cmd := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", program, "./"+pkg)
	cmd.Dir = l.module
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if _, err := output(cmd); err != nil {
		return "", err
	}
	l.programs[pkg] = program
	return program, nil
}

// environ keeps the user's git settings, any enclosing repository and the
// locale from changing what a peer does. The C locale is grep's and sed's fastest.
func (l *lab) environ() []string {
	return append(os.Environ(), "LC_ALL=C", "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CEILING_DIRECTORIES="+l.inputDir)
}

// need returns a skip unless all the programs are installed.
func need(programs ...string) error {
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			return skip(program + " is not installed")
		}
	}
	return nil
}

// output runs a command that is not measured, and returns what it printed.
func output(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w: %.400q", filepath.Base(cmd.Path), err, bytes.TrimSpace(stderr.Bytes()))
	}
	return strings.TrimSpace(string(stdout)), nil
}

// describeMachine leaves out what this system cannot tell.
func (l *lab) describeMachine(ctx context.Context) []figures.Fact {
	var facts []figures.Fact
	add := func(name, value string) {
		if value != "" {
			facts = append(facts, figures.Fact{Name: name, Value: value})
		}
	}
	ask := func(program string, args ...string) string {
		answer, _ := output(exec.CommandContext(ctx, program, args...))
		return answer
	}
	add("Date", time.Now().UTC().Format(time.DateOnly))
	add("Commit", ask("git", "-C", l.module, "describe", "--always", "--dirty"))
	add("Processor", procValue("cpuinfo", "model name"))
	batch, single := digest.Path()
	add("SHA instructions", strconv.FormatBool(single))
	add("Batch hashing", batch)
	add("Cores", strconv.Itoa(cores))
	add("Memory", procValue("meminfo", "MemTotal"))
	add("System", strings.TrimSpace(runtime.GOOS+"/"+runtime.GOARCH+" "+ask("uname", "-r")))
	add("Filesystem", ask("findmnt", "--noheadings", "--first-only", "--output", "FSTYPE", "--target", l.scratch))
	add("Go", runtime.Version())
	add("Node.js", ask("node", "--version"))
	add("git", strings.TrimPrefix(ask("git", "--version"), "git version "))
	return facts
}

func procValue(file, name string) string {
	text, _ := os.ReadFile(filepath.Join("/proc", file))
	for line := range strings.Lines(string(text)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}
