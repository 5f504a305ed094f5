package specfile

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/spf13/pflag"

	"wvbatch/internal/git/remote"
	"wvbatch/internal/input"
	"wvbatch/internal/secret"
	"wvbatch/internal/ui/words"
)

// Trait is something that a key needs to know about its flag.
type Trait string

// The traits.
const (
	// Path is for a value that starts at the file's folder.
	Path Trait = "wvbatch-path"
	// Narrows is for a list that would mean everything if it were empty.
	Narrows Trait = "wvbatch-narrows"
	// Text is for a value that may have several words.
	Text Trait = "wvbatch-text"
	// Command is Text for the shell. One of several lines ends at the first that fails.
	Command Trait = "wvbatch-command"
)

// Mark gives some flags a trait.
func Mark(flags *pflag.FlagSet, trait Trait, names ...string) {
	for _, name := range names {
		if err := flags.SetAnnotation(name, string(trait), nil); err != nil {
			panic(err)
		}
	}
}

func has(flag *pflag.Flag, trait Trait) bool {
	_, found := flag.Annotations[string(trait)]
	return found
}

// UnknownKey is the error for a setting that has none of the keys.
func (f *File) UnknownKey(s Setting, keys []string) error {
	typed := strings.ToLower(fmt.Sprintf("%.40s", s.Key))
	nearest := slices.MinFunc(keys, func(a, b string) int {
		return cmp.Compare(levenshtein.ComputeDistance(typed, a), levenshtein.ComputeDistance(typed, b))
	})
	return f.Errorf(s.Line, "there is no key %s; did you mean %s?", words.Quote(secret.MaskLogins(s.Key)), nearest)
}

// Fill gives a flag a setting's values, in addition to those that it has. f may be nil
// for a setting from the command line.
func (f *File) Fill(flag *pflag.Flag, s Setting) error {
	_, takesSeveral := flag.Value.(pflag.SliceValue)
	if s.IsList && !takesSeveral {
		return f.Errorf(s.Line, "%s takes one value, and not a list; put a text that starts with [ in quotes", s.Key)
	}
	if len(s.Values) == 0 && has(flag, Narrows) {
		return f.Errorf(s.Line, "%s has an empty list; give a value, or leave the key out to take all", s.Key)
	}
	isFreeText := has(flag, Text) || has(flag, Command)
	if s.cutOff != "" && isFreeText {
		return f.Errorf(s.Line, "YAML takes %s for a comment; put the value of %s in quotes, or a space after the #", words.Quote(s.cutOff), s.Key)
	}
	for _, value := range s.Values {
		isScript := has(flag, Command) && strings.Contains(strings.TrimSpace(value), "\n")
		switch {
		case s.Line == 0:
		case has(flag, Path):
			value = f.resolvePath(value)
		case isScript && runtime.GOOS != "windows":
			value = "set -e; " + value
		}
		if err := set(flag, value); err != nil {
			return f.Errorf(s.Line, "%s cannot be %s: %v", s.Key, words.Quote(value), err)
		}
		flag.Changed = true
	}
	return nil
}

func (f *File) resolvePath(name string) string {
	if rest, isAtHome := strings.CutPrefix(name, "~/"); isAtHome { // as the shell would for the flag
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	isNoPath := name == "" || name == input.Stdin || remote.HasScheme(name)
	if isNoPath || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(filepath.Dir(f.Name), name)
}

func set(flag *pflag.Flag, value string) error {
	if list, isList := flag.Value.(pflag.SliceValue); isList {
		return list.Append(value) // Set would split it at commas
	}
	if flag.Value.Type() == "bool" {
		value = cmp.Or(map[string]string{"yes": "true", "on": "true", "no": "false", "off": "false"}[strings.ToLower(value)], value)
	}
	err := flag.Value.Set(value)
	wanted := map[string]string{"bool": "true or false", "int": "a whole number", "duration": "a time such as 30s or 10m"}[flag.Value.Type()]
	if err != nil && wanted != "" {
		return errors.New("it must be " + wanted)
	}
	return err
}
