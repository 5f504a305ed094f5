package fleet

import (
	"strings"

	"wvbatch/internal/git"
	"wvbatch/plan"
)

// A commit of ours ends with three trailers:
//
//	Wvbatch-Change: <the change digest>
//	Wvbatch-Base: <the base branch>
//	Wvbatch-Seal: v1:<SHA-256 of the branch's name, the tree, the parents and the message above>
//
// One of 1.1.0 has Wvbatch-Plan in place of the first two.
//
// Whoever amends, rebases, rewords or builds on the commit, or moves it to another
// branch, leaves a tip whose seal does not fit. So any machine can tell from the
// commit alone that replacing it loses nobody's work. The seal guards against
// accidents; it is no signature.
const (
	changeTrailer = "Wvbatch-Change: "
	baseTrailer   = "Wvbatch-Base: "
	sealTrailer   = "Wvbatch-Seal: v1:"
	planTrailer   = "Wvbatch-Plan: "
)

// sealed returns the commit of an outcome with its trailers.
func sealed(c git.Commit, branch string, o *Outcome) git.Commit {
	c.Message = strings.TrimSpace(c.Message) + "\n"
	if !endsInTrailers(c.Message) {
		c.Message += "\n"
	}
	c.Message += changeTrailer + o.Change.Digest + "\n" + baseTrailer + o.Base + "\n"
	c.Message += seal(c, branch)
	return c
}

func seal(c git.Commit, branch string) string {
	covered := strings.Join([]string{branch, c.Tree, c.Parents, c.Message}, "\x00")
	return sealTrailer + plan.Hash([]byte(covered)) + "\n"
}

// ourCommit is a commit that is exactly as wvbatch made it.
type ourCommit struct {
	git.Commit
	// text is the user's message.
	text string
	// digest and base are empty in a commit of 1.1.0.
	digest, base string
}

// unseal returns nil unless wvbatch made the commit for that branch.
func unseal(c git.Commit, branch string) *ourCommit {
	at := strings.LastIndex(c.Message, sealTrailer)
	if at < 0 || c.Message[at:] != seal(git.Commit{Tree: c.Tree, Parents: c.Parents, Message: c.Message[:at]}, branch) {
		return nil
	}
	ours := &ourCommit{Commit: c}
	rest, fingerprint := cutTrailer(c.Message[:at], planTrailer)
	if fingerprint == "" {
		rest, ours.base = cutTrailer(rest, baseTrailer)
		rest, ours.digest = cutTrailer(rest, changeTrailer)
	}
	ours.text = strings.TrimSpace(rest)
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
