package main

import (
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"wvbatch/internal/fleet"
	"wvbatch/internal/fleet/roster"
	"wvbatch/internal/fleet/specfile"
)

// migrationFlags are the settings of a migration. Each is defined once, in keys, and so
// is both a flag of the commands that offer it and a key of the migration file.
type migrationFlags struct {
	keys *cobra.Command
	// groups has the names of the keys that commands offer together.
	groups map[flagGroup][]string

	// cmd is the command that runs, and typed are its flags in the order of the command line.
	cmd      *cobra.Command
	typed    []specfile.Setting
	fileName string
	file     *specfile.File // nil without --file
	// lines has the line of each key that the file has set.
	lines map[string]int

	runFlags
	limitFlags
	forge  forgeFlags
	verify verifyFlags

	spec        fleet.Spec
	publication fleet.Publication
	sources     roster.Sources

	repos, shard, approved, bodyFile, mergeMethod string
	retry                                         []string
	maxOpen                                       int
	diff                                          bool

	notices notices
}

type flagGroup int

const (
	choosingFlags flagGroup = iota
	recipeFlags
	verifyingFlags
	runningFlags
	workingFlags
	publishingFlags
	proposingFlags
	mergingFlags
)

func newMigrationFlags() *migrationFlags {
	m := &migrationFlags{keys: new(cobra.Command), groups: map[flagGroup][]string{}, lines: map[string]int{}}
	flags := m.keys.Flags()
	flags.SortFlags = false
	defined := 0
	for group, define := range []func(*pflag.FlagSet){
		choosingFlags: m.defineChoosing, recipeFlags: m.defineRecipe, verifyingFlags: m.defineVerifying, runningFlags: m.defineRunning,
		workingFlags: m.defineWorking, publishingFlags: m.definePublishing, proposingFlags: m.defineProposing, mergingFlags: m.defineMerging,
	} {
		define(flags)
		names := namesOf(flags)
		m.groups[flagGroup(group)] = names[defined:]
		defined = len(names)
	}
	specfile.Mark(flags, specfile.Path, "repos", "retry", "root", "logs", "approved", "body-file")
	specfile.Mark(flags, specfile.Narrows, "topic", "only")
	specfile.Mark(flags, specfile.Text, "message", "label")
	specfile.Mark(flags, specfile.Command, "if", "verify")
	return m
}

func namesOf(flags *pflag.FlagSet) (names []string) {
	flags.VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	return names
}

func (m *migrationFlags) defineChoosing(flags *pflag.FlagSet) {
	flags.StringVar(&m.repos, "repos", "", "take the remotes in this `FILE`, each with an optional base and KEY=VALUE pairs; - for standard input")
	flags.StringSliceVar(&m.sources.Owners, "org", nil, "take the repositories of the organisation, user or group with this `NAME` (repeatable)")
	flags.StringSliceVar(&m.sources.Topics, "topic", nil, "take only those of --org that have this `TOPIC`, or another that is given (repeatable)")
	flags.StringArrayVar(&m.sources.Filter.Only, "only", nil, "take only those whose name or owner/name matches `GLOB` (repeatable)")
	flags.StringArrayVar(&m.sources.Filter.Skip, "skip", nil, "leave out those whose name or owner/name matches `GLOB` (repeatable)")
	m.forge.add(m.keys)
}

func (m *migrationFlags) defineRecipe(flags *pflag.FlagSet) {
	flags.StringVar(&m.spec.Condition, "if", "", "change a repository only if this shell `COMMAND` exits with 0 in its base; 1 means unchanged")
	flags.AddFlagSet(newStepFlags().set)
	m.limitFlags.register(m.keys)
}

func (m *migrationFlags) defineVerifying(flags *pflag.FlagSet) {
	flags.StringVar(&m.verify.command, "verify", "", "run this shell `COMMAND` in each changed checkout, which fails if it does")
	flags.DurationVar(&m.verify.timeout, "verify-timeout", 0, "fail a --verify command after this long (default: --timeout)")
}

func (m *migrationFlags) defineRunning(flags *pflag.FlagSet) {
	flags.BoolVar(&m.diff, "diff", false, "print each diff, and the rest of the report on standard error")
	flags.BoolVar(&m.spec.ListFiles, "files", false, "list the paths that change in each repository")
	flags.IntVar(&m.spec.Depth, "depth", 0, "let commands read only the last `N` commits, which fetches less (default: all, and the tags)")
	flags.StringVar(&m.shard, "shard", "", "take only part `K/N` of the repositories, counted from 1")
	flags.StringArrayVar(&m.retry, "retry", nil, "take only what did not succeed in this `REPORT`, and carry the rest over (repeatable)")
	flags.BoolVar(&m.spec.Discard, "discard", false, "delete each clone and checkout, unless wvbatch publish has yet to take it")
}

