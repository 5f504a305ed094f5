package forge

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// Text is the title and body of a pull request.
type Text struct{ Title, Body string }

// A body of ours ends with a mark, which forges do not show:
//
//	<!-- wvbatch:v1 title=DIGEST body=DIGEST -->
//
// The digests are those of what we last wrote, so any machine can tell whether a person
// has edited it since. The word "withdrawn" follows them if we closed the pull request.
// Last comes run=WORD, if the caller has something to remember of its last run.
type mark struct {
	title, body string
	isWithdrawn bool
	lastRun     string
}

var markPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`<!-- wvbatch:v1 title=([0-9a-f]*) body=([0-9a-f]*)( withdrawn)?(?: run=([0-9a-z.-]+))? -->`)
})

func markOf(t Text) mark {
	digest := func(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }
	title, _ := CutDraft(normalizeText(t.Title))
	return mark{title: digest(title), body: digest(withoutMark(t.Body))}
}

func readMark(body string) (m mark, found bool) {
	parts := markPattern().FindStringSubmatch(body)
	if parts == nil {
		return mark{}, false
	}
	return mark{parts[1], parts[2], parts[3] != "", parts[4]}, true
}

func withoutMark(body string) string { return normalizeText(markPattern().ReplaceAllString(body, "")) }

// putInto replaces a body's mark where it stands, or else adds it.
func (m mark) putInto(body string) string {
	text := "<!-- wvbatch:v1 title=" + m.title + " body=" + m.body
	if m.isWithdrawn {
		text += " withdrawn"
	}
	if m.lastRun != "" {
		text += " run=" + m.lastRun
	}
	text += " -->"
	if markPattern().MatchString(body) {
		return markPattern().ReplaceAllLiteralString(body, text)
	}
	return strings.TrimLeft(body+"\n\n"+text, "\n")
}

func markWithdrawn(body, lastRun string) string {
	m, _ := readMark(body)
	m.isWithdrawn, m.lastRun = true, lastRun
	return m.putInto(body)
}

// unmarkWithdrawn returns nil for a body that can stay as it is.
func unmarkWithdrawn(body string) *string {
	m, _ := readMark(body)
	if !m.isWithdrawn {
		return nil
	}
	m.isWithdrawn = false
	return new(m.putInto(body))
}

// LastRun returns the word that a run has left in the body, or "".
func (pr *PullRequest) LastRun() string {
	m, _ := readMark(pr.Body)
	return m.lastRun
}

// checkLastRun refuses a word that would make the whole mark unreadable.
func checkLastRun(word string) error {
	if m, _ := readMark(mark{lastRun: word}.putInto("")); m.lastRun != word {
		return fmt.Errorf("%q cannot be kept in a pull request's mark", word)
	}
	return nil
}

// IsMarked reports whether the body still shows that wvbatch wrote it.
func (pr *PullRequest) IsMarked() bool {
	_, found := readMark(pr.Body)
	return found
}

// IsWithdrawn reports whether a run closed the pull request, and no person.
func (pr *PullRequest) IsWithdrawn() bool {
	m, _ := readMark(pr.Body)
	return pr.State == Closed && m.isWithdrawn
}

// revision is what brings a pull request's text up to date.
type revision struct {
	Edit
	isVisible bool
	// kept names the parts that stay as a person wrote them.
	kept []string
}

// revise replaces only what is still as we wrote it. Without a mark, that is what
// the message of the branch's earlier commit gave.
func revise(present, wanted, earlier Text, lastRun string) revision {
	written, isMarked := readMark(present.Body)
	if !isMarked {
		written = markOf(earlier)
	}
	now, goal := markOf(present), markOf(wanted)
	next := mark{title: written.title, body: written.body, lastRun: lastRun}
	var r revision
	// A client takes off the prefix that makes a draft on its forge. Any other is a person's.
	_, hasPrefix := CutDraft(present.Title)
	hasTheirPrefix := hasPrefix && present.Title != wanted.Title && present.Title != earlier.Title
	switch {
	case now.title == goal.title:
		next.title = goal.title
	case now.title == written.title && !hasTheirPrefix:
		next.title = goal.title
		r.Title = &wanted.Title
		r.isVisible = true
	default:
		r.kept = append(r.kept, "title")
	}
	body := present.Body
	switch now.body {
	case goal.body:
		next.body = goal.body
	case written.body:
		next.body = goal.body
		body = wanted.Body
		r.isVisible = true
	default:
		r.kept = append(r.kept, "body")
		if !isMarked && lastRun == "" {
			return r
		}
	}
	if next != written {
		r.Body = new(next.putInto(body))
	}
	return r
}

// asStored returns a text as the forge would keep it.
func (s *server) asStored(t Text) Text {
	const longestTitle = 245 // forges take 255 characters, with the prefix of a draft
	title := []rune(normalizeText(t.Title))
	if len(title) > longestTitle {
		title = append(title[:longestTitle-1], '…')
	}
	return Text{string(title), s.escapeCommands(withoutMark(t.Body))}
}

func (s *server) escapeCommands(text string) string {
	if s.EscapeCommands == nil {
		return text
	}
	return s.EscapeCommands(text)
}

// normalizeText makes the changes to a text that every forge makes when it stores it.
func normalizeText(text string) string {
	return strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n"))
}

// CutDraft removes the prefix by which GitLab or Gitea knows a draft.
func CutDraft(title string) (rest string, isDraft bool) {
	for _, prefix := range []string{"Draft:", "[Draft]", "(Draft)", "WIP:", "[WIP]"} {
		if len(title) >= len(prefix) && strings.EqualFold(title[:len(prefix)], prefix) {
			return strings.TrimSpace(title[len(prefix):]), true
		}
	}
	return title, false
}

// MarkDraft returns the title for a forge that knows a draft by its prefix.
func MarkDraft(title, prefix string, isDraft bool) string {
	if isDraft {
		title, _ = CutDraft(title)
		return prefix + title
	}
	return title
}

// RetitleAsReady is [Client.MarkReady] for such a forge. A title may have several prefixes,
// and only the forge knows which of them count.
func RetitleAsReady(pr *PullRequest, setTitle func(string) (isDraft bool, err error)) error {
	for title, isShorter := pr.Title, true; isShorter; title, isShorter = CutDraft(title) {
		isDraft, err := setTitle(title)
		if err != nil {
			return err
		}
		if !isDraft {
			pr.Title = title
			return nil
		}
	}
	return Refusal("its title has a prefix for drafts that wvbatch does not know")
}
