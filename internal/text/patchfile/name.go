package patchfile

import (
	"strconv"
	"strings"
	"time"
)

// unquote undoes the C quoting that git and diff give unusual names. Unlike
// strconv.Unquote, it keeps bytes that are not UTF-8.
func unquote(name string) string {
	rest, quoted := strings.CutPrefix(name, `"`)
	var plain []byte
	for quoted && rest != "" {
		switch rest[0] {
		case '"':
			if len(rest) == 1 {
				return string(plain)
			}
			return name
		case '\\':
			value, _, tail, err := strconv.UnquoteChar(rest, '"')
			if err != nil || value > 0xff {
				return name
			}
			plain = append(plain, byte(value))
			rest = tail
		default:
			plain = append(plain, rest[0])
			rest = rest[1:]
		}
	}
	return name
}

// side is the rest of a --- or +++ line. The name is empty for /dev/null.
type side struct{ name, stamp string }

// parseSide drops the label that go fix puts after a name.
func parseSide(text, label string) side {
	name, stamp, dated := strings.Cut(text, "\t")
	if !dated {
		name = strings.TrimSuffix(trim(name), label)
	}
	name = unquote(name)
	if trim(name) == "/dev/null" {
		name = ""
	}
	return side{name, trim(stamp)}
}

// absent reports whether the stamp is that of a missing file: Subversion's
// label, or the epoch of diff -N.
func (s side) absent() bool {
	if strings.HasSuffix(s.stamp, "(nonexistent)") || strings.HasSuffix(s.stamp, "(revision 0)") {
		return true
	}
	if when, err := time.Parse("2006-01-02 15:04:05 -0700", s.stamp); err == nil {
		return when.Equal(time.Unix(0, 0))
	}
	for _, layout := range []string{time.DateTime, time.ANSIC} {
		// The diff of BSD and macOS gives local time, and does not name the zone.
		if when, err := time.Parse(layout, s.stamp); err == nil {
			offset := when.Sub(time.Unix(0, 0)).Abs()
			return offset <= 14*time.Hour && offset%(15*time.Minute) == 0
		}
	}
	return false
}

// translated reports whether the stamp may be "(nonexistent)" in another language.
func (s side) translated() bool {
	label := s.stamp[strings.LastIndexByte(s.stamp, '\t')+1:]
	return strings.HasPrefix(label, "(") && label != "(working copy)" && !strings.ContainsAny(label, "0123456789")
}

// splitNames reads the rest of a "diff --git" line. Names may hold spaces, so
// it looks for the split at which they agree. Those of a rename do not, but
// they have lines of their own.
func splitNames(text string) (oldName, newName string) {
	const longest = 2 * 4 * 4096 // two of the longest paths, with every byte escaped
	if len(text) > longest {
		return "", ""
	}
	for _, depth := range []int{0, 1, -1} {
		for i := range len(text) {
			if text[i] != ' ' {
				continue
			}
			oldName, newName = unquote(text[:i]), unquote(text[i+1:])
			if found, ok := CommonDepth(oldName, newName); ok && (found == depth || depth < 0) {
				return oldName, newName
			}
		}
	}
	return "", ""
}

// CommonDepth returns how many leading directories must go for two names to
// agree.
func CommonDepth(a, b string) (depth int, ok bool) {
	for ; a != b; depth++ {
		var moreA, moreB bool
		_, a, moreA = strings.Cut(a, "/")
		_, b, moreB = strings.Cut(b, "/")
		if !moreA || !moreB {
			return 0, false
		}
	}
	return depth, a != ""
}
