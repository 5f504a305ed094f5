// Package variable replaces names such as {{wvbatch.name}} in a text, and gives
// commands the same values in their environment.
package variable

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"wvbatch/internal/ui/words"
)

// Values are those of one repository.
type Values struct {
	// Repository is "owner/name". The owner may have several parts, or none.
	Repository string
	Base       string
	// Listed are the KEY=VALUE pairs of its line in the list.
	Listed map[string]string
}

// KeyPattern matches the key of a listed pair.
const KeyPattern = `[A-Za-z_][A-Za-z0-9_-]*`

var (
	reference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\{\{[ \t]*wvbatch\.([^{}\r\n]*?)[ \t]*\}\}`) })
	knownName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^(name|owner|base|var\.` + KeyPattern + `)$`) })
)

// In reports whether a text names a variable.
func In(text string) bool { return strings.Contains(text, "{{") && reference().MatchString(text) }

// Check refuses a name that no repository can have a value for.
func Check(text string) error {
	_, err := Fill(text, "")
	return err
}

// Fill puts one value in place of each variable.
func Fill(text, value string) (string, error) {
	return replace(text, func(string) (string, error) { return value, nil })
}

// Expand replaces each variable. A value is not searched for more.
func (v Values) Expand(text string) (string, error) { return replace(text, v.lookUp) }

// ExpandQuoted is Expand for a text in which some characters have a meaning.
func (v Values) ExpandQuoted(text string, quote func(string) string) (string, error) {
	return replace(text, func(name string) (string, error) {
		value, err := v.lookUp(name)
		return quote(value), err
	})
}

func replace(text string, lookUp func(name string) (string, error)) (string, error) {
	if !In(text) {
		return text, nil
	}
	var expanded strings.Builder
	done := 0
	for _, at := range reference().FindAllStringSubmatchIndex(text, -1) {
		name := text[at[2]:at[3]]
		if !knownName().MatchString(name) {
			return "", fmt.Errorf("there is no variable %s; use wvbatch.name, wvbatch.owner, wvbatch.base or wvbatch.var.KEY", words.Quote("wvbatch."+name))
		}
		value, err := lookUp(name)
		if err != nil {
			return "", err
		}
		expanded.WriteString(text[done:at[0]] + value)
		done = at[1]
	}
	return expanded.String() + text[done:], nil
}

func (v Values) lookUp(name string) (string, error) {
	if _, key, isListed := strings.Cut(name, "."); isListed {
		for listed, value := range v.Listed {
			if EnvName(listed) == EnvName(key) && value != "" {
				return value, nil
			}
		}
		return "", fmt.Errorf("{{wvbatch.%s}} has no value for %s; add %s=VALUE to its line in the list", name, v.Repository, key)
	}
	owner, short := path.Split(v.Repository)
	value := map[string]string{"name": short, "owner": strings.TrimSuffix(owner, "/"), "base": v.Base}[strings.ToLower(name)]
	if value == "" {
		return "", fmt.Errorf("{{wvbatch.%s}} has no value for %s; use a KEY=VALUE pair in the list, and {{wvbatch.var.KEY}}", name, v.Repository)
	}
	return value, nil
}

// EnvName is the name under which commands get a listed value. Keys that share it are one key.
func EnvName(key string) string {
	return "WVBATCH_VAR_" + strings.ToUpper(strings.ReplaceAll(key, "-", "_"))
}

// Env returns what to add to a command's environment.
func (v Values) Env() []string {
	return append(Env(v.Listed), "WVBATCH_REPOSITORY="+v.Repository, "WVBATCH_NAME="+path.Base(v.Repository), "WVBATCH_BASE="+v.Base)
}

// Env is the same for all spellings of the same listed pairs.
func Env(listed map[string]string) []string {
	var env []string
	for key, value := range listed {
		env = append(env, EnvName(key)+"="+value)
	}
	slices.Sort(env)
	return env
}

// Blanks returns what keeps the values in an environment from passing for a repository's.
func Blanks(environment []string) (blanks []string) {
	for _, entry := range environment {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, EnvName("")) {
			blanks = append(blanks, name+"=")
		}
	}
	return blanks
}

// Equal compares the listed pairs of two lines.
func Equal(a, b map[string]string) bool { return slices.Equal(Env(a), Env(b)) }
