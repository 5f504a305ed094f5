package staging

import (
	"encoding/hex"

	"wvbatch/internal/fs/tree"
	"wvbatch/internal/planformat/decode"
)

// Outcome is what a plan does. Its files are indexed like the plan's slots.
type Outcome struct {
	tree.Change
	slots []decode.Slot
	links map[int]linkTargets // by slot
}

type linkTargets struct{ before, after string }

// file has the fields of stage.File, which this package cannot name.
type file = struct {
	SHA256     string
	Size       int64
	Executable bool
	LinkTarget string
}

// Describe returns the two sides of transition i. A side is nil if nothing is there.
func Describe[F ~file](o *Outcome, i int) (before, after *F) {
	side := func(state *tree.State, target string) *F {
		if state == nil {
			return nil
		}
		return &F{hex.EncodeToString(state.SHA256[:]), state.Size, state.IsExecutable(), target}
	}
	return side(o.Files[i].Before, o.links[i].before), side(o.Files[i].After, o.links[i].after)
}

// Operations returns the indexes of the operations that read and write path i, or -1.
func (o *Outcome) Operations(i int) (reader, writer int) { return o.slots[i].Reader, o.slots[i].Writer }
