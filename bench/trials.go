package main

// What is measured, and every target.

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/bytedance/sonic"
	"github.com/dustin/go-humanize"
	"golang.org/x/sys/cpu"

	"wvbatch/bench/internal/figures"
	"wvbatch/bench/internal/workload"
	"wvbatch/internal/digest"
	"wvbatch/plan"
)

// How many samples a trial takes, by the cost of one.
const (
	quick  = 9
	slow   = 5
	slower = 3
	once   = 1
)

const noTarget = 0

func speedup(id string, subject, peer *contender, atLeast float64) row {
	return row{id: id, measure: figures.Speedup, subject: subject, peer: peer, target: atLeast}
}

func cost(id string, subject, peer *contender, atMost float64) row {
	return row{id: id, measure: figures.Cost, subject: subject, peer: peer, target: atMost}
}

func memory(id string, subject *contender, atMost float64) row {
	return row{id: id, measure: figures.Memory, subject: subject, target: atMost}
}

var (
	validateCommand = command{verb: "validate"}
	checkCommand    = command{verb: "check"}
	applyCommand    = command{verb: "apply"}
	noSyncCommand   = command{verb: "apply", flags: []string{"--sync", "none"}}
)

const (
	durableLabel = "wvbatch apply, durable"
	noSyncLabel  = "wvbatch apply --sync none"
)

// allTrials puts the costly trials last, where -within cuts them off.
func allTrials(s size) []trial {
	in := newInputs(s)
	return slices.Concat(
		planTrials(in), checkTrials(in), treeTrials(in), startUpTrials(), fleetTrials(in), forgeTrials(in), reviewTrials(in), filesystemTrials(in),
		dependencyTrials(), streamTrials(in), phaseTrials(in), workerTrials(in), scalingTrials(in), memoryTrials(in), refusalTrials(in),
	)
}

func planTrials(in inputs) []trial {
	extensions := &input{name: "extensions", workload: func(*workload.Corpus) workload.Workload {
		w := workload.OnePlan(workload.NonASCII(500))
		w.Extensions = true
		return w
	}}
	creates := &input{name: "creates", workload: func(c *workload.Corpus) workload.Workload { return workload.OnePlan(c.Creates(500)) }}

	manyPlans := groupsOfEight("many-plans", in.of(300), workload.Stream)
	targets := map[*input]float64{in.real500: 15, manyPlans: 15, extensions: 8}

	var trials []trial
	for _, plans := range []*input{
		in.real1, in.real10, in.real64, in.real500, in.realAll, extensions, respelled("shuffled", workload.Shuffled),
		respelled("indented", workload.Indented), creates, manyPlans,
	} {
		ours := libraryPlans(plans)
		rows := []row{
			speedup("js", ours, jsPlans(plans, "JavaScript with npm canonicalize", fingerprintLibrary), max(targets[plans], 6)),
			speedup("js-by-hand", ours, jsPlans(plans, "JavaScript written by hand", fingerprintByHand), noTarget),
			speedup("js-validate", ours, jsPlans(plans, "JavaScript, no fingerprint", validateOnly), 2),
			speedup("jsontext", ours, jsontextPlans(plans), noTarget),
			speedup("sha256", ours, hashAlone(plans), noTarget),
		}
		if plans == in.real500 {
			rows[3].target = 3.5
			rows = append(rows, speedup("sonic", ours, sonicStructs(plans), noTarget))
		}
		trials = append(trials, trial{"plan/" + plans.name, "Parse + validate + fingerprint, one core", quick, rows})
	}
	return trials
}

func streamTrials(in inputs) []trial {
	twoCores := func(id string, plans *input) trial {
		on := func(count int, label string) *contender {
			n := strconv.Itoa(count)
			if cores < count {
				return unable(label, "this machine has one core")
			}
			return command{verb: "validate", flags: []string{"--workers", n}, env: []string{"GOMAXPROCS=" + n}}.on(plans, label)
		}
		return trial{id, "A stream of many plans", slow, []row{speedup("", on(2, "validate, two cores"), on(1, "one core"), 1.7)}}
	}
	return []trial{
		twoCores("stream/real", groupsOfEight("real-plans", in.of(4000), workload.Stream)),
		twoCores("stream/small", smallPlans(in.of(30_000))),
	}
}

