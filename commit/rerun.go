package commit

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"wvbatch/internal/decode"
	"wvbatch/internal/journal"
	"wvbatch/internal/portable"
	"wvbatch/internal/stage"
	"wvbatch/internal/tree"
	"wvbatch/plan"
)

// series is how far the plans of one engine or preview have come in a root.
type series struct {
	// last is the ID of the last commit that the series made or found done. A
	// series goes through the record once, so one commit answers one plan.
	last string
	// imagined holds the commits that a preview did not make.
	imagined []*journal.Journal
}

// staleCodes are the refusals that a plan's own result, or a later plan's, can cause.
var staleCodes = []plan.Code{plan.ErrSourceHashMismatch, plan.ErrPathMissing, plan.ErrPathExists, plan.ErrNotRegularFile}

// examine runs the plan into a sink, and returns nil if its result is there
// already. If a recorded commit proves that, its ID is returned too.
func (s *session) examine(ctx context.Context, p *decode.Plan, so *series, sink stage.Sink) (j *journal.Journal, provedBy string, err error) {
	job := s.engine.job(p, s.root)
	j, misfit := stage.Run(ctx, job, sink)
	stale := slices.ContainsFunc(staleCodes, func(code plan.Code) bool { return errors.Is(misfit, code) })
	if misfit != nil && !stale {
		return nil, "", misfit
	}
	if provedBy, err = s.newHistory(so).find(p.Fingerprint, !stale); provedBy != "" || err != nil {
		return nil, provedBy, err
	}
	if stale && stage.Applied(ctx, job) {
		return nil, "", nil
	}
	if stale {
		return nil, "", cmp.Or(ctx.Err(), misfit)
	}
	j.Follows = so.last
	return j, "", nil
}

// history is a root's commits, oldest first. A journal is read when it is needed.
type history struct {
	*session
	so       *series
	records  []entry
	journals []*journal.Journal
}

func (s *session) newHistory(so *series) *history {
	h := &history{session: s, so: so, records: s.with(done)}
	h.journals = append(make([]*journal.Journal, len(h.records)), so.imagined...)
	for _, j := range so.imagined {
		h.records = append(h.records, entry{id: j.ID, fingerprint: j.Fingerprint})
	}
	return h
}

// find returns the commit that proves a plan applied, or "", and moves the
// series on to it.
//
// A plan that fits the tree can still be done, when the plans after it moved
// its result away. That is taken to be so only while the series repeats an
// earlier one, step by step. Otherwise the tree was reset, or the plan is meant
// to run again.
func (h *history) find(fingerprint string, fits bool) (string, error) {
	next := 0
	if h.so.last != "" {
		if next = 1 + slices.IndexFunc(h.records, func(e entry) bool { return e.id == h.so.last }); next == 0 {
			next = len(h.records)
		}
	}
	var ahead, behind []int
	for i, record := range h.records {
		if record.fingerprint == fingerprint && i >= next {
			ahead = append(ahead, i)
		} else if record.fingerprint == fingerprint {
			behind = append(behind, i)
		}
	}
	for _, attempt := range []struct {
		wanted     bool
		candidates []int
		test       test
	}{
		{fits || len(ahead) > 1, ahead, seriesStands},
		{!fits, ahead, builtOn},
		{!fits, behind, builtOnOnce}, // the input repeats itself
	} {
		for _, i := range attempt.candidates {
			if !attempt.wanted {
				break
			}
			// A record only adds proof, so a damaged one stops nothing.
			if holds, err := h.holds(i, attempt.test); err != nil && !isDamage(err) {
				return "", err
			} else if !holds {
				continue
			}
			if i >= next {
				h.so.last = h.records[i].id
			}
			return h.records[i].id, nil
		}
	}
	return "", nil
}

// test says which later commits may have changed a commit's files.
type test int

const (
	// builtOn allows any.
	builtOn test = iota
	// builtOnOnce allows any but a plan from before it, which starts the job over.
	builtOnOnce
	// seriesStands allows only the rest of its own series. All of that must still
	// be there, and a series must not have taken everything back.
	seriesStands
)

