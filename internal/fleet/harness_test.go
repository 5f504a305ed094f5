//go:build unix

package fleet

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"wvbatch/internal/fleet/roster"
	"wvbatch/internal/forge"
	"wvbatch/internal/proc"
	pt "wvbatch/internal/produce/producetest"
	"wvbatch/internal/produce/replace"
	"wvbatch/internal/report"
	"wvbatch/internal/scheduler"
	"wvbatch/internal/testutil"
	"wvbatch/plan"
)

const plainSettings = "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\ntemplateDir =\n" +
	"[uploadpack]\nallowFilter = true\n[core]\nfsync = none\n[receive]\nautogc = false\n[maintenance]\nauto = false\n"

// TestMain keeps the user's git settings out of the tests.
func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "wvbatch-test-")
	if err == nil {
		err = os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(plainSettings), 0o666)
	}
	for name, value := range map[string]string{
		"HOME": home, "XDG_CONFIG_HOME": home, "GIT_CONFIG_GLOBAL": filepath.Join(home, ".gitconfig"), "GIT_CONFIG_NOSYSTEM": "1",
	} {
		if err == nil {
			err = os.Setenv(name, value)
		}
	}
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(home) }()
	m.Run()
}

// world is a directory with bare repositories in remotes/, and workspaces beside them.
type world struct {
	*testing.T
	dir string
}

// prelude is what the scripts of a world are written with.
const prelude = `set -eu
# remote NAME SCRIPT: make a remote with the files that SCRIPT makes. It is pushed from src/NAME.
remote() {
	git init -q --bare "remotes/$1.git"
	git init -q "src/$1"
	git -C "src/$1" remote add origin "file://$PWD/remotes/$1.git"
	advance "$@"
}
# advance NAME SCRIPT: push a commit to its main.
advance() { (cd "src/$1"; eval "${2:-echo old > a}"; git add -Af; git commit -qm work; git push -qu origin main); }
# on NAME ARGS: run git in the remote.
on() { name=$1; shift; git -C "remotes/$name.git" "$@"; }
`

func newWorld(t *testing.T, setup string) world {
	testutil.Need(t, "git")
	dir, err := filepath.EvalSymlinks(t.TempDir())
	pt.Must(t, err)
	w := world{t, dir}
	w.shell(setup)
	return w
}

func (w world) path(name string) string { return filepath.Join(w.dir, name) }

func (w world) shell(script string) string {
	w.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command("sh", "-c", prelude+script)
	cmd.Dir, cmd.Stderr = w.dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		w.Fatalf("%s\n%v\n%s%s", script, err, out, &stderr)
	}
	return string(out)
}

// prints checks the words that a script prints.
func (w world) prints(script, want string) {
	w.Helper()
	if got := strings.Join(strings.Fields(w.shell(script)), " "); got != want {
		w.Errorf("%s\n got %s\nwant %s", script, got, want)
	}
}

// spec takes some steps to the remotes with these names, which spaces separate.
func (w world) spec(names string, steps ...Step) *Spec {
	var list strings.Builder
	for name := range strings.FieldsSeq(names) {
		list.WriteString("file://" + w.path("remotes/"+name+".git\n"))
	}
	listed, err := roster.ParseList(list.String(), "")
	pt.Must(w, err)
	chosen, err := roster.Choose(w.Context(), w.forges(), roster.Sources{Listed: listed})
	pt.Must(w, err)
	return &Spec{Roster: *chosen, Dir: w.dir, Steps: steps, Workers: 2, Connections: 4}
}

func (w world) commands(lines ...string) Step {
	step, err := Commands(lines, w.dir)
	pt.Must(w, err)
	return step
}

func (w world) rename() Step {
	step, err := Replacement(replace.Options{Pattern: "old", With: "new"})
	pt.Must(w, err)
	return step
}

func (w world) template(dir string) Step {
	step, err := Template(w.path(dir), false, plan.Limits{})
	pt.Must(w, err)
	return step
}

func (s *Spec) pushing(branch string) *Spec {
	s.Publication = &Publication{Branch: branch, Message: "Change"}
	return s
}

func (s *Spec) verifying(command string) *Spec {
	s.Verifier = proc.NewVerifier(command, 0, s.Workers)
	return s
}

type work interface {
	Tasks(Services) (scheduler.Tasks, scheduler.Work)
}

func (w world) forges() *forge.Set {
	forges, err := forge.New(forge.Config{}, nil)
	if err != nil {
		w.Error(err)
	}
	return forges
}

func (w world) do(spec *Spec, todo work) *report.Report {
	tasks, step := todo.Tasks(Services{Forges: w.forges(), Enter: func(_, _, _ string) func() { return func() {} }})
	r := &report.Report{Summary: report.NewSummary("run")}
	collect := func(t *scheduler.Task) error {
		whole, err := t.Whole()
		if err == nil {
			r.Results = append(r.Results, new(*whole))
		}
		return err
	}
	if err := scheduler.Run(w.Context(), tasks, step, scheduler.Options{MaxRoots: spec.MaxRoots()}, scheduler.Output{Emit: collect}, r.Summary); err != nil {
		w.Error(err)
	}
	return r
}

func (w world) run(workspace string, spec *Spec) *report.Report {
	m, err := NewMigration(w.Context(), spec, nil, w.path(workspace), nil)
	pt.Must(w, err)
	return w.do(spec, m)
}

func (w world) publish(workspace string, spec *Spec, reports ...*report.Report) *report.Report {
	reviewed, err := FromReports(w.Context(), spec, w.path(workspace), reports)
	pt.Must(w, err)
	return w.do(spec, reviewed)
}

func verdict(result *report.Result) string {
	if result.Error != nil {
		return string(result.Error.Code)
	}
	return string(result.Status)
}

// expect checks that each result has the error code, or else the status, that is its word of want.
func (w world) expect(r *report.Report, want string) []*report.Result {
	w.Helper()
	var got, details []string
	for _, result := range r.Results {
		detail, more := result.Detail()
		got, details = append(got, verdict(result)), append(details, detail+"\n"+more)
	}
	if strings.Join(got, " ") != want {
		w.Fatalf("got %v, want %s\n%s", got, want, strings.Join(details, "\n"))
	}
	return r.Results
}

// says checks what a result tells people.
func (w world) says(result *report.Result, want string) {
	w.Helper()
	if detail, more := result.Detail(); !strings.Contains(detail+more, want) {
		w.Errorf("%s says %q, want %q in it", result.Root, detail+more, want)
	}
}

// pushed checks that api's branch is one commit on main, which makes these changes.
func (w world) pushed(changes string) {
	w.Helper()
	w.prints(`on api log --format= --name-status --no-renames main..change; on api rev-list --count main..change`, changes+" 1")
}

// asShown checks that a result's diff, applied to what git stores for api's base, gives its commit.
func (w world) asShown(result *report.Result) {
	w.Helper()
	pt.Must(w, os.WriteFile(w.path("shown.diff"), []byte(result.Diff), 0o666))
	w.shell(`export GIT_DIR=remotes/api.git GIT_INDEX_FILE=$PWD/shown.index
		git read-tree ` + result.BaseCommit + `; git apply --cached --whitespace=nowarn -p2 shown.diff
		git diff-index --cached --exit-code --raw ` + result.Commit + `; test $(git rev-parse ` + result.Commit + `^) = ` + result.BaseCommit)
}
