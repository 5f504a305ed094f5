package main

// From the settings to a fleet.Spec.

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"wvbatch/internal/fleet/roster"
	"wvbatch/internal/forge"
	"wvbatch/internal/fs/vfs"
	"wvbatch/internal/git/remote"
	"wvbatch/internal/input"
	"wvbatch/internal/report"
)

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

func lacksValue(values []string) bool {
	return len(values) == 0 || slices.ContainsFunc(values, isBlank)
}

// hasSources reports whether the settings say where the repositories come from.
func (m *migrationFlags) hasSources() bool { return m.isGiven("repos") || m.isGiven("org") }

// usesOwnRepositories reports whether the migration's own repositories take the place of reports.
func (m *migrationFlags) usesOwnRepositories(reports []string) bool {
	return len(reports) == 0 && (m.file != nil || m.hasSources())
}

// chooseRepositories gives the spec its roster. The forges also serve some other remotes.
func (m *migrationFlags) chooseRepositories(ctx context.Context, otherRemotes []string) (*forge.Set, error) {
	from := &m.sources
	switch {
	case !m.hasSources():
		return nil, usageErrorf("name the repositories with --repos or --org, or with those keys in a --file; see %s --help", m.cmd.CommandPath())
	case m.isGiven("topic") && !m.isGiven("org"):
		return nil, usageErrorf("--topic needs --org")
	// An empty value, as from an unset variable, must not widen the choice.
	case m.isGiven("topic") && lacksValue(from.Topics):
		return nil, usageErrorf("--topic is empty; name one, or leave it out")
	case m.isGiven("org") && lacksValue(from.Owners):
		return nil, usageErrorf("--org is empty; name an organisation, a user or a group")
	}
	if err := cmp.Or(from.Filter.Check(), m.readList(ctx)); err != nil {
		return nil, err
	}
	config := m.forgeConfig()
	config.Owners = from.Owners
	forges, err := forge.New(config, append(roster.URLs(from.Listed), otherRemotes...))
	if err != nil {
		return nil, err
	}
	chosen, err := roster.Choose(ctx, forges, *from)
	if err != nil {
		return nil, err
	}
	m.spec.Roster = *chosen
	if line := chosen.LeftOutLine(); line != "" {
		m.notices.print(line)
	}
	m.warnOfUnskipped()
	return forges, nil
}

// warnOfUnskipped warns of what is taken although the user may think it skipped.
func (m *migrationFlags) warnOfUnskipped() {
	if idle := m.sources.Filter.IdleSkips(m.spec.All()); len(idle) > 0 {
		m.notices.print("warning: --skip matches no repository with " + report.ListSome(idle))
	}
	var names []string
	for _, repository := range m.spec.Chosen {
		if !(roster.Filter{Skip: m.sources.Lasting.Skip}).Takes(repository) {
			names = append(names, repository.Name)
		}
	}
	if len(names) > 0 {
		m.notices.print("warning: --skip takes the place of the file's, which leaves out " + report.ListSome(names))
	}
}

func (m *migrationFlags) forgeConfig() forge.Config {
	config := m.forge.config(m.notices.print)
	if shard, err := report.ParseShard(m.shard); err == nil && m.cmd.Flag("shard") != nil {
		config.Shards = shard.Count
	}
	return config
}

func (m *migrationFlags) readList(ctx context.Context) error {
	if !m.isGiven("repos") {
		return nil
	}
	if remote.HasScheme(m.repos) { // not shown, since it may have a password
		return usageErrorf("--repos takes the name of a file, and not a URL; put the URL into a file, or use --org")
	}
	text, err := input.ReadFile(ctx, m.repos)
	if err != nil {
		return usageErrorf("--repos: %v", err)
	}
	dir := ""
	if !m.isTyped("repos") {
		dir = m.spec.Dir
	}
	m.sources.Listed, err = roster.ParseList(string(text), dir)
	if err != nil {
		return usageErrorf("--repos %s: %v", m.repos, err)
	}
	m.spec.List = reopenableName(m.repos)
	return nil
}

