package review

// Searching the changed lines. The single file has the same in script/search.js.

import (
	"context"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"wvbatch/internal/review/changes"
)

// Past this many variants, a search only goes on to find the repositories.
const mostFound = 200

// Found is what a search has found. Each group has the variants that match, and each of
// those has first the file in which it does.
type Found struct {
	Repos  []int   `json:"repos"`
	Groups []Group `json:"groups"`
	IsCut  bool    `json:"isCut"`
}

type search struct {
	*View
	query string
	// matches has a variant's group and its first file that matches, and misses the variants whose lines do not.
	matches map[changes.Sum]match
	misses  map[changes.Sum]bool
	isCut   bool
}

type match struct {
	group      changes.Key
	repo, file int32
}

// Search looks in names, paths and changed lines, and ignores case.
func (v *View) Search(ctx context.Context, query string) (*Found, error) {
	s := &search{View: v, query: strings.ToLower(query), matches: map[changes.Sum]match{}, misses: map[changes.Sum]bool{}}
	candidates, err := s.findFiles(ctx)
	if err != nil {
		return nil, err
	}
	found := &Found{Repos: []int{}}
	for repo, files := range candidates {
		if len(files) == 0 {
			continue
		}
		found.Repos = append(found.Repos, repo)
		if err := s.findVariants(ctx, repo, files); err != nil {
			return nil, err
		}
	}
	found.Groups = s.matchingGroups()
	found.IsCut = s.isCut
	return found, nil
}

// findFiles tells for each repository which files match, and whether they do by their name.
func (s *search) findFiles(ctx context.Context) ([]map[int32]bool, error) {
	candidates := make([]map[int32]bool, len(s.run.Repositories))
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i, repo := range s.run.Repositories {
		if repo.Index == nil {
			continue
		}
		workers.Go(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			diff, err := repo.Diff()
			if err != nil {
				return err
			}
			candidates[i] = map[int32]bool{}
			for n, file := range repo.Index.Files {
				isNamed := s.isIn(nameOf(repo.Results[0]) + "/" + file.Path)
				if isNamed || s.isInChangedLine(diff[file.Start:file.End]) {
					candidates[i][int32(n)] = isNamed
				}
			}
			return nil
		})
	}
	return candidates, workers.Wait()
}

func (s *search) isIn(text string) bool { return strings.Contains(strings.ToLower(text), s.query) }

func (s *search) isInChangedLine(entry string) bool {
	for line := range strings.Lines(entry) {
		line = strings.TrimPrefix(line, "# ") // the text of a file that is not UTF-8
		isName := strings.HasPrefix(line, "--- a/") || strings.HasPrefix(line, "+++ b/") || strings.HasSuffix(line, " /dev/null\n") && len(line) == len("--- /dev/null\n")
		if oldPath, isRename := strings.CutPrefix(line, "rename from "); isRename && s.isIn(oldPath) {
			return true
		}
		isChanged := strings.HasPrefix(line, "-") || strings.HasPrefix(line, "+")
		if isChanged && !isName && s.isIn(line[1:]) {
			return true
		}
	}
	return false
}

func (s *search) findVariants(ctx context.Context, index int, files map[int32]bool) error {
	if !s.isDecidable(index) || s.isCut {
		return ctx.Err()
	}
	repo := s.run.Repositories[index]
	var toRead []int32
	for _, group := range repo.Index.Groups {
		for _, at := range group.Occurrences {
			_, hasMatched := s.matches[at.Variant]
			switch isNamed, isCandidate := files[at.File]; {
			case !isCandidate, hasMatched:
			case isNamed:
				s.add(at.Variant, match{group.Key, int32(index), at.File})
			case !s.misses[at.Variant]:
				toRead = append(toRead, at.File)
			}
		}
	}
	if len(toRead) == 0 {
		return ctx.Err()
	}
	diff, err := repo.Diff()
	if err != nil {
		return err
	}
	slices.Sort(toRead)
	for _, file := range slices.Compact(toRead) {
		for block, change := range repo.Index.File(diff, int(file)).Changes() {
			if removed, added := block.Sides(); s.isIn(removed) || s.isIn(added) {
				s.add(change.Variant.Sum(), match{change.Group, int32(index), file})
			} else {
				s.misses[change.Variant.Sum()] = true
			}
		}
	}
	return ctx.Err()
}

func (s *search) add(variant changes.Sum, at match) {
	switch _, isKnown := s.matches[variant]; {
	case isKnown:
	case len(s.matches) == mostFound:
		s.isCut = true
	default:
		s.matches[variant] = at
	}
}

func (s *search) matchingGroups() []Group {
	hasMatch := map[changes.Key]bool{}
	for _, at := range s.matches {
		hasMatch[at.group] = true
	}
	groups := []Group{}
	for _, g := range s.order {
		if !hasMatch[g.key] {
			continue
		}
		var matching []variant
		for _, v := range s.variantsOf(g) {
			if _, matches := s.matches[v.key]; matches {
				matching = append(matching, v)
			}
		}
		described := s.describeGroup(g, matching)
		for _, v := range described.Variants {
			at := s.matches[v.Key.Sum()]
			first := max(slices.IndexFunc(v.Files, func(l location) bool { return l[0] == at.repo && l[1] == at.file }), 0)
			v.Files[0], v.Files[first] = v.Files[first], v.Files[0]
		}
		groups = append(groups, described)
	}
	return groups
}
