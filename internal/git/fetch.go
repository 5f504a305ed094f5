package git

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"
)

// Extent says how much of a remote a clone holds.
type Extent struct {
	// Depth is the number of commits. Zero is all of them, with the tags.
	Depth int
	// Partial fetches a file only once it is needed.
	Partial bool
}

// Refs are what a remote had at some moment.
type Refs struct {
	// Default is the name of its default branch, or "" if that does not exist.
	Default string
	// Branches holds the commit of each branch.
	Branches map[string]string

	tags map[string]string // by their full names
}

// ListRefs asks a remote, which is a name or a URL, for its branches and tags.
func (r *Repo) ListRefs(ctx context.Context, remote string) (*Refs, error) {
	listing, err := r.connect(ctx, "ls-remote", "--symref", "--", remote, "HEAD", "refs/heads/*", "refs/tags/*")
	if err != nil {
		return nil, err
	}
	refs := &Refs{Branches: map[string]string{}, tags: map[string]string{}}
	var head string
	for line := range strings.Lines(listing) {
		value, ref, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		target, isSymbolic := strings.CutPrefix(value, "ref: ")
		branch, isBranch := strings.CutPrefix(ref, "refs/heads/")
		switch {
		case ref == "HEAD" && isSymbolic:
			refs.Default = strings.TrimPrefix(target, "refs/heads/")
		case ref == "HEAD":
			head = value
		case isSymbolic:
		case isBranch:
			refs.Branches[branch] = value
		case strings.HasPrefix(ref, "refs/tags/") && !strings.HasSuffix(ref, "^{}"):
			refs.tags[ref] = value
		}
	}
	if refs.Default == "" && head != "" {
		refs.Default = onlyBranchAt(refs.Branches, head) // an old server does not name it
	}
	if refs.Branches[refs.Default] == "" {
		refs.Default = ""
	}
	return refs, nil
}

func onlyBranchAt(branches map[string]string, commit string) (found string) {
	for name, tip := range branches {
		if tip != commit {
			continue
		}
		if found != "" {
			return ""
		}
		found = name
	}
	return found
}

// Base is a branch as a clone has it.
type Base struct {
	Branch, Commit, Tree string

	tags map[string]string
}

// Fetch brings a branch of the clone up to date with the remote, which has refs.
// It makes no connection if the clone has all that already.
func (r *Repo) Fetch(ctx context.Context, refs *Refs, branch string) (*Base, error) {
	tip := refs.Branches[branch]
	if err := r.MatchHash(ctx, tip); err != nil {
		return nil, err
	}
	ref := "refs/bases/" + url.PathEscape(branch) // flat, so that a and a/b can both be bases
	refspecs := []string{"+refs/heads/" + branch + ":" + ref}
	options := []string{"--update-shallow"}
	var tags map[string]string
	if r.extent.Depth == 0 {
		tags = refs.tags
		refspecs = append(refspecs, "+refs/tags/*:refs/tags/*")
		options = append(options, "--prune")
	}
	if r.extent.Partial {
		options = append(options, "--filter=blob:none")
	}
	if _, err := os.Stat(r.path(ref)); err == nil {
		kept, err := r.readBase(ctx, branch, ref)
		if err != nil {
			return nil, err
		}
		if kept.Commit == tip && maps.Equal(kept.tags, tags) {
			return kept, nil
		}
	}
	if err := r.download(ctx, r.Origin, r.extent.Depth, options, refspecs...); err != nil {
		return nil, err
	}
	return r.readBase(ctx, branch, ref)
}

// MatchHash sets our clone up anew if the remote, which has this commit, uses another kind of hash.
func (r *Repo) MatchHash(ctx context.Context, commit string) error {
	if format := objectFormatOf(commit); commit != "" && format != r.objectFormat() {
		return r.create(ctx, r.URL(), format)
	}
	return nil
}

func objectFormatOf(id string) string {
	if len(id) == 64 {
		return "sha256"
	}
	return "sha1"
}

func (r *Repo) objectFormat() string {
	return cmp.Or(r.Settings.Value("extensions.objectformat"), "sha1")
}

