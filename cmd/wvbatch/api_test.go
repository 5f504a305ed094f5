package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"wvbatch/internal/produce/rename"
	"wvbatch/internal/report"
	"wvbatch/plan"
)

var update = flag.Bool("update", false, "rewrite testdata/api.txt, and add the fixtures of a new stored format")

// api has a line for each thing that a program or script can depend on, worded
// so that a compatible change only adds lines.
type api []string

func (a *api) addf(format string, args ...any) { *a = append(*a, fmt.Sprintf(format, args...)) }

func TestAPI(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the compiler")
	}
	var now api
	now.addPackages(t)
	now.addCommandLine()
	now.addJSON(t)
	slices.Sort(now)
	now = slices.Compact(now)

	const list = "testdata/api.txt"
	if *update {
		noError(t, os.WriteFile(list, []byte(strings.Join(now, "\n")+"\n"), 0o644))
	}
	promised := strings.Split(strings.TrimSpace(readText(t, list)), "\n")
	for _, line := range promised {
		if !slices.Contains(now, line) {
			t.Errorf("gone or changed, which breaks its users: %s", line)
		}
	}
	for _, line := range now {
		if !slices.Contains(promised, line) {
			t.Errorf("new; if it is to be kept for good, run with -update: %s", line)
		}
	}
}

// addPackages adds every package that another module can import.
func (a *api) addPackages(t *testing.T) {
	goList := func(args ...string) []string {
		out, err := exec.Command("go", append([]string{"list"}, args...)...).Output()
		noError(t, err)
		return strings.Fields(string(out))
	}
	packages := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(goList("-export", "-f", "{{.Export}}", path)[0])
	})
	for _, path := range goList("-f", `{{if and .GoFiles (ne .Name "main")}}{{.ImportPath}}{{end}}`, "wvbatch/...") {
		if strings.Contains(path+"/", "/internal/") {
			continue
		}
		pkg, err := packages.Import(path)
		noError(t, err)
		for _, name := range pkg.Scope().Names() {
			if object := pkg.Scope().Lookup(name); object.Exported() {
				a.addObject(object)
			}
		}
	}
	for _, line := range *a {
		if strings.Contains(line, "/internal/") {
			t.Errorf("a user cannot name the type in: %s", line)
		}
	}
}

func (a *api) addObject(object types.Object) {
	name := object.Pkg().Name() + "." + object.Name()
	switch object := object.(type) {
	case *types.Const:
		a.addf("go %s const %s = %s", name, spell(object.Type()), object.Val().ExactString())
	case *types.TypeName:
		a.addType(name, object.Type())
	default:
		a.addf("go %s %s", name, spell(object.Type()))
	}
}

func (a *api) addType(name string, named types.Type) {
	switch inner := named.Underlying().(type) {
	case *types.Struct:
		a.addf("go %s type struct", name)
		for field := range inner.Fields() {
			if field.Exported() {
				a.addf("go %s.%s field %s", name, field.Name(), spell(field.Type()))
			}
		}
	case *types.Interface:
		a.addf("go %s type interface", name)
	default:
		a.addf("go %s type %s", name, spell(inner))
	}
	// A pointer also has the methods of its value, so a receiver can lose its star but not gain one.
	for kind, receiver := range map[string]types.Type{"value method": named, "method": types.NewPointer(named)} {
		for method := range types.NewMethodSet(receiver).Methods() {
			if method.Obj().Exported() {
				a.addf("go %s.%s %s %s", name, method.Obj().Name(), kind, spell(method.Type()))
			}
		}
	}
}

// spell leaves out the names of parameters, which are free to change.
func spell(of types.Type) string {
	if f, ok := of.(*types.Signature); ok {
		unnamed := func(tuple *types.Tuple) *types.Tuple {
			var list []*types.Var
			for v := range tuple.Variables() {
				list = append(list, types.NewParam(token.NoPos, nil, "", v.Type()))
			}
			return types.NewTuple(list...)
		}
		of = types.NewSignatureType(nil, nil, nil, unnamed(f.Params()), unnamed(f.Results()), f.Variadic())
	}
	return types.TypeString(of, func(pkg *types.Package) string {
		if strings.Contains(pkg.Path(), "/internal/") {
			return pkg.Path()
		}
		return pkg.Name()
	})
}

func (a *api) addCommandLine() {
	for _, cmd := range withDescendants(newRootCommand()) {
		cmd.InitDefaultVersionFlag()
		a.addf("command %s", cmd.CommandPath())
		add := func(f *pflag.Flag) {
			prefix := "flag " + cmd.CommandPath() + " --" + f.Name
			a.addf("%s default %q", prefix, f.DefValue)
			for value := range strings.SplitSeq(f.Value.Type(), "|") {
				a.addf("%s takes %s", prefix, value)
			}
			if f.Shorthand != "" {
				a.addf("%s is also -%s", prefix, f.Shorthand)
			}
		}
		cmd.LocalFlags().VisitAll(add)
		cmd.InheritedFlags().VisitAll(add)
	}
	for name, status := range map[string]int{
		"ok": exitOK, "failed": exitFailed, "usage": exitUsage, "recovery": exitRecovery, "interrupted": exitInterrupted,
	} {
		a.addf("exit %d is %s", status, name)
	}
	for _, row := range exitStatuses {
		a.addf("exit %d", row.status)
	}
	for _, limit := range plan.AllLimits() {
		a.addf("limit %s is plan.Limit(%d)", limit, limit)
	}
}

func withDescendants(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, child := range cmd.Commands() {
		all = append(all, withDescendants(child)...)
	}
	return all
}

func (a *api) addJSON(t *testing.T) {
	for name, value := range map[string]any{
		"report result": report.Result{}, "report summary": report.Summary{},
		"undo-list receipt": receiptLine{}, "undo-list summary": usageLine{},
		"rename entry": rename.Entry{},
	} {
		a.addMembers(name+" ", reflect.TypeOf(value))
	}
	for _, status := range report.Statuses() {
		a.addf("json report result .status is %q", status)
	}
	for _, outcome := range []report.Outcome{report.RolledBack, report.Committed} {
		a.addf("json report result .recovered.outcome is %q", outcome)
	}
	out, err := exec.Command("wvbatch", "catalog").Output()
	noError(t, err)
	var catalog any
	noError(t, json.Unmarshal(out, &catalog))
	a.addValue("catalog ", catalog)
}

func (a *api) addMembers(path string, of reflect.Type) {
	if of == reflect.TypeFor[json.RawMessage]() {
		a.addf("json %s object", path)
		return
	}
	switch of.Kind() {
	case reflect.Pointer:
		a.addMembers(path, of.Elem())
	case reflect.Slice:
		a.addMembers(path+"[]", of.Elem())
	case reflect.Map:
		a.addMembers(path+".*", of.Elem())
	case reflect.Struct:
		for field := range of.Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); field.IsExported() && name != "-" {
				a.addMembers(path+"."+name, field.Type)
			}
		}
	case reflect.String, reflect.Bool:
		a.addf("json %s %s", path, of.Kind())
	default:
		a.addf("json %s number", path)
	}
}

func (a *api) addValue(path string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for name, member := range value {
			a.addValue(path+"."+name, member)
		}
	case []any:
		for _, element := range value {
			a.addValue(path+"[]", element)
		}
	default:
		a.addMembers(path, reflect.TypeOf(value))
	}
}
