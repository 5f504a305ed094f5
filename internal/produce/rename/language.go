package rename

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"wvbatch/internal/text/python"
)

// language is the set of files that one server is expected to understand, and
// what holds for them with any server. All but name and extensions is optional.
type language struct {
	name       string
	extensions []string
	server     string // part of the name of its usual server
	// prose finds comments and strings. Without it everything is code.
	prose func(source []byte) []span
	// parse is the language's own parser.
	parse judge
	// module returns what an import calls a file, where several files can have one name.
	module func(file string) string
	// isFallback reports whether definitions only stand in for the real one,
	// which the server did not find.
	isFallback func(s *session, use place, found []definition) bool
	// importsByPlace reports whether a source may import a file without its name.
	importsByPlace func(source []byte) bool
	// gathers reports whether a source exports all names of several modules.
	gathers func(source []byte) bool
	// opensAll is set if servers see a file outside a project only while it is open.
	opensAll bool
	// quotesImports is set if a string that names a module is code.
	quotesImports bool
}

var (
	golang = &language{name: "go", extensions: []string{".go"}, server: "gopls", prose: goProse, parse: parseGo}

	pythonLanguage = &language{
		name: "python", extensions: []string{".py", ".pyi"}, server: "pyright",
		prose: pythonProse, parse: parsePython, module: python.Module, isFallback: isPythonFallback,
	}
	typescript = &language{
		name: "typescript", extensions: []string{".ts", ".mts", ".cts", ".tsx", ".js", ".mjs", ".cjs", ".jsx"}, server: "typescript",
		prose: scriptProse, module: scriptModule, opensAll: true, quotesImports: true,
		importsByPlace: importsIndex, gathers: exportsSeveral,
		isFallback: func(_ *session, _ place, found []definition) bool {
			return !slices.ContainsFunc(found, func(def definition) bool { return def.file == nil || !isScriptImport(def.place) })
		},
	}
	languages = []*language{
		golang, pythonLanguage, typescript,
		{name: "cpp", extensions: []string{".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp"}, server: "clangd", prose: cProse},
		{name: "csharp", extensions: []string{".cs"}, prose: cProse},
		{name: "java", extensions: []string{".java"}, server: "jdtls", prose: cProse},
		{name: "rust", extensions: []string{".rs"}, server: "rust-analyzer", prose: cProse},
	}
)

// languageOf returns the first known language among some files. Failing that,
// the language is whatever has the extension of the first.
func languageOf(paths []string) *language {
	for _, file := range paths {
		for _, known := range languages {
			if known.has(file) {
				return known
			}
		}
	}
	extension := path.Ext(paths[0])
	return &language{name: cmp.Or(strings.TrimPrefix(extension, "."), "plaintext"), extensions: []string{extension}}
}

func (l *language) has(file string) bool { return slices.Contains(l.extensions, path.Ext(file)) }

// id returns the protocol's language identifier for one of the language's files.
func (l *language) id(file string) string {
	switch path.Ext(file) {
	case ".c":
		return "c"
	case ".tsx":
		return "typescriptreact"
	case ".jsx":
		return "javascriptreact"
	case ".js", ".mjs", ".cjs":
		return "javascript"
	}
	return l.name
}
