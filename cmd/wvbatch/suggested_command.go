package main

// Writing a command line for the user to paste.

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"wvbatch/internal/fleet/specfile"
	"wvbatch/internal/input"
	"wvbatch/internal/secret"
)

// commandLine is a call of wvbatch. Its methods return copies.
type commandLine struct {
	name   string
	flags  []spelledFlag
	inputs []string
	// tail is for the shell, and quoted already.
	tail string
}

type spelledFlag struct {
	name  string
	words []string
	// namesPipe says that it names a pipe, which cannot be read again.
	namesPipe bool
}

// suggestedCommand returns another command with those of the typed flags that it has too.
func (m *migrationFlags) suggestedCommand(name string) commandLine {
	return commandWithFlags(m.cmd, m.typed, name)
}

func commandWithFlags(cmd *cobra.Command, typed []specfile.Setting, name string) commandLine {
	target, _, _ := cmd.Root().Find([]string{name}) // each is one of ours
	line := commandLine{name: name}
	for _, s := range typed {
		if flag := target.Flag(s.Key); flag != nil {
			line.flags = append(line.flags, spellFlag(s, flag.NoOptDefVal))
		}
	}
	return line
}

// spellFlag takes the value that the flag has when it is given alone.
func spellFlag(s specfile.Setting, implied string) spelledFlag {
	value := s.Values[0]
	flag := spelledFlag{name: s.Key, words: []string{"--" + s.Key, value}, namesPipe: namesInput(s) && reopenableName(value) == ""}
	switch {
	case s.Key == "file":
		flag.words[0] = "-f"
	case implied != "" && value == implied:
		flag.words = flag.words[:1]
	case implied != "":
		flag.words = []string{"--" + s.Key + "=" + value}
	}
	return flag
}

func (c commandLine) with(words ...string) commandLine {
	c.flags = append(slices.Clip(c.flags), spelledFlag{name: strings.TrimPrefix(words[0], "--"), words: words})
	return c
}

func (c commandLine) without(names ...string) commandLine {
	c.flags = slices.DeleteFunc(slices.Clone(c.flags), func(flag spelledFlag) bool { return slices.Contains(names, flag.name) })
	return c
}

func (c commandLine) withInputs(names ...string) commandLine {
	c.inputs = names
	return c
}

func (c commandLine) into(file string) commandLine {
	c.tail = " > " + quoteForShell(file)
	return c
}

func (c commandLine) pipedTo(next commandLine) commandLine {
	c.tail = " | " + next.String()
	return c
}

// arguments returns nil for a line that could not be run, because it needs a pipe or a secret.
func (c commandLine) arguments() []string {
	words := []string{c.name}
	for _, flag := range c.flags {
		if flag.namesPipe {
			return nil
		}
		words = append(words, flag.words...)
	}
	for _, name := range c.inputs {
		if reopenableName(name) == "" {
			return nil
		}
		if strings.HasPrefix(name, "-") {
			name = "./" + name
		}
		words = append(words, name)
	}
	if line := strings.Join(words, " "); secret.Mask(line) != line {
		return nil
	}
	return words
}

// String returns "" if there are no arguments.
func (c commandLine) String() string {
	arguments := c.arguments()
	if arguments == nil {
		return ""
	}
	line := programName()
	for _, word := range arguments {
		line += " " + quoteForShell(word)
	}
	return line + c.tail
}

// programName is the path by which the user has called wvbatch, unless its name is enough.
func programName() string {
	const name = "wvbatch"
	if _, err := exec.LookPath(name); err != nil && filepath.Base(os.Args[0]) == name {
		return quoteForShell(os.Args[0])
	}
	return name
}

// namesOrStdin returns the inputs of a command that was given these arguments.
func namesOrStdin(names []string) []string {
	if len(names) == 0 {
		return []string{input.Stdin}
	}
	return names
}

// stdoutName returns the file that standard output goes to, or "" where the system does not tell.
func stdoutName() string {
	name, err := os.Readlink("/proc/self/fd/1")
	if info, statErr := os.Stat(name); err != nil || statErr != nil || !info.Mode().IsRegular() {
		return ""
	}
	here, _ := os.Readlink("/proc/self/cwd")
	return strings.TrimPrefix(name, here+"/")
}

// unusedName returns one such as run-2.jsonl.
func unusedName(stem, extension string) string {
	for n := 2; ; n++ {
		name := fmt.Sprintf("%s-%d%s", stem, n, extension)
		if _, err := os.Lstat(name); err != nil {
			return name
		}
	}
}

func quoteForShell(word string) string {
	if word != "" && !strings.ContainsAny(word, " \t\n\"'`$&|;<>()*?[]{}\\#~!") {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
