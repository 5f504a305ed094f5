package checkout

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"wvbatch/internal/git"
	"wvbatch/internal/produce"
)

// undoConversions makes each new file what git would make of it. One that
// differs from the old only in what git converts or filters away becomes the old
// one. One with a filter becomes what a clean checkout would have after a commit.
func (r *repository) undoConversions(ctx context.Context, entries []*entry) error {
	filtered, err := r.filtered(ctx, entries)
	if err != nil {
		return err
	}
	var suspects []*entry
	for _, e := range entries {
		if e.isOnDisk() && e.Before != nil && !e.Before.Symlink && (filtered[e.path] || differInLineEnds(e.Before.Data, e.After.Data)) {
			suspects = append(suspects, e)
		}
	}
	objects, err := r.hash(ctx, suspects)
	if err != nil {
		return err
	}
	for i, e := range suspects {
		if objects[i] == e.old.object {
			e.After.Data, filtered[e.path] = e.Before.Data, false
		}
	}
	return r.applyFilters(ctx, slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool { return !filtered[e.path] }))
}

func (e *entry) isOnDisk() bool { return e.After != nil && !e.After.Symlink && e.now.object == "" }

func differInLineEnds(a, b []byte) bool {
	bare := func(data []byte) []byte { return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")) }
	return len(a) != len(b) && bytes.Equal(bare(a), bare(b))
}

// filtered returns the paths that have a filter. Git LFS is not counted, since
// it stores a file elsewhere and hides nothing.
func (r *repository) filtered(ctx context.Context, entries []*entry) (map[string]bool, error) {
	filtered := map[string]bool{}
	if len(entries) == 0 {
		return filtered, nil
	}
	var paths strings.Builder
	for _, e := range entries {
		paths.WriteString(e.path + "\x00")
	}
	fields, err := r.List(ctx, paths.String(), "check-attr", "-z", "--stdin", "filter")
	for i := 0; i+2 < len(fields); i += 3 { // the path, "filter" and its value
		filtered[fields[i]] = !slices.Contains([]string{"unspecified", "unset", "set", "lfs"}, fields[i+2])
	}
	return filtered, err
}

// hash returns the object that git would store for each entry's new file.
func (r *repository) hash(ctx context.Context, entries []*entry, flags ...string) ([]string, error) {
	if len(entries) == 0 {
		return nil, nil
	}
	// Git reads these from the top of the checkout, one on each line.
	quoter := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`)
	var paths strings.Builder
	for _, e := range entries {
		paths.WriteString(`"` + quoter.Replace(r.prefix+e.path) + "\"\n")
	}
	top := r.Runner
	top.Dir = filepath.Join(r.Dir, strings.Repeat("../", strings.Count(r.prefix, "/")))
	top.Config = []string{"core.safecrlf=false"}
	out, err := top.Run(ctx, paths.String(), append([]string{"hash-object", "--stdin-paths"}, flags...)...)
	objects := strings.Fields(out)
	if err == nil && len(objects) != len(entries) {
		err = fmt.Errorf("git hash-object named %d objects for %d files", len(objects), len(entries))
	}
	return objects, err
}

// applyFilters passes the new files through git and back, and notes which lines
// git gets to see.
func (r *repository) applyFilters(ctx context.Context, entries []*entry) error {
	onDisk := slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool { return !e.isOnDisk() })
	objects, err := r.hash(ctx, onDisk, "-w")
	if err != nil {
		return err
	}
	requests := make([]request, len(onDisk))
	for i, e := range onDisk {
		e.now = blob{git.ModeFile, objects[i]}
		if e.After.Executable {
			e.now.mode = git.ModeExecutable
		}
		requests[i] = request{e.path, e.now, &e.After}
	}
	if err := r.checkOut(ctx, requests, true); err != nil {
		return err
	}
	for _, e := range entries {
		e.visible = lineSet{}
		for _, stored := range []blob{e.old, e.now} {
			if stored.mode == modeAbsent || stored.object == "" {
				continue
			}
			text, err := r.Run(ctx, "", "cat-file", "blob", stored.object)
			if err != nil {
				return err
			}
			e.visible.add(text)
		}
	}
	return nil
}

// lineSet holds lines without their ends.
type lineSet map[string]bool

func (s lineSet) add(text string) {
	for line := range strings.Lines(text) {
		s[strings.TrimRight(line, "\r\n")] = true
	}
}

// shows reports whether git sees every line that a range of a file touches. The
// nil set shows everything.
func (s lineSet) shows(file *produce.File, start, end int) bool {
	if s == nil || start == end || file.Symlink {
		return true
	}
	start = bytes.LastIndexByte(file.Data[:start], '\n') + 1
	for line := range bytes.Lines(file.Data[start:]) {
		if !s[string(bytes.TrimRight(line, "\r\n"))] {
			return false
		}
		start += len(line)
		if start >= end {
			break
		}
	}
	return true
}

// refuseHidden takes out the pairs that would put into the plan what a filter
// keeps out of the repository, such as the plain text of an encrypted file.
func refuseHidden(draft *produce.Draft, pairs []produce.Pair, entries []*entry) []produce.Pair {
	visible := map[string]lineSet{}
	for _, e := range entries {
		if e.visible != nil {
			visible[e.path] = e.visible
		}
	}
	return slices.DeleteFunc(pairs, func(pair produce.Pair) bool {
		if pair.After == nil || visible[pair.Path()] == nil && visible[pair.After.Path] == nil {
			return false
		}
		old, now := pair.Carried()
		hidden := func(file *produce.File, ranges [][2]int) bool {
			return slices.ContainsFunc(ranges, func(r [2]int) bool { return !visible[file.Path].shows(file, r[0], r[1]) })
		}
		if !hidden(pair.Before, old) && !hidden(pair.After, now) {
			return false
		}
		draft.Refuse(produce.Note{Path: pair.Path(), Reason: "the plan would hold text that a clean filter hides from git; change this file by hand, or with plan exec"})
		return true
	})
}
