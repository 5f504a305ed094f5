package fleet

import (
	"cmp"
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
	// outline is all but the files, for a machine that lacks some of those.
	outline string
	files   []recipeFile
}

// recipeFile is a script, a template or a file of plans.
type recipeFile struct {
	path string
	// digest is empty if this machine lacks it.
	digest string
}

// Recipe covers the condition and the steps.
func (s *Spec) Recipe() Recipe {
	var parts []Recipe
	if s.Condition != "" {
		command := commandsRecipe([]string{s.Condition}, s.Dir)
		parts = append(parts, Recipe{"if " + command.Digest, "if " + command.outline, command.files})
	}
	for _, step := range s.Steps {
		parts = append(parts, step.recipe())
	}
	whole := Recipe{Digest: "wvbatch.recipe.v1\x00"}
	for _, part := range parts {
		whole.Digest += part.Digest + "\x00"
		whole.outline += part.outline + "\x00"
		for _, file := range part.files {
			whole.files = append(whole.files, recipeFile{portableName(file.path, s.Dir), file.digest})
		}
	}
	whole.Digest = plan.Hash([]byte(whole.Digest))
	return whole
}

// portableName is the same on each machine for a file that lies beside the migration.
func portableName(path, dir string) string {
	absolute, _ := filepath.Abs(path)
	relative, _ := filepath.Rel(dir, absolute)
	return filepath.ToSlash(relative)
}

// tag is the recipe as a commit has it, for a repository with these values. Its first part
// stands for the outline. Each further one has a file's name, and then its contents.
func (r Recipe) tag(values variable.Values) string {
	// The commit names the base, and forges ignore case.
	values.Base = ""
	values.Repository = strings.ToLower(values.Repository)
	tag := fmt.Sprintf("%.16s", digestOf(r.outline, digestOf(values.Env()...)))
	for _, file := range r.files {
		tag += fmt.Sprintf("-%.*s%.16s", nameDigits, digestOf(file.path), digestOf(file.digest))
	}
	return tag
}

const nameDigits = 8

// Mismatch says how a tag differs from the recipe, or returns "". It compares a file by its
// contents or, where this machine lacks it, by its name.
func (r Recipe) Mismatch(tag string, values variable.Values) string {
	own := strings.Split(r.tag(values), "-")
	other := strings.Split(tag, "-")
	if len(own) != len(other) || own[0] != other[0] {
		return otherSteps
	}
	for i, file := range r.files {
		name := own[i+1][:nameDigits]
		contents := own[i+1][nameDigits:]
		switch {
		case file.digest == "" && !strings.HasPrefix(other[i+1], name):
			return otherSteps
		case file.digest != "" && !strings.HasSuffix(other[i+1], contents):
			return otherSteps + ", as " + file.path + " has changed"
		}
	}
	return ""
}

const otherSteps = "it was made by other steps or variables than the migration has now"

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
		file := recipeFile{path: filepath.Join(dir, name)}
		if target, err := filepath.EvalSymlinks(file.path); err == nil {
			content, _ := ondisk.ContentAt(filepath.Split(target)) // the command tells of one that cannot be read
			file.digest = cmp.Or(content.SHA256, "no file")
			words = append(words, name, file.digest)
		}
		r.files = append(r.files, file)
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
			names = append(names, name)
			isWritten[name] = isWritten[name] || match[1] != ""
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return isWritten[name] })
}

// unreadStep stands for a step whose files this machine lacks. It serves only for a recipe.
type unreadStep struct{ outline, path string }

// UnreadTemplate is [Template] for a directory that is missing.
func UnreadTemplate(dir string, onlyMissing bool) Step {
	return unreadStep{templateOutline(onlyMissing), dir}
}

// UnreadJobs is [ReadJobs] for a file that is missing.
func UnreadJobs(name string) Step { return unreadStep{jobsOutline, name} }

func (s unreadStep) recipe() Recipe {
	return Recipe{outline: s.outline, files: []recipeFile{{path: s.path}}}
}

func (s unreadStep) forRepository(string) (*repoStep, error) {
	return nil, fmt.Errorf("%s is missing", s.path)
}
