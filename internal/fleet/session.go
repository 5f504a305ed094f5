package fleet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"wvbatch/internal/fleet/census"
	"wvbatch/internal/fleet/roster"
	"wvbatch/internal/fleet/variable"
	"wvbatch/internal/forge"
	"wvbatch/internal/proc"
	"wvbatch/internal/report"
	"wvbatch/internal/review/decision"
	"wvbatch/internal/secret"
	"wvbatch/plan"
)

// The stages that a repository goes through, as the progress display names them.
const (
	stageFetch   = "fetch"
	stagePlan    = "plan"
	stageVerify  = "verify"
	stagePublish = "publish"
)

// Services are what a command provides for the time that it runs.
type Services struct {
	Forges *forge.Set
	// Enter is told when a repository starts a stage, and its result when that ends.
	Enter func(name, stage, what string) (leave func())
	// Shard is nil for a command that takes all the repositories.
	Shard *report.Shard
}

// session is what the repositories of one command share.
type session struct {
	Services
	spec      *Spec
	review    *decision.Store // may be nil
	hadReview bool
	// publishesStored says that the steps ran in an earlier command.
	publishesStored    bool
	quota              *census.Quota // nil without a limit
	network, processor *semaphore.Weighted
	destinations       sync.Map // the name of what pushes to each branch of a remote
	lists              sync.Map // a listReader for each list of an earlier run, by its name
	pacing             *semaphore.Weighted
	nextPush           time.Time // guarded by pacing
}

func (s *migrationScope) newSession(services Services) *session {
	spec := s.spec
	shared := &session{
		Services: services, spec: spec, review: s.review, hadReview: s.hadReview, pacing: semaphore.NewWeighted(1),
		network: semaphore.NewWeighted(int64(spec.Connections)), processor: semaphore.NewWeighted(int64(spec.Workers)),
	}
	if spec.proposes() && spec.Publication.MaxOpen != nil {
		shared.quota = census.NewQuota(*spec.Publication.MaxOpen, s.query(services), s.wholeRoster(services), services.Shard)
	}
	return shared
}

// progress is the stage that one repository is in. Each has room for only so many.
type progress struct {
	session     *session
	name, stage string
	release     func()
	hide        func()
}

func (s *session) newProgress(name string) *progress {
	return &progress{session: s, name: name, release: func() {}, hide: func() {}}
}

// enter leaves the present stage, and waits for room in the next.
func (p *progress) enter(ctx context.Context, stage string) error {
	p.leave()
	room := p.session.processor
	if stage == stageFetch || stage == stagePublish {
		room = p.session.network
	}
	if err := room.Acquire(ctx, 1); err != nil {
		return err
	}
	p.stage = stage
	p.release = sync.OnceFunc(func() { room.Release(1) })
	p.announce(stage)
	return nil
}

// announce tells the display what the repository does next within its stage.
func (p *progress) announce(what string) {
	p.hide()
	p.hide = sync.OnceFunc(p.session.Enter(p.name, p.stage, what))
}

func (p *progress) leave() {
	p.hide()
	p.release()
}

func (s *session) valuesOf(o *Outcome) variable.Values {
	return variable.Values{Repository: roster.PathOf(o.Remote, s.Forges.PathPrefix()), Base: o.Base, Listed: o.Variables}
}

// awaitPace calls prepare once it is time for the next push.
func (s *session) awaitPace(ctx context.Context, prepare func() error) error {
	if s.spec.Publication.Pace == 0 {
		return prepare()
	}
	if err := s.pacing.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.pacing.Release(1)
	if err := proc.Sleep(ctx, time.Until(s.nextPush)); err != nil {
		return err
	}
	err := prepare()
	s.nextPush = time.Now().Add(s.spec.Publication.Pace)
	return err
}

// withLog runs the work for one repository with its log, and returns its error in
// the form that a report may show.
func (s *session) withLog(ctx context.Context, name string, mode int, work func(log io.Writer) error) error {
	if s.spec.Logs == "" {
		return asResultError(ctx, work(nil))
	}
	// A root of apply may be absolute, or "."; its log stays in the directory.
	path := filepath.Join(s.spec.Logs, strings.ReplaceAll(filepath.Clean("/"+name), ":", "_")+".log")
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|mode, 0o666)
	if err != nil {
		return err
	}
	defer file.Close()
	err = asResultError(ctx, work(file))
	if err != nil {
		cause, _, _ := strings.Cut(secret.Mask(err.Error()), "\n") // the output is above
		fmt.Fprintln(file, "wvbatch:", strings.TrimSuffix(cause, "; its output ends:"))
	}
	return err
}

func asResultError(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return &plan.Error{Code: plan.ErrCancelled, Phase: plan.PhaseOpen, Message: "the work was interrupted; run the same command again to finish"}
	}
	return withCode(plan.ErrIO, plan.PhaseOpen, err)
}

// withCode gives err a code, unless it is nil or has one.
func withCode(code plan.Code, phase plan.Phase, err error) error {
	if _, hasCode := errors.AsType[*plan.Error](err); hasCode || err == nil {
		return err
	}
	return &plan.Error{Code: code, Phase: phase, Message: err.Error(), Err: err}
}

func invalidRoot(format string, args ...any) error {
	return &plan.Error{Code: plan.ErrInvalidRoot, Phase: plan.PhaseOpen, Message: fmt.Sprintf(format, args...)}
}