func (m *migrationFlags) defineWorking(flags *pflag.FlagSet) {
	s := &m.spec
	m.runFlags.register(m.keys)
	flags.Lookup("root").Usage = "the `DIR` of the workspace, which wvbatch owns and resets; with --file, one in your cache directory by default"
	flags.Lookup("workers").Usage = "plan and verify `N` repositories at once (default: one for each processor)"
	flags.Lookup("fail-fast").Usage = "take one repository at a time, and skip all after the first failure"
	flags.IntVar(&s.Connections, "connections", 8, "fetch or push `N` repositories at once")
	flags.DurationVar(&s.Timeout, "timeout", 10*time.Minute, "fail a command, git's included, after this long; 0 for never")
	flags.StringVar(&s.Logs, "logs", "", "write a log for each repository in `DIR`")
	flags.StringVar(&m.approved, "approved", "", "go ahead only with the changes that this `REPORT` has")
	flags.BoolVar(&s.AllowPartial, "allow-partial", false, "accept a change that leaves work undone, and push what there is of it")
	flags.BoolVar(&s.AllowDeleteAll, "allow-delete-all", false, "accept a change that deletes every file of a repository")
}

func (m *migrationFlags) definePublishing(flags *pflag.FlagSet) {
	p := &m.publication
	flags.StringVar(&p.Branch, "branch", "", "the `NAME` of the migration's branch")
	flags.StringVar(&p.Message, "message", "", "the commit's message; the first line of this `TEXT` is the pull request's title")
	flags.DurationVar(&p.Pace, "pace", 0, "leave at least this long between two pushes, merges or other actions, to spare your CI")
	flags.BoolVar(&p.Rebase, "rebase", false, "push a branch whose base has moved, also if its change is the same")
	flags.BoolVar(&p.PullRequest, "pull-request", false, "push, and open a pull request, update it, or close it if the change is gone")
}

func (m *migrationFlags) defineProposing(flags *pflag.FlagSet) {
	p := &m.publication
	flags.IntVar(&m.maxOpen, "max-open", 0, "keep at most `N` pull requests open, and let the rest wait for a later run (default: no limit)")
	flags.StringVar(&m.bodyFile, "body-file", "", "take the pull request's body from this `FILE`")
	flags.BoolVar(&p.Draft, "draft", false, "open pull requests as drafts")
	flags.StringSliceVar(&p.Labels, "label", nil, "add this `LABEL` to each pull request (repeatable)")
	flags.StringSliceVar(&p.Reviewers, "reviewer", nil, "ask this `USER`, or ORG/TEAM, for a review (repeatable)")
	flags.StringSliceVar(&p.Assignees, "assignee", nil, "assign each pull request to this `USER` (repeatable)")
	flags.BoolVar(&p.Fork, "fork", false, "pull requests come from a fork where you may not push")
}

func (m *migrationFlags) defineMerging(*pflag.FlagSet) {
	choiceFlag(m.keys, &m.mergeMethod, "merge-method", "how to merge", "default", "merge", "squash", "rebase")
}

// attach gives a command --file, and has it call run once the file has been read.
func (m *migrationFlags) attach(cmd *cobra.Command, run func(ctx context.Context, args []string) error) {
	m.cmd = cmd
	cmd.Flags().SortFlags = false
	cmd.Flags().StringVarP(&m.fileName, "file", "f", "", "take the settings from this migration `FILE`; a flag wins over its key")
	_ = cmd.MarkFlagFilename("file", "yaml", "yml") // it was just added
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		m.typed = typedFlags(cmd)
		m.notices.to = cmd.ErrOrStderr()
		if err := m.readFile(); err != nil {
			return err
		}
		return m.withPlaceInFile(run(cmd.Context(), args))
	}
}

// offer makes some keys flags of the command.
func (m *migrationFlags) offer(names ...string) {
	for _, name := range names {
		m.cmd.Flags().AddFlag(m.keys.Flags().Lookup(name))
	}
}

func (m *migrationFlags) offerGroups(groups ...flagGroup) {
	for _, group := range groups {
		m.offer(m.groups[group]...)
	}
}

// offerHidden is offerGroups for flags that the command only compares with those of a run. Its
// help has one sentence for them all.
func (m *migrationFlags) offerHidden(groups ...flagGroup) {
	m.offerGroups(groups...)
	for _, group := range groups {
		for _, name := range m.groups[group] {
			m.keys.Flags().Lookup(name).Hidden = true
		}
	}
}

// isGiven reports whether the command line or the file has a setting.
func (m *migrationFlags) isGiven(name string) bool { return m.keys.Flags().Changed(name) }

// isTyped reports whether the command line has any of some flags.
func (m *migrationFlags) isTyped(names ...string) bool {
	return slices.ContainsFunc(m.typed, func(s specfile.Setting) bool { return slices.Contains(names, s.Key) })
}

// refuseWithout refuses any of some flags, which mean nothing without another. A key is no
// mistake, since it may be for another command.
func (m *migrationFlags) refuseWithout(needed string, names ...string) error {
	for _, name := range names {
		if m.isTyped(name) {
			return usageErrorf("--%s needs %s", name, needed)
		}
	}
	return nil
}

type argumentsKey struct{}

// typedFlags parses the command line again, since the order of steps counts and cobra does not keep it.
func typedFlags(cmd *cobra.Command) (typed []specfile.Setting) {
	arguments, _ := cmd.Context().Value(argumentsKey{}).([]string)
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.AddFlagSet(cmd.Flags())
	_ = flags.ParseAll(arguments, func(flag *pflag.Flag, value string) error { // it has passed once
		typed = append(typed, specfile.Setting{Key: flag.Name, Values: []string{value}})
		return nil
	})
	return typed
}
