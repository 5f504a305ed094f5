package state

import (
	"errors"
	"fmt"

	"wvbatch/internal/fs/tree"
	"wvbatch/internal/fs/vfs"
	"wvbatch/internal/transaction/state/journal"
	"wvbatch/plan"
)

// survey tells from content what a rollback has to do to each path. Recovery and
// the view of a root as recovery would leave it both go by it.
type survey struct {
	entry   Entry
	journal *journal.Journal
	files   *tree.ViewCursor
	backups *tree.ViewCursor
	// The journal's files and directories. A path may turn from one into the other.
	paths, directories map[string]bool
}

type verdict int

const (
	intact  verdict = iota // in its old state, or never changed by the transaction
	missing                // absent, and was not
	changed                // in its new state
)

func newSurvey(e Entry, j *journal.Journal, root, work tree.View) *survey {
	root.Twins = j.Twins()
	root.Guard = nil
	s := &survey{e, j, root.Cursor(), work.Cursor(), map[string]bool{}, map[string]bool{}}
	for _, file := range j.Files {
		s.paths[file.Path] = true
	}
	for _, path := range j.Made {
		s.directories[path] = true
	}
	for _, dir := range j.Emptied {
		s.directories[dir.Path] = true
	}
	return s
}

// close may be called between phases, to forget directories that have changed.
func (s *survey) close() {
	s.files.Close()
	s.backups.Close()
}

// judge fails for a file that someone else has changed.
func (s *survey) judge(i int) (verdict, vfs.Info, error) {
	file := s.journal.Files[i]
	now, err := s.files.Stat(file.Path)
	obstacle, blocked := errors.AsType[*tree.Obstacle](err)
	if tree.Absent(err) || blocked && s.paths[obstacle.Path] || err == nil && now.Mode.IsDir() && s.directories[file.Path] {
		if file.Before == nil {
			return intact, now, nil
		}
		return missing, now, nil
	}
	if err != nil {
		return 0, now, err
	}
	backup, noBackup := s.backups.Stat(s.backupPath(i))
	// The backup's own inode was never replaced, whatever was written to it since.
	if noBackup == nil && backup.SameFile(now) {
		return intact, now, nil
	}
	dir, name, _ := s.files.Parent(file.Path) // still open from the Stat
	if old, err := tree.Matches(dir, name, now, file.Before); old || err != nil {
		return intact, now, err
	}
	if ours, err := tree.Matches(dir, name, now, file.After); ours || err != nil {
		return changed, now, err
	}
	if s.journal.Swaps && file.Before != nil {
		// Nor was a file whose output is still waiting.
		if waiting, err := s.holds(s.backupPath(i), file.After); waiting || err != nil || file.After == nil && tree.Absent(noBackup) {
			return intact, now, err
		}
	}
	return 0, now, s.foreign(i)
}

func (s *survey) backupPath(i int) string { return filePath(s.journal.Folders, i, backupSuffix) }

func (s *survey) holds(path string, want *tree.State) (bool, error) {
	info, err := s.backups.Stat(path)
	if err != nil {
		return false, tree.IgnoreAbsence(err)
	}
	dir, name, _ := s.backups.Parent(path) // still open from the Stat
	return tree.Matches(dir, name, info, want)
}

// soundBackup returns the path of file i's backup in the work directory, or "".
func (s *survey) soundBackup(i int) (string, error) {
	for _, suffix := range []string{backupSuffix, copySuffix} {
		path := filePath(s.journal.Folders, i, suffix)
		if sound, err := s.holds(path, s.journal.Files[i].Before); sound || err != nil {
			return path, err
		}
	}
	return "", nil
}

func (s *survey) needBackup(i int) (string, error) {
	path, err := s.soundBackup(i)
	if path == "" && err == nil {
		return "", s.failed("the backup of %q, %s/%s, is missing or damaged; put the old file back, from version control for one, and run wvbatch recover",
			s.journal.Files[i].Path, s.entry.Path(), s.backupPath(i))
	}
	return path, err
}

func (s *survey) foreign(i int) error {
	file := s.journal.Files[i]
	old := "it had no backup, as it did not exist"
	if file.Before != nil {
		old = fmt.Sprintf("its backup is %s/%s", s.entry.Path(), s.backupPath(i))
	}
	return s.failed("%q matches neither its old nor its new state, and was left as it is; %s; move the file away and run wvbatch recover", file.Path, old)
}

func (s *survey) failed(format string, args ...any) error {
	return unsettled(s.entry, failf(plan.ErrRollbackFailed, plan.PhaseRollback, nil, format, args...))
}
