package commit

import (
	"cmp"
	"errors"
	"io/fs"
	"strconv"
	"time"

	"wvbatch/internal/fs/portable"
	"wvbatch/internal/fs/tree"
	"wvbatch/internal/fs/vfs"
	"wvbatch/internal/transaction/staging"
	"wvbatch/internal/transaction/state"
	"wvbatch/plan"
)

// sink stores the files of one worker.
type sink struct {
	*preparation
	cursor *tree.Cursor
	work   *state.Work // nil before the first file
	files  state.Files
}

func (p *preparation) newSink() staging.Sink {
	return &sink{preparation: p, cursor: p.dir.Root.Cursor()}
}

func (s *sink) Close() {
	s.cursor.Close()
	if s.work != nil {
		s.files.Close()
	}
}

// Take writes a moved file anew: as a link it would share its bytes with the
// backup, and an edit in place would change both.
func (s *sink) Take(step *staging.Step) (err error) {
	if s.work == nil {
		s.work, err = s.begin()
		if err != nil {
			return new(*staging.InPhase(plan.PhaseStage, err)) // each path gets its own to fill in
		}
		s.files = s.work.Files()
	}
	if step.Source != nil {
		if err := s.backUp(step.Source); err != nil {
			return err
		}
	}
	output := step.Output
	if output == nil {
		return nil
	}
	slot, wanted := s.plan.Slots[output.Slot], output.Mode
	metadata := state.Metadata{Mode: wanted, Owner: output.Owner}
	if step.Source != nil {
		metadata.Attributes = step.Source.Attributes
	} else {
		metadata.Owner = s.dir.OwnerOfNew(output.Owner)
		metadata.Attributes, err = s.inherited(slot.Path)
		if err != nil {
			return state.StageFailed("the new "+strconv.Quote(slot.Path), err)
		}
	}
	output.Mode, err = s.files.WriteOutput(output.Slot, slot.Reader >= 0, metadata, output.CopyTo)
	switch {
	case errors.Is(err, tree.ErrChanged):
		return changedByOther(plan.PhasePrepare, s.plan.Operations[step.Operation].From)
	case errors.Is(err, state.ErrAttributeLost):
		return attributeLost(cmp.Or(s.plan.Operations[step.Operation].From, slot.Path), err)
	case err != nil:
		return state.StageFailed("the new "+strconv.Quote(slot.Path), err)
	}
	if s.plan.Operations[step.Operation].SetsMode && (output.Mode^wanted)&0o100 != 0 {
		return failf(plan.ErrStageFailed, plan.PhaseStage, nil, "the mode of %q cannot be changed, because this filesystem has no executable bit; apply the plan on one that has", slot.Path)
	}
	return nil
}

// inherited returns what a new file would get from its directory, if it were made there.
func (s *sink) inherited(path string) (vfs.Attributes, error) {
	parent, _ := portable.Split(path)
	dir, _, err := s.cursor.Deepest(parent)
	if _, isInTheWay := errors.AsType[*tree.Obstacle](err); !isInTheWay && tree.IgnoreAbsence(err) != nil {
		return nil, err
	}
	attributes, err := dir.Attributes(".")
	return attributes.Inherited(), err
}

func attributeLost(path string, err error) error {
	return failf(plan.ErrStageFailed, plan.PhaseStage, err, "%q cannot be replaced, because %v; run as a user who may set it, or remove it", path, err)
}

func (s *sink) backUp(from *staging.Source) error {
	read, i := from.Info, from.Slot
	tick := 20 * time.Millisecond
	if read.ChangeTime%int64(time.Second) == 0 {
		tick = 2 * time.Second
	}
	s.sources[i] = source{read, max(read.ModTime, read.ChangeTime)+int64(tick) >= s.started, from.Attributes}
	if s.work.Journal.Swaps {
		return nil
	}

	path := s.plan.Slots[i].Path
	linked := false
	sameOwner := true
	dir, name, err := s.cursor.Parent(path)
	if err == nil {
		linked, err = s.files.LinkBackup(i, dir, name)
	}
	if err == nil && !linked {
		sameOwner, err = s.files.CopyBackup(i, read, from.Attributes, from.CopyTo)
		if errors.Is(err, state.ErrModeLost) {
			return failf(plan.ErrStageFailed, plan.PhaseStage, nil, "%q could not be restored with its mode %v, which a copy by this user does not keep; run as its owner", path, read.Mode)
		}
		if errors.Is(err, state.ErrAttributeLost) {
			return attributeLost(path, err)
		}
	}
	var now vfs.Info
	if err == nil {
		now, err = dir.Stat(name) // linking set its change time
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, tree.ErrChanged) {
		return state.StageFailed("the backup of "+strconv.Quote(path), err)
	}
	if err != nil || !now.SameFile(read) || now.Size != read.Size || now.ModTime != read.ModTime || now.Mode != read.Mode {
		return changedByOther(plan.PhasePrepare, path)
	}
	s.sources[i].Info, s.asides[i] = now, !sameOwner
	return nil
}

func changedByOther(phase plan.Phase, path string) *plan.Error {
	err := failf(plan.ErrConcurrentModification, phase, tree.ErrChanged, "%q was changed by another program during the transaction, and was left as it is; stop that program and run again", path)
	err.Path = path
	return err
}
