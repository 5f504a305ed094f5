// Bench measures wvbatch beside its peers, and judges the ratios against the
// project's targets. Run it inside the repository:
//
//	go run ./bench
//
// docs/benchmarks.md describes the method. trials.go lists what is measured,
// and trial.go how.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"syscall"

	"wvbatch/bench/internal/figures"
)

type options struct {
	only                *regexp.Regexp
	samples             int
	small, strict, list bool
	write, from         string
	json, svg           string
	publish             bool
}

func main() {
	var o options
	flag.Func("only", "run the rows whose names match `REGEXP`", func(text string) (err error) {
		o.only, err = regexp.Compile(text)
		return err
	})
	flag.BoolVar(&o.list, "list", false, "print the names of the rows, and run nothing")
	flag.IntVar(&o.samples, "samples", 0, "take `N` samples of each contender (default: by the cost of the row)")
	flag.BoolVar(&o.small, "small", false, "use small inputs, which test the gates but give no useful figures")
	flag.BoolVar(&o.strict, "strict", false, "fail if a peer has to be skipped")
	flag.StringVar(&o.write, "write", "", "write the rows' plans, patches and trees into the new directory `DIR`, and run nothing")
	flag.StringVar(&o.json, "json", "", "write the raw samples and the machine to `FILE`")
	flag.StringVar(&o.svg, "svg", "", "write the chart to `FILE`")
	flag.BoolVar(&o.publish, "publish", false, "rewrite docs/benchmarks.{md,json,svg} from a complete run")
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
	case o.publish && (o.small || o.only != nil || o.from != ""):
		return errors.New("-publish needs a complete run; leave out -small, -only and -from")
	case o.from != "" && (o.only != nil || o.write != ""):
		return errors.New("-from renders a run as it was; leave out -only and -write")
	}
	size := fullSize
	if o.small {
		size = smallSize
	}
	trials := selectRows(allTrials(size), o.only)
	switch {
	case len(trials) == 0:
		return fmt.Errorf("no row matches %q; -list prints their names", o.only)
	case o.list:
		printRowNames(trials)
		return nil
	case o.from != "":
		run, err := readRun(o.from)
		if err != nil {
			return err
		}
		return o.render(run)
	}

	l, err := newLab(ctx, size.corpus)
	if err != nil {
		return err
	}
	defer l.close()
	if o.write != "" {
		return l.writeInputs(ctx, trials, o.write)
	}
	run, err := l.runTrials(ctx, trials, o.samples)
	if err != nil {
		return err
	}
	if o.small {
		run.Machine = append(run.Machine, figures.Fact{Name: "Inputs", Value: "small, so the figures and verdicts mean nothing"})
	}
	if err := o.render(run); err != nil || !o.publish {
		return err
	}
	return publish(run, l.module)
}

// render prints a run and writes the files that were asked for. A missed target
// is a result, but a failed gate is an error.
func (o *options) render(run *figures.Run) error {
	err := run.WriteText(os.Stdout)
	if o.json != "" {
		err = errors.Join(err, writeJSON(run, o.json))
	}
	if o.svg != "" {
		err = errors.Join(err, writeChart(run, o.svg))
	}
	if run.Count(figures.Failed) > 0 || (o.strict || o.publish) && run.Count(figures.Skipped) > 0 {
		err = errors.Join(err, errors.New("some rows have no figures; the last table says why"))
	}
	return err
}

func printRowNames(trials []trial) {
	for _, t := range trials {
		for _, r := range t.rows {
			fmt.Println(t.rowID(r))
		}
	}
}
