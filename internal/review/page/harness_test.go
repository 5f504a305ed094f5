package page

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"testing"

	"wvbatch/internal/report"
	"wvbatch/internal/review"
	"wvbatch/internal/review/browsertest"
	"wvbatch/internal/review/decision"
	"wvbatch/internal/review/reviewtest"
)

var applied, edit, failed = reviewtest.Applied, reviewtest.Edit, reviewtest.Failed

func must[Value any](value Value, err error) Value {
	if err != nil {
		panic(err)
	}
	return value
}

func runOf(results []*report.Result) *review.Run {
	run := review.OfReport(reviewtest.Report(results...))
	run.Next = "wvbatch publish"
	must(0, run.DiffPieces(func(string, any) {}))
	return run
}

// testSource is a run in memory, with a review on the disk.
type testSource struct {
	*decision.Store
	run *review.Run
}

func (s testSource) Run(context.Context) (*review.Run, error)             { return s.run, nil }
func (s testSource) Decisions(ctx context.Context) (*decision.Set, error) { return s.Load(ctx) }
func (s testSource) Decide(ctx context.Context, d []decision.Decision) error {
	return s.Add(ctx, d)
}

func serve(t *testing.T, store *decision.Store, run *review.Run) (_ *Server, stop func()) {
	server := must(Listen(0, testSource{store, run}, review.NewCatalog(run)))
	ctx, stop := context.WithCancel(context.Background())
	t.Cleanup(stop)
	go server.Serve(ctx) //nolint:errcheck // The requests would fail.
	return server, stop
}

// reviewer has one review, in a page of either form.
type reviewer struct {
	*browsertest.Tab
	t *testing.T
	// store is nil for the single file, whose next page starts from what the last has saved.
	store *decision.Store
	saved *decision.Set

	run     *review.Run
	address string
}

// inBothForms runs a test on the served page, and on the single file.
func inBothForms(t *testing.T, tab *browsertest.Tab, name string, test func(*reviewer)) {
	t.Run(name+" served", func(t *testing.T) {
		test(&reviewer{Tab: tab.In(t), t: t, store: decision.NewStore(filepath.Join(t.TempDir(), "review.jsonl"))})
	})
	t.Run(name+" in a file", func(t *testing.T) { test(&reviewer{Tab: tab.In(t), t: t}) })
}

// show opens the page of a run.
func (r *reviewer) show(results ...*report.Result) {
	r.t.Helper()
	r.run = runOf(results)
	if r.store != nil {
		server, _ := serve(r.t, r.store, r.run)
		r.address = server.Address()
		r.Open(r.address)
		r.t.Cleanup(r.Leave) // before the server stops
		return
	}
	var file bytes.Buffer
	must(0, Write(&file, r.run, r.saved))
	r.address = r.OpenFile(file.Bytes())
}

// publishes checks what would become of each repository with a change, by what the page has stored.
func (r *reviewer) publishes(want string) {
	r.t.Helper()
	var approvals *report.Approvals
	if r.store != nil {
		r.saved = must(r.store.Load(r.t.Context()))
	} else {
		file := r.Save()
		r.saved, approvals = must(review.ParseDecisions(file)), must(report.ReadApprovals(bytes.NewReader(file)))
	}
	var got []string
	approved := 0
	for _, repo := range r.run.Repositories {
		result := repo.Results[0]
		if result.Status != report.Applied {
			continue
		}
		verdict := r.saved.Judge(decision.SubjectOf(result.RepoID(), result.ChangeDigest), repo.Index)
		switch isDown := verdict.WhyTurnedDown != ""; {
		case approvals != nil && (approvals.AllowsChange(result.RepoID(), result.ChangeDigest) != verdict.IsApproved ||
			approvals.TurnsDownChange(result.RepoID(), result.ChangeDigest, "") != isDown):
			r.t.Fatalf("the saved results disagree with the saved decisions about %s", result.Root)
		case verdict.IsApproved:
			got, approved = append(got, result.Root), approved+1
		case isDown:
			got = append(got, "-"+result.Root)
		default:
			got = append(got, "?"+result.Root)
		}
	}
	if fmt.Sprint(got) != "["+want+"]" {
		r.t.Fatalf("got %v, want %s", got, want)
	}
	r.Shows("#decision strong", fmt.Sprintf("%d of %d approved", approved, len(got)))
}
