package main

// The contenders that are processes: wvbatch, git, grep and sed.

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/bytedance/sonic"

	"wvbatch/bench/internal/workload"
)

// cores is how many processes a peer may run at once.
var cores = runtime.GOMAXPROCS(0)

const wvbatchPackage = "cmd/wvbatch"

// A command is a way to run wvbatch on an input.
type command struct {
	verb   string
	flags  []string
	env    []string
	piped  bool // the plans come through a pipe, not from a file
	pinned bool // to one core
}

var verbs = map[string]struct {
	status string
	effect effect
}{
	"validate": {"valid", ignoresTree},
	"check":    {"ready", readsTree},
	"apply":    {"applied", changesTree},
}

func (c command) on(in *input, label string) *contender {
	return &contender{label, in, func(ctx context.Context, l *lab, in *staged) (sampler, error) {
		wvbatch, err := l.build(ctx, wvbatchPackage)
		if err != nil {
			return nil, err
		}
		verb := verbs[c.verb]
		return in.onTree(ctx, verb.effect, func() (sample, error) {
			p := process{args: slices.Concat([]string{wvbatch, c.verb, "--json"}, c.flags), env: c.env, pinned: c.pinned}
			if verb.effect != ignoresTree {
				p.dir = in.tree
			}
			if c.piped {
				plans, err := os.Open(in.plans)
				if err != nil {
					return sample{}, err
				}
				defer plans.Close()
				p.stdin = io.MultiReader(plans) // os/exec would pass an *os.File on as it is
			} else {
				p.args = append(p.args, in.plans)
			}
			s, err := l.measure(ctx, p)
			if err != nil {
				return sample{}, err
			}
			if verb.effect == ignoresTree {
				s.bytes = in.size
			}
			return s, checkReport(l.stdoutFile(), verb.status, in.Counts)
		}), nil
	}}
}

// result is the part of a report's line that the gates read.
type result struct {
	Type, Status      string
	Operations, Edits int
	Error             struct{ Code, Message string }
}

func eachResult(report string, visit func(result) error) error {
	file, err := os.Open(report)
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	for lines.Scan() {
		var r result
		if err := sonic.Unmarshal(lines.Bytes(), &r); err != nil {
			return fmt.Errorf("the report has the line %.400q", lines.Bytes())
		}
		if r.Type != "result" {
			continue
		}
		if err := visit(r); err != nil {
			return err
		}
	}
	return lines.Err()
}

// checkReport demands that a report accounts for every record and edit.
func checkReport(report, status string, want workload.Counts) error {
	var got workload.Counts
	err := eachResult(report, func(r result) error {
		if r.Status != status {
			return fmt.Errorf("record %d is %q instead of %q", got.Records, r.Status, status)
		}
		got.Records++
		got.Operations += r.Operations
		got.Edits += r.Edits
		return nil
	})
	if err == nil && got != want {
		err = fmt.Errorf("the report counts %+v instead of %+v", got, want)
	}
	return err
}

// gitApply applies the input's one patch.
func gitApply(in *input) *contender {
	return gitPatch(in, "git apply", changesTree, process{args: []string{"git", "apply"}})
}

// gitCheck only checks it.
func gitCheck(in *input, pinned bool) *contender {
	return gitPatch(in, "git apply --check", readsTree, process{args: []string{"git", "apply", "--check"}, pinned: pinned})
}

func gitPatch(in *input, label string, effect effect, p process) *contender {
	return &contender{label, in, func(ctx context.Context, l *lab, in *staged) (sampler, error) {
		p := p
		p.dir = in.tree
		p.args = slices.Concat(p.args, []string{"--whitespace=nowarn", filepath.Join(in.patches, "tree.patch")})
		return in.onTree(ctx, effect, func() (sample, error) { return l.measure(ctx, p) }), l.writePatches(ctx, in)
	}}
}

// xargsGitApply applies a patch in each of the input's roots.
func xargsGitApply(in *input) *contender {
	parallel := "-P" + strconv.Itoa(cores)
	return &contender{"xargs " + parallel + " git apply", in, func(ctx context.Context, l *lab, in *staged) (sampler, error) {
		if err := need("xargs"); err != nil {
			return nil, err
		}
		var roots strings.Builder
		for job := range in.Jobs {
			fmt.Fprintln(&roots, job.Root)
		}
		return in.onTree(ctx, changesTree, func() (sample, error) {
			return l.measure(ctx, process{dir: in.tree, stdin: strings.NewReader(roots.String()), args: []string{
				"xargs", parallel, "-I{}", "git", "-C", "{}", "apply", "--whitespace=nowarn", filepath.Join(in.patches, "{}.patch"),
			}})
		}), l.writePatches(ctx, in)
	}}
}

// pipeline runs a shell pipeline in the tree. In it, $0 is the program that
// find returns.
func pipeline(in *input, label, script string, find func(context.Context, *lab) (string, error)) *contender {
	return &contender{label, in, func(ctx context.Context, l *lab, in *staged) (sampler, error) {
		program, err := find(ctx, l)
		if err != nil {
			return nil, err
		}
		p := process{dir: in.tree, args: []string{"bash", "-o", "pipefail", "-c", script, program}}
		return in.onTree(ctx, changesTree, func() (sample, error) { return l.measure(ctx, p) }), need("bash")
	}}
}

func planReplace(in *input) *contender {
	script := fmt.Sprintf(`"$0" plan replace --literal %s --word --with %s --include '**/*.go' | "$0" apply`, workload.OldWord, workload.NewWord)
	return pipeline(in, "wvbatch plan replace | apply, durable", script, func(ctx context.Context, l *lab) (string, error) {
		return l.build(ctx, wvbatchPackage)
	})
}

func grepSed(in *input) *contender {
	// Without -n, xargs would give all the files to one sed.
	script := fmt.Sprintf(`grep -rlwZ --include='*.go' %[1]s . | xargs -0 -n128 -P%[3]d "$0" -i 's/\b%[1]s\b/%[2]s/g'`, workload.OldWord, workload.NewWord, cores)
	return pipeline(in, fmt.Sprintf("grep -rl | xargs -P%d sed -i", cores), script, func(ctx context.Context, _ *lab) (string, error) {
		if version, _ := output(exec.CommandContext(ctx, "sed", "--version")); !strings.Contains(version, "(GNU sed)") {
			return "", skip("GNU sed is not installed")
		}
		return "sed", need("grep", "xargs")
	})
}

// startUp runs a program of the repository that has next to nothing to do.
func startUp(label, pkg, prints string, args ...string) *contender {
	return &contender{label, nil, func(ctx context.Context, l *lab, _ *staged) (sampler, error) {
		program, err := l.build(ctx, pkg)
		return func() (sample, error) {
			s, err := l.measure(ctx, process{args: append([]string{program}, args...)})
			if err != nil {
				return sample{}, err
			}
			printed, err := os.ReadFile(l.stdoutFile())
			if err == nil && !strings.Contains(string(printed), prints) {
				err = fmt.Errorf("it printed %.400q, without %q", printed, prints)
			}
			return s, err
		}, err
	}}
}
