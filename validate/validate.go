// Package validate turns a record into a [Plan] with its fingerprint. It is the
// only way to get one, and only such a plan can be executed. It opens no file
// of a repository.
//
// # Fingerprints
//
// A fingerprint is the SHA-256 of [plan.FingerprintAlgorithm], a zero byte, and
// the plan's RFC 8785 form without its top-level createdAt. Layout, the order of
// members and the spelling of strings and numbers do not change it. A plan in
// [plan.ExtendedSchema] starts with [plan.ExtendedFingerprintAlgorithm] instead.
//
// # Errors
//
// A plan that breaks a rule gives a [*plan.Error] with the line, byte offset and
// JSON Pointer of the place.
package validate

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"wvbatch/internal/input/record"
	"wvbatch/internal/planformat/decode"
	"wvbatch/plan"
	"wvbatch/stream"
)

// Profile selects how much evidence a plan must carry.
type Profile string

// The profiles.
const (
	// Consumer and Executor ask that the operations are sound and that whatever
	// evidence is present is consistent.
	Consumer Profile = "consumer"
	Executor Profile = "executor"
	// Planner also asks for all the evidence that a producer should give.
	Planner Profile = "planner"
)

// Profiles lists the profiles.
func Profiles() []Profile { return []Profile{Consumer, Executor, Planner} }

// Options are the rules to apply. The zero Options are the default limits and
// the [Executor] profile.
type Options struct {
	Limits  plan.Limits
	Profile Profile
}

// Job is a plan and where it goes.
type Job struct {
	// Root is as the record spells it, and not yet checked: see commit.ResolveRoot.
	// It is "." if the record names none, and "" if the record is too broken to tell.
	Root string
	ID   string
	Plan *Plan
}

// Record validates a plan or a job. With an error, the job still has its Root
// and ID if they could be read.
//
// A producer's record that holds no plan is an error too. Its code is the one
// that the producer gave, or [plan.ErrNothingToChange].
func Record(rec *stream.Record, options Options) (Job, error) {
	return one(record.Open(rec), options)
}

// Records returns what [Record] does for each of several records. It is faster
// where they are small, as it computes their fingerprints side by side.
func Records(records []*stream.Record, options Options) ([]Job, []error) {
	inner := make([]*record.Record, len(records))
	envelopes := make([]decode.Envelope, len(records))
	for i, rec := range records {
		inner[i] = record.Open(rec)
	}
	decodeAll(envelopes, inner, options)
	jobs, errs := make([]Job, len(records)), make([]error, len(records))
	for i := range envelopes {
		jobs[i], errs[i] = jobOf(&envelopes[i])
	}
	return jobs, errs
}

func one(rec *record.Record, options Options) (Job, error) {
	var envelope [1]decode.Envelope
	decodeAll(envelope[:], []*record.Record{rec}, options)
	return jobOf(&envelope[0])
}

func decodeAll(envelopes []decode.Envelope, records []*record.Record, options Options) {
	profile := cmp.Or(options.Profile, Executor)
	if slices.Contains(Profiles(), profile) {
		decode.Records(envelopes, records, &decode.Options{Limits: options.Limits, Planner: profile == Planner})
		return
	}
	for i := range envelopes {
		envelopes[i].Err = &plan.Error{Code: plan.ErrInvalidOptions, Phase: plan.PhaseOpen, Message: fmt.Sprintf("the profile %q is unknown; use one of %v", profile, Profiles())}
	}
}

func jobOf(e *decode.Envelope) (Job, error) {
	if e.Err != nil {
		return Job{Root: e.Root, ID: e.ID}, e.Err
	}
	return Job{e.Root, e.ID, &Plan{decode.Seal(e.Plan)}}, nil
}

// Bytes validates the JSON of one plan, and keeps a copy. It refuses a job that
// names a root, which would otherwise be lost.
func Bytes(json []byte, options Options) (*Plan, error) {
	return owned(bytes.Clone(json), options)
}

// Struct validates a plan that was built in Go. The places in an error refer to
// the JSON of [plan.Plan.MarshalJSON].
func Struct(p *plan.Plan, options Options) (*Plan, error) {
	json, err := p.MarshalJSON()
	if err != nil {
		return nil, err
	}
	return owned(json, options)
}

func owned(json []byte, options Options) (*Plan, error) {
	job, err := one(record.New(record.Place{Line: 1}, json), options)
	if err == nil && job.Root != "." {
		return nil, &plan.Error{Code: plan.ErrInvalidPlan, Phase: plan.PhaseValidate, Message: "the text is a job with a root; read it with stream.Reader and validate.Record"}
	}
	return job.Plan, err
}