// reopenableName returns the name by which another process finds a file, or "" for a pipe.
func reopenableName(name string) string {
	resolved, err := vfs.OS.RealPath(name)
	if name == input.Stdin || err != nil {
		return ""
	}
	if info, err := os.Stat(resolved); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	return resolved
}

// chooseFromReports says which of the repositories of some reports the command takes: those
// of the migration, if the settings name them.
func (m *migrationFlags) chooseFromReports(ctx context.Context, remotes []string) (choice roster.Choice, forges *forge.Set, err error) {
	// A report may have only a part of what the file's globs are for.
	choice.Filter = m.sources.Filter
	choice.MayMatchNothing = !m.isTyped("only", "skip")
	if m.hasSources() {
		forges, err = m.chooseRepositories(ctx, remotes)
		choice.Members = roster.IndexOf(m.spec.Chosen)
		return choice, forges, err
	}
	if err := cmp.Or(m.refuseWithout("--org", "topic"), choice.Check()); err != nil {
		return choice, nil, err
	}
	forges, err = forge.New(m.forgeConfig(), remotes)
	return choice, forges, err
}

// completeWork checks the settings that run and publish share, and gives the spec what they name.
func (m *migrationFlags) completeWork(ctx context.Context, isPublishing bool) (err error) {
	if err := cmp.Or(m.check(m.keys), m.useDefaultRoot()); err != nil {
		return err
	}
	m.spec.Workers = m.workers
	if m.isGiven("logs") && m.spec.Logs == "" {
		return usageErrorf("--logs is empty; name a directory, or leave the flag out")
	}
	// An empty value must not turn a safeguard off. The file's approvals are made from a run that only looks.
	needsApprovals := m.isTyped("approved") || m.isGiven("approved") && isPublishing
	if needsApprovals {
		m.spec.Approvals, err = readFlagFile("--approved", m.approved, report.ReadApprovals)
		if err != nil {
			return err
		}
	}
	if err := cmp.Or(m.completeVerifier(), m.completePublication(ctx, isPublishing)); err != nil {
		return err
	}
	if err := m.spec.Check(); err != nil {
		return usageErrorf("%v; see %s --help", err, m.cmd.CommandPath())
	}
	return nil
}

func (m *migrationFlags) completeVerifier() (err error) {
	if !m.isGiven("verify") {
		return m.refuseWithout("--verify", "verify-timeout")
	}
	if !m.isGiven("verify-timeout") {
		m.verify.timeout = m.spec.Timeout
	}
	m.spec.Verifier, err = m.verify.verifier(m.keys, m.workers)
	return err
}

// completePublication also reads the file's settings for a later publish, so that their mistakes show at once.
func (m *migrationFlags) completePublication(ctx context.Context, isPublishing bool) error {
	p := &m.publication
	p.Message = strings.ReplaceAll(p.Message, "\r\n", "\n")
	if m.isGiven("max-open") {
		p.MaxOpen = &m.maxOpen
	}
	var err error
	switch {
	case !isPublishing && m.file == nil:
		err = m.refuseWithout("--push or --pull-request", append([]string{"branch", "message", "pace", "rebase"}, m.groups[proposingFlags]...)...)
	case isPublishing && !p.PullRequest:
		err = m.refuseWithout("--pull-request", m.groups[proposingFlags]...)
		p.Fork = false
	}
	if isPublishing {
		m.spec.Publication = p
	}
	if err != nil || !m.isGiven("body-file") {
		return cmp.Or(err, p.Check(nil))
	}
	body, err := input.ReadFile(ctx, m.bodyFile)
	if err != nil {
		return usageErrorf("--body-file: %v", err)
	}
	if !utf8.Valid(body) {
		return usageErrorf("--body-file %s is not UTF-8", m.bodyFile)
	}
	p.Body = cmp.Or(string(body), "\n")
	return p.Check(nil)
}
