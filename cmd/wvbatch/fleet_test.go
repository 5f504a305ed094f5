//go:build unix

package main

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"wvbatch/internal/report"
	"wvbatch/internal/testutil"
)

func TestParallelRecipe(t *testing.T) {
	testutil.Need(t, "parallel")
	f := newTestFleet(t, `for name in api late refused; do remote $name; done; mv remotes/late.git .`)
	f.write("migration.yaml", renameFile)
	const recipe = `"$PROJECT/examples/ci/parallel.sh" 3 --message "$(printf 'A {} {#} {.} \044x\n\n::: é')" --push --verify `
	if got := f.shell(1, recipe+`'find a -exec test -f {} + && test "$WVBATCH_ROOT" != refused'`); !strings.Contains(got, "1 published, 2 failed") {
		t.Errorf("the first run says:\n%s", got)
	}
	if got := f.shell(0, `mv late.git remotes; `+recipe+"true"); !strings.Contains(got, ": 3 published") {
		t.Errorf("the second run says:\n%s", got)
	}
	for _, name := range []string{"api", "late", "refused"} {
		f.pushed(name, "M a")
	}
	f.prints(`on api log -1 --format=%B change | head -3`, "A {} {#} {.} $x ::: é")
}

// Each recipe's own shell lines run as its engine would start them, except that
// they push to local remotes.
func TestRecipes(t *testing.T) {
	for name, recipe := range map[string]struct{ variables, shard, merge string }{
		"github-actions.yml": {`K=$k N=4 GITHUB_ACTOR=me GITHUB_ACTOR_ID=1 GITHUB_STEP_SUMMARY=summary`,
			"jobs shard steps 1 run", "jobs report steps 2 run"},
		"gitlab-ci.yml": {`CI_NODE_INDEX=$k CI_NODE_TOTAL=4 CI_JOB_TIMEOUT=3600 CI_SERVER_URL=http://127.0.0.1:1 GITLAB_USER_NAME=me GITLAB_USER_EMAIL=me@example.com`,
			"migrate script", "report script"},
		"kubernetes-job.yml": {`JOB_COMPLETION_INDEX=$((k-1))`, "spec template spec containers 0 args", ""},
	} {
		t.Run(name, func(t *testing.T) {
			f := newTestFleet(t, `remote api; remote web; mkdir bin; ln -s "$(command -v wvbatch)" bin/wvbatch`)
			f.write("migration.yaml", renameFile)
			text := readText(t, filepath.Join(projectDir, "examples/ci", name))
			local := strings.NewReplacer("--pull-request", "--push", "/work/", "work/", "$$", "$")
			lines := func(path string) string { return quoteForShell(local.Replace(scriptAt(t, text, path))) }
			script := `for k in 1 2 3 4; do export ` + recipe.variables + `; sh -ec ` + lines(recipe.shard) + `; done; `
			if recipe.merge != "" {
				script += `sh -ec ` + lines(recipe.merge) + ` > /dev/null; `
			}
			f.reports(script+`wvbatch report --json shard-*.jsonl`, "published published")
			f.pushed("web", "M a")
		})
	}
}

// scriptAt returns the text, or the list of lines, at some keys of a YAML document.
func scriptAt(t *testing.T, document, path string) string {
	var node any
	noError(t, yaml.Unmarshal([]byte(document), &node))
	for key := range strings.FieldsSeq(path) {
		if index, err := strconv.Atoi(key); err == nil {
			node = node.([]any)[index]
		} else {
			node = node.(map[string]any)[key]
		}
	}
	if text, ok := node.(string); ok {
		return text
	}
	var script strings.Builder
	for _, line := range node.([]any) {
		script.WriteString(line.(string) + "\n")
	}
	return script.String()
}

func TestDemo(t *testing.T) {
	f := newTestFleet(t, ``)
	if got := f.shell(0, `WVBATCH=wvbatch "$PROJECT/examples/demo.sh"`); strings.Count(got, "2 published, 1 unchanged") != 2 {
		t.Error(got)
	}
}

func TestReportsFitTheirSchema(t *testing.T) {
	f := newTestFleet(t, `remote api; remote web 'echo > a'; echo remotes/gone >> repos.txt`)
	schema, err := jsonschema.NewCompiler().Compile(filepath.Join(projectDir, "schemas/report.schema.json"))
	noError(t, err)
	reports := f.shell(0, `set +e
		run $RENAME --shard 1/1 | tee run.jsonl
		publish run.jsonl
		push $RENAME --verify false
		sed s/applied/turned_down/ run.jsonl | push $RENAME --approved /dev/stdin
		cd src
		wvbatch plan replace $RENAME --roots api > plans.jsonl
		echo '{"root":"api","plan":1}' | wvbatch validate --json --shard 1/1 - plans.jsonl
		wvbatch check --json --files --diff plans.jsonl plans.jsonl
		wvbatch apply --json --verify false plans.jsonl plans.jsonl
		wvbatch apply --json --verify 'echo >> a' plans.jsonl
		rm api/a; wvbatch recover --json api api
		wvbatch apply --json --keep-undo plans.jsonl | tee applied.jsonl
		wvbatch report --json applied.jsonl applied.jsonl
		wvbatch undo rollback --json --report applied.jsonl
		wvbatch undo rollback --json --report applied.jsonl
		wvbatch apply --json --keep-undo plans.jsonl > applied.jsonl
		wvbatch undo discard --json --report applied.jsonl`)
	for line := range strings.Lines(reports) {
		value, err := jsonschema.UnmarshalJSON(strings.NewReader(line))
		if err == nil {
			err = schema.Validate(value)
		}
		if err != nil {
			t.Errorf("%s%v", line, err)
		}
	}
	for _, status := range report.Statuses() {
		if needsForge := status == report.Waiting; !needsForge && !strings.Contains(reports, `"status":"`+string(status)+`"`) {
			t.Errorf("no report has the status %s", status)
		}
	}
}
