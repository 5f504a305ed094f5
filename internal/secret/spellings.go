package secret

import (
	"encoding/base64"
	"encoding/binary"
	"html"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf16"
)

// spellingsOf returns the forms that tools commonly write a text in.
func spellingsOf(text string) []string {
	spellings := []string{text, inUTF16(text)}
	for offset := range 3 {
		spellings = append(spellings, withParts(inBase64(text, offset))...)
	}
	inURL := strings.ReplaceAll(url.QueryEscape(text), "+", "%20")
	if inURL == text { // it has nothing to escape
		return spellings
	}
	withoutQuotes := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	return append(spellings,
		inURL, url.QueryEscape(text), url.PathEscape(text),
		strings.ReplaceAll(inURL, "%2F", "/"), // Python
		strings.NewReplacer("%21", "!", "%27", "'", "%28", "(", "%29", ")", "%2A", "*").Replace(inURL), // JavaScript
		withoutQuotes(strconv.Quote(text)), withoutQuotes(strconv.QuoteToASCII(text)),
		html.EscapeString(text), strings.ReplaceAll(text, "'", `'\''`),
	)
}

// withParts adds the parts of base 64, of which some stay whole if it is wrapped.
func withParts(digits string) []string {
	const shortestPart = 16
	all := []string{digits}
	count := len(digits) / shortestPart
	for i := range count {
		all = append(all, digits[i*len(digits)/count:(i+1)*len(digits)/count])
	}
	return all
}

// inUTF16 leaves out the last byte, so that ASCII is found in either byte order.
func inUTF16(text string) string {
	var encoded []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		encoded = binary.LittleEndian.AppendUint16(encoded, unit)
	}
	return string(encoded[:len(encoded)-1])
}

// inBase64 returns the digits that depend on the text alone, where it starts at
// an offset in what is encoded.
func inBase64(text string, offset int) string {
	const byteBits, digitBits = 8, 6
	digits := base64.StdEncoding.EncodeToString(append(make([]byte, offset), text...))
	return digits[(offset*byteBits+digitBits-1)/digitBits : (offset+len(text))*byteBits/digitBits]
}
