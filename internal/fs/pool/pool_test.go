package pool

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"

	"wvbatch/plan"
)

func TestAStoppedLoopHandedOutAnUnbrokenRange(t *testing.T) {
	for _, stopAt := range []int{0, 500, 2000} {
		seen := make([]int, 1000)
		var running, most atomic.Int64
		err := Workers(3).Run(t.Context(), len(seen), func(loop *Loop) error {
			most.Store(max(most.Load(), running.Add(1)))
			defer running.Add(-1)
			for i := range loop.Items {
				seen[i]++
				if i == stopAt {
					loop.Stop()
				}
			}
			return nil
		})
		end := slices.Index(append(seen, 0), 0)
		if err != nil || end <= min(stopAt, 999) || slices.Max(seen) != 1 || slices.Contains(seen[end:], 1) || most.Load() > 3 {
			t.Errorf("stopped at %d: %v, with %d at once, saw %v", stopAt, err, most.Load(), seen)
		}
	}
}

func TestAPanicIsAnErrorAndFreesItsPlace(t *testing.T) {
	p := Workers(1)
	for range 2 {
		if err := p.Run(t.Context(), 1, func(*Loop) error { panic("bug") }); !errors.Is(err, plan.ErrWorkerPanicked) {
			t.Errorf("got %v", err)
		}
	}
}

func TestAFileLargerThanTheBudgetRunsAlone(t *testing.T) {
	budget := NewBudget()
	release, err := budget.Take(t.Context(), 2*budgetBytes)
	if err != nil {
		t.Fatal(err)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := budget.Take(ended, SmallFile); err != nil {
		t.Errorf("a small file had to wait: %v", err)
	}
	if budget.bytes.TryAcquire(1) {
		t.Error("there was room beside it")
	}
	release()
	if !budget.bytes.TryAcquire(budgetBytes) {
		t.Error("its room was not given back")
	}
}
