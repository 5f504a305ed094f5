package fleet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"wvbatch/internal/fleet/roster"
	"wvbatch/internal/input/spool"
	"wvbatch/internal/planformat/decode"
	"wvbatch/internal/report"
	"wvbatch/internal/scheduler"
	"wvbatch/plan"
	"wvbatch/stream"
	"wvbatch/validate"
)

// Jobs are the step of ready-made plans, by the name of their repository. They
// wait on disk, so that memory does not grow with their size. Close them
// after use.
type Jobs struct {
	source  string
	options validate.Options
	stored  *spool.File
	series  map[string]*series
	roots   []string // in the order of the input
}

// series is the records for one root.
type series struct {
	firstRecord  report.Result // the place of the first record, or of the first that failed
	spans        []span
	fingerprints []string
	err          error
}

type span struct{ offset, size int64 }

// ReadJobs reads all of an input. A record that names no root fails the whole,
// since some repository would otherwise be pushed with half of its change.
func ReadJobs(ctx context.Context, in scheduler.Input, options validate.Options) (*Jobs, error) {
	stored, err := spool.New()
	if err != nil {
		return nil, err
	}
	j := &Jobs{source: in.Name, options: options, stored: stored, series: map[string]*series{}}
	for cut := range scheduler.Read(ctx, []scheduler.Input{in}, j.newReader) {
		if err := j.add(cut); err != nil {
			j.Close()
			return nil, fmt.Errorf("line %d: %w", cut.Line, err)
		}
	}
	err = ctx.Err()
	if err == nil && len(j.roots) == 0 {
		err = scheduler.ErrNoRecord
	}
	if err != nil {
		j.Close()
		return nil, err
	}
	return j, nil
}

// Close frees the disk space.
func (j *Jobs) Close() error { return j.stored.Close() }

func (j *Jobs) newReader(r io.Reader) *stream.Reader { return stream.NewReader(r, j.options.Limits) }

func (j *Jobs) add(cut scheduler.Cut) error {
	if cut.Err != nil {
		return cut.Err
	}
	job, err := validate.Record(cut.Record, j.options)
	root := path.Clean(job.Root)
	switch {
	case job.Root == "" && err != nil:
		return err
	case root == ".":
		return errors.New(`the record names no repository; give jobs, as in {"root":"NAME","plan":...}, which wvbatch plan writes with --roots`)
	}
	place := report.Result{Root: root, ID: job.ID, Source: cut.Source, Line: cut.Line}
	s := j.series[root]
	if s == nil {
		s = &series{firstRecord: place}
		j.series[root] = s
		j.roots = append(j.roots, root)
	}
	switch {
	case s.err != nil, errors.Is(err, plan.ErrNothingToChange):
		return nil
	case err != nil:
		s.firstRecord, s.err = place, err
		return nil
	}
	text, err := cut.Record.Bytes()
	if err != nil {
		return err
	}
	offset, err := j.stored.Append(text)
	s.spans = append(s.spans, span{offset, int64(len(text))})
	s.fingerprints = append(s.fingerprints, job.Plan.Fingerprint())
	return err
}

func (j *Jobs) recipe() Recipe {
	words := []string{"plans"}
	for _, root := range slices.Sorted(slices.Values(j.roots)) {
		words = append(words, root, strings.Join(j.series[root].fingerprints, " "))
	}
	digest := digestOf(words...)
	return Recipe{digest, jobsOutline, []recipeFile{{j.source, digest}}}
}

const jobsOutline = "plans"

func (j *Jobs) forRepository(name string) (*repoStep, error) {
	s := j.series[name]
	if s == nil {
		return nil, nil
	}
	if s.err != nil {
		return nil, s.err
	}
	if len(s.spans) == 0 {
		return emptyStep, nil
	}
	var plans []*validate.Plan
	var paths []string
	for _, at := range s.spans {
		record, err := j.newReader(j.stored.Section(at.offset, at.size)).Next()
		if err != nil {
			return nil, err
		}
		job, err := validate.Record(record, j.options)
		if err != nil {
			return nil, err
		}
		plans = append(plans, job.Plan)
		for _, slot := range decode.Open(job.Plan).Slots {
			paths = append(paths, slot.Path)
		}
	}
	apply := func(ctx context.Context, runner *stepRunner) error { return applyPlans(ctx, runner, plans) }
	return &repoStep{kind: "plans", paths: paths, apply: apply}, nil
}

// failJobsWithoutRepository returns a failed task for each root with a job that is not in the list.
// One that lies inside a repository fails that too, which would get half of its change.
func (j *Jobs) failJobsWithoutRepository(repositories []roster.Repository) []scheduler.Task {
	listed := map[string]bool{}
	longer := map[string]string{}
	for _, repository := range repositories {
		listed[repository.Name] = true
		longer[strings.ToLower(path.Base(repository.Name))] = repository.Name
	}
	var tasks []scheduler.Task
	for _, root := range j.roots {
		s := j.series[root]
		hasNothingToDo := s.err == nil && len(s.spans) == 0
		if listed[root] || hasNothingToDo {
			continue
		}
		advice := "add its remote to the list"
		if name := longer[strings.ToLower(path.Base(root))]; name != "" {
			advice = fmt.Sprintf("did you mean %q?", name)
		}
		for above := path.Dir(root); above != "." && above != "/"; above = path.Dir(above) {
			if listed[above] {
				advice = fmt.Sprintf("make the plan with %q as its root", above)
				if outer := j.series[above]; outer != nil && outer.err == nil {
					outer.err = invalidRoot("the job for %q belongs to this repository's change, and cannot be run; %s", root, advice)
				}
			}
		}
		task := scheduler.Task{Result: s.firstRecord}
		task.Fail(invalidRoot("no repository in the list has the name %q; %s", root, advice))
		tasks = append(tasks, task)
	}
	return tasks
}
