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

	"github.com/santhosh-tekuri/jsonschema/v6"

	"wvbatch/internal/report"
	"wvbatch/internal/testtool"
)

// testFleet is a directory with a bare repository in remotes/ for each line of repos.txt.
type testFleet struct {
	*testing.T
	dir, project string
}

func newTestFleet(t *testing.T, names string) testFleet {
	if testing.Short() {
		t.Skip("starts many processes")
	}
	t.Parallel()
	testtool.Need(t, "jq")
	project, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	f := testFleet{t, t.TempDir(), project}
	f.shell(0, `
		git init --quiet --initial-branch main seed
		printf 'module svc\n' > seed/go.mod
		printf 'package svc\n\nfunc oldName() {}\n' > seed/a.go
		git -C seed add . && git -C seed commit --quiet --message start
		for name in `+names+`; do git clone --quiet --bare seed "remotes/$name"; echo "$name" >> repos.txt; done`)
	return f
}

func (f testFleet) shell(status int, script string) string {
	f.Helper()
	cmd := exec.Command("bash", "-c", script)
	cmd.Dir = f.dir
	cmd.Env = append(cmd.Environ(), "REMOTE=file://"+f.dir+"/remotes", "BRANCH=new-name", "PROJECT="+f.project,
		"PARALLEL_HOME="+f.dir, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com")
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		f.Fatalf("%s\n%v, want exit status %d\n%s", script, err, status, output)
	}
	return string(output)
}

// expectPushed checks that exactly these remotes have the branch, with one commit of the migration.
func (f testFleet) expectPushed(names ...string) {
	f.Helper()
	got := f.shell(0, `for name in $(ls remotes); do
		git -C "remotes/$name" log --format="tformat:$name" --numstat main..new-name 2>/dev/null; done; true`)
	var want strings.Builder
	for _, name := range names {
		fmt.Fprintf(&want, "%s\n\n1\t1\ta.go\n", name)
	}
	if got != want.String() {
		f.Errorf("pushed:\n%s\nwant %v", got, names)
	}
}

func TestFleetGuide(t *testing.T) {
	f := newTestFleet(t, "api billing missing stale web")
	guide, err := os.ReadFile(filepath.Join(f.project, "docs/fleet.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(string(guide), -1) {
		status := 0
		if strings.Contains(block[1], "wvbatch apply") {
			f.shell(0, `rm -rf repos/missing; echo // >> repos/stale/a.go`)
			// The first try is killed with new files in place.
			f.shell(128+9, `wvbatch apply --root repos --keep-undo --verify 'kill -KILL $PPID' plans.jsonl; exit $?`)
		}
		if strings.Contains(block[1], "wvbatch report") {
			status = 1
		}
		f.shell(status, block[1])
	}
	f.expectPushed("api", "billing", "web")
	if left := f.shell(0, `cat left.txt; git -C repos/web status --porcelain`); left != "missing\nstale\n" {
		t.Errorf("left: %s", left)
	}
}

func TestParallelRecipe(t *testing.T) {
	testtool.Need(t, "parallel")
	f := newTestFleet(t, "api billing late refused web")
	f.shell(0, `
		for name in $(cat repos.txt); do git clone --quiet "$REMOTE/$name" "scratch/$name"; done
		wvbatch plan replace --literal oldName --with newName --root scratch --roots @repos.txt > plans.jsonl
		mv remotes/late .`)
	const recipe = `"$PROJECT/examples/ci/parallel.sh" 3 --verify `
	if got := f.shell(1, recipe+`'find a.go -exec test -f {} + && test "$WVBATCH_ROOT" != refused'`); !strings.Contains(got, "5 records: 3 applied, 2 failed") {
		t.Errorf("the first run says:\n%s", got)
	}
	f.expectPushed("api", "billing", "web")

	// The second run has fresh machines.
	if got := f.shell(0, `mv late remotes; rm -rf repos; `+recipe+"true"); !strings.Contains(got, "5 records: 2 applied, 3 already applied") {
		t.Errorf("the second run says:\n%s", got)
	}
	f.expectPushed("api", "billing", "late", "refused", "web")
}

func TestReportsFitTheirSchema(t *testing.T) {
	f := newTestFleet(t, "")
	schema, err := jsonschema.NewCompiler().Compile(filepath.Join(f.project, "schemas/report.schema.json"))
	if err != nil {
		t.Fatal(err)
	}
	reports := f.shell(0, `
		wvbatch plan replace --literal oldName --with newName --roots seed > plans.jsonl 2>/dev/null
		echo '{"root":"seed","plan":1}' | wvbatch validate --json --shard 1/1 - plans.jsonl
		wvbatch check --json --files --diff plans.jsonl plans.jsonl
		wvbatch apply --json --verify false plans.jsonl plans.jsonl
		wvbatch apply --json --verify 'echo >> a.go' plans.jsonl
		rm seed/a.go; wvbatch recover --json seed seed
		wvbatch apply --json --keep-undo plans.jsonl | tee applied.jsonl
		wvbatch report --json applied.jsonl applied.jsonl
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
		if !strings.Contains(reports, `"status":"`+string(status)+`"`) {
			t.Errorf("no report has the status %s", status)
		}
	}
}
