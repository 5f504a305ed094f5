package patchfile

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"wvbatch/internal/text/diff"
	"wvbatch/internal/ui/words"
)

type parser struct {
	Diff
	lines []string
	next  int

	mails     map[int]bool
	step      int
	mercurial bool // whether the step came from hg export
	// prose is the number of the first line that means nothing, or 0.
	prose int
	// ranDiff says that a line such as "diff -ru a/x b/x" was seen.
	ranDiff bool
}

// Parse reads a diff. Its errors name the line.
func Parse(text string) (*Diff, error) {
	p := &parser{lines: diff.Split(text)}
	if last := len(p.lines) - 1; last >= 0 && !strings.HasSuffix(text, "\n") {
		if last == 0 && strings.Contains(text, "\r+++ ") {
			return nil, errors.New("the lines of the diff end in a bare CR; convert them to LF or CRLF")
		}
		// Context is compared with the file, so there a lost line feed is harmless.
		signature := last > 0 && p.trimmed(last-1) == "--"
		if op := p.lines[last][0]; op != ' ' && op != '\\' && !signature {
			return nil, fmt.Errorf("line %d of the diff has no line feed, so the diff may be cut short", last+1)
		}
		p.lines[last] += "\n"
	}
	p.mails = p.findMails()
	for p.next < len(p.lines) {
		if err := p.item(); err != nil {
			return nil, err
		}
	}
	if p.prose == 0 {
		return &p.Diff, nil
	}
	p.next = p.prose - 1
	if len(p.Entries)+len(p.Notices) == 0 {
		return nil, p.errorf("%s starts no unified diff; make one with diff -ruN or git diff", words.Quote(p.peek(0)))
	}
	// Mail has prose around a patch, but diff -r prints none that can be ignored.
	if p.ranDiff && !slices.ContainsFunc(p.Entries, func(e *Entry) bool { return e.Git }) {
		return nil, p.errorf("%s may stand for a change; remove the line, or make the diff with LC_ALL=C", words.Quote(p.peek(0)))
	}
	return &p.Diff, nil
}

// item reads an entry, or whatever else starts on the next line.
func (p *parser) item() error {
	switch line := p.peek(0); {
	case strings.HasPrefix(line, gitOpening):
		return p.gitEntry(false)
	case p.atNames():
		e := p.begin()
		e.OfTrees = p.next > 0 && strings.HasPrefix(p.lines[p.next-1], "diff -") && hgName(p.trimmed(p.next-1)) == ""
		return p.body(e)
	case p.atIndex():
		return p.subversionEntry()
	case startsPatch(line), p.mails[p.next]:
		return p.skipMessage()
	case strings.HasPrefix(line, "diff --cc "), strings.HasPrefix(line, "diff --combined "):
		return p.errorf("the diff of a merge has no single old side; compare with one parent")
	case strings.HasPrefix(line, "@@ -"):
		return p.errorf("a hunk without a file header")
	case strings.HasPrefix(line, "\x1b["):
		return p.errorf("the diff is in colour; make it with --color=never")
	case strings.HasPrefix(line, "diff -"):
		return p.command()
	}
	if line := p.trimmed(p.next); line != "" && !p.notice(line) && p.prose == 0 {
		p.prose = p.next + 1
	}
	p.next++
	return nil
}

// command reads the line with which diff and Mercurial announce an entry.
func (p *parser) command() error {
	name := hgName(p.trimmed(p.next))
	p.ranDiff = p.ranDiff || name == ""
	p.next++
	switch {
	case p.atNames():
	case name != "":
		p.Notices = append(p.Notices, Notice{Name: name, Bare: true, Reason: "the diff does not show an empty or binary file; make it with hg's --git"})
		if strings.HasPrefix(p.peek(0), "Binary file ") {
			p.next++
		}
	case p.next == len(p.lines):
		return p.errorf("the diff ends where the changes to a file should start")
	}
	return nil
}

// peek returns a line from the next on without its line end, or "" past the last.
func (p *parser) peek(ahead int) string {
	if p.next+ahead >= len(p.lines) {
		return ""
	}
	return strings.TrimSuffix(strings.TrimSuffix(p.lines[p.next+ahead], "\n"), "\r")
}

// trimmed returns the line with that index, without trailing white space.
func (p *parser) trimmed(index int) string { return trim(p.peek(index - p.next)) }

func trim(line string) string { return strings.TrimRight(line, " \t\r") }

func (p *parser) errorf(format string, args ...any) error {
	return fmt.Errorf("line %d of the diff: %s", min(p.next+1, len(p.lines)), fmt.Sprintf(format, args...))
}

func (p *parser) begin() *Entry {
	e := &Entry{Line: p.next + 1, Step: p.step, CRLF: strings.HasSuffix(p.lines[p.next], "\r\n")}
	p.Entries = append(p.Entries, e)
	return e
}

func (p *parser) atNames() bool {
	return strings.HasPrefix(p.peek(0), "--- ") && strings.HasPrefix(p.peek(1), "+++ ")
}

type noticeForm struct {
	pattern *regexp.Regexp
	Notice  // Name is a template
}

var noticeForms = sync.OnceValue(func() []noticeForm {
	const withGit = "make it with git diff --no-index"
	return []noticeForm{
		{regexp.MustCompile(`^Only in (.+?)/?: (.+)$`), Notice{Name: "$1/$2", Reason: "the diff lacks the contents of a file that only one side has; make it with diff -ruN"}},
		{regexp.MustCompile(`^Binary files .+ and (.+) differ$`), Notice{Name: "$1", Reason: ReasonBinary}},
		{regexp.MustCompile(`^Files .+ and (.+) differ$`), Notice{Name: "$1", Reason: "the diff does not say how it differs; make it with diff -ruN"}},
		{regexp.MustCompile(`^Symbolic links .+ and (.+) differ$`), Notice{Name: "$1", Reason: "the diff lacks the new target of a link; " + withGit}},
		{regexp.MustCompile(`^File .+ is a .+ while file (.+) is a .+$`), Notice{Name: "$1", Reason: "the diff does not show a change of type; " + withGit}},
		{regexp.MustCompile(`^Common subdirectories: .+ and (.+)$`), Notice{Name: "$1", Reason: "the diff did not look inside; make it with diff -ruN"}},
		{regexp.MustCompile(`^Submodule (.+?) (?:[0-9a-f]+\.\.|contains ).*$`), Notice{Name: "$1", Bare: true, Submodule: true}},
		{regexp.MustCompile(`^\* Unmerged path (.+)$`), Notice{Name: "$1", Bare: true, Reason: "it has a merge conflict"}},
	}
})

func (p *parser) notice(line string) bool {
	for _, form := range noticeForms() {
		if form.pattern.MatchString(line) {
			form.Name = form.pattern.ReplaceAllString(line, form.Name)
			p.Notices = append(p.Notices, form.Notice)
			return true
		}
	}
	return false
}
