package main

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"wvbatch/bench/internal/workload"
)

//go:embed js/package.json js/package-lock.json js/apply.js js/fingerprint.js js/handwritten.js js/validate.js js/worker.js
var baseline embed.FS

// warmUpSeconds lets V8 compile the baseline's hot code before a row is timed.
const warmUpSeconds = 5 * sampleSeconds

// nodeProcesses take the samples in turn, because V8 compiles the same code
// much better in some processes than in others.
const nodeProcesses = 3

// A nodeWorker is the JavaScript baseline, running js/worker.js.
type nodeWorker struct {
	cmd      *exec.Cmd
	requests io.WriteCloser
	replies  *json.Decoder
}

type nodeRequest struct {
	Task    string  `json:"task"`
	Input   string  `json:"input"`
	Lines   bool    `json:"lines"`
	Root    string  `json:"root"`
	Seconds float64 `json:"seconds"`
}

// baseline installs the baseline in the scratch space and starts it, once.
func (l *lab) baseline(ctx context.Context) ([]*nodeWorker, error) {
	dir := filepath.Join(l.scratch, "js")
	if l.nodes == nil && l.noNode == nil {
		l.noNode = installBaseline(ctx, dir)
	}
	for l.noNode == nil && len(l.nodes) < nodeProcesses {
		var worker *nodeWorker
		worker, l.noNode = startNode(ctx, dir)
		if l.noNode == nil {
			l.nodes = append(l.nodes, worker)
		}
	}
	return l.nodes, l.noNode
}

func installBaseline(ctx context.Context, dir string) error {
	if err := cmp.Or(need("node", "npm"), os.CopyFS(filepath.Dir(dir), baseline)); err != nil {
		return err
	}
	install := exec.CommandContext(ctx, "npm", "ci", "--omit=dev", "--ignore-scripts", "--prefer-offline", "--no-audit")
	install.Dir = dir
	if _, err := output(install); err != nil {
		return skip("its dependency cannot be installed: " + err.Error())
	}
	return nil
}

func startNode(ctx context.Context, dir string) (*nodeWorker, error) {
	cmd := exec.CommandContext(ctx, "node", "worker.js")
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	requests, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	replies, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &nodeWorker{cmd, requests, json.NewDecoder(replies)}, nil
}

func (w *nodeWorker) close() {
	w.requests.Close()
	_ = w.cmd.Wait() // a worker that died has already failed a row
}

// do repeats a task for some seconds, or does it once for 0. It must give the
// wanted output for each plan.
func (w *nodeWorker) do(task string, in *staged, seconds float64, want []string) (sample, error) {
	request := nodeRequest{Task: task, Input: in.plans, Lines: in.Records > 1, Root: in.tree, Seconds: seconds}
	if err := json.NewEncoder(w.requests).Encode(request); err != nil {
		return sample{}, fmt.Errorf("the worker has ended: %w", err)
	}
	var reply struct {
		Seconds, CPUSeconds float64
		Outputs             []string
		Error               string
	}
	if err := w.replies.Decode(&reply); err != nil {
		return sample{}, fmt.Errorf("the worker did not reply: %w", err)
	}
	if reply.Error != "" {
		return sample{}, errors.New(reply.Error)
	}
	return sample{seconds: reply.Seconds, cpuSeconds: reply.CPUSeconds}, sameOutputs(task, reply.Outputs, want)
}

// inTurn returns a sampler that gives each sample to the next worker.
func inTurn(workers []*nodeWorker, take func(w *nodeWorker, first bool) (sample, error)) sampler {
	turn := -1
	return func() (sample, error) {
		turn++
		return take(workers[turn%len(workers)], turn < len(workers))
	}
}

// The worker's tasks on plans. Each parses and validates them first.
const (
	validateOnly       = "validate"
	fingerprintLibrary = "fingerprint"
	fingerprintByHand  = "fingerprintByHand"
)

func jsPlans(in *input, label, task string) *contender {
	return &contender{label, in, func(ctx context.Context, l *lab, in *staged) (sampler, error) {
		workers, err := l.baseline(ctx)
		if err != nil {
			return nil, err
		}
		want := slices.Repeat([]string{workload.Label}, in.Records)
		if task != validateOnly {
			plans, err := in.load()
			if err != nil {
				return nil, err
			}
			want = plans.fingerprints
		}
		return inTurn(workers, func(w *nodeWorker, first bool) (sample, error) {
			if first {
				if _, err := w.do(task, in, warmUpSeconds, want); err != nil {
					return sample{}, err
				}
			}
			s, err := w.do(task, in, sampleSeconds, want)
			s.bytes = in.size
			return s, err
		}), nil
	}}
}

func jsApply(in *input) *contender {
	return &contender{"JavaScript", in, func(ctx context.Context, l *lab, in *staged) (sampler, error) {
		workers, err := l.baseline(ctx)
		return in.onTree(ctx, changesTree, inTurn(workers, func(w *nodeWorker, _ bool) (sample, error) {
			return w.do("apply", in, 0, []string{""})
		})), err
	}}
}
