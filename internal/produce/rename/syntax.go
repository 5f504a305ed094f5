package rename

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"go/parser"
	"go/scanner"
	"go/token"
	"path"
	"slices"

	"wvbatch/internal/proc"
	"wvbatch/internal/produce"
	"wvbatch/internal/produce/lsp"
	"wvbatch/internal/produce/rename/langserver"
)

// The values of a plan's syntaxCheck.
const (
	// SyntaxPassed says that every edited source file was checked.
	SyntaxPassed = "PASSED"
	// SyntaxIncomplete says that no check failed, but some file could not be judged.
	SyntaxIncomplete = "INCOMPLETE"
	// SyntaxNotRun says that there was no parser, and the server gave no diagnostics.
	SyntaxNotRun = "NOT_RUN"
)

type problem = langserver.Problem

// judge returns the problems of some files, were they to hold these texts.
type judge func(ctx context.Context, files []*produce.File, texts [][]byte) ([][]problem, error)

var errNoParser = errors.New("no parser")

// checkSyntax fails if the edits break a source file, and otherwise says how
// much is known. The language's own parser is the best judge. A server's
// diagnostics may be about more than syntax.
func (p *planner) checkSyntax(ctx context.Context, s *session) (string, error) {
	all := append(editsOf(p.tasks, func(*task) bool { return true }), p.lexical)
	broken, whole, err := p.findBroken(ctx, p.language.parse, all)
	if errors.Is(err, errNoParser) {
		broken, whole, err = p.askBroken(ctx, s, all)
	}
	switch {
	case errors.Is(err, langserver.ErrNoDiagnostics):
		return SyntaxNotRun, nil
	case err != nil:
		return "", err
	case len(broken) > 0:
		return "", errors.New("no plan, because the edits would break these files; check that the new name is not reserved:" + produce.List(broken))
	case !whole || slices.ContainsFunc(p.tasks, func(t *task) bool { return t.movesFile() && path.Ext(t.from) != path.Ext(t.to) }):
		return SyntaxIncomplete, nil
	}
	return SyntaxPassed, nil
}

// askBroken is findBroken with the server as the judge.
func (p *planner) askBroken(ctx context.Context, s *session, all []edits) (broken []produce.Note, whole bool, err error) {
	ask := s.judge(s.profile.problems)
	if s.profile.tellsSyntaxApart() {
		return p.findBroken(ctx, ask, all)
	}
	// It would object to the import of a file that has not moved yet, and to a
	// reference that a partial plan leaves behind.
	broken, whole, err = p.findBroken(ctx, ask, editsOf(p.tasks, (*task).isSymbol))
	if len(broken) > 0 && len(p.unexplained) > 0 {
		return nil, false, err
	}
	return broken, whole && len(p.lexical) == 0 && !slices.ContainsFunc(p.tasks, (*task).isMove), err
}

// judge shows the server the texts before it asks for their problems.
func (s *session) judge(ask func(context.Context, *session, []*produce.File) ([][]problem, error)) judge {
	return func(ctx context.Context, files []*produce.File, texts [][]byte) ([][]problem, error) {
		for i, file := range files {
			if err := s.show(ctx, file, texts[i]); err != nil {
				return nil, err
			}
		}
		return ask(ctx, s, files)
	}
}

// unlessUndiagnosed drops the error of a server that gives no diagnostics.
func unlessUndiagnosed(err error) error {
	if errors.Is(err, langserver.ErrNoDiagnostics) {
		return nil
	}
	return err
}

// findBroken is findWorse for sets of edits, which may conflict.
func (p *planner) findBroken(ctx context.Context, judge judge, sets []edits) (broken []produce.Note, whole bool, err error) {
	if judge == nil {
		return nil, false, errNoParser
	}
	revisions, whole := revise(sets...)
	broken, clean, err := p.findWorse(ctx, judge, revisions)
	return broken, whole && clean, err
}

// findWorse returns the files that have more problems once revised than before,
// and whether no file has any.
func (p *planner) findWorse(ctx context.Context, judge judge, revisions map[*produce.File]*revision) (broken []produce.Note, clean bool, err error) {
	files := slices.DeleteFunc(lsp.ByPath(revisions), func(file *produce.File) bool { return !p.language.has(file.Path) || !file.IsUTF8() })
	var olds, news [][]byte
	for _, file := range files {
		olds = append(olds, file.Data)
		news = append(news, revisions[file].text)
	}
	after, err := judge(ctx, files, news)
	if err != nil || !slices.ContainsFunc(after, func(list []problem) bool { return len(list) > 0 }) {
		return nil, true, err
	}
	before, err := judge(ctx, files, olds)
	if err != nil {
		return nil, false, err
	}
	for i, file := range files {
		if len(after[i]) > len(before[i]) {
			// Messages quote names, so one that was there before may read differently.
			known := func(now problem) bool {
				return slices.ContainsFunc(before[i], func(was problem) bool { return was.Line == now.Line })
			}
			first := after[i][max(slices.IndexFunc(after[i], func(now problem) bool { return !known(now) }), 0)]
			broken = append(broken, produce.Note{Path: file.Path, Line: first.Line, Reason: first.Message})
		}
	}
	return broken, false, nil
}

func parseGo(_ context.Context, _ []*produce.File, texts [][]byte) ([][]problem, error) {
	problems := make([][]problem, len(texts))
	produce.Parallel(len(texts), func(_, i int) {
		_, err := parser.ParseFile(token.NewFileSet(), "", texts[i], parser.SkipObjectResolution)
		if list, ok := errors.AsType[scanner.ErrorList](err); ok {
			problems[i] = []problem{{Line: list[0].Pos.Line, Message: list[0].Msg}}
		}
	})
	return problems, nil
}

// compileEach reads sources in base64, and prints the problems of each. It runs none.
const compileEach = `import base64, json, sys
def problems(source: bytes) -> list:
    try:
        compile(source, "", "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return [{"line": getattr(error, "lineno", 0) or 0, "message": getattr(error, "msg", str(error))}]
    return []
json.dump([problems(base64.b64decode(text)) for text in json.load(sys.stdin)], sys.stdout)`

func parsePython(ctx context.Context, _ []*produce.File, texts [][]byte) (problems [][]problem, err error) {
	if len(texts) == 0 {
		return nil, nil
	}
	input, err := json.Marshal(texts)
	if err != nil {
		return nil, err
	}
	for _, name := range []string{"python3", "python"} {
		var output bytes.Buffer
		// -I keeps modules in the working directory from standing in for json or base64.
		command := proc.Command{Args: []string{name, "-I", "-S", "-W", "ignore", "-c", compileEach}, Stdin: bytes.NewReader(input), Stdout: &output}
		if command.Run(ctx) == nil && json.Unmarshal(output.Bytes(), &problems) == nil && len(problems) == len(texts) {
			return problems, nil
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
	}
	return nil, errNoParser
}