func checkTrials(in inputs) []trial {
	const withSHA, withoutSHA = 0.3, 0.6
	git := gitCheck(in.realAll, false)
	target := withoutSHA
	_, hasSHA := digest.Path()
	if hasSHA {
		target = withSHA
	}
	// forced takes the hashing path of a lesser processor, by switching instructions off.
	forced := func(id, label, off string, able bool, target float64) row {
		ours := command{verb: "check", env: []string{"GODEBUG=" + off}}.on(in.realAll, "wvbatch check, "+label)
		if !able {
			ours = unable(ours.label, "this processor lacks the instructions")
		}
		return row{id: id, measure: figures.Cost, subject: ours, peer: git, target: target, optional: true}
	}
	const noSHA, noAVX512 = "cpu.sha=off,cpu.sha2=off", "cpu.avx512f=off"
	return []trial{{"check/real-all", "Checking", slow, []row{
		cost("git", checkCommand.on(in.realAll, "wvbatch check"), git, target),
		cost("one-core", command{verb: "check", pinned: true}.on(in.realAll, "wvbatch check, one core"), gitCheck(in.realAll, true), noTarget),
		forced("sha", "SHA instructions without AVX-512", noAVX512, hasSHA, noTarget),
		forced("avx512", "AVX-512 without SHA instructions", noSHA, cpu.X86.HasAVX512F, withoutSHA),
		forced("avx2", "AVX2 without SHA instructions", noSHA+","+noAVX512, cpu.X86.HasAVX2, withoutSHA),
		forced("plain", "none of these instructions", noSHA+","+noAVX512+",cpu.avx2=off", true, noTarget),
	}}}
}

func filesystemTrials(in inputs) []trial {
	on := func(f *filesystem, base *input, peer func(*input) *contender, target float64) trial {
		tree := &input{name: base.name + "-" + f.name, base: base, filesystem: f}
		r := cost("", applyCommand.on(tree, durableLabel), peer(tree), target)
		r.optional = true
		return trial{"filesystem/" + f.name + "/" + base.name, "Filesystems, on loop devices", slower, []row{r}}
	}
	trials := []trial{
		on(ext4, in.realAll, gitApply, 0.95), on(xfs, in.realAll, gitApply, 0.95),
		on(btrfs, in.realAll, gitApply, 1.3), on(overlayfs, in.realAll, gitApply, 0.95),
	}
	for _, f := range []*filesystem{ext4, xfs, btrfs, overlayfs} {
		trials = append(trials, on(f, in.roots, xargsGitApply, noTarget))
	}
	return trials
}

func treeTrials(in inputs) []trial {
	const section = "Applying"
	var trials []trial
	for _, tree := range []*input{in.real1, in.real10, in.real64, in.real500, in.realAll} {
		ours := applyCommand.on(tree, durableLabel)
		git := gitApply(tree)
		rows := []row{
			cost("git", ours, git, noTarget),
			cost("js", ours, jsApply(tree), noTarget),
			cost("nosync", noSyncCommand.on(tree, noSyncLabel), git, noTarget),
		}
		switch tree {
		case in.realAll:
			rows[0].target = 0.6
		case in.real10:
			rows[2].target = 2.5
		}
		trials = append(trials, trial{"apply/" + tree.name, section, slow, rows})
	}

	roots := in.roots
	xargs := xargsGitApply(roots)
	// Here the search is part of the work, so the files without a match are there too.
	goTree := &input{name: "go-tree", workload: func(c *workload.Corpus) workload.Workload { return workload.OnePlan(slices.Values(c.All)) }}
	return append(trials,
		trial{"apply/roots", section, slow, []row{
			cost("git", applyCommand.on(roots, durableLabel), xargs, 0.9),
			cost("nosync", noSyncCommand.on(roots, noSyncLabel), xargs, 0.65),
		}},
		trial{"replace", section, slower, []row{cost("sed", planReplace(goTree), grepSed(goTree), 0.8)}},
	)
}

func phaseTrials(in inputs) []trial {
	ours := libraryPhases(in.realAll)
	phase := func(id, phase string) row { return row{id: id, measure: figures.Time, subject: ours, phase: phase} }
	return []trial{{"phase", "Time per phase, on real-all", slower, []row{
		phase("validate", phaseValidate), phase("dry-run", phaseDryRun), phase("prepare", phasePrepare), phase("commit", phaseCommit),
	}}}
}

