package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	// These tell a file and a Go name from a command or a value.
	fileMention = regexp.MustCompile(`^[a-z][\w./-]*(/[\w.-]+|\.go)$`)
	nameMention = regexp.MustCompile(`^(\w+\.\w+|[A-Za-z]*[a-z][A-Z]\w*)$`)
)

func TestPagesForDevelopersNameWhatExists(t *testing.T) {
	t.Parallel()
	paths, declared := surveyProject(t)
	for _, page := range []string{"docs/architecture.md", "docs/glossary.md", "CONTRIBUTING.md"} {
		prose := fencedBlock.ReplaceAllString(readText(t, filepath.Join(projectDir, page)), "")
		for _, match := range inlineCode.FindAllStringSubmatch(prose, -1) {
			mention := match[1]
			isPath := slices.ContainsFunc(paths, func(path string) bool { return strings.HasSuffix(path, "/"+mention) })
			switch {
			case isPath, mention == "checksums.txt":
			case fileMention.MatchString(mention):
				t.Errorf("%s: there is no file %s", page, mention)
			case nameMention.MatchString(mention) && !declared[mention]:
				t.Errorf("%s: nothing is called %s", page, mention)
			}
		}
	}
}

// surveyProject returns its paths, and its Go names as Name, package.Name and Type.Method.
func surveyProject(t *testing.T) (paths []string, declared map[string]bool) {
	declared = map[string]bool{}
	noError(t, filepath.WalkDir(projectDir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if slices.Contains([]string{".git", "dist", "node_modules"}, entry.Name()) && entry.IsDir() {
			return fs.SkipDir
		}
		paths = append(paths, filepath.ToSlash(path))
		if filepath.Ext(path) != ".go" || strings.Contains(path, "testdata") {
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err == nil {
			addDeclarations(declared, file)
		}
		return err
	}))
	return paths, declared
}

func addDeclarations(declared map[string]bool, file *ast.File) {
	add := func(owner string, names ...*ast.Ident) {
		for _, name := range names {
			declared[name.Name] = true
			declared[owner+"."+name.Name] = true
		}
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			owner := file.Name.Name
			if node.Recv != nil {
				owner = strings.TrimPrefix(types.ExprString(node.Recv.List[0].Type), "*")
			}
			add(owner, node.Name)
			return false
		case *ast.ValueSpec:
			add(file.Name.Name, node.Names...)
		case *ast.TypeSpec:
			add(file.Name.Name, node.Name)
			if methods, isInterface := node.Type.(*ast.InterfaceType); isInterface {
				for _, method := range methods.Methods.List {
					add(node.Name.Name, method.Names...)
				}
			}
		}
		return true
	})
}
