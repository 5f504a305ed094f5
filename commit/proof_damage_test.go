package commit

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"strings"
	"testing"

	"wvbatch/internal/fs/simfs"
	"wvbatch/internal/fs/tree"
	"wvbatch/internal/transaction/state"
	"wvbatch/internal/transaction/state/journal"
	"wvbatch/plan"
)

// damaged yields a text cut at every byte, with every byte changed, and extended.
func damaged(text string) iter.Seq2[string, string] {
	return func(yield func(how, damaged string) bool) {
		for i := 0; i < len(text); i += effort(16, 1, 1) {
			if !yield(fmt.Sprint("cut at ", i), text[:i]) {
				return
			}
			for bit := range effort(1, 1, 8) {
				changed := []byte(text)
				changed[i] ^= 1 << bit
				if !yield(fmt.Sprintf("changed in bit %d of byte %d", bit, i), string(changed)) {
					return
				}
			}
		}
		_ = yield("extended", text+"\n") && yield("doubled", text+text) && yield("zeroed", strings.Repeat("\x00", len(text)))
	}
}

// storedJournal returns the journal of the one entry that has a status.
func storedJournal(t *testing.T, disk *simfs.FS, s state.Status) (path, text string) {
	t.Helper()
	entries := stateEntries(disk, s)
	if len(entries) != 1 {
		t.Fatalf("the %s entries are %q, want one", s, entries)
	}
	return entries[0] + "/" + journalName, disk.Tree(entries[0])[journalName].Data
}

// refusal demands that a process fails with a code and changes nothing at all.
func (w *world) refusal(disk *simfs.FS, run func(*world, *Engine) error, code plan.Code) error {
	before := disk.Digest()
	err := run(w, w.engine(disk, nil))
	if !errors.Is(err, code) || code == plan.ErrJournalCorrupt && !asksForRecovery(err) {
		return fmt.Errorf("got %w, want %w", err, code)
	}
	if disk.Digest() != before {
		return fmt.Errorf("something changed before %w", err)
	}
	return nil
}

func TestProofDamagedJournal(t *testing.T) {
	w := newWorld(t, everyKind(t), perFile, applying)
	start := w.halfway(t)
	path, text := storedJournal(t, start, state.Active)
	count := 0
	for how, text := range damaged(text) {
		disk := start.Kill()
		disk.Overwrite(path, text)
		if err := errors.Join(w.refusal(disk, (*world).recover, plan.ErrJournalCorrupt), w.refusal(disk, (*world).apply, plan.ErrJournalCorrupt)); err != nil {
			t.Fatalf("journal %s: %v", how, err)
		}
		count++
	}
	t.Logf("covered: %d damaged journals", count)

	start.Delete(path)
	if err := w.refusal(start, (*world).recover, plan.ErrJournalCorrupt); err != nil {
		t.Errorf("journal missing: %v", err)
	}
}

// Before the commit starts, a journal may be torn anywhere without harm.
func TestProofTornJournal(t *testing.T) {
	w := newWorld(t, everyKind(t), perFile, applying)
	if _, err := w.engine(w.start, nil).Prepare(context.Background(), simRoot, w.plan); err != nil {
		t.Fatal(err)
	}
	path, text := storedJournal(t, w.start, state.Staging)
	for i := 0; i < len(text); i += effort(16, 1, 1) {
		disk := w.start.Kill()
		disk.Overwrite(path, text[:i])
		if err := w.judge(disk, isOld); err != nil {
			t.Fatalf("journal cut at %d: %v", i, err)
		}
	}
}

