package fleet

// Publishing from one of the user's own checkouts.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"wvbatch/internal/fleet/ondisk"
	"wvbatch/internal/fleet/roster"
	"wvbatch/internal/git"
	"wvbatch/internal/git/remote"
	"wvbatch/internal/report"
	"wvbatch/internal/secret"
	"wvbatch/plan"
)

// findRemote picks the remote of the current branch, or else origin.
func (u *userCheckout) findRemote(ctx context.Context) (err error) {
	u.repo, err = git.OpenCheckout(ctx, u.top, git.Access{})
	if err != nil {
		return err
	}
	u.local, err = u.repo.CurrentBranch(ctx)
	if err != nil {
		return err
	}
	settings := u.repo.Settings
	if name := settings.Value("branch." + u.local + ".remote"); settings.First("remote."+name+".url") != "" {
		u.repo.Origin = name
		u.upstream = strings.TrimPrefix(settings.Value("branch."+u.local+".merge"), "refs/heads/")
	}
	u.url = u.repo.URL()
	if u.url == "" {
		return invalidRoot("the checkout has no remote named origin, and its branch follows none; add one with git remote add")
	}
	if remote.IsPath(u.url) && !filepath.IsAbs(u.url) {
		u.url = filepath.Join(u.top, u.url)
	}
	return nil
}

func (u *userCheckout) publish(ctx context.Context, s *session, result *report.Result, log io.Writer) error {
	if u.err != nil {
		return u.err
	}
	progress := s.newProgress(result.Root)
	defer progress.leave()
	if err := progress.enter(ctx, stagePublish); err != nil {
		return err
	}
	outcome := &Outcome{Remote: secret.MaskLogins(u.url)}
	defer outcome.describe(result)
	var checked []rootPlan
	for _, record := range u.records {
		checked = append(checked, rootPlan{record.Root, record.Fingerprint})
		outcome.Work.countApplied(record.Result)
	}
	u.repo.SetAccess(s.access(roster.Repository{URL: u.url}, log))
	refs, err := u.repo.ListRefs(ctx, u.repo.Origin)
	if err != nil {
		return withCode(plan.ErrPushRejected, plan.PhaseCommit, explainDenial(ctx, nil, err))
	}
	onDefault := &Outcome{Remote: outcome.Remote, Base: refs.Default}
	base, err := u.findBase(ctx, refs, s.spec.Publication.branchFor(s.valuesOf(onDefault)))
	if err != nil {
		return withCode(plan.ErrPushRejected, plan.PhaseCommit, err)
	}
	outcome.Base = base.Branch
	outcome.DefaultBase = base.Branch == refs.Default
	outcome.BaseCommit = base.Commit
	files, err := u.findFiles(ctx, base)
	if err != nil {
		return err
	}
	if len(files) == 0 {
		outcome.deliverNothing(mergedAlready)
		return nil
	}
	outcome.Change, err = u.makeChange(ctx, base, files, s.spec.AllowDeleteAll)
	if err != nil {
		return err
	}
	if outcome.Change.isEmpty() {
		outcome.deliverNothing(nothingToCommit)
		return nil
	}
	outcome.diff, err = outcome.Change.diff(ctx, u.repo, result.Root)
	if err != nil {
		return err
	}
	return s.publishApproved(ctx, publishSource{name: result.Root, repo: u.repo, refs: refs}, outcome, checked)
}

// findBase takes the last commit of the checkout that the remote has as well, so
// that the user's unpushed commits stay where they are.
func (u *userCheckout) findBase(ctx context.Context, refs *git.Refs, branch string) (*git.Base, error) {
	base := &git.Base{Branch: u.upstream}
	// A new local branch with the name to be pushed is no base, also once the remote has it.
	if base.Branch == "" && u.local != branch {
		base.Branch = u.local
	}
	if refs.Branches[base.Branch] == "" {
		base.Branch = cmp.Or(refs.Default, base.Branch)
	}
	tip := git.Tip{Remote: u.repo.Origin, Ref: "refs/heads/" + base.Branch, Commit: refs.Branches[base.Branch]}
	if tip.Commit == "" {
		return nil, errors.New("the remote has neither the checkout's branch nor a default one; push the base first")
	}
	_, err := u.repo.FetchCommit(ctx, tip)
	if err != nil {
		return nil, err
	}
	base.Commit, err = u.repo.MergeBase(ctx, "HEAD", tip.Commit)
	if errors.Is(err, git.ErrUnrelated) {
		return nil, fmt.Errorf("the checkout shares no commit with the remote's %s; switch to a branch that does", base.Branch)
	}
	if err != nil {
		return nil, err
	}
	shared, err := u.repo.ReadCommit(ctx, base.Commit)
	base.Tree = shared.Tree
	return base, err
}

func (u *userCheckout) makeChange(ctx context.Context, base *git.Base, files ondisk.Files, allowDeleteAll bool) (*Change, error) {
	tree := newTreeBuilder(u.repo, u.top, base.Commit, base.Tree)
	defer tree.close()
	misfit, err := firstDifferenceFromBase(ctx, tree, files)
	if err != nil {
		return nil, err
	}
	change, err := changeOfFiles(ctx, tree, files, allowDeleteAll)
	if err != nil || misfit == "" || change.isEmpty() {
		return change, err
	}
	return nil, &plan.Error{Code: plan.ErrSourceHashMismatch, Phase: plan.PhaseCommit, Path: misfit, Message: fmt.Sprintf(
		"the plan was made on top of changes to %q that are not on the remote's %s; push those first, or make the plan in a clean checkout", misfit, base.Branch)}
}

// changeOfFiles makes the change of plans that were applied and reviewed as plans.
func changeOfFiles(ctx context.Context, tree *treeBuilder, files ondisk.Files, allowDeleteAll bool) (*Change, error) {
	if err := tree.add(ctx, files); err != nil {
		return nil, err
	}
	change, err := tree.finish(ctx, allowDeleteAll)
	if err != nil {
		return nil, err
	}
	if err := requireAsPlanned(ctx, tree.repo, change); err != nil {
		return nil, err
	}
	return change, nil
}

// firstDifferenceFromBase returns the first path that the plans did not find as the base has
// it, or "". The commit would carry that difference, which nobody reviewed.
func firstDifferenceFromBase(ctx context.Context, base *treeBuilder, files ondisk.Files) (string, error) {
	if err := base.openIndex(ctx); err != nil {
		return "", err
	}
	all, err := base.index.Files(ctx)
	if err != nil {
		return "", err
	}
	stored := map[string]git.File{}
	for _, file := range all {
		if _, planned := files[file.Path]; planned {
			stored[file.Path] = file
		}
	}
	for _, name := range files.Paths() {
		before, mode := files[name].Before, stored[name].Mode
		onlyModeDiffers := mode != "" && before.Exists()
		modeCounts := base.repo.KeepsModes() || !onlyModeDiffers
		if mode != before.Mode && modeCounts {
			return name, nil
		}
	}
	sources := files.Where(ondisk.Existed)
	clean, err := base.checkOut(ctx, sources)
	if err != nil {
		return "", err
	}
	for _, name := range sources {
		want := files[name].Before.SHA256
		found, err := ondisk.ContentAt(clean, name)
		if err == nil && found.SHA256 != want {
			// A file that git would convert on checkout is just as clean without that.
			err = base.repo.ReadBlobs(ctx, []string{stored[name].Object}, func(_ int, data []byte) { found.SHA256 = plan.Hash(data) })
		}
		if err != nil || found.SHA256 != want {
			return name, err
		}
	}
	return "", nil
}
