package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"wvbatch/bench/internal/figures"
	"wvbatch/bench/internal/workload"
)

// An input is a named workload. It is written out only if a row needs it.
type input struct {
	name     string
	workload func(*workload.Corpus) workload.Workload

	// An input with a base has its plans and patches, and a tree on another filesystem.
	base       *input
	filesystem *filesystem
}

// A staged input has its plans on disk. Its tree and patches follow on demand.
type staged struct {
	workload.Workload
	workload.Counts
	size  int64  // of plans
	dir   string // which holds the next three
	plans string
	tree  string
	// patches has a file for each root: ROOT.patch, or tree.patch for a bare plan.
	patches string

	fresh   bool
	used    int // trees, which lie beside this one
	loaded  *loaded
	release func() error // ends the input's filesystem or server, if it has one
	forge   *forge
}

func (l *lab) stage(ctx context.Context, in *input) (*staged, error) {
	if s := l.staged[in]; s != nil || in == nil {
		return s, nil
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	dir := filepath.Join(l.inputDir, in.name)
	if in.base != nil {
		return l.stageMounted(ctx, in, dir)
	}
	s := &staged{
		Workload: in.workload(l.corpus), dir: dir,
		plans: filepath.Join(dir, "plans.json"), tree: filepath.Join(dir, "tree"), patches: filepath.Join(dir, "patches"),
	}
	if err := s.writePlans(); err != nil {
		return nil, err
	}
	l.staged[in] = s
	l.described = append(l.described, figures.Input{
		Name: in.name, Bytes: s.size, Records: s.Records, Operations: s.Operations, Edits: s.Edits,
	})
	return s, nil
}

func (s *staged) writePlans() error {
	if err := os.MkdirAll(s.dir, 0o755); err != nil {
		return err
	}
	file, err := os.Create(s.plans)
	if err != nil {
		return err
	}
	s.Counts, err = s.Write(file)
	if err == nil {
		s.size, err = file.Seek(0, io.SeekCurrent)
	}
	// Synced now, it is not written back during somebody's sample.
	return errors.Join(err, file.Sync(), file.Close())
}

// keepOnly frees the disk space of every other input.
func (l *lab) keepOnly(inputs []*input) (err error) {
	for in, s := range l.staged {
		if !slices.Contains(inputs, in) {
			delete(l.staged, in)
			if s.release != nil {
				err = errors.Join(err, s.release())
			}
			err = errors.Join(err, os.RemoveAll(s.dir))
		}
	}
	return err
}

// An effect is what a contender does to the tree.
type effect int

const (
	ignoresTree effect = iota
	readsTree
	changesTree
)

// onTree wraps a sampler with what is not timed. Before it, the tree is as new
// and on the disk, so that a contender that syncs pays for its own writes only.
// After it, the tree must be the expected one.
func (s *staged) onTree(ctx context.Context, effect effect, take sampler) sampler {
	if effect == ignoresTree {
		return take
	}
	return func() (sample, error) {
		if err := s.refresh(ctx); err != nil {
			return sample{}, err
		}
		s.fresh = false
		result, err := take()
		switch {
		case err != nil:
		case effect == changesTree:
			err = s.After().Compare(s.tree)
		default:
			err = s.Before().Compare(s.tree)
			s.fresh = err == nil
		}
		return result, err
	}
}

func (s *staged) refresh(ctx context.Context) error {
	if s.fresh {
		return nil
	}
	// For some seconds after a deletion, ext4 without a journal is slow to make any file.
	s.used++
	if err := os.Rename(s.tree, fmt.Sprint(s.tree, s.used)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := s.Before().Write(s.tree); err != nil {
		return err
	}
	return syncDisks(ctx)
}

func syncDisks(ctx context.Context) error {
	if err := need("sync"); err != nil {
		return err
	}
	_, err := output(exec.CommandContext(ctx, "sync"))
	return err
}

// writePatches has git make the patches, so that git apply reads its own work.
func (l *lab) writePatches(ctx context.Context, s *staged) error {
	if _, err := os.Stat(s.patches); err == nil {
		return nil
	}
	unfinished := s.patches + ".part"
	if err := cmp.Or(need("git"), os.MkdirAll(unfinished, 0o755)); err != nil {
		return err
	}
	for job := range s.Jobs {
		if err := l.writePatch(ctx, workload.OnePlan(job.Files), filepath.Join(unfinished, cmp.Or(job.Root, "tree")+".patch")); err != nil {
			return err
		}
	}
	return os.Rename(unfinished, s.patches)
}

func (l *lab) writePatch(ctx context.Context, w workload.Workload, patch string) error {
	dir := filepath.Join(l.scratch, "diff")
	if err := errors.Join(w.Before().Write(filepath.Join(dir, "a")), w.After().Write(filepath.Join(dir, "b"))); err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, "git", "diff", "--no-index", "--no-prefix", "--no-renames", "--output", patch, "a", "b")
	cmd.Dir = dir
	cmd.Env = l.environ()
	const treesDiffer = 1
	if _, err := output(cmd); cmd.ProcessState.ExitCode() != treesDiffer {
		return cmp.Or(err, errors.New("git diff found no change"))
	}
	return os.RemoveAll(dir)
}

// writeInputs leaves in dir, for profiling, what the trials would work on.
func (l *lab) writeInputs(ctx context.Context, trials []trial, dir string) (err error) {
	l.inputDir, err = filepath.Abs(dir)
	if err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return fmt.Errorf("-write needs a new directory: %w", err)
	}
	for _, in := range inputsOf(trials) {
		if in.base != nil {
			continue
		}
		s, err := l.stage(ctx, in)
		if err != nil {
			return err
		}
		// Bare plans in a stream are for validation, and have no tree in common.
		if s.Records == 1 || s.hasRoots() {
			if err := errors.Join(s.Before().Write(s.tree), l.writePatches(ctx, s)); err != nil {
				return err
			}
		}
		delete(l.staged, in) // or closing the lab would remove it
		fmt.Println(s.dir)
	}
	return nil
}

func (s *staged) hasRoots() bool {
	for job := range s.Jobs {
		return job.Root != ""
	}
	return false
}
