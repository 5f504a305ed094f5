package rerun

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"wvbatch/internal/fs/tree"
	"wvbatch/internal/transaction/state/journal"
)

// files is a tree: a digit for each path that has a file.
type files map[string]int

const absent = -1

func (f files) at(path string) int {
	if value, ok := f[path]; ok {
		return value
	}
	return absent
}

// blocked reports whether a file lies above or below a path.
func (f files) blocked(path string) bool {
	for other := range f {
		if strings.HasPrefix(other, path+"/") || strings.HasPrefix(path, other+"/") {
			return true
		}
	}
	return false
}

type transition struct {
	path          string
	before, after int
}

// change is a plan.
type change []transition

// parse reads plans such as "a:0>1,b:->2 c:2>-".
func parse(text string) (series []change) {
	value := func(c byte) int { return strings.IndexByte("0123456789", c) }
	for word := range strings.FieldsSeq(text) {
		var c change
		for part := range strings.SplitSeq(word, ",") {
			path, states, _ := strings.Cut(part, ":")
			c = append(c, transition{path, value(states[0]), value(states[2])})
		}
		series = append(series, c)
	}
	return series
}

func (c change) String() string {
	var text string
	for _, t := range c {
		text += "," + t.path + ":" + strconv.Itoa(t.before) + ">" + strconv.Itoa(t.after)
	}
	return strings.ReplaceAll(text[1:], "-1", "-")
}

func (c change) paths(yield func(string) bool) {
	for _, t := range c {
		if !yield(t.path) {
			return
		}
	}
}

// on is the model: what a plan does to a tree, or nil if it does not fit.
func (c change) on(before files) files {
	after := maps.Clone(before)
	for _, t := range c {
		if before.at(t.path) != t.before {
			return nil
		}
		after[t.path] = t.after
		if t.after == absent {
			delete(after, t.path)
		}
	}
	for path := range after {
		if after.blocked(path) {
			return nil
		}
	}
	return after
}

func (c change) inverse() change {
	back := slices.Clone(c)
	for i, t := range c {
		back[i].before, back[i].after = t.after, t.before
	}
	return back
}

func stateOf(value int) *tree.State {
	if value == absent {
		return nil
	}
	return &tree.State{SHA256: [32]byte{byte(value), byte(value >> 8)}}
}

// world is a root in memory.
type world struct {
	files    files
	entries  []Entry
	journals map[string]*journal.Journal
	changes  map[string]change
	made     int
	reads    int // of journals, files and later plans
	log      []func() string
}

func newWorld(start files) *world {
	return &world{files: maps.Clone(start), journals: map[string]*journal.Journal{}, changes: map[string]change{}}
}

func (w *world) note(format string, args ...any) {
	w.log = append(w.log, func() string { return fmt.Sprintf(format, args...) })
}

// story tells all that has happened.
func (w *world) story() (text string) {
	for _, line := range w.log {
		text += "\n" + line()
	}
	return text
}

const recent = 5

func (w *world) Recent() []Entry         { return w.entries[max(0, len(w.entries)-recent):] }
func (w *world) Older() ([]Entry, error) { return w.entries[:max(0, len(w.entries)-recent)], nil }

func (w *world) Journal(id string) (*journal.Journal, error) {
	w.reads++
	return w.journals[id], nil
}

func (w *world) Holds(list []tree.Transition) (bool, error) {
	w.reads += len(list)
	return !slices.ContainsFunc(list, func(file tree.Transition) bool {
		return !file.After.Equal(stateOf(w.files.at(file.Path))) || w.files.blocked(file.Path)
	}), nil
}

// run is a run of an input that is cut off after some plans. It returns a letter
// for each: applied, done already, or failed, which ends it.
func (w *world) run(input []change, cut int, knowsLater bool) (outcomes string) {
	defer func() { w.note("run %v: %s, giving %v", input, outcomes, w.files) }()
	var series Series
	for i, c := range input[:cut] {
		var later Later
		if knowsLater {
			later = func(yield func(Plan, error) bool) {
				for _, next := range input[i+1:] {
					w.reads++
					if !yield(Plan{next.String(), next.paths}, nil) {
						return
					}
				}
			}
		}
		after := c.on(w.files)
		switch id, err := series.Find(w, c.String(), after != nil, later); {
		case id != "":
			outcomes += "d"
		case err != nil || after == nil:
			return outcomes + "F"
		default:
			w.files, outcomes = after, outcomes+"a"
			series.Made(w.record(c, series.Last()))
		}
	}
	return outcomes
}

func (w *world) record(c change, follows string) Entry {
	w.made++
	e := Entry{fmt.Sprint(w.made), c.String()}
	j := &journal.Journal{ID: e.ID, Follows: follows}
	for _, t := range c {
		j.Files = append(j.Files, tree.Transition{Path: t.path, Before: stateOf(t.before), After: stateOf(t.after)})
	}
	w.entries, w.journals[e.ID], w.changes[e.ID] = append(w.entries, e), j, c
	return e
}

// undo takes the newest transaction back, if its files allow that.
func (w *world) undo() bool {
	last := len(w.entries) - 1
	if last < 0 {
		return false
	}
	before := w.changes[w.entries[last].ID].inverse().on(w.files)
	if before != nil {
		w.files, w.entries = before, w.entries[:last]
		w.note("undo, giving %v", w.files)
	}
	return before != nil
}

func (w *world) reset(to files) {
	w.files = maps.Clone(to)
	w.note("reset to %v", to)
}

// randomSeries returns plans that fit one after another, and the tree after each
// number of them. They are drawn from few paths and contents, and often from the
// plans known so far, so that series repeat and take back each other's work.
func randomSeries(random *rand.Rand, start files, known []change) (series []change, trees []files) {
	paths := []string{"a", "b", "c", "d", "d/x"}[:2+random.IntN(4)]
	trees = []files{start}
	for length := 1 + random.IntN(9); len(series) < length; {
		now := trees[len(series)]
		var c change
		if pool := slices.Concat(known, series); len(pool) > 0 && random.IntN(4) > 0 {
			c = pool[random.IntN(len(pool))]
			if random.IntN(2) == 0 {
				c = c.inverse()
			}
		} else {
			for _, path := range paths {
				if after := random.IntN(3) - 1; random.IntN(3) == 0 && after != now.at(path) {
					c = append(c, transition{path, now.at(path), after})
				}
			}
		}
		if after := c.on(now); len(c) > 0 && after != nil {
			series, trees = append(series, c), append(trees, after)
		}
	}
	return series, trees
}
