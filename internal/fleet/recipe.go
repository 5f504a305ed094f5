package fleet

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"wvbatch/internal/fleet/ondisk"
	"wvbatch/internal/fleet/variable"
	"wvbatch/plan"
)

// Recipe identifies what decides the change, or one step of that.
type Recipe struct {
	// Digest is stored in reports, so what goes into it must stay as it is.
	Digest string
	// outline leaves out the contents of templates, plans and scripts, for a machine
	// that lacks some of those files.
	outline    string
	lacksFiles bool
}

// Recipe covers the condition and the steps.
func (s *Spec) Recipe() Recipe {
	var parts []Recipe
	if s.Condition != "" {
		command := commandsRecipe([]string{s.Condition}, s.Dir)
		parts = append(parts, Recipe{"if " + command.Digest, "if " + command.outline, command.lacksFiles})
	}
	for _, step := range s.Steps {
		parts = append(parts, step.recipe())
	}
	whole := Recipe{Digest: "wvbatch.recipe.v1\x00"}
	for _, part := range parts {
		whole.Digest += part.Digest + "\x00"
		whole.outline += part.outline + "\x00"
		whole.lacksFiles = whole.lacksFiles || part.lacksFiles
	}
	whole.Digest = plan.Hash([]byte(whole.Digest))
	return whole
}

// tag is the recipe as a commit has it, for a repository with these variables.
func (r Recipe) tag(variables map[string]string) string {
	listed := digestOf(variable.Env(variables)...)
	return fmt.Sprintf("%.16s-%.16s", digestOf(r.outline, listed), digestOf(r.Digest, listed))
}

// Matches compares as much of a commit's tag as this machine can.
func (r Recipe) Matches(tag string, variables map[string]string) bool {
	own := r.tag(variables)
	outline, _, _ := strings.Cut(own, "-")
	return tag == own || r.lacksFiles && strings.HasPrefix(tag, outline+"-")
}

// Contradicts reports whether a result is known to be of other steps.
func (r Recipe) Contradicts(digest string) bool {
	return digest != "" && digest != r.Digest && !r.lacksFiles
}

// digestOf keeps its words apart, whatever they hold.
func digestOf(words ...string) string {
	var text []byte
	for _, word := range words {
		text = fmt.Appendf(text, "%d:%s", len(word), word)
	}
	return plan.Hash(text)
}

// namedFile matches a shell's word that starts with $WVBATCH_DIR, after what shows that a
// command writes to it.
var namedFile = sync.OnceValue(func() *regexp.Regexp {
	const (
		writing = `(>\s*|\b(?:tee|touch)\s+(?:-\S+\s+)*)?`
		dir     = `(?:\$WVBATCH_DIR|\$\{WVBATCH_DIR(?::?[-?][^}]*)?\}|%WVBATCH_DIR%)`
		rest    = `(?:"[^"]*"|'[^']*'|[^\s"';&|<>()])*`
	)
	return regexp.MustCompile(writing + `(?:"` + dir + `([^"]*)"|` + dir + `)(` + rest + `)`)
})

// commandsRecipe covers the text of some commands, and the files that they name in dir.
func commandsRecipe(lines []string, dir string) Recipe {
	// The shell has made "$PWD/fix.sh" another path on each machine of a sharded run.
	words := append([]string{"exec"}, lines...)
	if dir != filepath.Dir(dir) {
		for i := range words {
			words[i] = strings.ReplaceAll(words[i], dir+string(filepath.Separator), "$PWD/")
		}
	}
	r := Recipe{outline: digestOf(words...)}
	for _, name := range filesReadBy(strings.Join(lines, "\n")) {
		target, err := filepath.EvalSymlinks(filepath.Join(dir, name))
		r.lacksFiles = r.lacksFiles || err != nil
		if content, _ := ondisk.ContentAt(filepath.Split(target)); err == nil && content.Exists() { // the command tells of one that cannot be read
			words = append(words, name, content.SHA256)
		}
	}
	r.Digest = digestOf(words...)
	return r
}

func filesReadBy(script string) (names []string) {
	isWritten := map[string]bool{}
	for _, match := range namedFile().FindAllStringSubmatch(script, -1) {
		path := strings.NewReplacer(`"`, "", "'", "").Replace(match[2] + match[3])
		name := strings.TrimLeft(path, `/\`)
		if isFixed := name != path && !strings.ContainsAny(name, "$*?`"); isFixed {
			names, isWritten[name] = append(names, name), isWritten[name] || match[1] != ""
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return isWritten[name] })
}

// Unread stands for a step of the kind template or plans, whose files this machine lacks.
// It serves only for a recipe.
func Unread(kind string) Step { return unreadStep(kind) }

type unreadStep string

func (s unreadStep) recipe() Recipe { return Recipe{outline: string(s), lacksFiles: true} }

func (s unreadStep) edit(string) (*edit, error) {
	return nil, fmt.Errorf("the files of --%s were not read", s)
}
