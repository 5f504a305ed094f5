package seal

import (
	"context"
	"slices"
	"strings"

	"wvbatch/internal/git"
)

// Branch is what a remote's branch holds.
type Branch struct {
	// Ours is our commit as it was made, if the branch holds that change and nothing else.
	Ours *Commit
	// Altered is set in its place if the branch began as ours, and someone has built on it
	// or altered it. That commit's seal need not fit.
	Altered *Commit

	// The rest is set if the branch has no other commits than that one, empty ones, and merges of the base.

	// Tree is that of the branch's last commit, and BaseCommit the last commit that it has of its base.
	Tree, BaseCommit string
	// Commits lead from the last one back to ours.
	Commits []string

	isAdopted bool
}

// Adopt takes an altered branch for ours, since a run has found that it gives just what the steps give.
func (b *Branch) Adopt() {
	if b.Ours == nil {
		b.Ours = b.Altered
		b.Altered = nil
		b.isAdopted = true
	}
}

const (
	// mostCommits bounds the way from a branch's last commit back to ours.
	mostCommits = 50
	// nearHistory bounds a search of the base that mostly finds nothing.
	nearHistory = 200
)

// Examine judges a branch by its content. It is still ours after a clean merge or
// rebase of the base into it, and after an empty commit, as people push to start CI.
func Examine(ctx context.Context, repo *git.Repo, name string, tip, base git.Tip) (Branch, error) {
	last, err := repo.FetchCommit(ctx, tip)
	if err != nil {
		return Branch{}, err
	}
	if ours := Open(last, name); ours != nil {
		return Branch{Ours: ours, Tree: last.Tree, BaseCommit: last.Parents, Commits: []string{tip.Commit}}, nil
	}
	if err := repo.FetchHistory(ctx, tip, mostCommits+1); err != nil {
		return Branch{}, err
	}
	history, err := repo.FirstParents(ctx, tip.Commit, mostCommits)
	start := slices.IndexFunc(history, IsOn)
	if err != nil || start < 0 {
		return Branch{}, err
	}
	if _, err := repo.FetchCommit(ctx, base); err != nil {
		return Branch{}, err
	}
	e := examiner{repo: repo, name: name, tip: tip, base: base}
	first := history[start]
	branch, err := e.outline(ctx, history[:start+1])
	if branch.Tree != "" && err == nil {
		branch.Ours, err = e.original(ctx, first, branch)
	}
	if branch.Ours != nil || err != nil {
		return branch, err
	}
	// Anyone's branch leads back to the migrations that the base has merged.
	if isMerged, err := repo.Descends(ctx, base, first.ID, nearHistory); isMerged || err != nil {
		return Branch{}, err
	}
	branch.Altered = read(first)
	return branch, nil
}

type examiner struct {
	repo      *git.Repo
	name      string
	tip, base git.Tip
}

// outline takes the commits from the branch's last back to one with a seal. It returns
// the zero Branch if someone has added a commit, or a line after the seal.
func (e examiner) outline(ctx context.Context, history []git.Commit) (Branch, error) {
	first := history[len(history)-1]
	if _, seal := cutTrailer(first.Message, sealTrailer); seal == "" || len(strings.Fields(first.Parents)) != 1 {
		return Branch{}, nil
	}
	branch := Branch{Tree: history[0].Tree, BaseCommit: first.Parents, Commits: []string{first.ID}}
	var takenIn []string
	for i, commit := range slices.Backward(history[:len(history)-1]) {
		switch parents := strings.Fields(commit.Parents); {
		case len(parents) == 2:
			branch.BaseCommit = parents[1]
			takenIn = append(takenIn, parents[1])
		case len(parents) > 2, commit.Tree != history[i+1].Tree:
			return Branch{}, nil
		}
		branch.Commits = slices.Insert(branch.Commits, 0, commit.ID)
	}
	if wasRebased := Open(first, e.name) == nil; wasRebased {
		takenIn = append(takenIn, first.Parents)
	}
	for _, commit := range takenIn {
		if isOnBase, err := e.repo.Descends(ctx, e.base, commit, git.WholeHistory); !isOnBase {
			return Branch{}, err
		}
	}
	return branch, nil
}

// original returns our commit as it was made, if a clean merge of it gives the branch's tree.
func (e examiner) original(ctx context.Context, first git.Commit, branch Branch) (ours *Commit, err error) {
	ours = Open(first, e.name)
	if ours == nil {
		ours, err = e.beforeRebase(ctx, first)
		if ours == nil {
			return nil, err
		}
	}
	if isOnlyOurs, err := e.repo.TransplantGives(ctx, ours.Parents, ours.Tree, branch.BaseCommit, branch.Tree); !isOnlyOurs {
		return nil, err
	}
	return ours, nil
}

// beforeRebase takes a commit back to the parent that it was made on, and returns it
// if its seal fits there.
func (e examiner) beforeRebase(ctx context.Context, rebased git.Commit) (*Commit, error) {
	parents, err := e.possibleParents(ctx, rebased)
	if err != nil {
		return nil, err
	}
	for _, parent := range parents {
		original := rebased
		original.Parents = parent
		original.Tree, err = e.repo.Transplant(ctx, rebased.Parents, rebased.Tree, parent)
		if err != nil {
			return nil, err
		}
		if ours := Open(original, e.name); ours != nil {
			return ours, nil
		}
	}
	return nil, nil
}

// possibleParents searches the recent history for a commit of 1.1.0, which names no parent.
func (e examiner) possibleParents(ctx context.Context, rebased git.Commit) ([]string, error) {
	if named := read(rebased).parent; named != "" {
		newParent := git.Tip{Remote: e.tip.Remote, Ref: e.tip.Ref, Commit: rebased.Parents}
		if isEarlier, err := e.repo.Descends(ctx, newParent, named, git.WholeHistory); !isEarlier {
			return nil, err
		}
		return []string{named}, nil
	}
	history, err := e.repo.FirstParents(ctx, rebased.Parents, mostCommits)
	var ids []string
	for _, commit := range history {
		ids = append(ids, commit.ID)
	}
	return ids, err
}
