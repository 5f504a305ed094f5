package main

import (
	"context"
	"errors"
	"io"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"wvbatch/internal/input"
	"wvbatch/internal/report"
	"wvbatch/internal/scheduler"
	"wvbatch/plan"
	"wvbatch/validate"
)

// limitFlags are --limits and --limit.
type limitFlags struct {
	preset    string
	overrides []string
}

func (f *limitFlags) register(cmd *cobra.Command) {
	choiceFlag(cmd, &f.preset, "limits", "the limits to start from", "default", "reference")
	cmd.Flags().StringArrayVar(&f.overrides, "limit", nil, "set one limit, as `NAME=VALUE`, such as record-bytes=8GiB; wvbatch catalog lists them")
}

func (f *limitFlags) limits() (limits plan.Limits, err error) {
	if f.preset == "reference" {
		limits = plan.ReferenceLimits()
	}
	all := plan.AllLimits()
	for _, override := range f.overrides {
		name, text, _ := strings.Cut(override, "=")
		i := slices.IndexFunc(all, func(limit plan.Limit) bool { return limit.String() == name })
		if i < 0 {
			return limits, usageErrorf("--limit %q: there is no such limit; use NAME=VALUE with one of %v", override, all)
		}
		value, err := strconv.ParseInt(text, 10, 64)
		size, sizeErr := humanize.ParseBytes(text)
		isSizeWithUnit := err != nil && sizeErr == nil && strings.HasSuffix(name, "-bytes")
		if isSizeWithUnit {
			value = int64(min(size, 1<<62))
			err = nil
		}
		if err != nil {
			return limits, usageErrorf("--limit %q: the value must be a whole number, or for bytes a size such as 64MiB", override)
		}
		if err := limits.Set(all[i], value); err != nil {
			return limits, usageErrorf("--limit %q: %v", override, err)
		}
	}
	return limits, nil
}

var errEmptyRoot = usageErrorf("--root is empty; name a directory, or leave the flag out for the current one")

// runFlags are those of every command that reports results.
type runFlags struct {
	root     string
	json     bool
	workers  int
	failFast bool
}

func (f *runFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.root, "root", ".", "the `DIR` to work in, and in which other roots are resolved")
	_ = cmd.MarkFlagDirname("root") // fails only for a flag that is not there
	flags.BoolVar(&f.json, "json", false, "write the report as JSON Lines")
	flags.IntVar(&f.workers, "workers", 0, "work on `N` records or files at once (default: one for each processor)")
	flags.BoolVar(&f.failFast, "fail-fast", false, "take one record at a time, and skip all after the first failure")
}

func (f *runFlags) check(cmd *cobra.Command) error {
	if f.root == "" {
		return errEmptyRoot
	}
	if !cmd.Flags().Changed("workers") {
		f.workers = runtime.GOMAXPROCS(0)
	}
	if f.workers < 1 {
		return usageErrorf("--workers must be 1 or more, not %d", f.workers)
	}
	f.workers = min(f.workers, 1024)
	return nil
}

// streamFlags are those of every command that reports on a stream of records.
type streamFlags struct {
	runFlags
	limitFlags
	profile string
	shard   string
	files   bool
}

func (f *streamFlags) register(cmd *cobra.Command) {
	f.runFlags.register(cmd)
	f.limitFlags.register(cmd)
	var profiles []string
	for _, profile := range validate.Profiles() {
		profiles = append(profiles, string(profile))
	}
	f.profile = string(validate.Executor)
	optionalChoiceFlag(cmd, &f.profile, "profile", "the evidence that a plan must carry", profiles...)
	cmd.Flags().StringVar(&f.shard, "shard", "", "take only part `K/N` of the roots, counted from 1")
	cmd.Flags().BoolVar(&f.files, "files", false, "list the paths that each plan changes, with their modes and links")
}

// streamRun is a run over records, as the command line describes it.
type streamRun struct {
	records scheduler.Records
	options scheduler.Options
}

func (f *streamFlags) newRun(cmd *cobra.Command, args []string) (r streamRun, err error) {
	if err := f.check(cmd); err != nil {
		return r, err
	}
	r.options.FailFast = f.failFast
	r.options.Shard, err = shardFlag(cmd, f.shard)
	if err != nil {
		return r, err
	}
	r.records = scheduler.Records{Workers: f.workers, Base: f.root, Validate: validate.Options{Profile: validate.Profile(f.profile)}}
	r.records.Validate.Limits, err = f.limits()
	if err != nil {
		return r, err
	}
	r.records.Inputs, err = recordInputs(cmd, args)
	return r, err
}

// recordInputs returns the inputs that the arguments name, if they can be opened.
func recordInputs(cmd *cobra.Command, names []string) ([]scheduler.Input, error) {
	if len(names) == 0 {
		if stdinIsTerminal() {
			return nil, usageErrorf("no input: name a file of plans, or pipe them in; see %s --help", cmd.CommandPath())
		}
		names = []string{input.Stdin}
	}
	inputs := make([]scheduler.Input, len(names))
	for i, name := range names {
		if err := input.Check(name); errors.Is(err, syscall.EISDIR) {
			return nil, usageErrorf("the input %q is a directory; name the files that hold the plans, and the directory with --root", name)
		} else if err != nil {
			return nil, usageErrorf("the input cannot be opened: %w", err)
		}
		inputs[i] = scheduler.Input{Name: name, Open: func(ctx context.Context) (io.ReadCloser, error) { return input.OpenFile(ctx, name) }}
	}
	return inputs, nil
}

func stdinIsTerminal() bool { return term.IsTerminal(int(os.Stdin.Fd())) }

// choice is a flag that takes one of a few words.
type choice struct {
	value *string
	words []string
}

// choiceFlag adds such a flag. The first word is the default.
func choiceFlag(cmd *cobra.Command, value *string, name, usage string, words ...string) {
	*value = words[0]
	optionalChoiceFlag(cmd, value, name, usage, words...)
}

// optionalChoiceFlag is like choiceFlag, but leaves the default as it is.
func optionalChoiceFlag(cmd *cobra.Command, value *string, name, usage string, words ...string) {
	cmd.Flags().Var(choice{value, words}, name, usage)
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)) // the flag was just added
}

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return strings.Join(c.words, "|") }

func (c choice) Set(word string) error {
	if !slices.Contains(c.words, word) {
		return usageErrorf("it must be one of %s", strings.Join(c.words, ", "))
	}
	*c.value = word
	return nil
}

// shardFlag returns nil without --shard.
func shardFlag(cmd *cobra.Command, value string) (*report.Shard, error) {
	if !cmd.Flags().Changed("shard") {
		return nil, nil
	}
	shard, err := report.ParseShard(value)
	if err != nil {
		return nil, usageErrorf("--shard: %v", err)
	}
	return shard, nil
}

// readReports reads the reports that [reportNames] gives, without their diffs and
// lists of files.
func readReports(cmd *cobra.Command, args []string, missing string) ([]*report.Report, error) {
	names, err := reportNames(cmd, args, missing)
	if err != nil {
		return nil, err
	}
	return report.SkimFiles(names, cmd.InOrStdin())
}

// reportNames returns the arguments, or else the name of standard input. missing is
// the complaint if that is a terminal.
func reportNames(cmd *cobra.Command, args []string, missing string) ([]string, error) {
	if len(args) > 0 {
		return args, nil
	}
	if stdinIsTerminal() {
		return nil, usageErrorf("%s; see %s --help", missing, cmd.CommandPath())
	}
	return []string{input.Stdin}, nil
}
