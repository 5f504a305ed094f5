package main

// The rows of wvbatch run: from remotes to pushed branches.

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"wvbatch/bench/internal/figures"
	"wvbatch/bench/internal/workload"
)

var fleetLines = []figures.Line{
	{ID: "fleet/exec", Work: "Run a command in 24 remotes of 440 files, and push"},
	{ID: "fleet/corrected", Work: "The same, after the command is corrected"},
	{ID: "fleet/literal", Work: "Find and replace a word in them, and push"},
	{ID: "fleet/again", Work: "The same again, when nothing has moved"},
	{ID: "fleet/plans", Work: "Apply ready-made plans to them, and push"},
	{ID: "fleet/far/exec", Work: "Run the command, with 50 ms of delay on each request"},
	{ID: "fleet/far/corrected", Work: "The same, after the command is corrected"},
	{ID: "fleet/far/again", Work: "Replace again with that delay, when nothing has moved"},
	{ID: "forge/first", Work: "Open pull requests for 10 such remotes on Gitea"},
	{ID: "forge/corrected", Work: "Update them, after the script is corrected"},
}

var fleetMemoryLines = []figures.Line{
	{ID: "fleet/scale/memory-few", Work: "`run` on 200 remotes"},
	{ID: "fleet/scale/memory", Work: "`run` on 2,000 remotes"},
	{ID: "fleet/large-file/literal", Work: "`run --literal` for one line of a 200 MB file"},
	{ID: "fleet/large-file/exec", Work: "`run --exec` for the same"},
}

const (
	fleetSection = "From remotes to pushed branches"
	plansFlags   = `--plans plans.json`
	literalFlags = `--literal ` + workload.OldWord + ` --word --with ` + workload.NewWord
	// wrongWord is what a command writes before it is corrected.
	wrongWord = "mistake"
	// connections is wvbatch's default.
	connections = 8
)

// sedTo changes the files that have the word, and need not search for them.
func sedTo(word string) string {
	return `sed -i "s/\b` + workload.OldWord + `\b/` + word + `/g" $(cat "$STAGED/changed/$WVBATCH_ROOT")`
}

func execFlags(word string) string { return `--exec '` + sedTo(word) + `'` }

// A push is a way to bring the change to the branch of each remote. In its scripts, $0 is wvbatch.
type push struct {
	label, script string
	// earlier runs before each sample, and is not timed.
	earlier string
	// says is a word that the script prints for each remote.
	says string
}

func runScript(flags string) string {
	// The limit fails a run whose descriptors grow with the list.
	return `ulimit -n 256; exec "$0" run --repos "$LIST" --root work --branch change --message Change --push ` + flags
}

var (
	firstExec    = push{label: "wvbatch run --exec --push", script: runScript(execFlags(workload.NewWord)), says: "created"}
	firstLiteral = push{label: "wvbatch run --literal --push", script: runScript(literalFlags), says: "created"}
	firstPlans   = push{label: "wvbatch run --plans --push", script: runScript(plansFlags), says: "created"}

	correctedExec = push{label: "the same, corrected", script: firstExec.script, earlier: runScript(execFlags(wrongWord)), says: "updated"}
	literalAgain  = push{label: "the same again", script: firstLiteral.script, earlier: firstLiteral.script, says: "untouched"}
)

func shellLoop(atOnce int, name, change string) push {
	return push{label: fmt.Sprintf("clone, %s, commit and push under xargs -P%d", name, atOnce), script: fmt.Sprintf(
		`xargs -P%d -I{} sh -ec 'url={}; export WVBATCH_ROOT=${url##*/}; git clone -q --depth 1 "$url" work/$WVBATCH_ROOT; cd work/$WVBATCH_ROOT; `+
			`eval "$0"; git add -A; git commit -qm Change; git push -q origin HEAD:change' '%s' < "$LIST"`, atOnce, change)}
}

