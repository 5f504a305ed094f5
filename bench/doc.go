// Bench measures wvbatch beside its peers, and judges the ratios against the
// project's targets. Run it inside the repository:
//
//	go run ./bench
//
// docs/benchmarks.md has the figures and the method. trials.go lists what is
// measured, and trial.go how. A missed target is printed, and fails nothing.
//
// The peers need git, Node.js 20 with npm, Chromium, bash, xargs, grep, GNU sed, sync and
// taskset. The filesystem rows need root on Linux, and mkfs for ext4, xfs and btrfs. The
// Gitea rows need gitea and multi-gitter on PATH.
//
// # Rows
//
//	plan/                parse, validate and fingerprint, against JavaScript, jsontext, sonic and bare SHA-256
//	check/, apply/       the commands, against git and JavaScript
//	filesystem/          apply on loop devices, where a sync passes through two filesystems
//	replace/             plan replace and apply, against grep and sed
//	fleet/               run, against a loop that clones, changes, commits and pushes
//	forge/               run --pull-request, against multi-gitter
//	review/              review, until Chromium has drawn the first diffs
//	start-up/            --version, against a minimal Go program with and without sonic
//	sonic/, sha256/      those two, against the standard library
//	stream/, workers/    two cores against one, and 2 to 16 workers against 1
//	phase/               the library's steps, one after another
//	scale/               ten times the input against the input
//	memory/, refuse/     peak memory on huge input, and on piped input past a limit
//
// # Inputs
//
//	real-N, real-all     one plan for the first N Go files that hold the word, or for all
//	extensions           500 files with non-ASCII paths, and extensions on every object
//	shuffled, indented   real-500 with its members in a random order, or over many lines
//	creates              500 real files as creates, so full of escaped text
//	many-plans, roots    many plans for 8 real files each, in one root or in their own
//	go-tree              every Go file, with or without the word
//	small-plans-N        N plans, each for 2 files with 8 edits
//	operations-N         N files with one edit
//	edits-N, roots-N     one line with N edits, and N roots with 2 files
//	huge-plan            over 1 GiB in 100,000 operations
//
// # What is checked
//
// All contenders must give the same fingerprints. A report must count every operation and
// edit. After a check the tree is unchanged, and after an apply each file has the bytes
// that the benchmark's own rename gives. Each remote must have one new commit with exactly
// the expected files, and no process may leave anything in its TMPDIR.
//
// # Keeping it fair
//
// Node's speed differs much between processes, so three warmed-up ones share its samples.
// It may use other cores for its collector, while Go pays for its own on one. A plan row
// repeats its work for at least 40 ms a sample.
//
// The JavaScript refuses no repeated names, bad Unicode or unsafe numbers, and checks no
// limits or evidence. Its applier has no lock, journal or backup. One of its fingerprints
// calls the npm package canonicalize, as most programs would. The other is written for
// this schema, and is the harder one to beat. The same code writes
// testdata/fingerprints.jsonl, with "node bench/js/fixtures/generate.js".
//
// Used trees are deleted only after the last sample, because ext4 without a journal is slow
// to make files for some seconds after a deletion. git runs without user settings, the
// other tools in the C locale, and xargs with a process for each core. No row has a secret
// in its environment, which would cost one more search of each new file.
//
// A row for a lesser processor switches instructions off with GODEBUG. That takes its code
// path, but not its caches or clock. Peak memory is measured through a small launcher,
// because Linux begins a child's peak at the size of its parent.
package main
