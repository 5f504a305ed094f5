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
func (o *userCheckout) findRemote(ctx context.Context) (err error) {
	o.repo, err = git.OpenCheckout(ctx, o.top, git.Access{})
	if err != nil {
		return err
	}
	o.local, err = o.repo.CurrentBranch(ctx)
	if err != nil {
		return err
	}
	settings := o.repo.Settings
	if name := settings.Value("branch." + o.local + ".remote"); settings.First("remote."+name+".url") != "" {
		o.repo.Origin = name
		o.upstream = strings.TrimPrefix(settings.Value("branch."+o.local+".merge"), "refs/heads/")
	}
	o.url = o.repo.URL()
	if o.url == "" {
		return invalidRoot("the checkout has no remote named origin, and its branch follows none; add one with git remote add")
	}
	if remote.IsPath(o.url) && !filepath.IsAbs(o.url) {
		o.url = filepath.Join(o.top, o.url)
	}
	return nil
}

func (o *userCheckout) publish(ctx context.Context, s *session, result *report.Result, log io.Writer) error {
	if o.err != nil {
		return o.err
	}
	progress := s.newProgress(result.Root)
	defer progress.leave()
	if err := progress.enter(ctx, stagePublish); err != nil {
		return err
	}
	outcome := &Outcome{Remote: secret.MaskLogins(o.url)}
	defer outcome.describe(result)
	var checked []rootPlan
	for _, record := range o.records {
		checked = append(checked, rootPlan{record.Root, record.Fingerprint})
		outcome.Work.countApplied(record.Result)
	}
	o.repo.SetAccess(s.access(roster.Repository{URL: o.url}, log))
	refs, err := o.repo.ListRefs(ctx, o.repo.Origin)
	if err != nil {
		return withCode(plan.ErrPushRejected, plan.PhaseCommit, explainDenial(ctx, nil, err))
	}
	onDefault := &Outcome{Remote: outcome.Remote, Base: refs.Default}
	base, err := o.findBase(ctx, refs, s.spec.Publication.branchFor(s.valuesOf(onDefault)))
	if err != nil {
		return withCode(plan.ErrPushRejected, plan.PhaseCommit, err)
	}
	outcome.Base = base.Branch
	outcome.DefaultBase = base.Branch == refs.Default
	outcome.BaseCommit = base.Commit
	files, err := o.findFiles(ctx, base)
	if err != nil {
		return err
	}
	if len(files) == 0 {
		outcome.deliverNothing(mergedAlready)
		return nil
	}
	outcome.Change, err = o.makeChange(ctx, base, files, s.spec.AllowDeleteAll)
	if err != nil {
		return err
	}
	if outcome.Change.isEmpty() {
		outcome.deliverNothing(nothingToCommit)
		return nil
	}
	outcome.diff, err = outcome.Change.diff(ctx, o.repo, result.Root)
	if err != nil {
		return err
	}
	return s.publishApproved(ctx, publishSource{name: result.Root, repo: o.repo, refs: refs}, outcome, checked)
}

// findBase takes the last commit of the checkout that the remote has as well, so
// that the user's unpushed commits stay where they are.
func (o *userCheckout) findBase(ctx context.Context, refs *git.Refs, branch string) (*git.Base, error) {
	base := &git.Base{Branch: o.upstream}
	// A new local branch with the name to be pushed is no base, also once the remote has it.
	if base.Branch == "" && o.local != branch {
		base.Branch = o.local
	}
	if refs.Branches[base.Branch] == "" {
		base.Branch = cmp.Or(refs.Default, base.Branch)
	}
	tip := git.Tip{Remote: o.repo.Origin, Ref: "refs/heads/" + base.Branch, Commit: refs.Branches[base.Branch]}
	if tip.Commit == "" {
		return nil, errors.New("the remote has neither the checkout's branch nor a default one; push the base first")
	}
	_, err := o.repo.FetchCommit(ctx, tip)
	if err != nil {
		return nil, err
	}
	base.Commit, err = o.repo.MergeBase(ctx, "HEAD", tip.Commit)
	if errors.Is(err, git.ErrUnrelated) {
		return nil, fmt.Errorf("the checkout shares no commit with the remote's %s; switch to a branch that does", base.Branch)
	}
	if err != nil {
		return nil, err
	}
	shared, err := o.repo.ReadCommit(ctx, base.Commit)
	base.Tree = shared.Tree
	return base, err
}

func (o *userCheckout) makeChange(ctx context.Context, base *git.Base, files ondisk.Files, allowDeleteAll bool) (*Change, error) {
	tree := newTreeBuilder(o.repo, o.top, base.Commit, base.Tree)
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
