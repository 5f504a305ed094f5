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
	"encoding/json"
	"os"
	"strings"
	"sync"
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
		if saysSecret(name, text) {
			s.addVariable(text, Value{"the value of " + name, name})
		}
		for _, login := range loginsIn(text) {
			s.addLogin(login, Value{"the password in " + name, name})
		}
	}
	return s
}

// addVariable also knows the two forms in which a secret comes with other text.
func (s *set) addVariable(text string, v Value) {
	var members map[string]any
	if strings.HasPrefix(strings.TrimSpace(text), "{") && json.Unmarshal([]byte(text), &members) == nil && s.addMembers(members, v) {
		return
	}
	if _, password, hasUser := strings.Cut(text, ":"); hasUser && strings.HasSuffix(v.Variable, "CREDENTIALS") {
		s.addValue(password, v)
	}
	s.addValue(text, v)
}

// addMembers reports whether the name of any says that it is secret.
func (s *set) addMembers(members map[string]any, v Value) (found bool) {
	for name, member := range members {
		switch member := member.(type) {
		case map[string]any:
			found = s.addMembers(member, v) || found
		case string:
			if saysSecret(name, member) || name == "auth" {
				s.addValue(member, v)
				found = true
			}
		}
	}
	return found
}

// addValue takes the lines of a text one by one, since a diff or a log may put
// something between them.
func (s *set) addValue(text string, v Value) {
	for line := range strings.FieldsFuncSeq(text, isLineEnd) {
		line = strings.TrimSpace(line)
		if !isOrdinary(line, v.Variable) {
			s.add(spellingsOf(line), v)
		}
	}
}

func isLineEnd(r rune) bool { return r == '\n' || r == '\r' }
