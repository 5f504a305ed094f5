package main

import (
	"encoding/json"
	"flag"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	pt "wvbatch/internal/produce/producetest"
	"wvbatch/internal/testutil"
)

var recordOracles = flag.Bool("record-oracles", false, "rewrite testdata/oracle from the installed tools")

// An oracle is a tool that can both report its changes and make them. Planning
// the report must give what the tool makes.
type oracle struct {
	name, producer    string
	tool, report, fix []string
	sources           pt.Files
}

var javaScript = pt.Files{
	"src/é one.js": "\ufeffconst s = \"😀é\"; foo(foo(1));\r\nfoo(\"日本\", {a: 1, b: 2});\r\n",
	"two.js":       "/* 😀 */ foo(\n  x,\n);\nconst ü = {c: 0, a: '😀', b: 2};\n",
	"page.html":    "<p>😀</p><script>/* é */ foo(3)</script>\n",
	"rule.yml":     "id: drop-a\nlanguage: js\nrule: {kind: pair, has: {field: key, regex: '^a$'}}\nfix: {template: '', expandEnd: {regex: ','}}\n",
}

var oracles = []oracle{
	{"ast-grep-run", "ast-grep", []string{"ast-grep", "run", "-p", "foo($$$A)", "-r", "bär($$$A)", "."}, []string{"--json=stream"}, []string{"--update-all"}, javaScript},
	{"ast-grep-scan", "ast-grep", []string{"ast-grep", "scan", "--rule", "rule.yml", "."}, []string{"--json=compact"}, []string{"--update-all"}, javaScript},
	{"ast-grep-sarif", "sarif", []string{"ast-grep", "scan", "--rule", "rule.yml", "."}, []string{"--format=sarif"}, []string{"--update-all"}, javaScript},
	{"ruff", "sarif", []string{"ruff", "check", "--isolated", "--no-cache", "--select", "F401,F541,F632", "."}, []string{"--output-format=sarif"}, []string{"--fix"}, pt.Files{
		"pkg/é one.py": "\ufeffx = \"😀é\"; y = f\"a\"\r\nimport os, sys\r\nz = f\"b\"\rq = \"😀😀\", f\"c\"\n",
		"two.py":       "from a import b, c, d\n\nprint(\"😀\", c is \"é\", f'日本')\n",
	}},
	{"go-fix", "diff", []string{"go", "fix"}, []string{"-diff", "."}, []string{"."}, pt.Files{
		"go.mod": "module m\n\ngo 1.26\n",
		"a.go":   "package m\n\nvar s, x = \"😀é\", interface{}(1)\n\nfunc f() (n int) {\n\tfor i := 0; i < 3; i++ {\n\t\tn += len(\"日本\")\n\t}\n\treturn n\n}\n",
		"b c.go": "package m\n\n/* é */\ntype T map[string]interface{}\n",
	}},
}

func (o oracle) run(t *testing.T, args []string) (dir, output string) {
	dir = pt.Tree(t, o.sources).Dir()
	var stderr strings.Builder
	cmd := exec.Command(testutil.Need(t, o.tool[0]), slices.Concat(o.tool[1:], args)...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	stdout, err := cmd.Output()
	if cmd.ProcessState.ExitCode() != 1 && err != nil { // 1 says that there are findings
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return dir, string(stdout)
}

func (o oracle) expect(t *testing.T, dir, report string, fixed pt.Files) (fingerprint string) {
	if maps.Equal(fixed, o.sources) {
		t.Fatal("the tool changes nothing")
	}
	var result struct{ Fingerprint string }
	applied := pipeThrough(t, dir, pipeThrough(t, dir, report, "plan", o.producer), "apply", "--json", "--sync", "none")
	pt.Must(t, json.NewDecoder(strings.NewReader(applied)).Decode(&result))
	if got := pt.Read(t, dir); !maps.Equal(got, fixed) {
		t.Errorf("got  %q\nwant %q", got, fixed)
	}
	return result.Fingerprint
}

// places pairs the spellings of a directory with what stands for them in a
// recording.
func places(dir string) [][2]string {
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(dir), "/")}
	return [][2]string{{uri.String(), "<ROOT URI>"}, {dir, "<ROOT>"}}
}

func (o oracle) recording() string { return filepath.Join("testdata", "oracle", o.name+".txtar") }

func TestPlanMatchesRealTools(t *testing.T) {
	if testing.Short() {
		t.Skip("runs outside tools")
	}
	for _, o := range oracles {
		t.Run(o.name, func(t *testing.T) {
			fixedDir, _ := o.run(t, o.fix)
			fixed := pt.Read(t, fixedDir)
			dir, report := o.run(t, o.report)
			o.expect(t, dir, report, fixed)
			if !*recordOracles {
				return
			}
			for _, place := range places(dir) {
				report = strings.ReplaceAll(report, place[0], place[1])
			}
			archive := &txtar.Archive{
				Comment: []byte("The report of " + o.tool[0] + ", then the files as it fixes them. Written by go test -record-oracles.\n"),
				Files:   []txtar.File{{Name: "report", Data: []byte(report)}},
			}
			for _, path := range slices.Sorted(maps.Keys(fixed)) {
				archive.Files = append(archive.Files, txtar.File{Name: path, Data: []byte(fixed[path])})
			}
			pt.Must(t, os.WriteFile(o.recording(), txtar.Format(archive), 0o666))
		})
	}
}

func TestPlanMatchesRecordedTools(t *testing.T) {
	for _, o := range oracles {
		t.Run(o.name, func(t *testing.T) {
			archive, err := txtar.ParseFile(o.recording())
			pt.Must(t, err)
			fixed := pt.Files{}
			for _, file := range archive.Files[1:] {
				fixed[file.Name] = string(file.Data)
			}
			inNewPlace := func() string {
				dir, report := pt.Tree(t, o.sources).Dir(), string(archive.Files[0].Data)
				for _, place := range places(dir) {
					report = strings.ReplaceAll(report, place[1], place[0])
				}
				return o.expect(t, dir, report, fixed)
			}
			if here, there := inNewPlace(), inNewPlace(); here == "" || here != there {
				t.Errorf("the fingerprint is %q in one checkout and %q in another", here, there)
			}
		})
	}
}

// ruff fixes these files in several passes. So must its logs, with code that it
// accepts after each.
func TestRuffInPasses(t *testing.T) {
	if testing.Short() {
		t.Skip("runs ruff")
	}
	o := oracle{tool: []string{"ruff", "check", "--isolated", "--no-cache", "--unsafe-fixes", "--select", "F401,F821,PLR1722", "."}, sources: pt.Files{
		"block.py": "def f():\n    import os\n    import re\n",
		"exit.py":  "import sys\n\nexit(1)\n",
	}}
	want, _ := o.run(t, []string{"--fix"})
	for range 2 {
		dir, report := o.run(t, []string{"--output-format=sarif"})
		pipeThrough(t, dir, pipeThrough(t, dir, report, "plan", "sarif"), "apply", "--sync", "none")
		o.sources = pt.Read(t, dir)
		if _, output := o.run(t, []string{"--output-format=concise"}); strings.Contains(output, "syntax") || strings.Contains(output, "F821") {
			t.Fatalf("%q: %s", o.sources, output)
		}
	}
	for name, text := range pt.Read(t, want) {
		if !slices.Equal(strings.Fields(o.sources[name]), strings.Fields(text)) {
			t.Errorf("%s is %q, want %q", name, o.sources[name], text)
		}
	}
}
