package commit

import (
	"context"
	"sync"
	"time"

	"wvbatch/internal/fs/vfs"
	"wvbatch/internal/planformat/decode"
	"wvbatch/internal/transaction/staging"
	"wvbatch/internal/transaction/state"
	"wvbatch/internal/ui/words"
	"wvbatch/plan"
)

// preparation stores a plan's outputs and backups in a locked root.
type preparation struct {
	engine *Engine
	dir    *state.Dir
	plan   *decode.Plan
	series *series
	// begin makes the work directory for the first file, so that a plan which is
	// refused or already applied costs none.
	begin func() (*state.Work, error)
	begun bool
	// started is a time before any source was read, by the filesystem's own clock.
	started int64
	sources []source // by slot
	asides  []bool   // by slot: see [state.Files.Install]
}

// source tells whether a file is still the one that was read.
type source struct {
	vfs.Info
	// fresh says that the file was written so shortly before that a second write
	// might have left its times the same.
	fresh      bool
	attributes vfs.Attributes
}

func newPreparation(e *Engine, dir *state.Dir, p *decode.Plan, so *series) *preparation {
	pr := &preparation{engine: e, dir: dir, plan: p, series: so, sources: make([]source, len(p.Slots)), asides: make([]bool, len(p.Slots))}
	start := time.Now()
	pr.begin = sync.OnceValues(func() (*state.Work, error) {
		work, err := dir.Begin(len(p.Slots), e.options.Workers)
		pr.begun = true
		if err == nil {
			pr.started = work.Began() - int64(time.Since(start))
		}
		return work, err
	})
	return pr
}

// run unlocks the root if it fails.
func (p *preparation) run(ctx context.Context, result *Result) (rest remainder, err error) {
	defer func() {
		if rest == nil && err == nil { // a panic
			p.dir.Close()
		}
	}()
	var outcome *staging.Outcome
	var provedBy string
	root, err := p.dir.View()
	if err == nil {
		outcome, provedBy, err = p.engine.examine(ctx, p.plan, root, &p.dir.Listing, p.series, p.newSink)
	}
	if err != nil {
		return nil, p.giveUp(staging.InPhase(plan.PhasePrepare, err))
	}
	if outcome == nil {
		return p.foundApplied(provedBy, result)
	}
	work, _ := p.begin() // every plan has a file, and that was stored
	work.Journal.Change = outcome.Change
	work.Journal.Follows = p.series.last
	if err := p.seal(work); err != nil {
		return nil, p.giveUp(staging.InPhase(plan.PhaseStage, err))
	}
	// On disk: the journal, every output and every backup, in staging-ID.
	if err := ctx.Err(); err != nil {
		return nil, p.giveUp(staging.InPhase(plan.PhasePrepare, err))
	}
	result.TransactionID = work.Journal.ID
	result.describe(p.plan, outcome)
	return &prepared{
		engine: p.engine, dir: p.dir, work: work, plan: p.plan, series: p.series,
		sources: p.sources, asides: p.asides, touched: make([]bool, len(p.sources)),
	}, nil
}

func (p *preparation) foundApplied(provedBy string, result *Result) (remainder, error) {
	// The transaction that brought the result may have been cut off just before its last sync.
	if err := p.dir.Sync(); err != nil {
		return nil, p.giveUp(state.SyncFailed(plan.PhasePrepare, "the earlier transaction", err))
	}
	result.AlreadyApplied = true
	if err := p.discardWork(); err != nil {
		result.Warning = err.Error()
	}
	// Its receipt lets the report of a rerun undo the whole job. Receipts outlive the history.
	if kept, found := state.Find(p.dir.Receipts, provedBy); found {
		result.UndoID = kept.ID
	} else if provedBy == "" {
		result.UndoID = p.dir.ReceiptOf(p.plan.Fingerprint)
	}
	return alreadyApplied{p.dir}, nil
}

func (p *preparation) discardWork() *plan.Error {
	if !p.begun {
		return nil
	}
	work, err := p.begin()
	if err != nil {
		if _, err := p.dir.Settle(); err != nil {
			return staging.InPhase(plan.PhaseCleanup, err)
		}
		return nil
	}
	defer work.Close()
	_, problem := work.Abandon(nil)
	return problem
}

func (p *preparation) giveUp(cause *plan.Error) error {
	defer p.dir.Close()
	if problem := p.discardWork(); problem != nil {
		return untidy(cause, problem)
	}
	return cause
}

// untidy adds that the state needs recovery: what is left may hold links to sources.
func untidy(cause, problem *plan.Error) *plan.Error {
	cause.Message = "no file has changed, but " + state.Path + " needs tidying by wvbatch recover; " + cause.Message
	cause.RecoveryRequired = true
	cause.TransactionID = problem.TransactionID
	return cause
}

// seal writes the journal, and waits until all is durable.
func (p *preparation) seal(work *state.Work) error {
	j, limits := work.Journal, p.engine.options.Limits
	j.Fingerprint = p.plan.Fingerprint
	j.Label = p.plan.Label
	j.Created = time.Now()
	if p.engine.options.KeepUndo {
		var err error
		j.Stored, err = checkUndoRoom(&p.dir.Listing, limits, j.BackupBytes())
		if err != nil {
			return err
		}
	}
	encoded := j.Encode()
	if err := checkJournalSize(encoded, limits); err != nil {
		return staging.InPhase(plan.PhasePrepare, err)
	}
	if err := work.WriteJournal(encoded); err != nil {
		return state.StageFailed("the journal", err)
	}
	if err := p.dir.Barrier.Sync(func() ([]string, []string) { return work.Staged(p.asides) }); err != nil {
		return state.SyncFailed(plan.PhaseStage, "the outputs and backups", err)
	}
	return nil
}

func checkJournalSize(encoded []byte, limits plan.Limits) error {
	if int64(len(encoded)) > limits.Get(plan.MaxJournalBytes) {
		return failf(plan.ErrTransactionTooLarge, "", nil, "the journal would have %d bytes; %s", len(encoded), words.Limit(limits, plan.MaxJournalBytes))
	}
	return nil
}