func (r *Repo) readBase(ctx context.Context, branch, ref string) (*Base, error) {
	listing, err := r.git.Run(ctx, "", "for-each-ref", "--format=%(refname) %(objectname) %(tree)", ref, "refs/tags")
	base := &Base{Branch: branch, tags: map[string]string{}}
	for line := range strings.Lines(listing) {
		name, ids, _ := strings.Cut(strings.TrimSpace(line), " ")
		object, tree, _ := strings.Cut(ids, " ")
		if name == ref {
			base.Commit, base.Tree = object, tree
		} else {
			base.tags[name] = object
		}
	}
	return base, err
}

// download fetches the last commits of some refs, or all of them for a depth of zero.
func (r *Repo) download(ctx context.Context, remote string, depth int, options []string, refspecs ...string) error {
	args := append([]string{"fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head", "--recurse-submodules=no", "--refmap="}, options...)
	sources := append([]string{"--", remote}, refspecs...)
	// A repository with all of its history, such as the user's own, must not lose some.
	if depth > 0 && r.extent.Depth > 0 {
		shallow := append([]string{fmt.Sprint("--depth=", depth)}, sources...)
		_, err := r.connect(ctx, append(args, shallow...)...)
		// Git would fetch from such a server into a partial clone without end.
		if !failedWith(err, noShallow) || r.extent.Partial {
			return err
		}
	}
	_, err := r.connect(ctx, append(args, sources...)...)
	return err
}

const noShallow = "not support shallow"

// RefusedPartial reports whether a server cannot serve a partial clone. It may have
// offered filters, and then refused to send single files.
func RefusedPartial(err error) bool {
	return failedWith(err, noShallow, "promisor remote", "unadvertised object", "not our ref", "filter '")
}

// Tip is a commit, and the way to fetch it.
type Tip struct {
	// Remote is a name or a URL. Ref is a branch's full name, or the commit again.
	Remote, Ref, Commit string
}

// FetchCommit returns a commit, which it fetches if it is not here.
func (r *Repo) FetchCommit(ctx context.Context, tip Tip) (Commit, error) {
	if commit, err := r.ReadCommit(ctx, tip.Commit); err == nil {
		return commit, nil
	}
	if err := r.FetchHistory(ctx, tip, 1); err != nil {
		return Commit{}, err
	}
	return r.ReadCommit(ctx, tip.Commit)
}

// WholeHistory is the depth that git takes for no limit.
const WholeHistory = 1<<31 - 1

// FetchHistory fetches at least the last commits that lead to a tip, and changes no ref.
func (r *Repo) FetchHistory(ctx context.Context, tip Tip, commits int) error {
	var options []string
	if r.extent.Partial && tip.Remote == r.Origin {
		options = []string{"--filter=blob:none"}
	}
	// A fetch also cuts the history off at its depth, and commands must keep what they were promised.
	promised := max(r.extent.Depth-1, 0)
	if commits > 1 {
		commits += min(promised, WholeHistory-commits)
	}
	return r.download(ctx, tip.Remote, commits, options, tip.Ref)
}

// Contains is [Repo.Descends] over all the history of a tip, which it fetches if need be.
func (r *Repo) Contains(ctx context.Context, tip Tip, commit string) (bool, error) {
	if _, err := r.FetchCommit(ctx, tip); err != nil {
		return false, err
	}
	return r.Descends(ctx, tip, commit, WholeHistory)
}

// Descends reports whether a tip that the repository has leads back to a commit. In a
// shallow clone it fetches as much as it needs, up to the farthest commit back.
func (r *Repo) Descends(ctx context.Context, tip Tip, ancestor string, farthest int) (bool, error) {
	depths := slices.Compact([]int{min(20, farthest), min(500, farthest), farthest})
	local := r.git
	local.LazyFetch = false
	for {
		_, err := local.Run(ctx, "", "merge-base", "--is-ancestor", "--end-of-options", ancestor, tip.Commit)
		// It also fails for an ancestor that is not here.
		if !Failed(err) {
			return err == nil, err
		}
		if r.extent.Depth == 0 || len(depths) == 0 {
			return false, nil
		}
		if err := r.FetchHistory(ctx, tip, depths[0]); err != nil {
			return false, err
		}
		depths = depths[1:]
	}
}
