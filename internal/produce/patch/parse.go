package patch

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"wvbatch/internal/produce"
	"wvbatch/internal/safetext"
)

// entry is the part of a diff about one file.
type entry struct {
	line int // where it starts in the diff
	git  bool
	// ofTrees says that diff compared two directories.
	ofTrees bool
	// old and new are the names with their prefixes. from and to are those of a
	// rename or copy, which have none.
	old, new, from, to string
	created, deleted   bool
	copied, binary     bool
	oldMode, newMode   string
	object             string // the start of the old contents' git object name
	altered            bool   // whether git's headers announce new contents
	hunks              []hunk
	// crlf says that the headers end in CRLF, so something converted the diff.
	crlf bool
}

type hunk struct {
	line               int
	oldStart, oldCount int
	newStart           int
	lines              []hunkLine
}

type hunkLine struct {
	op   byte // ' ', '-' or '+'
	text string
	// last marks a file's last line that has no line feed. The text still has
	// the diff's own.
	last bool
}

// parser reads unified diffs. Libraries for this skip the lines between files,
// which is where diff says what it could not show.
type parser struct {
	lines []string
	next  int

	entries []*entry
	notices []produce.Note
}

func (p *parser) peek(ahead int) string {
	if p.next+ahead >= len(p.lines) {
		return ""
	}
	return strings.TrimSuffix(strings.TrimSuffix(p.lines[p.next+ahead], "\n"), "\r")
}

func (p *parser) errorf(format string, args ...any) error {
	return fmt.Errorf("line %d of the diff: %s", min(p.next+1, len(p.lines)), fmt.Sprintf(format, args...))
}

var notices = []struct {
	pattern      *regexp.Regexp
	path, reason string
}{
	{regexp.MustCompile(`^Only in (.+?)/?: (.+)$`), "$1/$2", "the diff lacks the contents of a file that only one side has; make it with diff -ruN"},
	{regexp.MustCompile(`^Binary files .+ and (.+) differ$`), "$1", reasonBinary},
	{regexp.MustCompile(`^Files .+ and (.+) differ$`), "$1", "the diff does not say how it differs; make it with diff -ruN"},
	{regexp.MustCompile(`^Symbolic links .+ and (.+) differ$`), "$1", produce.ReasonSymlink},
	{regexp.MustCompile(`^File .+ is a .+ while file (.+) is a .+$`), "$1", "a plan cannot change what kind of file a path is"},
	{regexp.MustCompile(`^Common subdirectories: .+ and (.+)$`), "$1", "the diff did not look inside; make it with diff -ruN"},
	{regexp.MustCompile(`^Submodule (.+?) (?:[0-9a-f]+\.\.|contains ).*$`), "$1", reasonSubmodule},
	{regexp.MustCompile(`^\* Unmerged path (.+)$`), "$1", "it has a merge conflict"},
}

func parse(diff string) (*parser, error) {
	p := &parser{lines: slices.Collect(strings.Lines(diff))}
	// Context is compared with the file, so only there is a lost line feed harmless.
	if last := len(p.lines) - 1; last >= 0 && !strings.HasSuffix(diff, "\n") {
		if op := p.lines[last][0]; op != ' ' && op != '\\' {
			return nil, fmt.Errorf("line %d of the diff has no line feed, so the diff may be cut short", last+1)
		}
		p.lines[last] += "\n"
	}
	var prose []int
	fromDiff := false
	for p.next < len(p.lines) {
		var err error
		switch line := p.peek(0); {
		case strings.HasPrefix(line, "diff --git "):
			err = p.gitEntry()
		case p.atNames():
			e := p.begin()
			e.ofTrees = p.next > 0 && strings.HasPrefix(p.lines[p.next-1], "diff -")
			err = p.body(e)
		case strings.HasPrefix(line, "diff --cc "), strings.HasPrefix(line, "diff --combined "):
			err = p.errorf("the diff of a merge has no single old side; compare with one parent")
		case strings.HasPrefix(line, "@@ -"):
			err = p.errorf("a hunk without a file header")
		case strings.HasPrefix(line, "\x1b["):
			err = p.errorf("the diff is in colour; make it with --color=never")
		case strings.HasPrefix(line, "diff -"):
			fromDiff = true
			p.next++
		default:
			if !p.notice(line) && strings.TrimSpace(line) != "" {
				prose = append(prose, p.next)
			}
			p.next++
		}
		if err != nil {
			return nil, err
		}
	}
	if len(prose) == 0 {
		return p, nil
	}
	p.next = prose[0]
	if len(p.entries)+len(p.notices) == 0 {
		return nil, p.errorf("%s starts no unified diff; make one with diff -ruN or git diff", safetext.Quote(p.peek(0)))
	}
	// Mail has prose around a patch, but diff -r prints none that can be ignored.
	if fromDiff && !slices.ContainsFunc(p.entries, func(e *entry) bool { return e.git }) {
		return nil, p.errorf("%s may stand for a change; remove the line, or make the diff with LC_ALL=C", safetext.Quote(p.peek(0)))
	}
	return p, nil
}

func (p *parser) notice(line string) bool {
	for _, notice := range notices {
		if notice.pattern.MatchString(line) {
			p.notices = append(p.notices, produce.Note{Path: notice.pattern.ReplaceAllString(line, notice.path), Reason: notice.reason})
			return true
		}
	}
	return false
}

