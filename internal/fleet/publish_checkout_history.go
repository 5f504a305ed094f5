package fleet

import (
	"context"
	"fmt"
	"path"
	"path/filepath"

	"wvbatch/internal/fleet/ondisk"
	"wvbatch/internal/fs/tree"
	"wvbatch/internal/fs/vfs"
	"wvbatch/internal/git"
	"wvbatch/internal/report"
	"wvbatch/internal/transaction/state"
	"wvbatch/internal/transaction/state/journal"
	"wvbatch/plan"
)

// findFiles reads what each plan did from its root's history.
func (u *userCheckout) findFiles(ctx context.Context, base *git.Base) (ondisk.Files, error) {
	files := ondisk.Files{}
	histories := map[string][]*journal.Journal{}
	used := map[*journal.Journal]bool{}
	for _, record := range u.records {
		prefix, _ := filepath.Rel(u.top, record.dir)
		prefix = filepath.ToSlash(prefix)
		history, known := histories[record.dir]
		if !known {
			err := u.requireInBase(ctx, base, prefix)
			if err == nil {
				history, err = readHistory(record.dir)
			}
			if err != nil {
				return nil, err
			}
			histories[record.dir] = history
		}
		done := journalOf(record.Result, history)
		if done == nil {
			if err := u.requireMerged(ctx, base, record); err != nil {
				return nil, err
			}
			continue
		}
		if used[done] { // a plan that came twice, and was applied once
			continue
		}
		used[done] = true
		for _, file := range done.Files {
			name := path.Join(prefix, file.Path)
			if !files.Add(name, ondisk.Transition{Before: contentOf(file.Before), After: contentOf(file.After)}) {
				return nil, &plan.Error{Code: plan.ErrConcurrentModification, Phase: plan.PhaseCommit, Path: name,
					Message: fmt.Sprintf("%q was changed between two of the plans; make the plans again in a clean checkout", name)}
			}
		}
	}
	return files, nil
}

// requireInBase refuses a directory that merely lies in some checkout. Its new
// files would be pushed to a repository that they were never meant for.
func (u *userCheckout) requireInBase(ctx context.Context, base *git.Base, dir string) error {
	if dir == "." {
		return nil
	}
	if has, err := u.repo.Has(ctx, base.Tree, dir); has || err != nil {
		return err
	}
	return invalidRoot("%q is neither a checkout of its own, nor a directory that %s has on %s", dir, u.url, base.Branch)
}

func readHistory(root string) ([]*journal.Journal, error) {
	if err := state.RequireSettled(vfs.OS, root); err != nil {
		return nil, err
	}
	snapshot, err := state.Inspect(vfs.OS, root)
	if err != nil {
		return nil, err
	}
	defer snapshot.Close()
	return snapshot.Journals()
}

// journalOf finds a result's own transaction, or else the latest of its plan.
func journalOf(result *report.Result, history []*journal.Journal) (found *journal.Journal) {
	for _, j := range history {
		if j.Fingerprint == result.Fingerprint {
			found = j
			if j.ID == result.TransactionID {
				break
			}
		}
	}
	return found
}

// requireMerged accepts a plan that left no history, if apply found its result in
// place and the root is as the base has it.
func (u *userCheckout) requireMerged(ctx context.Context, base *git.Base, record appliedRecord) error {
	if record.Status == report.AlreadyApplied {
		if differs, err := u.repo.DiffersFrom(ctx, base.Commit, record.dir); !differs || err != nil {
			return err
		}
	}
	return invalidRoot("the history in %s does not have the plan %.12s, so its files are not known; apply it again in a clean checkout",
		path.Join(record.Root, ".weavatrix"), record.Fingerprint)
}

func contentOf(file *tree.State) ondisk.Content {
	if file == nil {
		return ondisk.Content{}
	}
	return ondisk.Content{SHA256: fmt.Sprintf("%x", file.SHA256), Mode: ondisk.GitMode(file.IsLink(), file.IsExecutable())}
}
