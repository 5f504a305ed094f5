// Package portable holds the rules that make a plan's path mean one file below
// the root on Linux, macOS and Windows alike.
package portable

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// Check returns why a plan may not name path, or nil. The length is the
// caller's to check, since it is a limit.
func Check(path string) error {
	switch {
	case path == "":
		return errors.New("it is empty")
	case path[0] == '/':
		return errors.New("it is absolute")
	case !utf8.ValidString(path):
		return errors.New("it is not UTF-8")
	}
	start := 0
	for i := range len(path) {
		switch c := path[i]; {
		case c > '\\' && c != 0x7f:
		case c == '/':
			if err := checkSegment(path[start:i]); err != nil {
				return err
			}
			start = i + 1
		case c < ' ' || c == 0x7f || c == '\\' || c == ':':
			return fmt.Errorf("it contains %q", rune(c))
		}
	}
	return checkSegment(path[start:])
}

func checkSegment(segment string) error {
	switch {
	case segment == "":
		return errors.New("it has an empty segment")
	case segment == "." || segment == "..":
		return fmt.Errorf("it has the segment %q", segment)
	case segment[len(segment)-1] == '.' || segment[len(segment)-1] == ' ':
		return fmt.Errorf("the segment %q ends in a dot or a space, which Windows drops", segment)
	case Reserved(segment):
		return fmt.Errorf("%q holds a tool's own state", segment)
	case isDevice(segment):
		return fmt.Errorf("%q names a device on Windows", segment)
	}
	return nil
}

// Reserved reports whether a segment names git's or Weavatrix's own directory.
func Reserved(segment string) bool {
	return equalFoldASCII(segment, ".git") || equalFoldASCII(segment, ".weavatrix")
}

func isDevice(segment string) bool {
	stem, _, _ := strings.Cut(segment, ".")
	switch len(stem) {
	case 3:
		return equalFoldASCII(stem, "con") || equalFoldASCII(stem, "prn") || equalFoldASCII(stem, "aux") || equalFoldASCII(stem, "nul")
	case 4:
		return '1' <= stem[3] && stem[3] <= '9' && (equalFoldASCII(stem[:3], "com") || equalFoldASCII(stem[:3], "lpt"))
	}
	return equalFoldASCII(stem, "conin$") || equalFoldASCII(stem, "conout$")
}

// equalFoldASCII relies on lower being ASCII: every other letter that folds to
// ASCII is longer than one byte, so equal lengths rule those out.
func equalFoldASCII(s, lower string) bool {
	return len(s) == len(lower) && strings.EqualFold(s, lower)
}

// Split returns the directory of a path, "" for the root, and its last segment.
func Split(path string) (dir, name string) {
	i := strings.LastIndexByte(path, '/')
	return path[:max(i, 0)], path[i+1:]
}
