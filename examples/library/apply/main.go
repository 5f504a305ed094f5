// Apply applies the jobs on standard input to the roots below the current directory. If one
// fails, it undoes those before it.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"slices"

	"wvbatch/commit"
	"wvbatch/plan"
	"wvbatch/stream"
	"wvbatch/validate"
)

type applied struct{ dir, undoID string }

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	engine, err := commit.New(commit.Options{KeepUndo: true})
	if err != nil {
		return err
	}

	done, err := applyAll(ctx, engine, os.Stdin)
	finish := engine.UndoDiscard
	if err != nil {
		finish = engine.UndoRollback
	}
	for _, a := range slices.Backward(done) {
		err = errors.Join(err, finish(context.WithoutCancel(ctx), a.dir, a.undoID))
	}
	return err
}

func applyAll(ctx context.Context, engine *commit.Engine, input io.Reader) (done []applied, err error) {
	records := stream.NewReader(input, plan.Limits{})
	for {
		record, err := records.Next()
		if errors.Is(err, io.EOF) {
			return done, nil
		}
		if err != nil {
			return done, err
		}
		job, err := validate.Record(record, validate.Options{})
		if errors.Is(err, plan.ErrNothingToChange) {
			continue
		}
		if err != nil {
			return done, err
		}
		dir, err := commit.ResolveRoot(".", job.Root)
		if err != nil {
			return done, err
		}
		result, err := apply(ctx, engine, dir, job.Plan)
		if err != nil {
			return done, fmt.Errorf("%q: %w", job.Root, err)
		}
		if !result.AlreadyApplied {
			done = append(done, applied{dir, result.UndoID})
		}
	}
}

func apply(ctx context.Context, engine *commit.Engine, dir string, p *validate.Plan) (*commit.Result, error) {
	tx, err := engine.Prepare(ctx, dir, p)
	if err != nil {
		return nil, err
	}
	defer tx.Abort(ctx) //nolint:errcheck // It does nothing after Commit.
	for _, change := range tx.Changes() {
		fmt.Printf("%s %q\n", change.Kind, change.Path)
	}
	return tx.Commit(ctx)
}
