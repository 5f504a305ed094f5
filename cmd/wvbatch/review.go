package main

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"

	"wvbatch/internal/fleet"
	"wvbatch/internal/forge"
	"wvbatch/internal/input"
	"wvbatch/internal/report"
	"wvbatch/internal/review"
	"wvbatch/internal/review/decision"
	"wvbatch/internal/review/page"
	"wvbatch/internal/ui/terminal"
)

type reviewOptions struct {
	*migrationFlags
	*fleet.ReviewSource
	port    int
	html    bool
	imports []string
}

func newReviewCommand() *cobra.Command {
	o := &reviewOptions{migrationFlags: newMigrationFlags()}
	cmd := &cobra.Command{
		Use:   "review (-f FILE | --root DIR)",
		Short: "Look through the changes of a run in a browser, and turn some down",
		Long: "Review serves a page on this machine, prints its address, and at a terminal opens a browser.\n" +
			"The page shows each different change once, and the rare ones first. It runs until you stop it.\n\n" +
			"Each decision is saved at once: beside the migration file, or else in the workspace. publish and\n" +
			"run --push leave out what is turned down. Once there is a review, they also hold back what is\n" +
			"new or different until someone has approved it.\n\n" +
			"If the run had flags for its steps, --if or --verify beside the file, give the same here.",
		Example: "  wvbatch review -f migration.yaml\n" +
			"  wvbatch review --root work --html > review.html\n" +
			"  wvbatch review --root work --import approved.jsonl",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 && len(o.imports) == 0 {
				return usageErrorf("unexpected argument %q; give -f with a migration file or --root with a workspace, and for a report use wvbatch report --format html", args[0])
			}
			return nil
		},
	}
	o.attach(cmd, o.review)
	o.offer("root")
	flags := cmd.Flags()
	flags.Lookup("root").Usage = "the `DIR` of the run's workspace"
	flags.Lookup("root").DefValue = ""
	flags.IntVar(&o.port, "port", 0, "listen on port `N` of 127.0.0.1 (default: any that is free)")
	flags.BoolVar(&o.html, "html", false, "serve nothing, and write the page as one file to send to someone")
	flags.StringArrayVar(&o.imports, "import", nil, "serve nothing, and take in the decisions that such a page has saved in `FILE`; more files may follow")
	o.offerGroups(choosingFlags)
	o.offerHidden(recipeFlags, verifyingFlags)
	return cmd
}

func (o *reviewOptions) review(ctx context.Context, moreImports []string) (err error) {
	o.imports = append(o.imports, moreImports...) // from a shell's pattern
	serves := !o.html && len(o.imports) == 0
	switch {
	case o.file == nil && !o.isGiven("root"):
		return usageErrorf("give -f with a migration file, or --root with the workspace of a run; see %s --help", o.cmd.CommandPath())
	case o.isTyped("port") && !serves:
		return usageErrorf("--port is for serving the page, which --html and --import do not")
	case o.html && terminal.Is(o.cmd.OutOrStdout()):
		return usageErrorf("--html writes the page to standard output; add > review.html")
	case o.root == "":
		return errEmptyRoot
	}
	if err := o.useDefaultRoot(); err != nil {
		return err
	}
	o.ReviewSource, err = fleet.OpenReviewSource(ctx, &o.spec, o.root)
	if err != nil {
		return err
	}
	latest, err := o.loadRun(ctx, o.migrationFlags)
	if err != nil {
		return err
	}
	catalog := review.NewCatalog(latest)
	if err := o.importDecisions(ctx, catalog); err != nil {
		return err
	}
	decisions, err := o.Decisions(ctx)
	switch {
	case err != nil:
		return err
	case o.html:
		if err := page.Write(o.cmd.OutOrStdout(), latest, decisions); err != nil {
			return &exitError{exitFailed, err}
		}
		return nil
	case serves:
		catalog, err = o.serve(ctx, catalog)
		if err != nil {
			return err
		}
	}
	return o.printSummary(context.WithoutCancel(ctx), catalog)
}

// Run reads the migration file again, since it may have been corrected while the page was open.
func (o *reviewOptions) Run(ctx context.Context) (*review.Run, error) {
	settings, err := o.readAgain()
	if err != nil {
		return nil, err
	}
	return o.loadRun(ctx, settings)
}

