// Package specfile reads a migration file. It has no list of keys: each flag of a
// [pflag.FlagSet] is one, and [File.Fill] sets those flags.
package specfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	"wvbatch/internal/input"
	"wvbatch/internal/ui/words"
)

// The keys that are no flags.
const (
	VersionKey = "version"
	StepsKey   = "steps"
)

// Version is that of the format.
const Version = "1"

// sizeLimit holds for the text, and again with each alias spelled out.
const sizeLimit = 1 << 20

// File is a migration file.
type File struct {
	// Name is as the user gave it, and Dir is absolute.
	Name, Dir string
	Settings  []Setting
	// Steps is nil without that key.
	Steps [][]Setting

	lines []string
	// runes are the characters of the line runesLine.
	runes     []rune
	runesLine int
}

// Setting is a key with its values, as they were typed.
type Setting struct {
	Key    string
	Values []string
	IsList bool
	// Line is zero for a setting from the command line.
	Line int

	// cutOff is a comment that looks like the end of a value, as in "see #12".
	cutOff string
}

// Read checks all but the keys and the meaning of their values.
func Read(name string) (*File, error) {
	text, err := readText(name)
	if err != nil {
		return nil, err
	}
	f := &File{Name: name, lines: strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), "\n")}
	f.Dir, err = filepath.Abs(filepath.Dir(name))
	if err != nil {
		return nil, err
	}
	top, err := f.parse(text)
	if err != nil {
		return nil, err
	}
	if err := f.checkAliases(top); err != nil {
		return nil, err
	}
	return f, f.readTop(top)
}

func readText(name string) ([]byte, error) {
	// Later commands must find it again, and the workspace goes by its name.
	info, err := os.Stat(name)
	isSpecial := err == nil && !info.Mode().IsRegular()
	if name == input.Stdin || isSpecial {
		return nil, fmt.Errorf("--file %s is not a plain file; name one such as migration.yaml", name)
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, fmt.Errorf("--file: %w; wvbatch init writes one to start from", err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(input.OpenText(file), sizeLimit+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if len(text) > sizeLimit {
		return nil, fmt.Errorf("%s is larger than 1 MiB, the limit for a migration file; move long texts into a script, a template or a list", name)
	}
	return text, nil
}

// ReviewName is the absolute name of the file beside this one that has the decisions of its review.
func (f *File) ReviewName() string {
	name := filepath.Join(f.Dir, filepath.Base(f.Name))
	// All the ways to one migration must lead to one review.
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		name = resolved
	}
	return strings.TrimSuffix(name, filepath.Ext(name)) + ".review.jsonl"
}

// Errorf returns an error that names a line of the file.
func (f *File) Errorf(line int, format string, args ...any) error {
	return fmt.Errorf("%s, line %d: %w", f.Name, line, fmt.Errorf(format, args...))
}

// parse returns the mapping of the only document that has anything in it.
func (f *File) parse(text []byte) (top *yaml.Node, err error) {
	if err := f.checkCharacters(); err != nil {
		return nil, err
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && top == nil:
			return nil, fmt.Errorf("%s is empty; wvbatch init writes a file to start from", f.Name)
		case errors.Is(err, io.EOF):
			return top, nil
		case err != nil:
			return nil, f.explainSyntax(err)
		}
		switch content := document.Content[0]; {
		case isBlank(content):
		case top != nil:
			return nil, f.Errorf(content.Line, "a second document starts here; keep one migration in each file")
		case content.Kind != yaml.MappingNode:
			return nil, f.Errorf(content.Line, "this is not a migration file, whose lines are as in version: 1; give a list of repositories with --repos")
		default:
			top = content
		}
	}
}

func (f *File) readTop(top *yaml.Node) error {
	entries, err := f.entriesOf(top)
	if err != nil {
		return err
	}
	// Another version may have other rules for all the rest.
	if err := f.checkVersion(entries); err != nil {
		return err
	}
	for _, e := range entries {
		switch e.key.Value {
		case VersionKey:
		case StepsKey:
			err = f.readSteps(e)
		default:
			f.Settings, err = f.appendSetting(f.Settings, e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *File) checkVersion(entries []entry) error {
	for _, e := range entries {
		switch {
		case e.key.Value != VersionKey && strings.EqualFold(e.key.Value, VersionKey):
			return f.Errorf(e.key.Line, "there is no key %s; did you mean %s?", words.Quote(e.key.Value), VersionKey)
		case e.key.Value != VersionKey:
		case e.value.Value != Version:
			return f.Errorf(e.key.Line, "the version is %s, and this wvbatch reads version %s; correct it, or use a newer wvbatch", words.Quote(e.value.Value), Version)
		default:
			return nil
		}
	}
	return fmt.Errorf("%s names no version; start it with the line version: %s", f.Name, Version)
}

func (f *File) readSteps(steps entry) error {
	const advice = "start each step with a dash, as in - exec: go mod tidy"
	if steps.value.Kind != yaml.SequenceNode || len(steps.value.Content) == 0 {
		return f.Errorf(steps.key.Line, "steps takes a list; %s", advice)
	}
	for _, step := range steps.value.Content {
		if resolved := resolve(step); resolved.Kind != yaml.MappingNode || len(resolved.Content) == 0 {
			return f.Errorf(step.Line, "this step does not say of which kind it is; %s", advice)
		}
		entries, err := f.entriesOf(resolve(step))
		if err != nil {
			return err
		}
		var settings []Setting
		for _, e := range entries {
			settings, err = f.appendSetting(settings, e)
			if err != nil {
				return err
			}
		}
		f.Steps = append(f.Steps, settings)
	}
	return nil
}

type entry struct{ key, value *yaml.Node }

func (f *File) entriesOf(mapping *yaml.Node) (entries []entry, err error) {
	firstLines := map[string]int{}
	for i := 0; i < len(mapping.Content); i += 2 {
		key := mapping.Content[i]
		if key.Kind != yaml.ScalarNode || key.Value == "<<" {
			return nil, f.Errorf(key.Line, "a key must be a flag's name, and merges with << are not read; write each key out")
		}
		if first, isRepeated := firstLines[key.Value]; isRepeated {
			return nil, f.Errorf(key.Line, "the key %s is repeated from line %d; keep one, with a list such as [a, b] if it takes several values", words.Quote(key.Value), first)
		}
		firstLines[key.Value] = key.Line
		entries = append(entries, entry{key, resolve(mapping.Content[i+1])})
	}
	return entries, nil
}

func (f *File) appendSetting(settings []Setting, e entry) ([]Setting, error) {
	setting := Setting{Key: e.key.Value, Line: e.key.Line, IsList: e.value.Kind == yaml.SequenceNode}
	values := []*yaml.Node{e.value}
	if setting.IsList {
		values = e.value.Content
	}
	for _, value := range values {
		if err := f.checkAsTyped(e.key, resolve(value)); err != nil {
			return nil, err
		}
		setting.Values = append(setting.Values, resolve(value).Value)
		setting.cutOff = cmp.Or(setting.cutOff, cutOff(resolve(value)))
	}
	return append(settings, setting), nil
}
