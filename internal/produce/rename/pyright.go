package rename

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"wvbatch/internal/produce/lsp"
	"wvbatch/internal/produce/rename/langserver"
	"wvbatch/internal/text/python"
)

// pyright also stands for its fork basedpyright.
type pyright struct{ anyServer }

// configure gives the server a workspace of its own. A configuration in the
// tree would override the client's settings, and hide every reference in the
// files that it does not include.
func (pyright) configure(_ context.Context, config *langserver.Config, setup setup) error {
	// Some versions ignore absolute paths.
	reach := func(name string) string {
		absolute := filepath.Join(config.Dir, name)
		relative, _ := filepath.Rel(setup.scratch, absolute)
		return filepath.ToSlash(cmp.Or(relative, absolute))
	}
	var include []string
	for _, file := range setup.sources {
		if python.IsSource(file) {
			include = append(include, reach(file))
		}
	}
	// They come before installed packages, one of which may be another checkout of this tree.
	roots := python.NewLayout(setup.paths).Roots
	extraPaths := make([]string, len(roots))
	projects := make([]string, len(roots))
	for i, root := range roots {
		extraPaths[i] = reach(root)
		projects[i] = python.Project(root)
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
		settings["venvPath"] = reach(".")
		settings["venv"] = ".venv"
	}
	data, err := json.Marshal(settings)
	if err != nil {
		return err
	}
	config.Workspace, config.Dir = setup.scratch, setup.scratch
	config.Env = append(config.Env, "PYTHONDONTWRITEBYTECODE=1")
	return os.WriteFile(filepath.Join(setup.scratch, "pyrightconfig.json"), data, 0o600)
}

// settle waits for diagnostics, which follow the search for source files. An
// earlier rename would cover the open files alone.
func (pyright) settle(ctx context.Context, client *langserver.Client, opened []string) error {
	return client.Settle(ctx, opened...)
}

// isPythonFallback finds an import that the server could not follow, and resolves
// to an assignment in the same file, as in "except ImportError: Name = None".
func isPythonFallback(s *session, use place, found []definition) bool {
	if slices.ContainsFunc(found, func(def definition) bool { return def.file != use.file }) {
		return false
	}
	if s.parsed[use.file] == nil {
		s.parsed[use.file] = python.Parse(use.file.Data)
	}
	return s.parsed[use.file].InImport(use.offset)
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
		}
		if slices.Contains(overrides, pair[1].Location) {
			return "a member that overrides the renamed one, or is overridden by it", nil
		}
	}
	return "", nil
}

// mayBeMember rules out classes, whose subclasses count as their
// implementations, and names at the top level.
func mayBeMember(at place) bool {
	before := at.file.Data[:at.offset]
	line := strings.TrimPrefix(string(before[bytes.LastIndexAny(before, "\r\n")+1:]), lsp.Mark)
	return line != "" && line != "def " && strings.TrimSpace(line) != "class"
}
