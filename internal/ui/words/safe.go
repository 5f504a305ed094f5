// Package words puts things into messages: users' text, so that it shows no secret
// and cannot act on a terminal or a log, and the limits behind a refusal.
package words

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"wvbatch/internal/secret"
)

// Line spells control characters, direction overrides and bytes that are not
// UTF-8 as escapes, so that the text takes one line.
func Line(text string) string { return escape(text, "") }

// Block is like Line, but keeps line feeds and tabs.
func Block(text string) string { return escape(text, "\n\t") }

// Quote quotes text for a message, cutting it short if it is long.
func Quote[T string | []byte](whole T) string {
	const most = 80
	text := secret.MaskValues(string(whole)) // the cut could halve one
	if len(text) <= most {
		return strconv.Quote(text)
	}
	end := most
	for end > most-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	return strconv.Quote(text[:end]) + "..."
}

func escape(text, keep string) string {
	var out strings.Builder
	text = secret.MaskValues(text)
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&out, `\x%02x`, text[0])
		case acts(r) && !strings.ContainsRune(keep, r):
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			out.WriteString(text[:size])
		}
		text = text[size:]
	}
	return out.String()
}

func acts(r rune) bool {
	return unicode.IsControl(r) || r >= utf8.RuneSelf && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}
