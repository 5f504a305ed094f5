package commit

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"sync"

	"wvbatch/internal/fs/tree"
	"wvbatch/internal/planformat/decode"
	"wvbatch/internal/transaction/rerun"
	"wvbatch/internal/transaction/staging"
	"wvbatch/internal/transaction/state"
	"wvbatch/internal/transaction/state/journal"
	"wvbatch/plan"
)

// progress is how far the plans of one series, engine or preview have come in a root.
type progress struct {
	mu    sync.Mutex
	rule  *rerun.Series
	twins map[string]bool // of the journals that the rule has read
	older []state.Entry   // as they were last listed
	// imagined holds the transactions that a preview did not make.
	imagined []rerun.Entry
	journals map[string]*journal.Journal
}

func progressIn(roots *sync.Map, root string) *progress {
	known, found := roots.Load(root)
	if !found {
		known, _ = roots.LoadOrStore(root, &progress{rule: new(rerun.Series)})
	}
	return known.(*progress)
}

// copy is for dry runs, which must leave the engine where it is.
func (p *progress) copy() *progress {
	p.mu.Lock()
	defer p.mu.Unlock()
	return &progress{rule: p.rule.Clone()}
}

// series is one plan's place in its series.
type series struct {
	*progress
	later rerun.Later // nil if the caller has not said what follows
	// last is the transaction before this plan's. It and the next are set by examine.
	last        string
	fingerprint string
}

func (p *progress) before(later rerun.Later) *series { return &series{progress: p, later: later} }

// seriesIn is for the calls that are not told what follows.
func (e *Engine) seriesIn(root string) *series { return progressIn(&e.reached, root).before(nil) }

func (later Later) outlines() rerun.Later {
	return func(yield func(rerun.Plan, error) bool) {
		if later == nil {
			return
		}
		for p, err := range later {
			var inner *decode.Plan
			if err == nil {
				inner, err = staging.Unseal(decode.Open(p))
			}
			if err != nil {
				yield(rerun.Plan{}, err)
				return
			}
			paths := func(yield func(string) bool) {
				for _, slot := range inner.Slots {
					if !yield(slot.Path) {
						return
					}
				}
			}
			if !yield(rerun.Plan{Fingerprint: inner.Fingerprint, Paths: paths}, nil) {
				return
			}
		}
	}
}

// examine runs the plan into sinks, and returns nil if its result is there
// already. If a transaction in the history proves that, its ID is returned too.
func (e *Engine) examine(ctx context.Context, p *decode.Plan, root tree.View, listing *state.Listing, so *series, newSink func() staging.Sink) (outcome *staging.Outcome, provedBy string, err error) {
	outcome, misfit := e.stager.Run(ctx, p, root, newSink)
	stale := staging.Stale(misfit)
	if misfit != nil && !stale {
		return nil, "", misfit
	}
	provedBy, err = so.find(history{so.progress, root, listing}, p.Fingerprint, !stale)
	if provedBy != "" || err != nil {
		if err != nil {
			err = cmp.Or(ctx.Err(), err)
		}
		return nil, provedBy, err
	}
	if stale && e.stager.Applied(ctx, p, root) {
		return nil, "", nil
	}
	if stale {
		return nil, "", cmp.Or(ctx.Err(), misfit)
	}
	return outcome, "", nil
}

func (so *series) find(h history, fingerprint string, fits bool) (string, error) {
	so.mu.Lock()
	defer so.mu.Unlock()
	so.last = so.rule.Last()
	so.fingerprint = fingerprint
	id, err := so.rule.Find(h, fingerprint, fits, so.later)
	if undecided, ok := errors.AsType[*rerun.Undecided](err); ok {
		return "", failf(plan.ErrInvalidPlan, "", err, "%v, because %v; nothing was touched; fix that and run again", undecided, undecided.Cause)
	}
	return id, err
}

// advance notes that the plan's transaction is final.
func (so *series) advance(id string) {
	so.mu.Lock()
	defer so.mu.Unlock()
	so.rule.Made(rerun.Entry{ID: id, Fingerprint: so.fingerprint})
}

// keepHistory saves the series' journals from being pruned. An engine's own series
// never ends, so it gets no more than the bounded history.
func (so *series) keepHistory(dir *state.Dir) error {
	so.mu.Lock()
	defer so.mu.Unlock()
	return dir.KeepSeries(func(id string) bool { return so.later != nil && so.rule.Passed(id) })
}

// imagine adds a transaction that a preview did not make.
func (so *series) imagine(change tree.Change) {
	j := &journal.Journal{ID: rand.Text(), Fingerprint: so.fingerprint, Follows: so.last, Change: change}
	if so.journals == nil {
		so.journals = map[string]*journal.Journal{}
	}
	so.imagined = append(so.imagined, rerun.Entry{ID: j.ID, Fingerprint: j.Fingerprint})
	so.journals[j.ID] = j
	so.advance(j.ID)
}
