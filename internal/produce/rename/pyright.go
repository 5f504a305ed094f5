package rename

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"wvbatch/internal/langserver"
)

// pyright also stands for its fork basedpyright.
type pyright struct{ anyServer }

// configure gives the server a workspace of its own. A configuration in the
// tree would override the client's settings, and hide every reference in the
// files that it does not include.
func (pyright) configure(_ context.Context, config *langserver.Config, setup setup) error {
	if err := checkPythonMoves(setup); err != nil {
		return err
	}
	sources := slices.Clone(setup.census.mentioning)
	for _, t := range setup.tasks {
		sources = append(sources, t.files...)
	}
	// Some versions ignore absolute paths.
	reach := func(name string) string {
		absolute := filepath.Join(config.Dir, name)
		relative, _ := filepath.Rel(setup.scratch, absolute)
		return filepath.ToSlash(cmp.Or(relative, absolute))
	}
	var include []string
	for _, file := range sources {
		if python.has(file.Path) {
			include = append(include, reach(file.Path))
		}
	}
	roots := importRoots(setup.census.paths)
	extraPaths := make([]string, len(roots))
	projects := make([]string, len(roots))
	for i, root := range roots {
		extraPaths[i], projects[i] = reach(root), root
		if path.Base(root) == "src" {
			projects[i] = path.Dir(root)
		}
	}
	// Each project looks in its own folders first, since two may hold packages of
	// one name. The server takes the first project that has a file.
	slices.SortStableFunc(projects, func(a, b string) int { return len(reach(b)) - len(reach(a)) })
	var environments []map[string]any
	for _, project := range projects {
		own := []string{reach(path.Join(project, "src"))}
		environments = append(environments, map[string]any{"root": reach(project), "extraPaths": append(own, extraPaths...)})
	}
	settings := map[string]any{
		"include": include, "extraPaths": extraPaths, "executionEnvironments": environments,
		"typeCheckingMode": "off", "pythonPlatform": "All",
	}
	if _, err := os.Stat(filepath.Join(config.Dir, ".venv")); err == nil {
		settings["venvPath"], settings["venv"] = reach("."), ".venv"
	}
	data, err := json.Marshal(settings)
	if err != nil {
		return err
	}
	config.Workspace, config.Dir = setup.scratch, setup.scratch
	config.Env = append(config.Env, "PYTHONDONTWRITEBYTECODE=1")
	return os.WriteFile(filepath.Join(setup.scratch, "pyrightconfig.json"), data, 0o600)
}

// checkPythonMoves refuses the moves after which imports would not work.
func checkPythonMoves(setup setup) error {
	for _, t := range setup.tasks {
		switch {
		case !t.isMove():
			continue
		case t.changesFolder():
			return fmt.Errorf("%s: this server changes only the last name in an import, so a module must stay in its folder; "+
				"move it yourself, edit its imports, and use plan git", t.label)
		case wordEnd([]byte(t.newName), 0) < len(t.newName) && len(setup.census.places[t.oldName]) > 0:
			return fmt.Errorf("%s: an import cannot name %q", t.label, t.newName)
		}
		_, hasStub := slices.BinarySearch(setup.census.paths, t.from+"i")
		if hasStub && python.has(t.from) && !slices.ContainsFunc(setup.tasks, func(other *task) bool { return other.from == t.from+"i" }) {
			return fmt.Errorf("%s: its stub would stay behind; add an entry for %si", t.label, t.from)
		}
	}
	return nil
}

// importRoots returns the folders that absolute imports may start from: for
// each file, its outermost src or the parent of its outermost package. They come
// before installed packages, one of which may be another checkout of this tree.
func importRoots(paths []string) []string {
	packages, roots := map[string]bool{}, map[string]bool{".": true}
	for _, file := range paths {
		if strings.HasPrefix(path.Base(file), "__init__.") {
			packages[path.Dir(file)] = true
		}
	}
	for _, file := range paths {
		root := "."
		for dir := path.Dir(file); dir != "." && python.has(file); dir = path.Dir(dir) {
			if packages[dir] {
				root = path.Dir(dir)
			} else if path.Base(dir) == "src" {
				root = dir
			}
		}
		roots[root] = true
	}
	return slices.Sorted(maps.Keys(roots))
}

// settle waits for diagnostics, which follow the search for source files. An
// earlier rename would cover the open files alone.
func (pyright) settle(ctx context.Context, client *langserver.Client, opened []string) error {
	return client.Settle(ctx, opened...)
}

// importedNames matches the rest of an import statement that is still open.
var importedNames = regexp.MustCompile(`\A[ \t]*(\((#.*\n|[^)#])*|([\pL\pN_., \t]|\\\r?\n)*)\z`)

// isFallback finds an import that the server could not follow, and resolves to
// an assignment in the same file, as in "except ImportError: Name = None".
func (pyright) isFallback(use place, found []definition) bool {
	before := use.file.Data[:use.offset]
	keywords := findWord(before, "import")
	return len(keywords) > 0 && importedNames.Match(before[keywords[len(keywords)-1]+len("import"):]) &&
		!slices.ContainsFunc(found, func(def definition) bool { return def.file != use.file })
}

// kinship finds the stub of a module, an installed copy of it, and members that
// override one another, which the server does not rename together.
func (pyright) kinship(ctx context.Context, client *langserver.Client, renamed, other definition) (string, error) {
	if renamed.file == nil {
		return "", nil
	}
	module := func(file string) string { return strings.TrimSuffix(filepath.ToSlash(file), path.Ext(file)) }
	mine, theirs := module(renamed.Path), module(other.Path)
	installed := other.file == nil || strings.Contains(theirs, "/site-packages/")
	switch {
	case mine == theirs && renamed.file != other.file:
		return "the same declaration in a stub or its module", nil
	case installed && strings.HasSuffix(theirs, mine[len(path.Dir(path.Dir(mine))):]):
		return "an installed copy of the renamed symbol", nil
	case !mayBeMember(renamed.place):
		return "", nil
	}
	for _, pair := range [][2]definition{{renamed, other}, {other, renamed}} {
		overrides, err := client.Implementations(ctx, pair[0].Location)
		if isFatal(err) {
			return "", err
		} else if slices.Contains(overrides, pair[1].Location) {
			return "a member that overrides the renamed one, or is overridden by it", nil
		}
	}
	return "", nil
}

// mayBeMember rules out classes, whose subclasses count as their
// implementations, and names at the top level.
func mayBeMember(at place) bool {
	before := string(at.file.Data[:at.offset])
	before = before[strings.LastIndexAny(before, "\r\n")+1:]
	return before != "" && before != "def " && strings.TrimSpace(before) != "class"
}
