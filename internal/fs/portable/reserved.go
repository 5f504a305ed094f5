package portable

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Reserved reports whether some filesystem takes a segment for git's or
// Weavatrix's own directory. It covers what git refuses under core.protectNTFS
// and core.protectHFS, on every system, since a checkout may be shared.
func Reserved(segment string) bool {
	// Windows also splits at a backslash.
	for {
		name, rest, more := strings.Cut(segment, `\`)
		if mayBeReserved(name) && isReserved(folded(name)) {
			return true
		}
		if !more {
			return false
		}
		segment = rest
	}
}

// mayBeReserved spares nearly all names from being folded.
func mayBeReserved(name string) bool {
	switch first, _ := utf8.DecodeRuneInString(name); first {
	case '.':
		return true
	case 'g', 'G', 'w', 'W':
		return strings.Contains(name, "~")
	default:
		return isIgnorable(first)
	}
}

// folded returns the name that is left when every system has had its way.
func folded(name string) string {
	name, _, _ = strings.Cut(name, ":") // NTFS names a stream of the file after it
	name = strings.Map(func(r rune) rune {
		if isIgnorable(r) {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, name)
	return strings.TrimRight(name, ". ")
}

// isIgnorable reports whether HFS+, or Linux when it folds case, may skip r.
func isIgnorable(r rune) bool {
	if r < 0x600 { // most alphabets
		return r == 0xad || r == 0x34f
	}
	return unicode.In(r, unicode.Cf, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}

func isReserved(name string) bool {
	if name == ".git" || name == "git~1" || name == ".weavatrix" {
		return true
	}
	// NTFS numbers the first four short names that start alike, and hashes the
	// rest. Unlike .git, .weavatrix may be made after others.
	stem, number, _ := strings.Cut(name, "~")
	if len(stem) != 6 || len(number) != 1 || number[0] < '1' || number[0] > '9' {
		return false
	}
	return stem == "weavat" && number[0] <= '4' || stem[:2] == "we" && strings.Trim(stem[2:], "0123456789abcdef") == ""
}
