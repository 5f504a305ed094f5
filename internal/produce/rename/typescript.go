package rename

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"wvbatch/internal/produce"
	"wvbatch/internal/produce/lsp"
	"wvbatch/internal/produce/rename/langserver"
)

// tsserver is typescript-language-server, which passes requests on to
// TypeScript's own tsserver.
type tsserver struct{ anyServer }

func (tsserver) configure(_ context.Context, config *langserver.Config, _ setup) error {
	config.NoDiagnostics = true // they are asked for where they are needed
	config.Options = map[string]any{
		"disableAutomaticTypingAcquisition": true, // it would download packages
		// While a project loads, a second server would answer from one file alone.
		"tsserver": map[string]any{"useSyntaxServer": "never"},
	}
	return nil
}

// complete carries a rename through the files that export the symbol again. The
// server stops there, by writing "New as Old".
func (tsserver) complete(ctx context.Context, s *session, t *task, all edits) error {
	stop := t.newName + " as " + t.oldName
	onward := t.oldName + " as " + t.newName
	for asked := map[place]bool{}; ; {
		var next place
		for _, file := range lsp.ByPath(all) {
			for _, edit := range all[file] {
				if at := (place{file, edit.Start}); next.file == nil && edit.Text == stop && !asked[at] {
					next, asked[at] = at, true
				}
			}
		}
		if next.file == nil {
			return nil
		}
		net, err := s.rename(ctx, next, t.newName)
		if err != nil {
			return err
		}
		for file, more := range net.Edits {
			all[file] = joinAliases(append(all[file], more...), stop, onward, t.newName)
		}
	}
}

// joinAliases sorts edits, and turns two halves of a rename at one place into the
// plain new name.
func joinAliases(list []produce.Edit, first, second, plain string) (joined []produce.Edit) {
	slices.SortStableFunc(list, produce.CompareRanges)
	isHalf := func(e produce.Edit) bool { return e.Text == first || e.Text == second || e.Text == plain }
	for _, edit := range list {
		if last := len(joined) - 1; last < 0 || produce.CompareRanges(joined[last], edit) != 0 {
			joined = append(joined, edit)
		} else if joined[last] != edit && isHalf(joined[last]) && isHalf(edit) {
			joined[last].Text = plain
		}
	}
	return joined
}

// tsDiagnostic is what tsserver says about a place.
type tsDiagnostic struct {
	Start struct{ Line int }
	Code  int
	Text  string
}

func (tsserver) request(ctx context.Context, s *session, command string, file *produce.File, body any) error {
	arguments := map[string]any{"file": langserver.URI(s.hostPath(file.Path))}
	err := s.Execute(ctx, &struct{ Body any }{body}, "typescript.tsserverRequest", command, arguments)
	if err != nil && !isFatal(err) {
		return langserver.ErrNoDiagnostics // an old version
	}
	return err
}

// diagnose returns the problems of a file whose codes a function picks.
func (t tsserver) diagnose(ctx context.Context, s *session, command string, file *produce.File, picks func(code int) bool) (problems []problem, err error) {
	var found []tsDiagnostic
	err = t.request(ctx, s, command, file, &found)
	for _, d := range found {
		if picks(d.Code) {
			problems = append(problems, problem{Line: d.Start.Line, Message: d.Text})
		}
	}
	return problems, err
}

func (tsserver) tellsSyntaxApart() bool { return true }

// problems includes the words that only strict code and modules reserve, which
// TypeScript finds after parsing.
func (t tsserver) problems(ctx context.Context, s *session, files []*produce.File) ([][]problem, error) {
	isReservedWord := func(code int) bool {
		return slices.Contains([]int{1100, 1210, 1212, 1213, 1214, 1215, 1262, 1359, 2480}, code)
	}
	problems := make([][]problem, len(files))
	for i, file := range files {
		syntax, err := t.diagnose(ctx, s, "syntacticDiagnosticsSync", file, func(int) bool { return true })
		if err != nil {
			return nil, err
		}
		reserved, err := t.diagnose(ctx, s, "semanticDiagnosticsSync", file, isReservedWord)
		problems[i] = append(syntax, reserved...)
		if err != nil {
			return nil, err
		}
	}
	return problems, nil
}