func TestProofDamagedReceipt(t *testing.T) {
	w := newWorld(t, everyKind(t), perFile, undoing)
	path, text := storedJournal(t, w.start, state.Retained)
	count := 0
	for how, text := range damaged(text) {
		disk := w.start.Kill()
		disk.Overwrite(path, text)
		if err := w.refusal(disk, undoing.run, plan.ErrUndoCorrupt); err != nil {
			t.Fatalf("receipt %s: %v", how, err)
		}
		receipts, err := w.engine(disk, nil).UndoList(context.Background(), simRoot)
		if err != nil || len(receipts) != 1 || !errors.Is(receipts[0].Err, plan.ErrUndoCorrupt) {
			t.Fatalf("receipt %s: the list is %+v, %v", how, receipts, err)
		}
		if !errors.Is(receipts[0].Err, journal.ErrNewer) {
			if err := errors.Join(discarding.run(w, w.engine(disk, nil)), w.judge(disk, isNew)); err != nil {
				t.Fatalf("discard of a receipt %s: %v", how, err)
			}
		}
		count++
	}
	t.Logf("covered: %d damaged receipts", count)
}

func TestProofDamagedBackup(t *testing.T) {
	w := newWorld(t, everyKind(t), perFile, undoing)
	entry, backups := stateEntries(w.start, state.Retained)[0], 0
	for name, file := range w.start.Tree(entry) {
		if name == journalName {
			continue
		}
		backups++
		for how, damage := range map[string]func(*simfs.FS, string){
			"changed": func(disk *simfs.FS, path string) { disk.Overwrite(path, strings.ToUpper(file.Data)) },
			"missing": (*simfs.FS).Delete,
			"a link": func(disk *simfs.FS, path string) {
				disk.Put(path, simfs.Entry{Mode: fs.ModeSymlink | file.Mode, Data: file.Data})
			},
		} {
			disk := w.start.Kill()
			damage(disk, entry+"/"+name)
			if err := w.refusal(disk, undoing.run, plan.ErrUndoConflict); err != nil {
				t.Errorf("backup %s %s: %v", name, how, err)
			}
		}
	}
	if backups != 3 {
		t.Errorf("found %d backups, want 3", backups)
	}
}

// A journal with a right checksum may have arrived in a clone. Each one here
// would, if it were obeyed, remove a file or change a directory that it may not.
func TestProofJournalWithUnsafePaths(t *testing.T) {
	empty := &tree.State{SHA256: sha256.Sum256(nil), Mode: 0o644}
	forgeries := map[string]func(*journal.Journal){}
	for _, path := range []string{
		"../outside/f", "src/../../outside/f", "/outside/f", `a\.git\f`, "GIT~1/f", "./f", "src//f", "",
		".git/f", ".GIT/f", "src/.git/f", ".git./f", ".weavatrix/worktree/lock",
	} {
		forgeries["file "+path] = func(j *journal.Journal) {
			*j = journal.Journal{ID: j.ID, Fingerprint: j.Fingerprint, Change: tree.Change{Files: []tree.Transition{{Path: path, After: empty}}}}
		}
		forgeries["made "+path] = func(j *journal.Journal) { j.Made = append(j.Made, path) }
		forgeries["emptied "+path] = func(j *journal.Journal) { j.Emptied = append(j.Emptied, tree.Directory{Path: path, Mode: 0o777}) }
	}
	for _, test := range []struct {
		status state.Status
		run    func(*world, *Engine) error
		code   plan.Code
	}{{state.Active, (*world).recover, plan.ErrJournalCorrupt}, {state.Retained, undoing.run, plan.ErrUndoCorrupt}} {
		w := newWorld(t, everyKind(t), perFile, undoing)
		if test.status == state.Active {
			w = newWorld(t, everyKind(t), perFile, applying)
			w.start = w.halfway(t)
		}
		for _, path := range []string{"/outside/f", "/repo/f", "/repo/src/f", "/repo/.git/f", "/repo/.GIT/f", "/repo/src/.git/f"} {
			w.start.Put(path, simfs.Entry{Mode: 0o644})
		}
		path, text := storedJournal(t, w.start, test.status)
		for name, forge := range forgeries {
			j, err := journal.Decode([]byte(text))
			if err != nil {
				t.Fatal(err)
			}
			forge(j)
			disk := w.start.Kill()
			disk.Overwrite(path, string(j.Encode()))
			if err := w.refusal(disk, test.run, test.code); err != nil {
				t.Errorf("%s, %s: %v", test.status, name, err)
			}
		}
	}
}