func workerTrials(in inputs) []trial {
	sweep := func(verb string, tree *input) trial {
		with := func(workers string) *contender {
			return command{verb: verb, flags: []string{"--workers", workers}}.on(tree, verb+" --workers "+workers)
		}
		one := with("1")
		var rows []row
		for _, workers := range []string{"2", "4", "8", "16"} {
			rows = append(rows, speedup(workers, with(workers), one, noTarget))
		}
		return trial{"workers/" + verb + "/" + tree.name, "Workers", slower, rows}
	}
	return []trial{sweep("check", in.realAll), sweep("apply", in.real500)}
}

func scalingTrials(in inputs) []trial {
	tenfold := func(c command, what string, count int, makeInput func(int) *input) trial {
		with := func(count int) *contender {
			return c.on(makeInput(count), fmt.Sprintf("%s, %s %s", c.verb, humanize.Comma(int64(count)), what))
		}
		count = in.of(count)
		return trial{"scale/" + what + "/" + c.verb, "Ten times the work", slower, []row{cost("", with(10*count), with(count), 12)}}
	}
	return []trial{
		tenfold(validateCommand, "operations", 20_000, manyOperations),
		tenfold(applyCommand, "operations", 500, manyOperations),
		tenfold(applyCommand, "edits", 50_000, manyEdits),
		tenfold(applyCommand, "roots", 50, manyRoots),
		tenfold(validateCommand, "records", 5000, smallPlans),
	}
}

func memoryTrials(in inputs) []trial {
	const section = "Peak memory"
	huge := madeUp("huge-plan", workload.Bulky(in.of(100_000), in.of(gib)))
	fromFileAndPipe := func(verb string, target float64) trial {
		return trial{"memory/huge-plan/" + verb, section, once, []row{
			memory("file", command{verb: verb}.on(huge, verb+", from a file"), target),
			memory("pipe", command{verb: verb, piped: true}.on(huge, verb+", from a pipe"), target),
		}}
	}
	return []trial{
		{"memory/stream", section, once, []row{
			memory("", validateCommand.on(smallPlans(in.of(gib)/smallPlanBytes+1), "validate, small plans"), 64*mib),
		}},
		fromFileAndPipe("validate", 256*mib),
		fromFileAndPipe("apply", 512*mib),
	}
}

func refusalTrials(in inputs) []trial {
	var defaults plan.Limits
	standard := in.bytes(defaults.Get(plan.MaxRecordBytes))
	lowered := in.bytes(256 * mib)
	text := func(bytes int64) string { return humanize.IBytes(uint64(bytes)) }
	return []trial{{"refuse", "Input past a limit", once, []row{
		memory("size", refusal(text(2*lowered)+" record, limit "+text(lowered), "record-bytes", lowered,
			func() (io.Reader, error) { return oversize(2 * lowered), nil }), noTarget),
		memory("depth", refusal(text(lowered)+" of nested arrays", "-depth", standard,
			func() (io.Reader, error) { return overdeep(lowered), nil }), noTarget),
		memory("gzip-bomb", refusal("gzip of a "+text(standard)+" record, limit "+text(lowered), "record-bytes", lowered,
			func() (io.Reader, error) { return gzipBomb(standard) }), noTarget),
		memory("endless-line", refusal("a line that never ends, limit "+text(standard), "record-bytes", standard,
			func() (io.Reader, error) { return endlessLine(), nil }), noTarget),
	}}}
}

func startUpTrials() []trial {
	const printed = `{"Status":"valid"}`
	ours := startUp("wvbatch --version", wvbatchPackage, "wvbatch", "--version")
	return []trial{{"start-up", "Start-up", 3 * quick, []row{
		cost("go", ours, startUp("a minimal Go program", "bench/internal/startup/std", printed), noTarget),
		// sonic's initialisation is the part that wvbatch cannot put off. The
		// target is the ratio of the first release, which later features must not raise.
		cost("floor", ours, startUp("a minimal Go program with sonic", "bench/internal/startup/sonic", printed), 1.35),
	}}}
}

func dependencyTrials() []trial {
	const section, std = "Against the standard library", "encoding/json"
	standard := hashing("crypto/sha256", oneByOne(sha256.Sum256))
	return []trial{
		{"sonic", section, quick, []row{
			speedup("encode-report", encodingReport("sonic", sonic.Marshal), encodingReport(std, json.Marshal), noTarget),
			speedup("read-lsp", readingLSP("sonic", sonic.Unmarshal), readingLSP(std, json.Unmarshal), noTarget),
		}},
		{"sha256", section, quick, []row{
			speedup("single", hashing("one file at a time", oneByOne(digest.Sum)), standard, noTarget),
			speedup("lanes", hashing("many files at once", inLanes), standard, noTarget),
		}},
	}
}