// clashes finds two declarations of one name, also where they only meet in a
// file that exports both. TypeScript keeps them apart, so each still refers to
// itself.
func (t tsserver) clashes(ctx context.Context, s *session, p *planner) ([]produce.Note, error) {
	isDuplicate := func(code int) bool {
		return slices.Contains([]int{1117, 2300, 2308, 2323, 2393, 2395, 2403, 2440, 2451, 2484, 2567}, code)
	}
	if len((&trial{planner: p, whole: true}).contested()) == 0 {
		return nil, nil
	}
	revisions, _ := revise(editsOf(p.tasks, (*task).isSymbol)...)
	for _, name := range p.census.gatherers {
		if file, err := p.tree.Read(name); err != nil {
			return nil, fmt.Errorf("cannot read %q: %w", name, err)
		} else if revisions[file] == nil {
			revisions[file] = &revision{source: file, text: file.Data}
		}
	}
	notes, _, err := p.findWorse(ctx, s.judge(func(ctx context.Context, s *session, files []*produce.File) (problems [][]problem, err error) {
		problems = make([][]problem, len(files))
		for i := 0; i < len(files) && err == nil; i++ {
			problems[i], err = t.diagnose(ctx, s, "semanticDiagnosticsSync", files[i], isDuplicate)
		}
		return problems, err
	}), revisions)
	return notes, unlessUndiagnosed(err)
}

// blindSpot finds a file that no tsconfig.json covers. The server reads it
// without the project's path aliases, and if an import then fails, it cannot
// tell what the file's members implement.
func (t tsserver) blindSpot(ctx context.Context, s *session, file *produce.File) (string, error) {
	var project struct{ ConfigFileName string }
	if err := t.request(ctx, s, "projectInfo", file, &project); err != nil || strings.HasSuffix(project.ConfigFileName, ".json") {
		return "", unlessUndiagnosed(err)
	}
	const moduleNotFound, moduleNotFoundWithHint = 2307, 2792
	lost, err := t.diagnose(ctx, s, "semanticDiagnosticsSync", file, func(code int) bool { return code == moduleNotFound || code == moduleNotFoundWithHint })
	if len(lost) == 0 {
		return "", unlessUndiagnosed(err)
	}
	return fmt.Sprintf("cannot be resolved: no tsconfig.json includes the file, and the import in line %d is not found", lost[0].Line), nil
}

// importTail matches from a name to the end of the import or export that lists it.
var importTail = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\A[\pL\pN_$]+(?:[^{};=()]*\})?\s*(?:from\s*["']|=\s*(?:require|await\s+import)\s*\()`)
})

// isScriptImport reports whether a definition is only an import of that name.
func isScriptImport(at place) bool {
	const longestList = 16 << 10
	before := bytes.TrimRight(at.file.Data[:at.offset], " \t\r\n")
	after := at.file.Data[at.offset:]
	switch string(before[wordStart(before, len(before)):]) {
	case "as":
		return false
	case "import":
		return true
	}
	return importTail().Match(after[:min(len(after), longestList)])
}

var (
	indexImport = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:from|import|require)[\s(]*["'](?:\.\.?/)*(?:\.\.?|index[.\w]*)/?["']`)
	})
	exportOfAll = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`export\s*(?:type\s*)?\*\s*from`) })
)

// importsIndex reports whether a source imports the index of its own folder or
// of one above, which takes no folder's name.
func importsIndex(source []byte) bool { return indexImport().Match(source) }

func exportsSeveral(source []byte) bool { return len(exportOfAll().FindAllIndex(source, 2)) == 2 }

// scriptModule returns the path by which an import names a file.
func scriptModule(file string) string {
	module := strings.TrimSuffix(file[:strings.LastIndexByte(file, '.')], ".d")
	return strings.TrimSuffix(module, "/index")
}
