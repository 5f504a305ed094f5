package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"time"

	"wvbatch/commit"
	"wvbatch/internal/report"
	"wvbatch/internal/scheduler"
	"wvbatch/internal/scheduler/rootwork"
	"wvbatch/plan"
	"wvbatch/stream"
	"wvbatch/validate"
)

// All that a result holds lands in the agent's context, so each part is bounded.
const (
	defaultDiffBytes = 24 << 10
	mostDiffBytes    = 1 << 20
	mostListed       = 100
)

// previewArguments are those of every tool that returns a preview.
type previewArguments struct {
	Root         string `json:"root,omitempty" jsonschema:"The directory that paths start from, inside the server's. By default the server's own."`
	MaxDiffBytes uint32 `json:"maxDiffBytes,omitempty" jsonschema:"Where to cut the diff. By default 24576, and at most 1048576."`
}

type preview struct {
	Status      report.Status `json:"status" jsonschema:"ready, already_applied, or unchanged. Only ready has a token."`
	Root        string        `json:"root"`
	Token       string        `json:"token,omitempty" jsonschema:"Pass it to apply. It works once."`
	ExpiresAt   string        `json:"expiresAt,omitempty" jsonschema:"When the token expires, in RFC 3339."`
	Fingerprint string        `json:"fingerprint,omitempty" jsonschema:"The SHA-256 that identifies the plan."`

	Operations int `json:"operations"`
	Edits      int `json:"edits"`
	changed

	Partial       bool     `json:"partial" jsonschema:"The plan says that it does not do the whole job."`
	Omissions     int      `json:"omissions" jsonschema:"How many places the plan leaves out."`
	Uncertainties int      `json:"uncertainties" jsonschema:"How many places may need the change too."`
	LeftOut       []note   `json:"leftOut,omitempty" jsonschema:"The first 100 omissions of a plan that this server made."`
	Uncertain     []note   `json:"uncertain,omitempty" jsonschema:"The first 100 uncertainties, such as unexplained uses of an old name."`
	Remarks       []string `json:"remarks,omitempty"`
	SyntaxCheck   string   `json:"syntaxCheck,omitempty" jsonschema:"Whether the files of a rename still parse: PASSED, INCOMPLETE or NOT_RUN."`

	DiffBytes int    `json:"diffBytes" jsonschema:"The size of the whole diff."`
	DiffCut   bool   `json:"diffCut" jsonschema:"The diff is only the start. apply still makes the whole change."`
	Diff      string `json:"diff"`
}

type changed struct {
	Files int      `json:"files" jsonschema:"How many paths change."`
	Paths []string `json:"paths,omitempty" jsonschema:"The first 100 of them."`
}

func changedBy(result *report.Result) changed {
	c := changed{Files: len(result.Changes)}
	for _, change := range result.Changes[:min(c.Files, mostListed)] {
		c.Paths = append(c.Paths, change.Path)
	}
	return c
}

// check does the dry run of a plan, and holds it if it has work to do.
func (s *Server) check(ctx context.Context, held *heldPlan, arguments previewArguments) (*preview, error) {
	var task scheduler.Task
	task.SetPlan(held.plan)
	result, err := s.perform(ctx, held.root, task, func(engine *commit.Engine) scheduler.Work {
		return func(ctx context.Context, t *scheduler.Task) error {
			dryRun := engine.NewPreview()
			defer dryRun.Close()
			return rootwork.Check(dryRun, t.Dir, true, true)(ctx, t)
		}
	})
	if err != nil {
		return nil, err
	}
	p := &preview{
		Status: result.Status, Root: result.Root, Fingerprint: result.Fingerprint,
		Operations: result.Operations, Edits: *result.Edits, changed: changedBy(result),
		Partial: result.Completeness == plan.Partial, Omissions: result.Omissions, Uncertainties: result.Uncertainties,
		DiffBytes: len(result.Diff),
	}
	p.Diff, p.DiffCut = cut(result.Diff, int(min(cmp.Or(arguments.MaxDiffBytes, defaultDiffBytes), mostDiffBytes)))
	if result.Message != "" {
		p.Remarks = append(p.Remarks, result.Message)
	}
	if result.Status == report.Ready {
		s.held.hold(held)
		p.Token = held.token
		p.ExpiresAt = held.expires.UTC().Format(time.RFC3339)
	}
	return p, nil
}

// cut keeps the whole lines that fit, and says how much is missing.
func cut(diff string, limit int) (text string, wasCut bool) {
	if len(diff) <= limit {
		return diff, false
	}
	text = diff[:strings.LastIndexByte(diff[:limit], '\n')+1]
	return fmt.Sprintf("%s[cut here: %d of %d bytes are shown]\n", text, len(text), len(diff)), true
}

type givenArguments struct {
	Plan any `json:"plan" jsonschema:"One plan or job, as an object or as a string that holds its JSON."`
	previewArguments
}

// planText returns the plan as the client wrote it, since decoding rounds numbers.
func planText(arguments []byte) ([]byte, error) {
	var given struct{ Plan json.RawMessage }
	if err := json.Unmarshal(arguments, &given); err != nil {
		return nil, err
	}
	var text string
	if json.Unmarshal(given.Plan, &text) == nil {
		return []byte(text), nil
	}
	return given.Plan, nil
}

func (s *Server) previewGiven(ctx context.Context, in givenArguments, raw []byte) (*preview, error) {
	text, err := planText(raw)
	if err != nil {
		return nil, err
	}
	where, err := s.resolve(in.Root)
	if err != nil {
		return nil, err
	}
	records := stream.NewReader(bytes.NewReader(text), s.options.Limits)
	record, err := records.Next()
	if errors.Is(err, io.EOF) {
		return nil, errors.New("plan is empty; give a plan, or make one with plan_replace, plan_rename or plan_diff")
	}
	if err != nil {
		return nil, err
	}
	job, err := validate.Record(record, validate.Options{Limits: s.options.Limits})
	unchanged := errors.Is(err, plan.ErrNothingToChange)
	if err != nil && !unchanged {
		return nil, err
	}
	if _, err := records.Next(); !errors.Is(err, io.EOF) {
		return nil, errors.New("plan holds more than one record; preview and apply them one at a time")
	}
	// A job's root is confined to the call's, as it is to the command's --root.
	if _, err := commit.ResolveRoot(where.dir, job.Root); err != nil {
		return nil, err
	}
	where, err = s.resolve(path.Join(where.name, job.Root))
	if err != nil {
		return nil, err
	}
	if unchanged {
		return &preview{Status: report.Unchanged, Root: where.name}, nil
	}
	return s.check(ctx, &heldPlan{plan: job.Plan, root: where, size: len(text)}, in.previewArguments)
}
