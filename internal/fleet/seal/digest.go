package seal

import (
	"fmt"

	"wvbatch/internal/git"
	"wvbatch/plan"
)

// Digest identifies a change. It covers each path that differs, with its old and new
// mode and blob. So it outlasts commits to other files, and does not depend on which
// files git takes for moved. Approvals and commits hold it, so it must never change.
func Digest(differences []git.Difference) string {
	before, after := git.SidesOf(differences)
	spell := func(blob git.Blob) string {
		if !blob.Exists() {
			return "none"
		}
		return blob.Mode + " " + blob.ID
	}
	text := []byte("wvbatch.change.v1\x00")
	for _, name := range git.PathsOf(differences) {
		text = fmt.Appendf(text, "%s\x00%s\x00%s\x00", name, spell(before[name]), spell(after[name]))
	}
	return plan.Hash(text)
}
