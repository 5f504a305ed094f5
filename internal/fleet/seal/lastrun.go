package seal

// A run that pushes nothing cannot correct the trailer Wvbatch-Recipe. It leaves a word
// in the pull request instead:
//
//	SUBJECT.TAG         other steps give the same change
//	SUBJECT.no.SECONDS  the steps no longer give it, as a run that started then has found
//
// The subject ties it to one change, so that it says nothing about a later push.

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

const revoked = "no."

// began returns the commit of ours that the branch holds, or began with.
func (b Branch) began() *Commit { return cmp.Or(b.Ours, b.Altered, new(Commit)) }

// subject is the change, or the very commit where the seal cannot vouch for that.
func (b Branch) subject() string {
	if b.isAdopted {
		return subjectOf(b.Commits[0])
	}
	return subjectOf(cmp.Or(b.began().Digest, b.began().Plan))
}

func subjectOf(hash string) string { return fmt.Sprintf("%.16s.", hash) }

// Confirm returns the word of a run whose steps give what a branch of ours holds. It is
// empty if the commit says so itself.
func (b Branch) Confirm(tag string) string {
	if tag == "" {
		return ""
	}
	if isInCommit := tag == b.began().recipe && !b.isAdopted; isInCommit {
		return ""
	}
	return b.subject() + tag
}

// Revoke returns the word of a run whose steps no longer give the change.
func (b Branch) Revoke(started int64) string { return fmt.Sprint(b.subject(), revoked, started) }

// RevokedAt returns the start of the run that left a word, if that revokes, and else 0.
func RevokedAt(word string) int64 {
	_, seconds, _ := strings.Cut(word, "."+revoked)
	started, _ := strconv.ParseInt(seconds, 10, 64)
	return started
}

// Recipe returns the tag of the steps that last gave the change. It is empty if they are not known.
func (b Branch) Recipe(word string) (tag string, isRevoked bool) {
	tag, applies := strings.CutPrefix(word, b.subject())
	switch {
	case !applies:
		return b.began().recipe, false
	case strings.HasPrefix(tag, revoked):
		return "", true
	}
	return tag, false
}

// AdoptIfConfirmed follows a run that has adopted the branch as it is now.
func (b *Branch) AdoptIfConfirmed(word string) {
	if b.Tree != "" && b.Altered != nil && strings.HasPrefix(word, subjectOf(b.Commits[0])) {
		b.Adopt()
	}
}