func (o *reviewOptions) loadRun(ctx context.Context, m *migrationFlags) (*review.Run, error) {
	defer m.closeSteps()
	m.workers = 1
	if err := m.completeSteps(ctx, toCompare); err != nil {
		return nil, err
	}
	if err := m.completeVerifier(); err != nil {
		return nil, err
	}
	forges, err := m.chooseOffline(ctx)
	if err != nil {
		return nil, err
	}
	latest, err := o.Latest(ctx, &m.spec, m.sources.Filter, forges.PathPrefix())
	if err != nil {
		return nil, err
	}
	next := &hints{migrationFlags: m}
	latest.TakeIn = next.reviewCommand().without("html", "import").with("--import").String()
	if m.file != nil {
		latest.Next = next.publishCommand().String()
	}
	return latest, nil
}

// chooseOffline chooses no repositories where only a forge could list them, so that the workspace's count.
func (m *migrationFlags) chooseOffline(ctx context.Context) (*forge.Set, error) {
	if m.isGiven("repos") && !m.isGiven("org") {
		return m.chooseRepositories(ctx, nil)
	}
	if err := m.sources.Filter.Check(); err != nil {
		return nil, err
	}
	return forge.New(m.forgeConfig(), nil)
}

func (o *reviewOptions) importDecisions(ctx context.Context, catalog *review.Catalog) error {
	imported, err := readDecisions(ctx, "--import", o.imports)
	if err != nil || imported == nil {
		return err
	}
	// A file of another migration would start a review that has approved nothing.
	if approved, turnedDown, _ := catalog.Tally(imported); approved+turnedDown == 0 {
		return usageErrorf("--import: no decision there is about a change that the workspace has now; make a new page with --html, and have that reviewed")
	}
	earlier, err := o.Decisions(ctx)
	if err != nil {
		return err
	}
	news := earlier.ToImport(imported, time.Now().UTC().Truncate(time.Millisecond))
	catalog.AddSeen(news)
	if err := o.Decide(ctx, news); err != nil {
		return &exitError{exitFailed, err}
	}
	return nil
}

// readDecisions returns nil if there are no files.
func readDecisions(ctx context.Context, flag string, names []string) (all *decision.Set, _ error) {
	for _, name := range names {
		text, err := input.ReadFile(ctx, name)
		if err != nil {
			return nil, usageErrorf("%s: %v", flag, err)
		}
		decisions, err := review.ParseDecisions(text)
		if err != nil {
			return nil, usageErrorf("%s %s: %v", flag, name, err)
		}
		all = all.Join(decisions)
	}
	return all, nil
}

func (o *reviewOptions) serve(ctx context.Context, catalog *review.Catalog) (*review.Catalog, error) {
	server, err := page.Listen(o.port, o, catalog)
	if err != nil {
		return nil, usageErrorf("the page cannot be served: %v; name another --port", err)
	}
	fmt.Fprintln(o.cmd.OutOrStdout(), server.Address())
	o.notices.print("the review is at that address until you press Ctrl-C; decisions are saved in " + o.Name())
	if terminal.Is(o.cmd.OutOrStdout()) {
		browser.Stdout, browser.Stderr = io.Discard, io.Discard
		go browser.OpenURL(server.AddressForOnce()) //nolint:errcheck // Without a browser, the printed address serves.
	}
	return server.Serve(ctx)
}

func (o *reviewOptions) printSummary(ctx context.Context, catalog *review.Catalog) error {
	decisions, err := o.Decisions(ctx)
	if err != nil {
		return err
	}
	approved, turnedDown, waiting := catalog.Tally(decisions)
	line := fmt.Sprintf("review: %s: %d approved, %d turned down, %d to approve", report.Count(approved+turnedDown+waiting, "repository"), approved, turnedDown, waiting)
	if decisions == nil {
		line = "review: nothing is decided, so all would be published"
	}
	next := hints{migrationFlags: o.migrationFlags, lines: []string{line}}
	if o.file != nil && approved > 0 {
		next.addPublishHint()
	}
	o.printHints(next.lines)
	return nil
}
