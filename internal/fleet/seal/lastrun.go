package seal

// A run that pushes nothing cannot correct the trailer Wvbatch-Recipe. It leaves a word
// in the pull request instead: SUBJECT.TAG if other steps give the same change, or
// SUBJECT.failed if the same steps no longer do. The subject ties it to one change, so
// that it says nothing about a later push.

import (
	"cmp"
	"fmt"
	"strings"
)

const failed = "failed"

// subject is the change, or the very commit where the seal cannot vouch for that.
func (b Branch) subject() string {
	if b.isAdopted {
		return fmt.Sprintf("%.16s.", b.Commits[0])
	}
	return fmt.Sprintf("%.16s.", cmp.Or(b.Ours.Digest, b.Ours.Plan))
}

// Confirm returns the word of a run whose steps give what a branch of ours holds. It is
// empty if the commit says so itself.
func (b Branch) Confirm(tag string) string {
	if tag == "" || tag == b.Ours.recipe && !b.isAdopted {
		return ""
	}
	return b.subject() + tag
}

// Revoke returns the word of a run whose steps no longer give what a branch of ours holds.
func (b Branch) Revoke() string { return b.subject() + failed }

// Recipe returns the tag of the steps that last gave what a branch of ours holds. It is
// empty if they are not known.
func (b Branch) Recipe(word string) (tag string, isRevoked bool) {
	tag, applies := strings.CutPrefix(word, b.subject())
	switch {
	case !applies:
		return b.Ours.recipe, false
	case tag == failed:
		return "", true
	}
	return tag, false
}

// AdoptIfConfirmed follows a run that has adopted the branch as it is now.
func (b *Branch) AdoptIfConfirmed(word string) {
	if b.Tree != "" && b.Altered != nil && strings.HasPrefix(word, fmt.Sprintf("%.16s.", b.Commits[0])) {
		b.Adopt()
	}
}