func fleetTrials(in inputs) []trial {
	near := realRemotes("remotes", max(in.of(24), 2))
	far := near
	far.delay = 50 * time.Millisecond
	loop := near.contender(shellLoop(cores, "sed", sedTo(workload.NewWord)))
	patchLoop := near.contender(shellLoop(cores, "git apply", `git apply --whitespace=nowarn "$STAGED/patches/$WVBATCH_ROOT.patch"`))
	farLoop := far.contender(shellLoop(connections, "sed", sedTo(workload.NewWord)))

	discarding := func(count int) *contender {
		label := fmt.Sprintf("run --discard, %s remotes", humanize.Comma(int64(count)))
		return smallRemotes(count).contender(push{label: label, script: runScript(plansFlags + " --discard")})
	}
	few, many := discarding(in.of(200)), discarding(10*in.of(200))
	large := largeRemote(in.of(200_000_000))
	return []trial{
		{"fleet", fleetSection, slow, []row{
			cost("exec", near.contender(firstExec), loop, 0.9),
			cost("corrected", near.contender(correctedExec), loop, 0.5),
			cost("literal", near.contender(firstLiteral), loop, 0.8),
			cost("again", near.contender(literalAgain), loop, 0.15),
			cost("plans", near.contender(firstPlans), patchLoop, 0.5),
		}},
		{"fleet/far", fleetSection, slower, []row{
			cost("exec", far.contender(firstExec), farLoop, noTarget),
			cost("corrected", far.contender(correctedExec), farLoop, noTarget),
			cost("again", far.contender(literalAgain), farLoop, noTarget),
		}},
		{"fleet/scale", fleetSection, once, []row{
			cost("time", many, few, 12), memory("memory-few", few, noTarget), memory("memory", many, 128*mib),
		}},
		{"fleet/large-file", fleetSection, once, []row{
			memory("literal", large.contender(firstLiteral), 600*mib), memory("exec", large.contender(firstExec), 600*mib),
		}},
	}
}

// contender takes each sample on remotes that have no branch yet.
func (r remotes) contender(way push) *contender {
	return &contender{way.label, r.input, func(ctx context.Context, l *lab, in *staged) (sampler, error) {
		if err := need("sh", "xargs", "sed"); err != nil {
			return nil, err
		}
		program, err := l.build(ctx, wvbatchPackage)
		if err == nil {
			err = r.create(ctx, l, in)
		}
		if err == nil && strings.Contains(way.script, "patches/") {
			err = l.writePatches(ctx, in)
		}
		return func() (sample, error) {
			list, stop, err := r.serve(l, in)
			if err != nil {
				return sample{}, err
			}
			defer stop()
			s, err := way.take(ctx, l, in, program, "LIST="+list)
			if err == nil {
				err = checkPushed(ctx, l, in, "change")
			}
			return s, errors.Join(err, forgetPushes(in), os.RemoveAll(filepath.Join(in.dir, "work")))
		}, err
	}}
}

func (way push) take(ctx context.Context, l *lab, in *staged, program string, env ...string) (sample, error) {
	run := func(script string) (sample, error) {
		return l.measure(ctx, process{dir: in.dir, args: []string{"sh", "-c", script, program}, env: append(append(env, "STAGED="+in.dir), gitIdentity...)})
	}
	if way.earlier != "" {
		if _, err := run(way.earlier); err != nil {
			return sample{}, err
		}
	}
	if err := errors.Join(in.forge.settle(), syncDisks(ctx)); err != nil {
		return sample{}, err
	}
	s, err := run(way.script)
	if err != nil {
		return s, err
	}
	if left, _ := filepath.Glob(filepath.Join(in.dir, "work", "repo*")); strings.Contains(way.script, "--discard") && len(left) > 0 {
		return s, fmt.Errorf("--discard left %s", left[0])
	}
	printed, err := os.ReadFile(l.stdoutFile())
	if err == nil && way.says != "" && strings.Count(string(printed), " "+way.says) != in.Records {
		err = fmt.Errorf("not each remote is %s in %.400q", way.says, printed)
	}
	return s, err
}
