package changes

// Changes that the lines themselves hardly show: of line ends, and of the encoding.

import (
	"regexp"
	"strings"
	"sync"

	"wvbatch/internal/secret"
	"wvbatch/internal/text/diff"
)

// lineEnds is a set.
type lineEnds int

const (
	endsInLF lineEnds = 1 << iota
	endsInCRLF
	endsInCR
)

func lineEndsOf(text string) (ends lineEnds) {
	both := strings.Count(text, "\r\n")
	if both > 0 {
		ends |= endsInCRLF
	}
	if strings.Count(text, "\n") > both {
		ends |= endsInLF
	}
	if strings.Count(text, "\r") > both {
		ends |= endsInCR
	}
	return ends
}

func (ends lineEnds) String() string {
	var names []string
	for i, name := range []string{"LF", "CRLF", "CR"} {
		if ends&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, " and ")
}

func (s *splitter) lineEndChanges(before, after string) (found []Change) {
	from, to := lineEndsOf(before), lineEndsOf(after)
	switch {
	case from != 0 && to != 0 && from != to:
		found = append(found, worded("Change line ends from "+from.String()+" to "+to.String(), s.place, "line ends", from.String(), to.String()))
	case from == 0 && s.usualEnds != 0 && to&^s.usualEnds != 0:
		title := "Add lines that end in " + to.String() + " among lines that end in " + s.usualEnds.String()
		found = append(found, worded(title, s.place, "mixed line ends", s.usualEnds.String(), to.String()))
	}
	switch {
	case before == "" || after == "" || isEnded(before) == isEnded(after):
	case isEnded(after):
		found = append(found, worded("Add a line end after the last line", s.place, "add last line end"))
	default:
		found = append(found, worded("Remove the line end after the last line", s.place, "remove last line end"))
	}
	return found
}

func isEnded(text string) bool { return strings.HasSuffix(text, "\n") || strings.HasSuffix(text, "\r") }

const byteOrderMark = "\ufeff"

// byteOrderMarkChange returns nil unless the hunk makes the file start with one, or no longer.
func (e editing) byteOrderMarkChange(hunk diff.Hunk) *Change {
	startsMarked := func(otherSide byte) bool {
		for _, line := range hunk.Lines {
			if line.Op != otherSide {
				return strings.HasPrefix(line.Text, byteOrderMark)
			}
		}
		return false
	}
	switch had, has := startsMarked('+'), startsMarked('-'); {
	case hunk.Skipped() > 0, had == has:
		return nil
	case e.recoding != nil:
		return e.recoding
	case has:
		return new(worded("Start the file with a byte order mark", e.place, "add mark"))
	}
	return new(worded("No longer start the file with a byte order mark", e.place, "remove mark"))
}

// A diff spells a byte that is not UTF-8 as \xe9.
var notASCII = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:\\x[89a-f][0-9a-f]|[^\x00-\x7f])+`) })

// isRecoded reports whether a new encoding explains how two texts differ. Bytes of an unknown
// one may stand for any characters but U+FFFD, though only in the same places.
func isRecoded(before, after string) bool {
	const lost = "\ufffd"
	if !strings.Contains(before+after, `\x`) || strings.Count(after, lost) > strings.Count(before, lost) {
		return before == after
	}
	return notASCII().ReplaceAllString(before, "\x00") == notASCII().ReplaceAllString(after, "\x00")
}

// mayHideBytes reports whether two lines that are both spelled so may differ all the same.
func mayHideBytes(line string) bool {
	return strings.Contains(line, secret.Stars) || strings.Contains(line, `\x`)
}
