// Package seal marks the commits that wvbatch makes, and tells whether a branch
// still holds one of them and nothing else. It needs only the commits, so any
// machine can go on with a migration.
//
// A commit of ours ends with these trailers:
//
//	Wvbatch-Recipe: <the tag of the steps that made it, if a run did>
//	Wvbatch-Change: <the change digest>
//	Wvbatch-Base: <the base branch>
//	Wvbatch-Parent: <the commit that it was made on>
//	Wvbatch-Seal: v1:<SHA-256 of the branch's name, the tree, the parents and the message above>
//
// One of 1.1.0 has Wvbatch-Plan in place of all but the seal.
//
// Whoever amends or rewords the commit, or moves it to another branch, leaves one
// whose seal does not fit. After a rebase it fits again once the change is taken back
// to its parent. The seal guards against accidents; it is no signature.
package seal

import (
	"strings"

	"wvbatch/internal/git"
	"wvbatch/plan"
)

const (
	recipeTrailer = "Wvbatch-Recipe: "
	changeTrailer = "Wvbatch-Change: "
	baseTrailer   = "Wvbatch-Base: "
	parentTrailer = "Wvbatch-Parent: "
	sealTrailer   = "Wvbatch-Seal: v1:"
	planTrailer   = "Wvbatch-Plan: "
)

// Add returns a commit with its trailers. recipe may be empty.
func Add(c git.Commit, branch, base, digest, recipe string) git.Commit {
	c.Message = strings.TrimSpace(c.Message) + "\n"
	if !endsInTrailers(c.Message) {
		c.Message += "\n"
	}
	if recipe != "" {
		c.Message += recipeTrailer + recipe + "\n"
	}
	c.Message += changeTrailer + digest + "\n" + baseTrailer + base + "\n" + parentTrailer + c.Parents + "\n"
	c.Message += sealOf(c, branch) + "\n"
	return c
}

func sealOf(c git.Commit, branch string) string {
	covered := strings.Join([]string{branch, c.Tree, c.Parents, c.Message}, "\x00")
	return sealTrailer + plan.Hash([]byte(covered))
}

// Commit is a commit of ours, with what its trailers say.
type Commit struct {
	git.Commit
	// Text is the user's message.
	Text string
	// Digest and Base are empty in a commit of 1.1.0, which has the fingerprint Plan.
	Digest, Base, Plan string

	parent, recipe string
}

// IsOn reports whether a commit has a seal, which need not fit.
func IsOn(c git.Commit) bool { return strings.Contains(c.Message, sealTrailer) }

// Open returns nil unless wvbatch made the commit for that branch.
func Open(c git.Commit, branch string) *Commit {
	at := strings.LastIndex(c.Message, sealTrailer)
	if at < 0 {
		return nil
	}
	expected := sealOf(git.Commit{Tree: c.Tree, Parents: c.Parents, Message: c.Message[:at]}, branch)
	// A forge may drop the last line feed when it rebases.
	if strings.TrimSuffix(c.Message[at:], "\n") != expected {
		return nil
	}
	return read(c)
}

// read takes the trailers of a commit that has a seal, whether that fits or not.
func read(c git.Commit) *Commit {
	ours := &Commit{Commit: c}
	rest := c.Message[:strings.LastIndex(c.Message, sealTrailer)]
	rest, ours.Plan = cutTrailer(rest, planTrailer)
	if ours.Plan == "" {
		rest, ours.parent = cutTrailer(rest, parentTrailer)
		rest, ours.Base = cutTrailer(rest, baseTrailer)
		rest, ours.Digest = cutTrailer(rest, changeTrailer)
		rest, ours.recipe = cutTrailer(rest, recipeTrailer)
	}
	ours.Text = strings.TrimSpace(rest)
	return ours
}

// cutTrailer takes the last line off a message, if it is that trailer.
func cutTrailer(message, trailer string) (rest, value string) {
	lines := strings.TrimSuffix(message, "\n")
	start := strings.LastIndex(lines, "\n") + 1
	if value, found := strings.CutPrefix(lines[start:], trailer); found {
		return message[:start], value
	}
	return message, ""
}

// endsInTrailers reports whether the last paragraph is lines such as
// Signed-off-by, which count only as long as they are in the last one.
func endsInTrailers(message string) bool {
	at := strings.LastIndex(message, "\n\n")
	if at < 0 {
		return false
	}
	for line := range strings.Lines(message[at+2:]) {
		if key, _, ok := strings.Cut(line, ": "); !ok || strings.Contains(key, " ") {
			return false
		}
	}
	return true
}
