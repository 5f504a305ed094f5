package commit

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"wvbatch/internal/fs/faultfs"
	"wvbatch/internal/fs/simfs"
	"wvbatch/internal/transaction/state"
	"wvbatch/plan"
)

// An editor is another program that writes a target, and returns what it wrote.
type editor func(disk *simfs.FS, target string) string

var editors = map[string]editor{
	"in place": func(disk *simfs.FS, target string) string {
		file, exists := sources(disk)[target]
		if !exists {
			return saveByRename(disk, target)
		}
		// The same size, so that only the times or the hash can tell.
		foreign := strings.ToUpper(file.Data)
		disk.Overwrite(simRoot+"/"+target, foreign)
		return foreign
	},
	"by rename": saveByRename,
}

func saveByRename(disk *simfs.FS, target string) string {
	const foreign = "another program's work\n"
	disk.Put(simRoot+"/"+target, simfs.Entry{Mode: 0o644, Data: foreign})
	return foreign
}

var backupInMessage = regexp.MustCompile(regexp.QuoteMeta(state.Path) + `/[^/ ]+/[^ ;,]+`)

// checkForeignEdit demands that the edit survived, that all other files agree
// with the answer, and that a user who follows the message gets the old tree.
func (w *world) checkForeignEdit(disk *simfs.FS, target, foreign string, answer error, others simfs.Tree) error {
	tree := sources(disk)
	if tree[target].Data != foreign {
		return fmt.Errorf("the edit is lost: the file holds %q, and the answer is %w", tree[target].Data, answer)
	}
	want := maps.Clone(others)
	for _, side := range []simfs.Tree{tree, want} {
		maps.DeleteFunc(side, func(path string, _ simfs.Entry) bool { return strings.HasPrefix(target+"/", path+"/") })
	}
	if difference := treeDifference(tree, want); difference != "" {
		return fmt.Errorf("the answer is %w, but %s", answer, difference)
	}
	if answer == nil {
		return nil
	}
	problem, _ := errors.AsType[*plan.Error](answer)
	if problem == nil || problem.Path != target || !strings.Contains(problem.Message, strconv.Quote(target)) {
		return fmt.Errorf("the error does not name the file: %w", answer)
	}
	if !problem.RecoveryRequired {
		return nil
	}
	if old, existed := w.old[target]; existed && disk.Tree(simRoot)[backupInMessage.FindString(problem.Message)] != old {
		return fmt.Errorf("the error names no sound backup: %w", answer)
	}
	if err := w.recover(w.engine(disk, nil)); !asksForRecovery(err) || sources(disk)[target].Data != foreign {
		return fmt.Errorf("a second recovery did not leave the edit alone: %w", err)
	}
	disk.Delete(simRoot + "/" + target)
	if err := w.judge(disk, isOld); err != nil {
		return fmt.Errorf("with the file moved away: %w", err)
	}
	return nil
}

// editDuring edits a target just before the nth call that counts, and reports
// whether the action made so many.
func (w *world) editDuring(nth int, target string, edit editor) (reached bool, err error) {
	disk := w.start.Kill()
	var mu sync.Mutex
	var foreign string
	var before faultfs.Call
	answer := w.action.run(w, w.engine(disk, func(call faultfs.Call) faultfs.Fault {
		mu.Lock()
		defer mu.Unlock()
		// No check can see a write that comes between the last one and the
		// replacement, unless that refuses to overwrite.
		race := replaces(call, simRoot+"/"+target) && call.Op != faultfs.RenameNew
		if !race && (changesDisk(call.Op) || *proofLong) {
			nth--
			if nth == -1 {
				foreign, before = edit(disk, target), call
			}
		}
		return faultfs.Fault{}
	}))
	if nth >= 0 {
		return false, nil
	}
	others := w.old
	if answer == nil && w.action.to != isOld || errors.Is(answer, plan.ErrUndoConflict) {
		others = w.new
	}
	if err := w.checkForeignEdit(disk, target, foreign, answer, others); err != nil {
		return true, fmt.Errorf("before %v: %w", before, err)
	}
	return true, nil
}

// eachEdit tries each editor on each target, and logs how many edits try made.
func eachEdit(t *testing.T, actions []action, try func(w *world, target string, edit editor) (int, error)) {
	var edits atomic.Int64
	all := scenarios(t)
	eachWorld(t, effort(all[2:3], all[:3], all), []platform{perFile, withoutLinks, swappingPerFile}, actions, func(t *testing.T, w *world) {
		for _, target := range w.targets {
			for name, edit := range editors {
				n, err := try(w, target, edit)
				if err != nil || n == 0 {
					t.Errorf("%s, edited %s: %v", target, name, err)
				}
				edits.Add(int64(n))
			}
		}
	})
	t.Logf("covered: %d foreign edits", edits.Load())
}

func TestProofEditBeforeEachStep(t *testing.T) {
	eachEdit(t, []action{applying, undoing}, func(w *world, target string, edit editor) (int, error) {
		for nth := 0; ; nth++ {
			if reached, err := w.editDuring(nth, target, edit); err != nil || !reached {
				return nth, err
			}
		}
	})
}

func TestProofEditAfterACrash(t *testing.T) {
	eachEdit(t, []action{applying, undoing}, func(w *world, target string, edit editor) (int, error) {
		moments, err := w.film(w.start.Kill(), w.action.run, nil)
		if err != nil {
			return 0, err
		}
		for _, m := range moments {
			others := w.old
			if len(stateEntries(m.disk, state.Active)) == 0 {
				others = sources(m.disk)
			}
			foreign := edit(m.disk, target)
			if err := w.checkForeignEdit(m.disk, target, foreign, w.recover(w.engine(m.disk, nil)), others); err != nil {
				return 0, fmt.Errorf("killed %s: %w", m.when, err)
			}
		}
		return len(moments), nil
	})
}
