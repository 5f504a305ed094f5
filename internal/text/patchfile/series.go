package patchfile

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

const hgOpening = "# HG changeset patch"

// startsPatch reports whether a line opens a patch of git format-patch or of
// hg export. git gives every patch the same date.
func startsPatch(line string) bool {
	line = trim(line)
	return line == hgOpening || strings.HasPrefix(line, "From ") && strings.HasSuffix(line, " Mon Sep 17 00:00:00 2001")
}

// findMails returns the indexes of the lines that open the headers of any other mail,
// as a mail program or a list's archive saves it.
func (p *parser) findMails() map[int]bool {
	starts := map[int]bool{}
	start := -1
	for i := range p.lines {
		line := p.trimmed(i)
		switch {
		case start >= 0 && isFolded(line):
		case line == "" || line[0] < 'A' || !mailHeader().MatchString(line):
			start = -1
		default:
			if start < 0 {
				start = i
			}
			if name, _, _ := strings.Cut(line, ":"); strings.EqualFold(name, "Subject") {
				starts[start] = true
			}
		}
	}
	return starts
}

func isInHeaders(line string) bool { return isFolded(line) || mailHeader().MatchString(line) }

func isFolded(line string) bool { return strings.HasPrefix(line, " ") || strings.HasPrefix(line, "\t") }

var (
	mailHeader  = lazy(`^(?:[A-Za-z][\w-]*:(?: |$)|From \S+ .*\d\d:\d\d)`)
	hgCommand   = lazy(`^diff -r [0-9a-f]{12,40}(?: -r [0-9a-f]{12,40})? (.+)$`)
	statSummary = lazy(`^ \d+ files? changed`)
	coverLetter = lazy(`^Subject: \[(?:[^\]]* )?0+/\d+\]`)
	mailEncoded = lazy(`(?i)^Content-Transfer-Encoding: *(quoted-printable|base64)`)
)

func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// hgName returns the file that a line of Mercurial's announces, or "".
func hgName(line string) string {
	if !strings.HasPrefix(line, "diff -r ") {
		return ""
	}
	if match := hgCommand().FindStringSubmatch(line); match != nil {
		return match[1]
	}
	return ""
}

// skipMessage starts the next step of a series, and passes its prose, which may
// quote a diff or say anything else.
func (p *parser) skipMessage() error {
	p.step++
	p.mercurial = p.trimmed(p.next) == hgOpening
	start := p.next
	isPlainMail := !startsPatch(p.peek(0))
	end := p.next + 1
	for end < len(p.lines) && !startsPatch(p.trimmed(end)) && (!isPlainMail || !p.mails[end]) {
		end++
	}
	for ; p.next < end && (p.next == start || !p.mercurial && isInHeaders(p.trimmed(p.next))); p.next++ {
		if !isPlainMail && coverLetter().MatchString(p.peek(0)) {
			p.next = end
			return nil
		}
		if mailEncoded().MatchString(p.peek(0)) {
			return p.errorf("the mail is encoded; take the patch out of it with git mailinfo")
		}
	}
	p.next = p.withOwnNotices(p.firstEntry(end, isPlainMail), end)
	if isPlainMail && p.next == end && p.prose == 0 {
		p.prose = start + 1
	}
	return nil
}

// withOwnNotices goes back from a mail's first entry over the notices that diff has
// printed right before it. Git prints none there. A mail may also have only notices,
// after the line that ends its message.
func (p *parser) withOwnNotices(entry, end int) int {
	if entry == end {
		for i := end - 1; i >= p.next; i-- {
			if p.trimmed(i) == "---" && isNotice(p.trimmed(i+1)) {
				return i + 1
			}
		}
		return end
	}
	if !strings.HasPrefix(p.trimmed(entry), gitOpening) && !p.mercurial {
		for entry > p.next && isNotice(p.trimmed(entry-1)) {
			entry--
		}
	}
	return entry
}

func isNotice(line string) bool {
	return slices.ContainsFunc(noticeForms(), func(form noticeForm) bool { return form.pattern.MatchString(line) })
}

// opensGitEntry tells one from a line of a message that starts in the same way.
func (p *parser) opensGitEntry(index, end int) bool {
	if !strings.HasPrefix(p.trimmed(index), gitOpening) {
		return false
	}
	next := p.trimmed(index + 1)
	isCutShort := index+2 >= end
	return isCutShort || strings.HasPrefix(next, "--- ") || strings.HasPrefix(next, "Binary file") || strings.HasPrefix(next, "GIT binary") || (&gitHeader{Entry: new(Entry)}).read(next)
}

// firstEntry returns where the diff of a patch starts: after its diffstat, or
// without one at the first entry that git or Mercurial wrote, or else at any.
// Who wrote a plain mail is not known, so there any entry counts.
func (p *parser) firstEntry(end int, isPlainMail bool) int {
	own, plain, afterStat := end, end, false
	for i := p.next; i < end; i++ {
		switch line := p.trimmed(i); {
		case p.opensGitEntry(i, end), strings.HasPrefix(line, "Submodule ") && afterStat, p.mercurial && hgName(line) != "":
			if afterStat && p.trimmed(i-1) == "" {
				return i
			}
			own = min(own, i)
			afterStat = false
		case strings.HasPrefix(line, "--- ") && strings.HasPrefix(p.trimmed(i+1), "+++ "),
			strings.HasPrefix(line, "diff -") && strings.HasPrefix(p.trimmed(i+1), "--- "),
			strings.HasPrefix(line, "Index: ") && strings.HasPrefix(p.trimmed(i+1), "===="):
			plain = min(plain, i)
		case strings.HasPrefix(line, " "):
			afterStat = afterStat || strings.Contains(p.lines[i-1], " | ") && statSummary().MatchString(line)
		case line != "":
			afterStat = false
		}
	}
	if own < end && !isPlainMail {
		return own
	}
	return min(own, plain)
}
