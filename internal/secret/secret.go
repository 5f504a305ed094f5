// Package secret knows what is secret. It masks that in text, and package audit
// finds it in changes.
//
// The secrets belong to the process, since they come from its environment and
// must stay out of all that it writes. A password in a remote's URL joins them
// when that URL is read.
//
// Text is masked where it comes in, and again where it goes out:
//
//	a child process's messages   package proc, with a [Writer]
//	a diff                       package unidiff
//	a result                     report.Result.Mask
//	any text for people          package words
package secret

import (
	"encoding/base64"
	"encoding/binary"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"
)

// shortest is the length below which a value would hide ordinary words.
const shortest = 8

// Value is one secret. It does not show its text.
type Value struct {
	// Origin says where it is from, as in "the value of NPM_TOKEN".
	Origin string
	// Variable is empty unless it is from the environment.
	Variable string
}

// Find returns the secrets that a text holds, each as often as it is there.
func Find(text []byte) (found []*Value) {
	for _, m := range known().find(text) {
		found = append(found, m.of)
	}
	return found
}

// In reports whether a text holds a secret.
func In(text []byte) bool { return len(known().find(text)) > 0 }

// Longest returns the most bytes that a secret takes in a text, or 0 if there is none.
func Longest() int { return known().longestSpelling() }

var known = sync.OnceValue(func() *set { return fromEnvironment(os.Environ()) })

func fromEnvironment(environment []string) *set {
	s := newSet()
	for _, entry := range environment {
		name, text, _ := strings.Cut(entry, "=")
		if saysSecret(name) {
			s.addValue(text, Value{"the value of " + name, name})
		}
		for _, login := range loginsIn(text) {
			s.addLogin(login, Value{"the password in " + name, name})
		}
	}
	return s
}

// addValue takes the lines of a text one by one, since a diff or a log may put
// something between them.
func (s *set) addValue(text string, v Value) {
	for line := range strings.FieldsFuncSeq(text, isLineEnd) {
		if line = strings.TrimSpace(line); !isOrdinary(line, v.Variable) {
			s.add(spellingsOf(line), v)
		}
	}
}

func isLineEnd(r rune) bool { return r == '\n' || r == '\r' }

// spellingsOf returns the forms that tools commonly write a text in.
func spellingsOf(text string) []string {
	quoted := strconv.Quote(text)
	spellings := []string{text, quoted[1 : len(quoted)-1], url.QueryEscape(text), url.PathEscape(text), inUTF16(text)}
	for offset := range 3 {
		spellings = append(spellings, inBase64(text, offset))
	}
	return spellings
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
