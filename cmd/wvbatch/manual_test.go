package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const projectDir = "../.."

var (
	fencedBlock = regexp.MustCompile("(?ms)^```(\\w*)\r?\n(.*?)^```")
	inlineCode  = regexp.MustCompile("`([^`]+)`")
	// A command's words end at an operator or a comment, or at a line end without a backslash.
	shellWord = regexp.MustCompile(`(?:'[^']*'|"[^"]*"|[^\s'"|;&<>()#\\])+`)
	wvbatchAt = regexp.MustCompile(`(?m)(?:^|[|;&($]|\b(?:do|if|then)) *wvbatch((?:(?:[ \t]|\\\r?\n)+` + shellWord.String() + `)+)`)
)

// manualPages returns the Markdown files, from the top of the project.
func manualPages(t *testing.T) (pages []string) {
	noError(t, fs.WalkDir(os.DirFS(projectDir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && slices.Contains([]string{".git", "dist", "node_modules", "testdata"}, entry.Name()) {
			return fs.SkipDir
		}
		if strings.HasSuffix(path, ".md") {
			pages = append(pages, path)
		}
		return err
	}))
	return pages
}

func codeBlocks(page string, languages ...string) (blocks []string) {
	for _, match := range fencedBlock.FindAllStringSubmatch(page, -1) {
		if slices.Contains(languages, match[1]) {
			blocks = append(blocks, match[2])
		}
	}
	return blocks
}

// invocations returns the arguments of each wvbatch in a shell script.
func invocations(script string) (all [][]string) {
	for _, match := range wvbatchAt.FindAllStringSubmatch(script, -1) {
		words := shellWord.FindAllString(match[1], -1)
		for i, word := range words {
			words[i] = strings.Trim(word, `'"`)
		}
		all = append(all, words)
	}
	return all
}

// parseInvocation does all that wvbatch does before it runs a command.
func parseInvocation(words []string) error {
	cmd, rest, err := newRootCommand().Find(words)
	if err != nil {
		return err
	}
	cmd.InitDefaultHelpFlag()
	cmd.InitDefaultVersionFlag()
	if err := cmd.ParseFlags(rest); err != nil {
		return err
	}
	if args := cmd.Flags().Args(); cmd.HasSubCommands() && len(args) > 0 {
		return fmt.Errorf("%s has no command %s", cmd.CommandPath(), args[0])
	}
	if err := cmd.ValidateArgs(cmd.Flags().Args()); err != nil {
		return err
	}
	return cmd.ValidateRequiredFlags()
}

// parseMention is for a part of a command line in prose, such as "apply
// --verify CMD": the command and its flags must exist.
func parseMention(words []string) error {
	cmd, rest, err := newRootCommand().Find(words)
	if err != nil {
		return err
	}
	if cmd.HasSubCommands() && len(rest) > 0 && regexp.MustCompile(`^[a-z][a-z-]*$`).MatchString(rest[0]) {
		return fmt.Errorf("%s has no command %s", cmd.CommandPath(), rest[0])
	}
	cmd.InitDefaultHelpFlag()
	cmd.InitDefaultVersionFlag()
	for _, word := range rest {
		name, isFlag := strings.CutPrefix(word, "--")
		name, _, _ = strings.Cut(name, "=")
		if isFlag && cmd.Flag(name) == nil {
			return fmt.Errorf("%s has no flag --%s", cmd.CommandPath(), name)
		}
	}
	return nil
}

func TestManualCheckersFindMistakes(t *testing.T) {
	for _, script := range []string{
		"wvbatch aply", "wvbatch undo lst", "$ wvbatch check --dif", "x | wvbatch apply --verify 'a | b' \\\n  --keep",
		"(wvbatch plan git --rot a)", "wvbatch check; wvbatch check --keep-undo",
	} {
		all := invocations(script)
		if last := all[len(all)-1]; parseInvocation(last) == nil || parseMention(last) == nil {
			t.Errorf("%q passes as %q", script, last)
		}
	}
}

func expectParses(t *testing.T, place, script string, parse func([]string) error) {
	for _, words := range invocations(script) {
		if err := parse(words); err != nil {
			t.Errorf("%s: wvbatch %s: %v", place, strings.Join(words, " "), err)
		}
	}
}

func TestEveryHelpHasAnExample(t *testing.T) {
	for _, cmd := range withDescendants(newRootCommand()) {
		if !strings.Contains(cmd.Example, cmd.CommandPath()) || !strings.Contains(cmd.UsageString(), cmd.Example) {
			t.Errorf("%s --help has no example of it", cmd.CommandPath())
		}
		expectParses(t, cmd.CommandPath()+" --help", cmd.Example, parseInvocation)
	}
}

func TestManualCommandLinesParse(t *testing.T) {
	for _, name := range manualPages(t) {
		page := readText(t, filepath.Join(projectDir, name))
		for _, block := range codeBlocks(page, "sh", "console") {
			expectParses(t, name, block, parseInvocation)
		}
		for _, match := range inlineCode.FindAllStringSubmatch(fencedBlock.ReplaceAllString(page, ""), -1) {
			span := strings.Join(strings.Fields(match[1]), " ")
			first, _, _ := strings.Cut(span, " ")
			if cmd, _, err := newRootCommand().Find([]string{first}); err == nil && cmd.HasParent() {
				span = "wvbatch " + span
			}
			expectParses(t, name, span, parseMention)
		}
	}
}

func TestManualLinksResolve(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):#\s]*)(?:#([^)\s]+))?\)`) // a URL has a colon
	for _, name := range manualPages(t) {
		path := filepath.Join(projectDir, name)
		prose := inlineCode.ReplaceAllString(fencedBlock.ReplaceAllString(readText(t, path), ""), "")
		for _, match := range link.FindAllStringSubmatch(prose, -1) {
			target, anchor := path, match[2]
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(path), match[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", name, err)
			} else if anchor != "" && !slices.Contains(anchors(readText(t, target)), anchor) {
				t.Errorf("%s: %s has no heading #%s", name, target, anchor)
			}
		}
	}
}

// anchors returns the names that GitHub gives to a page's headings.
func anchors(page string) (names []string) {
	heading, dropped := regexp.MustCompile(`(?m)^#+ (.*)$`), regexp.MustCompile(`[^\pL\pN _-]`)
	for _, match := range heading.FindAllStringSubmatch(fencedBlock.ReplaceAllString(page, ""), -1) {
		names = append(names, strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return names
}
