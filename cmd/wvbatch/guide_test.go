//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"wvbatch/internal/testtool"
)

// guides has the outside tools of each page that a script in testdata/guide follows.
var guides = map[string][]string{
	"docs/library.md":      nil,
	"docs/making-plans.md": {"ast-grep", "ruff"},
	"docs/renames.md":      {"gopls", "basedpyright-langserver"},
}

func TestEveryGuideIsFollowed(t *testing.T) {
	elsewhere := map[string]string{
		"README.md":          "TestReadmeTranscript and .ci/run",
		"docs/fleet.md":      "TestFleetGuide",
		"docs/installing.md": ".ci/packages",
	}
	for _, name := range manualPages(t) {
		_, followed := guides[name]
		if !followed && elsewhere[name] == "" && len(codeBlocks(readText(t, filepath.Join(projectDir, name)), "sh", "console")) > 0 {
			t.Errorf("no test runs the commands in %s", name)
		}
	}
}

// TestGuides gives scripts two commands: "follow" runs the page's shell blocks,
// and "extract LANGUAGE FILE" saves its first block in a language.
func TestGuides(t *testing.T) {
	if testing.Short() {
		t.Skip("starts compilers and language servers")
	}
	project, err := filepath.Abs(projectDir)
	noError(t, err)
	// Scripts are offline, and the library's needs the go.mod of each dependency.
	noError(t, exec.Command("go", "mod", "graph").Run())
	caches, err := exec.Command("go", "env", "GOCACHE", "GOMODCACHE").Output()
	noError(t, err)
	buildCache, moduleCache, _ := strings.Cut(strings.TrimSpace(string(caches)), "\n")

	for name, tools := range guides {
		guide := strings.TrimSuffix(filepath.Base(name), ".md")
		t.Run(guide, func(t *testing.T) {
			t.Parallel()
			for _, tool := range tools {
				testtool.Need(t, tool)
			}
			page := readText(t, filepath.Join(project, name))
			testscript.Run(t, testscript.Params{
				Files:               []string{"testdata/guide/" + guide + ".txtar"},
				RequireExplicitExec: true,
				Setup: func(env *testscript.Env) error {
					env.Vars = append(env.Vars, "HOME="+t.TempDir(), "CLONE="+project, "GOCACHE="+buildCache,
						"GOMODCACHE="+moduleCache, "GOPROXY=off", "GOSUMDB=off", "GOTOOLCHAIN=local")
					return nil
				},
				Cmds: map[string]func(*testscript.TestScript, bool, []string){
					"status": expectStatus,
					"follow": func(ts *testscript.TestScript, _ bool, _ []string) {
						ts.Check(ts.Exec("bash", "-euxo", "pipefail", "-c", strings.Join(codeBlocks(page, "sh"), "")))
					},
					"extract": func(ts *testscript.TestScript, _ bool, args []string) {
						ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(codeBlocks(page, args[0])[0]), 0o644))
					},
				},
			})
		})
	}
}

func TestReadmeTranscript(t *testing.T) {
	dir := t.TempDir()
	noError(t, os.CopyFS(filepath.Join(dir, "repos"), os.DirFS(projectDir+"/examples/repos")))
	want := strings.Join(codeBlocks(readText(t, projectDir+"/README.md"), "console"), "")
	var got strings.Builder
	for line := range strings.Lines(want) {
		if command, ok := strings.CutPrefix(line, "$ "); ok {
			cmd := exec.Command("sh", "-c", command)
			cmd.Dir = dir
			output, err := cmd.CombinedOutput()
			if err != nil {
				t.Errorf("%s%v", line, err)
			}
			got.WriteString(line + string(output))
		}
	}
	if got.String() != want || want == "" {
		t.Errorf("the README must show:\n%s", &got)
	}
}
