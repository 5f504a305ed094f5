package patchfile

import (
	"strconv"
	"strings"

	"wvbatch/internal/text/gitbinary"
)

const gitOpening = "diff --git "

// gitHeader reads the lines between "diff --git" and the hunks.
type gitHeader struct {
	*Entry
	altered bool // whether the lines announce new contents
	padded  bool // whether something put spaces at their ends
}

// gitEntry reads an entry in git's form, which Subversion's may follow loosely.
func (p *parser) gitEntry(ofSubversion bool) error {
	h := gitHeader{Entry: p.begin()}
	h.Git = true
	names := strings.TrimPrefix(p.peek(0), gitOpening)
	h.Old, h.New = splitNames(names)
	if h.Old == "" {
		h.Old, h.New = splitNames(trim(names))
	}
	for p.next++; h.read(p.peek(0)); {
		p.next++
	}
	// A name can end in a space, but then it does so in the first line too.
	h.padded = h.padded || trim(h.From) != h.From && !strings.Contains(names, h.From+" ")
	if h.padded {
		h.From = trim(h.From)
	}
	if h.padded || !strings.HasSuffix(names, h.To) {
		h.To = trim(h.To)
	}
	h.From, h.To = unquote(h.From), unquote(h.To)

	switch line := p.trimmed(p.next); {
	case ofSubversion && p.atNames() && !strings.HasPrefix(p.peek(2), "@@ -"):
		p.names(h.Entry) // only properties change
		p.skipBlank()
	case p.atNames():
		return p.body(h.Entry)
	case line == "GIT binary patch":
		return p.binaryPatch(h.Entry)
	case strings.HasPrefix(line, "Binary file"):
		h.Binary = true
		p.next++
	case h.Created && h.NewID == "" && (p.mercurial || ofSubversion || strings.HasPrefix(line, gitOpening)):
		// These two say no more about a new file that is empty.
	case strings.HasPrefix(line, "--- "), h.incomplete():
		return p.errorf("the entry that starts on line %d is cut short", h.Line)
	}
	return nil
}

// incomplete reports whether git would not have ended an entry without hunks.
func (h *gitHeader) incomplete() bool {
	return h.altered || (h.From == "") != (h.To == "") || h.From == "" && h.OldMode == h.NewMode
}

func (h *gitHeader) read(line string) (known bool) {
	name := func(prefix string, value *string) bool {
		rest, ok := strings.CutPrefix(line, prefix)
		if ok {
			*value = rest
		}
		return ok
	}
	has := func(prefix string, value *string) bool {
		if !name(prefix, value) {
			return false
		}
		*value = trim(*value)
		h.padded = h.padded || trim(line) != line
		return true
	}
	var value string
	switch {
	case has("old mode ", &h.OldMode), has("new mode ", &h.NewMode), name("rename from ", &h.From), name("rename to ", &h.To):
	case has("similarity index ", &value):
		h.altered = value != "100%"
	case has("dissimilarity index ", &value):
		h.altered = true
	case name("copy from ", &h.From), name("copy to ", &h.To):
		h.Copied = true
	case has("new file mode ", &h.NewMode):
		h.Created, h.altered = true, true
	case has("deleted file mode ", &h.OldMode):
		h.Deleted = true
	case has("index ", &value):
		ids, mode, ok := strings.Cut(value, " ")
		if ok {
			h.OldMode, h.NewMode = mode, mode
		}
		h.OldID, h.NewID, _ = strings.Cut(ids, "..")
		h.altered = !h.Deleted && (!h.Created || !gitbinary.Names(h.NewID, nil))
	default:
		return false
	}
	return true
}

func (p *parser) binaryPatch(e *Entry) (err error) {
	e.Binary = true
	p.next++
	e.Forward, err = p.block()
	if err != nil {
		return err
	}
	if e.Forward == nil {
		return p.errorf(`"literal" or "delta" must follow "GIT binary patch"`)
	}
	e.Backward, err = p.block()
	if err != nil {
		return err
	}
	if strings.HasPrefix(p.peek(0), "# @@ -") {
		p.readable(e)
	}
	if encodings, isThere := strings.CutPrefix(p.peek(0), EncodingsComment); isThere {
		e.Encodings = encodings
		p.next++
	}
	return nil
}

// block reads one side of a binary patch, if one comes next.
func (p *parser) block() (*gitbinary.Block, error) {
	method, number, _ := strings.Cut(p.trimmed(p.next), " ")
	size, err := strconv.ParseInt(number, 10, 64)
	if err != nil || method != "literal" && method != "delta" {
		return nil, nil
	}
	block := &gitbinary.Block{Delta: method == "delta", Size: size}
	// Data that is cut short fails its checksum later.
	for p.next++; p.trimmed(p.next) != "" && !p.atIndex(); p.next++ {
		if !block.AddLine(p.trimmed(p.next)) {
			return nil, p.errorf("the binary patch is damaged; make the diff again")
		}
	}
	p.skipBlank()
	return block, nil
}

// readable reads the hunks that follow a binary patch as a comment. Like any
// comment, they cannot be wrong.
func (p *parser) readable(e *Entry) {
	var comment parser
	for ; strings.HasPrefix(p.peek(0), "# ") && !strings.HasPrefix(p.peek(0), EncodingsComment); p.next++ {
		comment.lines = append(comment.lines, p.lines[p.next][len("# "):])
	}
	for comment.next < len(comment.lines) {
		h, err := comment.hunk()
		if err != nil {
			return
		}
		e.Readable = append(e.Readable, h)
	}
}
