package patch

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"wvbatch/internal/produce"
	"wvbatch/internal/text/diff"
	"wvbatch/internal/text/gitbinary"
	"wvbatch/internal/text/patchfile"
	"wvbatch/internal/ui/words"
	"wvbatch/plan"
)

// entry is an entry of the diff, with its paths in the tree.
type entry struct {
	patchfile.Entry
	from, to string
}

// reversed returns the entries that take the given ones back.
func reversed(entries []entry) []entry {
	back := slices.Clone(entries)
	slices.Reverse(back)
	for i := range back {
		e := &back[i]
		e.from, e.to = e.to, e.from
		e.Created, e.Deleted = e.Deleted, e.Created
		e.OldMode, e.NewMode = e.NewMode, e.OldMode
		e.OldID, e.NewID = e.NewID, e.OldID
		e.Forward, e.Backward = e.Backward, e.Forward
		e.Hunks = mapLines(e.Hunks, func(line diff.Line) diff.Line {
			if line.Op != ' ' {
				line.Op = '+' + '-' - line.Op
			}
			return line
		})
		for i := range e.Hunks {
			h := &e.Hunks[i]
			h.OldStart, h.OldCount, h.NewStart, h.NewCount = h.NewStart, h.NewCount, h.OldStart, h.OldCount
		}
	}
	return back
}

// mapLines returns a copy of hunks with each line converted.
func mapLines(hunks []diff.Hunk, convert func(diff.Line) diff.Line) []diff.Hunk {
	hunks = slices.Clone(hunks)
	for i := range hunks {
		hunks[i].Lines = slices.Clone(hunks[i].Lines)
		for j, line := range hunks[i].Lines {
			hunks[i].Lines[j] = convert(line)
		}
	}
	return hunks
}

// refusal returns why no plan can hold the entry, or "".
func (e *entry) refusal() string {
	for _, mode := range []string{e.OldMode, e.NewMode} {
		switch {
		case mode == patchfile.ModeSubmodule:
			return produce.ReasonSubmodule
		case mode != "" && mode != patchfile.ModeLink && (len(mode) != 6 || mode[:3] != "100"):
			return fmt.Sprintf("%s is not the mode of a file or a link", words.Quote(mode))
		}
	}
	return ""
}

func (e *entry) setsMode() bool { return e.NewMode != "" && (e.NewMode != e.OldMode || e.Copied) }

func isExecutable(mode string) bool { return len(mode) == 6 && (mode[3]-'0')&1 != 0 }

// isOldSide reports whether git's name for the old contents shows that data is
// what the diff was made from.
func (e *entry) isOldSide(data []byte) bool {
	const shortest = 7 // as git abbreviates them
	return len(e.OldID) >= shortest && e.OldID != e.NewID && gitbinary.Names(e.OldID, data)
}

// binaryResult returns the contents that a binary patch makes. It has no context
// to go by, so the object names on both sides are checked.
func (e *entry) binaryResult(old []byte, limits plan.Limits) ([]byte, error) {
	errOther := errors.New("it has other contents than the file that the binary patch was made from")
	if !e.Created && e.OldID != "" && !gitbinary.Names(e.OldID, old) {
		return nil, errOther
	}
	if e.Forward == nil {
		return nil, nil
	}
	contents, err := e.Forward.Apply(old, limits.Get(plan.MaxFileOutputBytes))
	switch {
	case errors.Is(err, gitbinary.ErrTooLarge):
		return nil, fmt.Errorf("%w; %s", err, words.Limit(limits, plan.MaxFileOutputBytes))
	case errors.Is(err, gitbinary.ErrOtherOld):
		return nil, errOther
	case err != nil, e.NewID != "" && !gitbinary.Names(e.NewID, contents):
		return nil, fmt.Errorf("%w; make the diff again", cmp.Or(err, gitbinary.ErrDamaged))
	case e.Created || e.OldID != "":
		return contents, nil
	case e.Backward == nil:
		return nil, errors.New("the binary patch does not say what the file held before; make it with git diff --binary")
	}
	// Subversion gives the old contents in place of their name.
	if before, err := e.Backward.Apply(contents, limits.Get(plan.MaxFileSourceBytes)); err != nil || !bytes.Equal(before, old) {
		return nil, errOther
	}
	return contents, nil
}
