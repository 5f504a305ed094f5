package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"wvbatch/bench/internal/figures"
)

type options struct {
	only                *regexp.Regexp
	samples             int
	small, strict, list bool
	write, from         string
	json, svg           string
	page, publish       bool
	mounts              bool
	within              time.Duration
}

func main() {
	var o options
	flag.Func("only", "run the rows whose names match `REGEXP`", func(text string) (err error) {
		o.only, err = regexp.Compile(text)
		return err
	})
	flag.BoolVar(&o.page, "page", false, "run only the rows that docs/benchmarks.md shows")
	flag.BoolVar(&o.mounts, "mounts", false, "let the filesystem rows mount loop devices, as root on a machine that can be thrown away")
	flag.DurationVar(&o.within, "within", 0, "stop after this `TIME`, and keep the rows that are complete")
	flag.BoolVar(&o.list, "list", false, "print the names of the rows, and run nothing")
	flag.IntVar(&o.samples, "samples", 0, "take `N` samples of each contender (default: by the cost of the row)")
	flag.BoolVar(&o.small, "small", false, "use small inputs, which test the gates but give no useful figures")
	flag.BoolVar(&o.strict, "strict", false, "fail if a peer has to be skipped")
	flag.StringVar(&o.write, "write", "", "write the rows' plans, patches and trees into the new directory `DIR`, and run nothing")
	flag.StringVar(&o.json, "json", "", "write the raw samples and the machine to `FILE`")
	flag.StringVar(&o.svg, "svg", "", "write the chart to `FILE`")
	flag.BoolVar(&o.publish, "publish", false, "merge the rows into docs/benchmarks.json, and render benchmarks.md and .svg from it")
	flag.StringVar(&o.from, "from", "", "render the samples that -json wrote to `FILE`, and run nothing")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A closed output must not end the run before its scratch space is removed.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	err := o.run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (o *options) run(ctx context.Context) error {
	switch {
	case flag.NArg() > 0:
		return fmt.Errorf("unexpected argument %q; select rows with -only", flag.Arg(0))
	case o.samples < 0:
		return fmt.Errorf("-samples must be positive, not %d", o.samples)
	case o.publish && o.small:
		return errors.New("-publish needs the full inputs; leave out -small")
	case o.from != "" && (o.only != nil || o.page || o.write != ""):
		return errors.New("-from renders a run as it was; leave out -only, -page and -write")
	}
	size := fullSize
	if o.small {
		size = smallSize
	}
	trials := selectRows(allTrials(size), func(id string) bool { return (o.only == nil || o.only.MatchString(id)) && (!o.page || onPage(id)) })
	switch {
	case len(trials) == 0:
		return fmt.Errorf("no row matches %q; -list prints their names", o.only)
	case o.list:
		fmt.Println(strings.Join(rowIDs(trials), "\n"))
		return nil
	case o.from != "":
		results, err := readResults(o.from)
		if err != nil {
			return err
		}
		return o.render(ctx, results)
	}

	l, err := newLab(ctx, size.corpus)
	if err != nil {
		return err
	}
	defer l.close()
	l.mounts = o.mounts
	if o.write != "" {
		return l.writeInputs(ctx, trials, o.write)
	}
	measuring := ctx
	if o.within > 0 {
		var cancel context.CancelFunc
		measuring, cancel = context.WithTimeoutCause(ctx, o.within, errors.New("the time is up"))
		defer cancel()
	}
	run, err := l.runTrials(measuring, trials, o.samples)
	if err != nil {
		return err
	}
	if len(run.Rows) == 0 {
		return errors.New("no row was complete")
	}
	run.Small = o.small
	err = errors.Join(o.render(context.WithoutCancel(ctx), figures.NewResults(run)), context.Cause(ctx))
	if o.strict {
		err = errors.Join(err, requireAllRows(trials, run))
	}
	return err
}

// render prints the results and writes the files that were asked for. A missed
// target is a result, but a failed gate is an error.
func (o *options) render(ctx context.Context, results *figures.Results) (err error) {
	for _, run := range results.Runs {
		err = errors.Join(err, run.WriteText(os.Stdout))
		if run.Count(figures.Failed) > 0 {
			err = errors.Join(err, errors.New("some rows failed; the last table says why"))
		}
	}
	if o.json != "" {
		err = errors.Join(err, writeJSON(results, o.json))
	}
	if o.svg != "" {
		err = errors.Join(err, writeChart(results, o.svg))
	}
	if o.publish {
		module, findErr := findModule(ctx)
		if findErr != nil {
			return errors.Join(err, findErr)
		}
		err = errors.Join(err, publish(module, results.Runs...))
	}
	return err
}

func requireAllRows(trials []trial, run *figures.Run) error {
	for _, t := range trials {
		for _, r := range t.rows {
			ran := slices.ContainsFunc(run.Rows, func(got figures.Row) bool { return got.ID == t.rowID(r) && got.Skipped == "" })
			if !ran && !r.optional {
				return fmt.Errorf("%s was skipped; the last table says why", t.rowID(r))
			}
		}
	}
	return nil
}