func (p *parser) begin() *entry {
	e := &entry{line: p.next + 1, crlf: strings.HasSuffix(p.lines[p.next], "\r\n")}
	p.entries = append(p.entries, e)
	return e
}

func (p *parser) atNames() bool {
	return strings.HasPrefix(p.peek(0), "--- ") && strings.HasPrefix(p.peek(1), "+++ ")
}

func (p *parser) gitEntry() error {
	e := p.begin()
	e.git = true
	e.old, e.new = splitNames(strings.TrimPrefix(p.peek(0), "diff --git "))
	for p.next++; e.readHeader(p.peek(0)); {
		p.next++
	}
	switch line := p.peek(0); {
	case p.atNames():
		return p.body(e)
	case line == "GIT binary patch", strings.HasPrefix(line, "Binary files "):
		e.binary = true
		p.next++
	case strings.HasPrefix(line, "--- "), e.incomplete():
		return p.errorf("the entry that starts on line %d is cut short", e.line)
	}
	return nil
}

// incomplete reports whether git would not have ended an entry without hunks.
func (e *entry) incomplete() bool {
	return e.altered || (e.from == "") != (e.to == "") || e.from == "" && e.oldMode == e.newMode
}

func (e *entry) readHeader(line string) (known bool) {
	has := func(prefix string, value *string) bool {
		rest, ok := strings.CutPrefix(line, prefix)
		if ok {
			*value = unquote(rest)
		}
		return ok
	}
	var value string
	switch {
	case has("old mode ", &e.oldMode), has("new mode ", &e.newMode), has("rename from ", &e.from), has("rename to ", &e.to):
	case has("similarity index ", &value), has("dissimilarity index ", &value):
		e.altered = line != "similarity index 100%"
	case has("copy from ", &e.from), has("copy to ", &e.to):
		e.copied = true
	case has("new file mode ", &e.newMode):
		e.created, e.altered = true, true
	case has("deleted file mode ", &e.oldMode):
		e.deleted = true
	case has("index ", &value):
		objects, mode, ok := strings.Cut(value, " ")
		if ok {
			e.oldMode, e.newMode = mode, mode
		}
		var after string
		e.object, after, _ = strings.Cut(objects, "..")
		e.altered = !e.deleted && (!e.created || !namesBlob(after, nil))
	default:
		return false
	}
	return true
}

// body reads the two name lines and the hunks.
func (p *parser) body(e *entry) error {
	oldName, oldAbsent := parseName(p.peek(0)[len("--- "):], " (old)")
	newName, newAbsent := parseName(p.peek(1)[len("+++ "):], " (new)")
	if e.old == "" {
		e.old, e.new = oldName, newName
	}
	p.next += 2
	if !strings.HasPrefix(p.peek(0), "@@ -") {
		return p.errorf("a hunk must follow the names of a file")
	}
	for strings.HasPrefix(p.peek(0), "@@ -") {
		if err := p.hunk(e); err != nil {
			return err
		}
	}
	// A file's real time may be the epoch that diff -N gives a missing one.
	e.created = e.created || oldName == "" || oldAbsent && e.hunks[0].oldStart == 0
	e.deleted = e.deleted || newName == "" || newAbsent && len(e.hunks) == 1 && e.hunks[0].newStart == 0

	for p.next < len(p.lines) && strings.TrimSpace(p.peek(0)) == "" {
		p.next++
	}
	// The two exceptions end a patch in a mail.
	if line := p.peek(0); line != "" && isOp(line[0]) && !p.atNames() && line != "-- " && line != "--" {
		return p.errorf("the hunk has more lines than its header says")
	}
	return nil
}

func isOp(c byte) bool { return c == ' ' || c == '-' || c == '+' }

var hunkHeader = regexp.MustCompile(`^@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@`)

func (p *parser) hunk(e *entry) error {
	header := hunkHeader.FindStringSubmatch(p.peek(0))
	if header == nil {
		return p.errorf("%s is no hunk header", safetext.Quote(p.peek(0)))
	}
	number := func(group int) int {
		if value, err := strconv.Atoi(header[group]); err == nil {
			return value
		}
		return 1
	}
	h := hunk{line: p.next + 1, oldStart: number(1), oldCount: number(2), newStart: number(3)}
	p.next++
	for oldLeft, newLeft := h.oldCount, number(4); oldLeft > 0 || newLeft > 0; {
		if p.next == len(p.lines) {
			return p.errorf("the diff ends inside a hunk")
		}
		line := hunkLine{op: p.lines[p.next][0], text: p.lines[p.next][1:]}
		if p.peek(0) == "" { // context whose space was trimmed
			line = hunkLine{op: ' ', text: p.lines[p.next]}
		}
		if line.op != '+' {
			oldLeft--
		}
		if line.op != '-' {
			newLeft--
		}
		if !isOp(line.op) || oldLeft < 0 || newLeft < 0 {
			return p.errorf("the hunk has other lines than its header on line %d says", h.line)
		}
		if p.next++; strings.HasPrefix(p.peek(0), `\`) {
			line.last = true
			p.next++
		}
		h.lines = append(h.lines, line)
	}
	e.hunks = append(e.hunks, h)
	return nil
}
