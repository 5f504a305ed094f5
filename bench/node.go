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

//go:embed js/package.json js/package-lock.json js/apply.js js/fingerprint.js js/validate.js js/worker.js
var baseline embed.FS

// warmUpSeconds lets V8 compile the baseline's hot code before a row is timed.
const warmUpSeconds = 5 * sampleSeconds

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
func (l *lab) baseline(ctx context.Context) (*nodeWorker, error) {
	if l.node == nil && l.noNode == nil {
		l.node, l.noNode = startNode(ctx, l.scratch)
	}
	return l.node, l.noNode
}

func startNode(ctx context.Context, scratch string) (*nodeWorker, error) {
	if err := cmp.Or(need("node", "npm"), os.CopyFS(scratch, baseline)); err != nil {
		return nil, err
	}
	install := exec.CommandContext(ctx, "npm", "ci", "--omit=dev", "--ignore-scripts", "--prefer-offline", "--no-audit")
	install.Dir = filepath.Join(scratch, "js")
	if _, err := output(install); err != nil {
		return nil, skip("its dependency cannot be installed: " + err.Error())
	}
	cmd := exec.CommandContext(ctx, "node", "worker.js")
	cmd.Dir, cmd.Stderr = install.Dir, os.Stderr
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
		Seconds float64
		Outputs []string
		Error   string
	}
	if err := w.replies.Decode(&reply); err != nil {
		return sample{}, fmt.Errorf("the worker did not reply: %w", err)
	}
	if reply.Error != "" {
		return sample{}, errors.New(reply.Error)
	}
	return sample{seconds: reply.Seconds}, sameOutputs(task, reply.Outputs, want)
}

// jsPlans has the baseline parse and validate, and perhaps fingerprint.
func jsPlans(in *input, label string, fingerprints bool) *contender {
	return &contender{label, in, func(ctx context.Context, l *lab, in *staged) (sampler, error) {
		worker, err := l.baseline(ctx)
		if err != nil {
			return nil, err
		}
		task, want := "validate", slices.Repeat([]string{workload.Label}, in.Records)
		if fingerprints {
			plans, err := in.load()
			if err != nil {
				return nil, err
			}
			if _, err := worker.do("canonical", in, 0, plans.canonical); err != nil {
				return nil, err
			}
			task, want = "fingerprint", plans.fingerprints
		}
		_, err = worker.do(task, in, warmUpSeconds, want)
		return func() (sample, error) {
			s, err := worker.do(task, in, sampleSeconds, want)
			s.bytes = in.size
			return s, err
		}, err
	}}
}

func jsApply(in *input) *contender {
	return &contender{"JavaScript", in, func(ctx context.Context, l *lab, in *staged) (sampler, error) {
		worker, err := l.baseline(ctx)
		return in.onTree(ctx, changesTree, func() (sample, error) { return worker.do("apply", in, 0, []string{""}) }), err
	}}
}
