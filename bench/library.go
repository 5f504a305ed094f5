package main

// The contenders that call wvbatch as a library.

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"time"

	"wvbatch/commit"
	"wvbatch/plan"
	"wvbatch/stream"
	"wvbatch/validate"
)

// eachPlan takes the path of every command: cut some records, then validate them together.
func eachPlan(text []byte, visit func(*validate.Plan) error) error {
	const together = 32
	reader := stream.NewReader(bytes.NewReader(text), plan.Limits{})
	var records []*stream.Record
	for ended := false; !ended; records = records[:0] {
		for !ended && len(records) < together {
			record, err := reader.Next()
			if err == nil {
				records = append(records, record)
				continue
			}
			ended = errors.Is(err, io.EOF)
			if !ended {
				return err
			}
		}
		jobs, errs := validate.Records(records, validate.Options{})
		if err := errors.Join(errs...); err != nil {
			return err
		}
		for _, job := range jobs {
			if err := visit(job.Plan); err != nil {
				return err
			}
		}
	}
	return nil
}

func libraryPlans(in *input) *contender {
	return onPlans(in, "wvbatch", func(_ *staged, plans *loaded) (sampler, error) {
		var canonical []string
		err := eachPlan(plans.text, func(p *validate.Plan) error {
			var text strings.Builder
			err := p.WriteCanonical(&text)
			canonical = append(canonical, text.String())
			return err
		})
		if err != nil {
			return nil, err
		}
		return plans.fingerprinting(func() ([]string, error) {
			var fingerprints []string
			err := eachPlan(plans.text, func(p *validate.Plan) error {
				fingerprints = append(fingerprints, p.Fingerprint())
				return nil
			})
			return fingerprints, err
		}), sameOutputs("canonical", canonical, plans.canonical)
	})
}

// The phases that libraryPhases times.
const (
	phaseValidate = "decode + validate"
	phaseDryRun   = "dry run"
	phasePrepare  = "prepare"
	phaseCommit   = "commit"
)

// libraryPhases applies a single plan step by step, on all cores.
func libraryPhases(in *input) *contender {
	return &contender{"wvbatch", in, func(ctx context.Context, _ *lab, in *staged) (sampler, error) {
		text, err := os.ReadFile(in.plans)
		if err != nil {
			return nil, err
		}
		engine, err := commit.New(commit.Options{})
		return in.onTree(ctx, changesTree, func() (sample, error) {
			defer collectAsIfHolding(len(text))()
			s := sample{phases: map[string]float64{}}
			last := time.Now()
			lap := func(phase string) { s.phases[phase], last = time.Since(last).Seconds(), time.Now() }
			return s, eachPlan(text, func(p *validate.Plan) error {
				lap(phaseValidate)
				if _, err := engine.DryRun(ctx, in.tree, p); err != nil {
					return err
				}
				lap(phaseDryRun)
				transaction, err := engine.Prepare(ctx, in.tree, p)
				if err != nil {
					return err
				}
				lap(phasePrepare)
				_, err = transaction.Commit(ctx)
				lap(phaseCommit)
				return err
			})
		}), err
	}}
}
