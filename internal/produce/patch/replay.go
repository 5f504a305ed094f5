package patch

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"wvbatch/internal/produce"
	"wvbatch/internal/text/gitbinary"
	"wvbatch/internal/text/patchfile"
	"wvbatch/plan"
)

// replay follows the entries of a diff over a tree, in memory.
type replay struct {
	namer
	backward bool
	// bare says that the diff was made without context, as by diff -U0.
	bare   bool
	series bool

	items    []*item
	at       map[string]*item // what earlier steps left at a path; nil for nothing
	refusals []produce.Note
	refused  map[string]int // the step that left a path's change out

	evidence
	// blocked says that the tree is in the way of an entry, as when a new path is
	// taken. That is a refusal, and no error.
	blocked bool
}

// item is a file that the diff touches, under whatever names.
type item struct {
	origin *produce.File // on the disk; nil for a new file
	now    *produce.File // nil once deleted
	// edits lead from origin to now, if direct is set. They are those of the diff's
	// own hunks, where a comparison of the two files might choose others.
	edits    []produce.Edit
	direct   bool
	replaced bool // by the item of a later step
}

func newReplay(names namer, backward bool) *replay {
	return &replay{namer: names, backward: backward, at: map[string]*item{}, refused: map[string]int{}}
}

func (r *replay) run(entries []entry) error {
	r.bare = slices.ContainsFunc(entries, func(e entry) bool { return slices.ContainsFunc(e.Hunks, lacksContext) })
	r.series = len(entries) > 0 && entries[0].Step != entries[len(entries)-1].Step
	for len(entries) > 0 {
		n := 1
		for n < len(entries) && entries[n].Step == entries[0].Step {
			n++
		}
		if err := r.step(entries[:n]); err != nil {
			return err
		}
		entries = entries[n:]
	}
	return nil
}

// step takes entries that happen at once: all sources go before any result comes.
func (r *replay) step(entries []entry) error {
	results := make([]*item, len(entries))
	sources := map[string]int{}
	for i := range entries {
		e := &entries[i]
		var err error
		results[i], err = r.follow(e)
		if err == nil && results[i] != nil && r.takesSource(e) {
			// go fix repeats an entry for each package that has the file.
			if earlier := sources[e.from]; earlier != 0 && (e.Git || r.series) {
				err = fmt.Errorf("line %d changes %q too; make one diff for all the commits, or a series with git format-patch --stdout", earlier, e.from)
			}
			sources[e.from] = e.Line
		}
		if err != nil {
			return fmt.Errorf("line %d of the diff: %w", e.Line, err)
		}
	}
	for path := range sources {
		if earlier := r.at[path]; earlier != nil {
			earlier.replaced = true
		}
		r.at[path] = nil
	}
	for i, result := range results {
		if result == nil {
			continue
		}
		r.items = append(r.items, result)
		if result.now == nil {
			continue
		}
		e := &entries[i]
		if stays := result.origin != nil && e.from == e.to; !stays && r.taken(e.to) {
			// The draft checks the disk, and knows which names are one file there.
			r.blocked = true
			if r.at[e.to] != nil && r.series {
				return fmt.Errorf("line %d of the diff: %q cannot be made: it exists already", e.Line, e.to)
			}
		}
		r.at[e.to] = result
	}
	return nil
}

// takesSource is false for an entry that leaves its old path as it is. Taking a
// copy back removes the copy.
func (r *replay) takesSource(e *entry) bool { return !e.Created && (!e.Copied || r.backward) }

func (r *replay) taken(path string) bool {
	if known, ok := r.at[path]; ok {
		return known != nil
	}
	info, err := r.tree.Lstat(path)
	return err == nil && !info.IsDir()
}

