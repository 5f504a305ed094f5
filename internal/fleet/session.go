package fleet

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"wvbatch/internal/fleet/census"
	"wvbatch/internal/fleet/roster"
	"wvbatch/internal/fleet/variable"
	"wvbatch/internal/forge"
	"wvbatch/internal/git/remote"
	"wvbatch/internal/proc"
	"wvbatch/internal/report"
	"wvbatch/internal/review/decision"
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
	pacing             *semaphore.Weighted
	nextPush           time.Time // guarded by pacing

	claiming sync.Mutex
	// destinations has the name of what pushes to each branch of a remote.
	destinations map[remote.RepoID]string

	readingLists sync.Mutex
	// lists has those of earlier runs by their names, and in each the repositories by location.
	lists map[string]map[string]roster.Repository
}

func (s *migrationScope) newSession(services Services) *session {
	spec := s.spec
	shared := &session{
		Services:     services,
		spec:         spec,
		review:       s.review,
		hadReview:    s.hadReview,
		network:      semaphore.NewWeighted(int64(spec.Connections)),
		processor:    semaphore.NewWeighted(int64(spec.Workers)),
		pacing:       semaphore.NewWeighted(1),
		destinations: map[remote.RepoID]string{},
		lists:        map[string]map[string]roster.Repository{},
	}
	if spec.proposes() && spec.Publication.MaxOpen != nil {
		shared.quota = census.NewQuota(*spec.Publication.MaxOpen, s.query(services), s.wholeRoster(services), services.Shard)
	}
	return shared
}

// claimDestination returns the name of the first repository that was to push to a branch.
func (s *session) claimDestination(branch remote.RepoID, name string) string {
	s.claiming.Lock()
	defer s.claiming.Unlock()
	if _, isClaimed := s.destinations[branch]; !isClaimed {
		s.destinations[branch] = name
	}
	return s.destinations[branch]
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

// forgeOf returns nil unless pull requests are wanted. It makes no connection.
func (s *session) forgeOf(url string) (*forge.Repo, error) {
	if !s.spec.proposes() {
		return nil, nil
	}
	repo, err := s.Forges.Repo(url)
	return repo, forgeFailed(err)
}

// skipIfStopped spares a repository all work once its forge takes no more requests.
func (s *session) skipIfStopped(result *report.Result) (isSkipped bool) {
	repo, _ := s.forgeOf(result.Remote) // the work tells of an error
	if repo == nil || repo.Stopped() == nil {
		return false
	}
	result.Status = report.Skipped
	result.Message = repo.Stopped().Error()
	return true
}
