package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"wvbatch/commit"
	"wvbatch/internal/fleet/census"
	"wvbatch/internal/fleet/roster"
	"wvbatch/internal/fleet/variable"
	"wvbatch/internal/fleet/workspace"
	"wvbatch/internal/forge"
	"wvbatch/internal/git/remote"
	"wvbatch/internal/report"
	"wvbatch/internal/scheduler"
	"wvbatch/internal/ui/words"
)

// Migration takes each repository of a spec through its steps and its verify
// command, and publishes it if the spec says so.
type Migration struct {
	migrationScope
	recipe Recipe
	// verifierDigest is a digest of the verify command.
	verifierDigest string
	engine         *commit.Engine
	tasks          scheduler.Tasks
	// carryIfDefaultBase holds, by task, a success of 1.1.0 that counts if its base is the default one.
	carryIfDefaultBase map[int]*report.Result
}

// NewMigration prepares a run in the workspace dir. The successes of the earlier
// reports, which it retries, are carried over.
func NewMigration(ctx context.Context, spec *Spec, forges *forge.Set, dir string, earlier []*report.Report) (m *Migration, err error) {
	if err := spec.Check(); err != nil {
		return nil, err
	}
	if len(spec.Steps) == 0 {
		return nil, errors.New("the change has no step")
	}
	m = &Migration{
		migrationScope:     migrationScope{spec: spec},
		recipe:             spec.Recipe(),
		verifierDigest:     spec.verifierDigest(),
		carryIfDefaultBase: map[int]*report.Result{},
	}
	if err := cmp.Or(spec.checkSteps(), m.requireSameRecipe(earlier)); err != nil {
		return nil, err
	}
	remotes := roster.URLs(spec.Chosen)
	if spec.proposes() || spec.reverts() {
		if err := census.RequireTokens(forges, remotes); err != nil {
			return nil, err
		}
	}
	// A checkout is reset after any interruption, so it need not be durable.
	m.engine, err = commit.New(commit.Options{Limits: spec.Limits, Workers: spec.Workers, NoSync: true})
	if err != nil {
		return nil, err
	}
	m.workspace, err = workspace.Create(dir)
	if err != nil {
		return nil, fmt.Errorf("--root: %w", err)
	}
	if err := m.openReview(ctx); err != nil {
		return nil, err
	}
	if spec.Publication != nil {
		if err := requireIdentity(ctx, m.workspace, remotes); err != nil {
			return nil, err
		}
	}
	m.makeTasks(earlier)
	return m, nil
}

func (m *Migration) requireSameRecipe(earlier []*report.Report) error {
	for _, r := range earlier {
		for _, result := range r.Results {
			if result.Recipe != "" && result.Recipe != m.recipe.Digest {
				return fmt.Errorf("--retry: %s is a report of another change; leave --retry out, so that every repository gets this one", words.Line(r.Name))
			}
		}
	}
	return nil
}

func (m *Migration) makeTasks(earlier []*report.Report) {
	byLocation := map[string][]*report.Result{}
	for _, result := range report.LatestOfEach(earlier) {
		location := result.RepoID().Location
		byLocation[location] = append(byLocation[location], result)
	}
	for _, repository := range m.spec.Chosen {
		// A shard is chosen before the default branch is known, so all the bases of a remote share one.
		task := scheduler.Task{ShardKey: remote.Location(repository.URL)}
		content := append([]string{repository.Base, m.recipe.Digest}, variable.Env(repository.Variables)...)
		task.Content = strings.Join(content, " ")
		task.Result = report.Result{
			Root: repository.Name, Remote: repository.ShownURL(), Base: repository.Base,
			Variables: repository.Variables, Recipe: m.recipe.Digest,
		}
		for _, result := range byLocation[task.ShardKey] {
			switch {
			case !m.spec.needsNoRetry(result, repository):
			case repository.Base == result.Base, repository.Base == "" && result.DefaultBase:
				task.Result = copiedResult(result)
			case repository.Base == "" && result.MayBeOfDefaultBase():
				m.carryIfDefaultBase[len(m.tasks)] = result
			}
		}
		m.tasks = append(m.tasks, task)
	}
	for _, step := range m.spec.Steps {
		if jobs, ok := step.(*Jobs); ok {
			m.tasks = append(m.tasks, jobs.failJobsWithoutRepository(m.spec.All())...)
		}
	}
}

func copiedResult(earlier *report.Result) report.Result {
	result := *earlier
	result.Copied = true
	return result
}

// Begin notes the repositories that a shard, which may be nil, is about to run. The recipe
// does not cover all that commands depend on, so their earlier outcomes are in doubt from now on.
func (m *Migration) Begin(shard *report.Shard) error {
	for i, repository := range m.spec.Chosen {
		if task := &m.tasks[i]; m.spec.runsCommands() && task.Status == "" && task.BelongsTo(shard) {
			if err := m.workspace.Begin(repository.ID()); err != nil {
				return fmt.Errorf("--root: %w", err)
			}
		}
	}
	return nil
}

// FailedBefore is zero, since a run tries each failure again.
func (m *Migration) FailedBefore() int { return 0 }

// Stages returns those that a repository may go through.
func (m *Migration) Stages() []string {
	stages := []string{stageFetch, stagePlan}
	if m.spec.Verifier != nil {
		stages = append(stages, stageVerify)
	}
	if m.spec.Publication != nil {
		stages = append(stages, stagePublish)
	}
	return stages
}

// Tasks returns a task for each repository, and the work to do for it.
func (m *Migration) Tasks(services Services) (scheduler.Tasks, scheduler.Work) {
	s := m.newSession(services)
	return m.tasks, s.withLog(os.O_TRUNC, m.runRepository)
}

// runRepository migrates the repository of a task, and writes its result.
func (m *Migration) runRepository(ctx context.Context, s *session, t *scheduler.Task, log io.Writer) error {
	repository := m.spec.Chosen[t.Index]
	r := &repoRun{Migration: m, session: s, Repository: repository, log: log, progress: s.newProgress(t.Root)}
	if earlier := m.carryIfDefaultBase[t.Index]; earlier != nil && !r.hasOtherDefault(ctx, earlier.Base) {
		index := t.Index
		t.Result = copiedResult(earlier)
		t.Index = index
		return m.workspace.Finish(repository.ID())
	}
	r.outcome = m.newOutcome(repository)
	err := r.migrateAndStore(ctx)
	if err == nil || r.isStored {
		err = cmp.Or(err, m.workspace.Finish(repository.ID()))
	}
	r.outcome.describe(&t.Result)
	return errors.Join(err, setDetailsAside(&t.Result))
}

func (m *Migration) newOutcome(repository roster.Repository) *Outcome {
	o := &Outcome{
		Name:        repository.Name,
		Remote:      repository.ShownURL(),
		Base:        repository.Base,
		DefaultBase: repository.Base == "",
		Variables:   repository.Variables,
		Recipe:      m.recipe.Digest,
		RecipeTag:   m.recipe.tag(repository.Values("")),
		Started:     time.Now().Unix(),
	}
	if repository.Login.Exists() {
		o.List = m.spec.List
	}
	return o
}
