package commit

import (
	"context"
	"iter"
	"sync"

	"wvbatch/validate"
)

// Later yields the plans that will follow one for the same root, in their order.
// A nil Later says that none will.
//
// It is called only where the history alone cannot tell whether the plan is done,
// and then perhaps several times, while the root is locked. It ends with an error
// if plans may be missing. The caller must go on with the very plans that it yielded.
type Later iter.Seq2[*validate.Plan, error]

// Series applies the plans of one input, so that the same input again finishes
// the job and repeats nothing. Take a new one for each run. Like an [Engine], it
// serves several roots at once.
//
// A plan that fits the tree is applied, unless it was applied before and the later
// plans took its result away. One that no longer fits is already applied if its
// result is there, or if later transactions built on it.
type Series struct {
	engine *Engine
	roots  sync.Map // *progress, by root
}

// NewSeries returns a series of no plans.
func (e *Engine) NewSeries() *Series { return &Series{engine: e} }

// Apply is like [Engine.ApplyIf] for the next plan of the series. verify may be nil.
func (s *Series) Apply(ctx context.Context, root string, p *validate.Plan, later Later, verify func(context.Context, []Change) error) (*Result, error) {
	return s.engine.apply(ctx, root, p, progressIn(&s.roots, root).before(later.outlines()), verify)
}

// ApplyAll runs plans in a root as a new [Series]. It stops at the first error,
// and returns the results of the plans before that.
func (e *Engine) ApplyAll(ctx context.Context, root string, plans ...*validate.Plan) ([]*Result, error) {
	series := e.NewSeries()
	results := make([]*Result, 0, len(plans))
	for i, p := range plans {
		result, err := series.Apply(ctx, root, p, LaterPlans(plans[i+1:]), nil)
		if err != nil {
			return results, err
		}
		results = append(results, result)
	}
	return results, nil
}

// LaterPlans returns plans that are at hand as a [Later].
func LaterPlans(plans []*validate.Plan) Later {
	return func(yield func(*validate.Plan, error) bool) {
		for _, p := range plans {
			if !yield(p, nil) {
				return
			}
		}
	}
}
