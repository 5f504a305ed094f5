//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"wvbatch/internal/testutil"
)

// guides returns the pages that a script of the same name in testdata/guide
// follows, each with the outside tools on its script's "# needs:" line.
func guides(t *testing.T) map[string][]string {
	scripts, err := filepath.Glob("testdata/guide/*.txtar")
	noError(t, err)
	ofReference, err := filepath.Glob("testdata/guide/reference/*.txtar")
	noError(t, err)
	pages := map[string][]string{}
	for _, script := range append(scripts, ofReference...) {
		_, rest, _ := strings.Cut(readText(t, script), "# needs:")
		tools, _, _ := strings.Cut(rest, "\n")
		pages["docs/"+strings.TrimSuffix(strings.TrimPrefix(script, "testdata/guide/"), ".txtar")+".md"] = strings.Fields(tools)
	}
	return pages
}

func TestEveryGuideIsFollowed(t *testing.T) {
	elsewhere := map[string]string{
		"README.md":          "TestReadmeTranscript and .ci/run",
		"docs/review.md":     "TestReviewGuide",
		"docs/guide.md":      "TestTheGuide",
		"docs/installing.md": ".ci/packages",
	}
	for _, name := range manualPages(t) {
		_, followed := guides(t)[name]
		if !followed && elsewhere[name] == "" && len(codeBlocks(readText(t, filepath.Join(projectDir, name)), "sh", "console")) > 0 {
			t.Errorf("no test runs the commands in %s", name)
		}
	}
}

// TestGuides gives scripts three commands. "follow" runs the page's sh blocks.
// "transcript" runs its console blocks, and compares the output. "extract LANGUAGE FILE"
// saves its first block in a language.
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

	for name, tools := range guides(t) {
		guide := strings.TrimSuffix(strings.TrimPrefix(name, "docs/"), ".md")
		t.Run(guide, func(t *testing.T) {
			t.Parallel()
			for _, tool := range tools {
				testutil.Need(t, tool)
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
					"transcript": func(ts *testscript.TestScript, _ bool, _ []string) {
						for _, block := range codeBlocks(page, "console") {
							ts.Check(replay(block, func(command string) string {
								_ = ts.Exec("bash", "-c", "exec 2>&1\n"+command) // a page may show a failure
								return ts.ReadFile("stdout")
							}))
						}
					},
					"extract": func(ts *testscript.TestScript, _ bool, args []string) {
						ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(codeBlocks(page, args[0])[0]), 0o644))
					},
				},
			})
		})
	}
}

// replay runs the commands of a console block, and demands the output that it
// shows, but for the IDs of transactions and commits, and for times.
func replay(block string, run func(command string) (output string)) error {
	var got strings.Builder
	for _, command := range regexp.MustCompile(`(?m)^\$ (?:.*(?:\\|\|)\n)*.*\n`).FindAllString(block, -1) {
		got.WriteString(command + run(command[2:]))
	}
	varying := regexp.MustCompile(`\b\d{6}-[0-9a-f]{8}\b|branch \S+ [0-9a-f]{12}\b|\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d)?`)
	if varying.ReplaceAllString(got.String(), "?") != varying.ReplaceAllString(block, "?") {
		return fmt.Errorf("the page must show:\n%s", &got)
	}
	return nil
}

func TestReadmeTranscript(t *testing.T) {
	dir := t.TempDir()
	run := func(command string) string {
		cmd := exec.Command("sh", "-c", command)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "GIT_CONFIG_GLOBAL="+filepath.Join(dir, "gitconfig"))
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Errorf("%s%v", command, err)
		}
		return string(output)
	}
	noError(t, os.CopyFS(filepath.Join(dir, "examples"), os.DirFS(projectDir+"/examples")))
	run("git config --global user.name Test && git config --global user.email test@example.com && sh examples/remotes.sh")
	readme := readText(t, projectDir+"/README.md")
	noError(t, os.WriteFile(filepath.Join(dir, "migration.yaml"), []byte(codeBlocks(readme, "yaml")[0]), 0o666))
	for _, block := range codeBlocks(readme, "console") {
		noError(t, replay(block, run))
	}
	if branches := run("git -C remotes/billing.git branch"); !strings.Contains(branches, "load-config") {
		t.Errorf("the README's migration pushed nothing: %s", branches)
	}
}
