package commit

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"

	"wvbatch/internal/fs/pool"
	"wvbatch/internal/fs/tree"
	"wvbatch/internal/fs/vfs"
	"wvbatch/internal/transaction/state"
	"wvbatch/plan"
)

// recheck makes sure that nothing changed since Prepare, before any file does.
func (p *prepared) recheck(ctx context.Context) error {
	j := p.work.Journal
	root := p.dir.Root.View()
	root.Twins = j.Twins()
	// What the plan itself takes away may still stand where a new file goes.
	leaving := map[string]bool{}
	if !p.plan.Portable {
		for _, file := range j.Files {
			leaving[file.Path] = file.After == nil
		}
		for _, dir := range j.Emptied {
			leaving[dir.Path] = true
		}
	}
	problems := make([]*plan.Error, len(j.Files))
	err := p.engine.workers.Run(ctx, len(problems), func(loop *pool.Loop) error {
		cursor := root.Cursor()
		defer cursor.Close()
		for i := range loop.Items {
			if same, err := p.unchanged(cursor, i, leaving); !same {
				problems[i] = p.pathFailed(i, err)
				loop.Stop()
			}
		}
		return nil
	})
	if i := slices.IndexFunc(problems, func(p *plan.Error) bool { return p != nil }); i >= 0 {
		return problems[i]
	}
	return err
}

// unchanged reads a source again only if its times leave a doubt.
func (p *prepared) unchanged(cursor *tree.ViewCursor, i int, leaving map[string]bool) (bool, error) {
	file, source := p.work.Journal.Files[i], &p.sources[i]
	now, err := cursor.Stat(file.Path)
	if file.Before == nil {
		obstacle, blocked := errors.AsType[*tree.Obstacle](err)
		return errors.Is(err, fs.ErrNotExist) || blocked && leaving[obstacle.Path] || err == nil && now.Mode.IsDir() && leaving[file.Path], err
	}
	switch {
	case err != nil || !now.SameFile(source.Info):
		return false, err
	case now == source.Info && !source.fresh:
		return true, nil
	}
	dir, name, _ := cursor.Parent(file.Path) // still open from the Stat
	source.Info = now
	if now.Mode.IsRegular() {
		if attributes, err := dir.Attributes(name); err != nil || !maps.Equal(attributes, source.attributes) {
			return false, err
		}
	}
	return tree.Matches(dir, name, now, file.Before)
}

// install changes the tree, one path after another in portable path order. A plan
// in wvbatch's own format may put one thing in another's place, so there all that
// goes is removed first.
func (p *prepared) install() *plan.Error {
	cursor := p.dir.Root.Cursor()
	files := p.work.Files()
	defer cursor.Close()
	defer files.Close()
	installFiles := func(wanted func(tree.Transition) bool) *plan.Error {
		for i, file := range p.work.Journal.Files {
			if wanted(file) {
				if err := p.installFile(cursor, files, i); err != nil {
					return p.pathFailed(i, err)
				}
			}
		}
		return nil
	}
	early := func(file tree.Transition) bool { return !p.plan.Portable && file.After == nil }
	if problem := installFiles(early); problem != nil {
		return problem
	}
	if !p.plan.Portable {
		if problem := p.removeDirectories(cursor); problem != nil {
			return problem
		}
	}
	for _, path := range p.work.Journal.Made {
		if err := p.makeDirectory(cursor, path); err != nil {
			return commitFailed(path, err)
		}
	}
	if problem := installFiles(func(file tree.Transition) bool { return !early(file) }); problem != nil || !p.plan.Portable {
		return problem
	}
	return p.removeDirectories(cursor)
}

func (p *prepared) removeDirectories(cursor *tree.Cursor) *plan.Error {
	for _, dir := range slices.Backward(p.work.Journal.Emptied) {
		if err := state.RemoveIfEmpty(cursor, dir.Path); err != nil {
			return commitFailed(dir.Path, err)
		}
	}
	return nil
}

func (p *prepared) makeDirectory(cursor *tree.Cursor, path string) error {
	if p.work.Journal.Respells {
		// One that is there may have the other spelling.
		parent, name, err := cursor.Parent(path)
		if err == nil {
			err = parent.Mkdir(name)
		}
		if err != nil {
			return err
		}
	}
	dir, err := tree.MakeDir(cursor, path)
	owner := p.dir.OwnerOfNew(nil)
	if err != nil || owner == nil {
		return err
	}
	if info := cursor.Info(); info.Mode&fs.ModeSetgid != 0 {
		owner.GID = info.Owner.GID // inherited
	}
	if err := dir.Chown(*owner); !vfs.NotAllowed(err) {
		return err
	}
	return nil
}

func (p *prepared) installFile(cursor *tree.Cursor, files state.Files, i int) error {
	file := p.work.Journal.Files[i]
	dir, name, err := cursor.Parent(file.Path)
	if err != nil {
		return err
	}
	if file.Before != nil {
		if now, err := dir.Stat(name); err != nil {
			return err
		} else if now != p.sources[i].Info {
			return tree.ErrChanged
		}
	}
	err = files.Install(i, dir, name, p.asides[i])
	// Even a call that fails may take effect, unless it found the name taken.
	p.touched[i] = file.Before != nil || !errors.Is(err, fs.ErrExist)
	return err
}

// pathFailed explains why path i cannot be changed. A nil err means that it differs.
func (p *prepared) pathFailed(i int, err error) *plan.Error {
	path := p.work.Journal.Files[i].Path
	problem := commitFailed(path, err)
	if _, blocked := errors.AsType[*tree.Obstacle](err); err == nil || blocked || errors.Is(err, tree.ErrChanged) || errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrNotExist) {
		problem = changedByOther(plan.PhaseCommit, path)
	} else if errors.Is(err, vfs.ErrCrossDevice) {
		problem = failf(plan.ErrCrossFilesystem, plan.PhaseCommit, err, "%q is on another mount than the root; give it a root and a plan of its own", path)
	}
	problem.Path = path
	problem.OperationIndex = new(p.plan.Slots[i].Operation())
	return problem
}

func commitFailed(path string, err error) *plan.Error {
	problem := failf(plan.ErrCommitFailed, plan.PhaseCommit, err, "%q could not be changed: %v; fix that and run again", path, err)
	problem.Path = path
	return problem
}