// holds reports whether the tree is exactly what a commit, and those that built
// on it, left.
func (h *history) holds(first int, t test) (bool, error) {
	net, sameSeries := netChange{files: map[string]journal.File{}, parents: map[string]bool{}}, map[string]bool{}
	for i := first; i < len(h.records); i++ {
		if h.journals[i] == nil {
			var err error
			if h.journals[i], err = h.readJournal(h.records[i]); errors.Is(err, journal.ErrNewer) {
				// Unlike damage this stops the plan, which without the proof might run twice.
				return false, failf(plan.ErrJournalCorrupt, "", journal.ErrNewer, "the record %s cannot be used, and nothing was touched: %v; use that version", h.records[i].path(), err)
			} else if err != nil {
				return false, err
			}
		}
		switch j := h.journals[i]; {
		case i == first || t == seriesStands && sameSeries[j.Follows]:
			sameSeries[j.ID] = true
		case !slices.ContainsFunc(j.Files, net.meets):
			continue
		case t == seriesStands && sharesPath(h.journals[first], j),
			t == builtOnOnce && slices.ContainsFunc(h.records[:first], func(e entry) bool { return e.fingerprint == j.Fingerprint }):
			return false, nil
		}
		if !net.add(h.journals[i]) {
			return false, nil
		}
	}
	files := slices.SortedFunc(maps.Values(net.files), func(a, b journal.File) int { return cmp.Compare(a.Path, b.Path) })
	inStep := h.so.last != "" && h.journals[first].Follows == h.so.last
	if t == seriesStands && !inStep && !slices.ContainsFunc(files, func(file journal.File) bool { return !sameState(file.Before, file.After) }) {
		return false, nil
	}
	different, err := firstDifferent(h.root, files)
	return err == nil && different == "", err
}

func sharesPath(a, b *journal.Journal) bool {
	paths := map[string]bool{}
	for _, file := range a.Files {
		paths[file.Path] = true
	}
	return slices.ContainsFunc(b.Files, func(file journal.File) bool { return paths[file.Path] })
}

// netChange is what several commits did, taken together.
type netChange struct {
	files   map[string]journal.File
	parents map[string]bool
}

// meets reports whether a file is at, above or below one of the change.
func (n netChange) meets(file journal.File) bool {
	for path := file.Path; path != ""; path, _ = portable.Split(path) {
		if _, ok := n.files[path]; ok {
			return true
		}
	}
	return n.parents[file.Path]
}

// add reports false if something else changed one of the files before j did.
func (n netChange) add(j *journal.Journal) bool {
	for _, file := range j.Files {
		if earlier, ok := n.files[file.Path]; ok {
			if !sameState(earlier.After, file.Before) {
				return false
			}
			file.Before = earlier.Before
		}
		n.files[file.Path] = file
		journal.AddParents(n.parents, file.Path)
	}
	return true
}

func sameState(a, b *tree.State) bool { return a == b || a != nil && b != nil && *a == *b }

// firstDifferent returns the first path that is not in its After state, or "".
func firstDifferent(root tree.Root, files []journal.File) (string, error) {
	cursor := root.Cursor()
	defer cursor.Close()
	// A later plan may have made a directory where a file was.
	directories := map[string]bool{}
	for _, file := range files {
		if file.After != nil {
			journal.AddParents(directories, file.Path)
		}
	}
	for _, file := range files {
		info, err := cursor.Stat(file.Path)
		_, blocked := errors.AsType[*tree.Obstacle](err)
		same := file.After == nil && (tree.Absent(err) || directories[file.Path])
		if err == nil && file.After != nil {
			dir, name, _ := cursor.Parent(file.Path) // still open from the Stat
			same, err = tree.Matches(dir, name, info, file.After)
		}
		if err != nil && !blocked && !tree.Absent(err) {
			return "", err
		}
		if !same {
			return file.Path, nil
		}
	}
	return "", nil
}
