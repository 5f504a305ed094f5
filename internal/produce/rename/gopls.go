package rename

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"

	"wvbatch/internal/proc"
	"wvbatch/internal/produce"
	"wvbatch/internal/produce/rename/langserver"
)

type gopls struct{ anyServer }

func (gopls) configure(ctx context.Context, config *langserver.Config, setup setup) error {
	config.Settings = map[string]any{"gopls": map[string]any{
		"telemetryPrompt":  false,
		"diagnosticsDelay": "24h", // nobody reads them, and they cost more than the rename
	}}
	// The telemetry library starts neither counters nor its uploader in a
	// process marked as a descendant of that uploader. It has no other switch
	// that leaves the user's setting alone.
	config.Env = append(config.Env, "GO_TELEMETRY_CHILD=2")

	var env struct{ GOFLAGS, GOWORK string }
	var output bytes.Buffer
	err := proc.Command{Name: "go env", Args: []string{"go", "env", "-json", "GOFLAGS", "GOWORK"}, Dir: config.Dir, Env: config.Env, Stdout: &output}.Run(ctx)
	if err == nil {
		err = json.Unmarshal(output.Bytes(), &env)
	}
	if err != nil {
		return fmt.Errorf("gopls needs a working go command, but %w", err)
	}
	// With -mod=mod, loading packages would update go.mod and go.sum.
	config.Env = append(config.Env, "GOFLAGS="+strings.ReplaceAll(env.GOFLAGS, "-mod=mod", "-mod=readonly"))
	if env.GOWORK == "" || env.GOWORK == "off" {
		return nil
	}
	work, err := copyGoWork(env.GOWORK, setup.scratch)
	config.Env = append(config.Env, "GOWORK="+work)
	return err
}

// copyGoWork returns a go.work that means the same from another folder, because
// the go command writes go.work.sum even with -mod=readonly.
func copyGoWork(original, scratch string) (string, error) {
	dir := filepath.Dir(original)
	if _, err := os.Stat(filepath.Join(dir, "vendor", "modules.txt")); err == nil {
		return original, nil // vendored packages need no sums
	}
	data, err := os.ReadFile(original)
	if err != nil {
		return "", err
	}
	work, err := modfile.ParseWork(original, data, nil)
	if err != nil {
		return "", err
	}
	anchor := func(line *modfile.Line, target string) {
		if !filepath.IsAbs(target) {
			line.Token[len(line.Token)-1] = modfile.AutoQuote(filepath.Join(dir, target))
		}
	}
	for _, use := range work.Use {
		anchor(use.Syntax, use.Path)
	}
	for _, replace := range work.Replace {
		if replace.New.Version == "" {
			anchor(replace.Syntax, replace.New.Path)
		}
	}
	copied := filepath.Join(scratch, "go.work")
	if sums, err := os.ReadFile(original + ".sum"); err == nil {
		if err := os.WriteFile(copied+".sum", sums, 0o600); err != nil {
			return "", err
		}
	}
	return copied, os.WriteFile(copied, modfile.Format(work.Syntax), 0o600)
}

// settle has nothing to wait for: gopls holds a request until the workspace is
// loaded. Its progress is no signal, since it shows errors as endless progress.
func (gopls) settle(context.Context, *langserver.Client, []string) error { return nil }

// version reads the build information that gopls reports as its version.
func (gopls) version(reported string) string {
	var build struct{ Version string }
	if json.Unmarshal([]byte(reported), &build) != nil {
		return reported
	}
	return build.Version
}

// kinship finds one declaration written twice, under different build tags.
func (gopls) kinship(_ context.Context, _ *langserver.Client, renamed, other definition) (string, error) {
	if renamed.file == nil || other.file == nil || renamed.file == other.file || path.Dir(renamed.file.Path) != path.Dir(other.file.Path) {
		return "", nil
	}
	if name := goQualifiedName(renamed.place); name == "" || name != goQualifiedName(other.place) {
		return "", nil
	}
	return "the same declaration under other build tags", nil
}

// clashes finds two entries that give one name to two declarations of a package
// or type. gopls checks each rename alone.
func (gopls) clashes(_ context.Context, s *session, p *planner) (notes []produce.Note, _ error) {
	claims := map[string]*task{}
	for _, t := range p.tasks {
		if t.isMove() {
			continue
		}
		owner, declares := strings.CutSuffix(goQualifiedName(t.at), t.oldName)
		name := path.Join(path.Dir(t.at.file.Path), owner+t.newName)
		if other := claims[name]; declares && other != nil && other.oldName != t.oldName {
			notes = append(notes, s.note(t.at, "", t.newName+" would also be declared at "+s.spell(other.at)))
		} else if declares {
			claims[name] = t
		}
	}
	return notes, nil
}

// goQualifiedName returns the package, the type and the name that a place
// declares, or "" for a name that only one function or file can see.
func goQualifiedName(at place) (qualified string) {
	file, _ := parser.ParseFile(token.NewFileSet(), "", at.file.Data, parser.SkipObjectResolution)
	ast.PreorderStack(file, nil, func(node ast.Node, parents []ast.Node) bool {
		name, isName := node.(*ast.Ident)
		if !isName || int(name.Pos()-file.FileStart) != at.offset {
			return true
		}
		owner := ""
		for _, parent := range parents {
			switch parent := parent.(type) {
			case *ast.BlockStmt, *ast.FuncType, *ast.ImportSpec:
				return false
			case *ast.TypeSpec:
				if parent.TypeParams != nil && name.Pos() > parent.Name.Pos() && name.Pos() < parent.TypeParams.End() {
					return false
				}
				if parent.Name != name {
					owner = parent.Name.Name
				}
			case *ast.FuncDecl:
				if parent.Name != name {
					return false
				}
				if parent.Recv != nil && len(parent.Recv.List) > 0 {
					owner = firstName(parent.Recv.List[0].Type)
				}
			}
		}
		qualified = file.Name.Name + "." + owner + "." + name.Name
		return false
	})
	return qualified
}

func firstName(expression ast.Expr) string {
	for node := range ast.Preorder(expression) {
		if name, ok := node.(*ast.Ident); ok {
			return name.Name
		}
	}
	return ""
}
