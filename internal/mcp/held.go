package mcp

import (
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"wvbatch/validate"
)

const (
	mostHeldPlans = 64
	mostHeldBytes = 256 << 20
)

var errUnknownToken = errors.New("the token is unknown: it was used, has expired, or made way for newer plans. " +
	"Nothing was changed. Plan or preview again for a new token")

// A heldPlan was previewed, and waits for its token.
type heldPlan struct {
	plan *validate.Plan
	root root
	size int // of its JSON

	token   string
	expires time.Time
	timer   *time.Timer
}

type heldPlans struct {
	lifetime time.Duration

	mu    sync.Mutex
	plans []*heldPlan // oldest first
	bytes int
}

func newHeldPlans(lifetime time.Duration) *heldPlans { return &heldPlans{lifetime: lifetime} }

func requireHoldable(size int) error {
	if size <= mostHeldBytes {
		return nil
	}
	return fmt.Errorf("the plan has %s, and the server holds at most %s. Plan the change in parts, or use the wvbatch command",
		humanize.IBytes(uint64(size)), humanize.IBytes(mostHeldBytes))
}

// hold gives a plan its token. The oldest plans make room for it.
func (h *heldPlans) hold(p *heldPlan) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for len(h.plans) > 0 && (len(h.plans) == mostHeldPlans || h.bytes+p.size > mostHeldBytes) {
		h.drop(h.plans[0])
	}
	p.token = rand.Text()
	// Timers stand still while a laptop sleeps, so expires has the wall clock's time
	// and decides. The timer frees the memory of a session that has gone quiet.
	p.expires = time.Now().Add(h.lifetime).Round(0)
	p.timer = time.AfterFunc(h.lifetime, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.drop(p)
	})
	h.plans = append(h.plans, p)
	h.bytes += p.size
}

// take uses a token up, unless accept returns an error for its plan.
func (h *heldPlans) take(token string, accept func(*heldPlan) error) (*heldPlan, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	i := slices.IndexFunc(h.plans, func(p *heldPlan) bool { return p.token == token })
	if i < 0 || !time.Now().Before(h.plans[i].expires) {
		return nil, errUnknownToken
	}
	p := h.plans[i]
	if err := accept(p); err != nil {
		return nil, err
	}
	h.drop(p)
	return p, nil
}

func (h *heldPlans) drop(p *heldPlan) {
	if i := slices.Index(h.plans, p); i >= 0 {
		p.timer.Stop()
		h.plans = slices.Delete(h.plans, i, i+1)
		h.bytes -= p.size
	}
}
