package rename

import (
	"cmp"
	"path"
	"strings"
)

// language is the set of files that one server is expected to understand.
type language struct {
	name string
	// ids has the protocol's language identifier for each file extension.
	ids map[string]string
	// prose finds comments and strings. Without it everything is code.
	prose func(source []byte) []span
}

var (
	golang = &language{"go", map[string]string{".go": "go"}, goProse}
	python = &language{"python", map[string]string{".py": "python", ".pyi": "python"}, pythonProse}

	languages = []*language{golang, python,
		{"typescript", map[string]string{
			".ts": "typescript", ".mts": "typescript", ".cts": "typescript", ".tsx": "typescriptreact",
			".js": "javascript", ".mjs": "javascript", ".cjs": "javascript", ".jsx": "javascriptreact",
		}, cProse},
		{"cpp", map[string]string{
			".c": "c", ".h": "cpp", ".cc": "cpp", ".cpp": "cpp", ".cxx": "cpp", ".hh": "cpp", ".hpp": "cpp",
		}, cProse},
		{"csharp", map[string]string{".cs": "csharp"}, cProse},
		{"java", map[string]string{".java": "java"}, cProse},
		{"rust", map[string]string{".rs": "rust"}, cProse},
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
	name := cmp.Or(strings.TrimPrefix(extension, "."), "plaintext")
	return &language{name: name, ids: map[string]string{extension: name}}
}

func (l *language) id(file string) string { return l.ids[path.Ext(file)] }

func (l *language) has(file string) bool { return l.id(file) != "" }