// follow returns what an entry makes of its file, or nil if it is refused.
func (r *replay) follow(e *entry) (*item, error) {
	source, reason, err := r.source(e)
	if err != nil {
		return nil, err
	}
	if reason != "" {
		r.refusals = append(r.refusals, produce.Note{Path: e.to, Reason: reason})
		r.refused[e.from], r.refused[e.to] = e.Step, e.Step
		return nil, nil
	}
	old := source.now
	next := &item{origin: source.origin, now: &produce.File{Path: e.to, Executable: old.Executable, Symlink: old.Symlink}}
	if e.setsMode() {
		next.now.Executable = isExecutable(e.NewMode)
		next.now.Symlink = e.NewMode == patchfile.ModeLink
	}
	certain := !e.Created && e.isOldSide(old.Data)
	r.certain = r.certain || certain && source.origin == old && !e.Copied
	if e.Binary && !e.Deleted {
		next.now.Data, err = e.binaryResult(old.Data, r.tree.Options().Limits)
	} else {
		next.edits, err = r.fit(e, old.Data, certain)
		next.now.Data = []byte(produce.Edited(old.Data, next.edits))
		next.direct = source.origin == old && !old.Symlink && !next.now.Symlink
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", e.from, err)
	// Without hunks, as for a binary file, only the object name says what is deleted.
	case e.Deleted && len(next.now.Data) > 0 && (len(e.Hunks) > 0 || !e.deletesBinary(old.Data)):
		return nil, fmt.Errorf("%s has other contents than the file that the diff deletes", e.from)
	case r.backward && !e.Created && e.OldMode != "" && e.OldMode != e.NewMode && e.Git && old.Executable != isExecutable(e.OldMode):
		return nil, fmt.Errorf("%s has another mode", e.from)
	case e.Deleted, e.Copied && r.backward:
		next.now = nil
	case e.Copied:
		next.origin, next.direct = nil, false
	}
	return next, nil
}

func (e *entry) deletesBinary(data []byte) bool {
	if e.OldID != "" || e.Backward == nil {
		return gitbinary.Names(e.OldID, data)
	}
	before, err := e.Backward.Apply(nil, int64(len(data)))
	return err == nil && slices.Equal(before, data)
}

// source returns the file that an entry starts from, which is empty for a new
// one, or else the reason to leave the entry out.
func (r *replay) source(e *entry) (source *item, reason string, err error) {
	if reason := e.refusal(); reason != "" {
		return nil, reason, nil
	}
	if e.Binary && e.Forward == nil && !e.Deleted && (!r.backward || !e.Created && e.OldID == "") {
		return nil, patchfile.ReasonBinary, nil
	}
	for _, path := range []string{e.from, e.to} {
		if step, ok := r.refused[path]; ok && step != e.Step {
			return nil, "an earlier change to it was left out", nil
		}
	}
	source, known := r.at[e.from]
	if e.Created {
		// diff -N shows an empty file from the epoch just as it shows a missing one.
		if !known && !e.Git && e.Old != "" && !r.backward {
			if file, err := r.tree.Read(e.to); err == nil && len(file.Data) == 0 {
				return &item{origin: file, now: file}, "", nil
			}
		}
		return &item{now: &produce.File{}}, "", nil
	}
	if !known {
		switch file, err := r.tree.ReadEntry(e.from); {
		case err == nil:
			source = &item{origin: file, now: file}
		case r.backward, errors.Is(err, plan.ErrRecoveryRequired):
			return nil, "", err
		case !errors.Is(err, fs.ErrNotExist):
			r.blocked = true
			return nil, err.Error(), nil
		}
	}
	switch wantsLink := e.OldMode == patchfile.ModeLink; {
	case source == nil:
		return nil, "", fmt.Errorf("there is no file %q; check --root and -p, which is %d", e.from, r.depth)
	case source.now.Symlink == wantsLink, e.OldMode == "" && e.Hunks == nil && !e.Binary:
		return source, "", nil
	case wantsLink:
		reason = "the diff changes a symbolic link, but it is a file"
	default:
		reason = "it is a symbolic link"
	}
	if r.backward {
		return nil, "", errors.New(reason)
	}
	r.blocked = true
	return nil, reason, nil
}

// changes returns the net change of all steps.
func (r *replay) changes() (changes []produce.Change) {
	for _, it := range r.items {
		switch {
		case it.replaced:
		case it.direct && it.now != nil:
			changes = append(changes, produce.Move(it.origin, it.now.Path, it.edits...).AsBytes().WithExecutable(it.now.Executable))
		default:
			changes = append(changes, produce.Become(it.origin, it.now)...)
		}
	}
	return changes
}
