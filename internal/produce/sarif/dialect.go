package sarif

import (
	"bytes"
	"errors"
	"strings"
)

// dialect is how one tool's logs depart from the standard, or fill its gaps.
// Each entry of dialectOf rests on the tool's source.
type dialect struct {
	unit   Unit // what it counts, if that is known
	loneCR bool // a CR alone ends a line
	// screenColumns is set if a tab or a wide character counts as several columns.
	screenColumns bool
	// plainPaths is set if a uri is a path as it is, with no percent-encoding.
	plainPaths bool
	// notebookCells is set if a notebook's lines are counted within each cell.
	notebookCells bool
	inserts       insertion
	// converted is set if the log names no version, so that another program may
	// have made it from the tool's own format, where a fix is only the region's text.
	converted bool
}

// insertion is what a tool puts in a replacement's insertedContent.
type insertion int

const (
	unknown    insertion = iota
	regionOnly           // as the standard says
	wholeLines           // the region's lines as they will be, with LF between them
)

func dialectOf(tool string) dialect {
	switch name := strings.ToLower(tool); {
	case name == "ruff":
		return dialect{unit: CodePoints, loneCR: true, notebookCells: true, inserts: regionOnly}
	case name == "ast-grep":
		return dialect{unit: CodePoints, inserts: regionOnly}
	case strings.HasPrefix(name, "semgrep"), strings.HasPrefix(name, "opengrep"):
		return dialect{unit: Bytes, plainPaths: true, inserts: wholeLines}
	case name == "typos":
		return dialect{plainPaths: true, inserts: regionOnly}
	case name == "staticcheck", name == "clang-tidy":
		return dialect{unit: Bytes, inserts: regionOnly}
	case strings.HasPrefix(name, "gnu c"), strings.HasPrefix(name, "gnu objective-c"), strings.HasPrefix(name, "gnu fortran"):
		return dialect{unit: Bytes, screenColumns: true, inserts: regionOnly}
	}
	return dialect{}
}

var errRepeatsLine = unclear{errors.New("its new text repeats some of the line around it, so it may be meant for the whole line; " +
	"run the tool's own fix with plan exec")}

// Older versions of Semgrep apply a fix-regex to the whole line.
var errChangesLine = unclear{errors.New("its new text should be the whole line, but differs from it outside the match; " +
	"run the tool's own fix with plan exec")}

// replacementText returns what a tool means to put in place of a region.
func (t *text) replacementText(at span, inserted []byte) ([]byte, error) {
	first, last := t.lineAt(at.start), t.lineAt(at.end)
	before := t.Data[min(first.start, at.start):at.start]
	after := t.Data[at.end:max(last.end, at.end)]
	lines := inserted
	if first == t.lines[0] && t.dialect.inserts == wholeLines {
		lines = bytes.TrimPrefix(lines, []byte(mark))
	}
	rest, repeatsStart := bytes.CutPrefix(lines, before)
	rest, repeatsEnd := bytes.CutSuffix(bytes.TrimSuffix(rest, []byte("\r")), after)
	switch t.dialect.inserts {
	case wholeLines:
		switch {
		case repeatsStart && repeatsEnd:
			return t.withOwnLineEnds(rest), nil
		case repeatsStart || repeatsEnd && len(after) > 0:
			return nil, errRepeatsLine
		case !t.dialect.converted:
			return nil, errChangesLine
		}
	case unknown:
		// A fix of indentation or spacing repeats what is around it by its nature.
		if repeatsStart && repeatsEnd && len(before)+len(after) > 0 && at.start < at.end && len(bytes.TrimSpace(rest)) > 0 {
			return nil, errRepeatsLine
		}
	}
	return inserted, nil
}

func (t *text) withOwnLineEnds(lines []byte) []byte {
	if !bytes.HasPrefix(t.Data[t.lines[0].end:], []byte("\r\n")) {
		return lines
	}
	return bytes.ReplaceAll(withLF(lines), []byte("\n"), []byte("\r\n"))
}
