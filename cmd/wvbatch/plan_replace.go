package main

import (
	"runtime/debug"

	"cmp"

	"github.com/spf13/cobra"

	"wvbatch/internal/produce/replace"
)

type planReplaceOptions struct {
	planRootsOptions
	literal, regex string
	search         replace.Options
}

func newPlanReplaceCommand(shared *planOptions) *cobra.Command {
	o := planReplaceOptions{planRootsOptions: planRootsOptions{planOptions: shared}}
	cmd := &cobra.Command{
		Use:   "replace (--literal TEXT | --regex RE) --with TEXT",
		Short: "Plan a search and replace",
		Long: "Searches the files below the root, except what git ignores, binaries and symbolic links.\n\n" +
			"--regex takes Go's RE2 syntax, with ^ and $ matching at each line. --with may then name\n" +
			"groups as $1, ${1} or ${name}, and a dollar sign as $$.\n\n" +
			"A glob matches a file or a directory above it, at any depth unless it has a slash.",
		Example: "  wvbatch plan replace --literal oldName --word --with newName --include '*.go' | wvbatch apply\n" +
			`  wvbatch plan replace --regex 'ioutil\.(ReadFile|WriteFile)' --with 'os.$1' --roots 'repos/*' | wvbatch apply`,
		RunE: o.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&o.literal, "literal", "", "search for this `TEXT`")
	flags.StringVar(&o.regex, "regex", "", "search for the regular expression `RE`")
	flags.StringVar(&o.search.With, "with", "", "the `TEXT` to put in place of each match")
	flags.BoolVar(&o.search.Word, "word", false, "match only where no letter, digit or underscore adjoins")
	flags.StringArrayVar(&o.search.Include, "include", nil, "search only what matches `GLOB` (repeatable)")
	flags.StringArrayVar(&o.search.Exclude, "exclude", nil, "do not search what matches `GLOB` (repeatable)")
	o.addTo(cmd)
	return cmd
}

func (o *planReplaceOptions) run(cmd *cobra.Command, _ []string) error {
	// Nearly all that a search allocates ends up in its plan, so collecting early frees little.
	debug.SetGCPercent(300)
	given := cmd.Flags().Changed
	if given("literal") == given("regex") || !given("with") {
		return usageErrorf("give one of --literal and --regex, and give --with; see %s --help", cmd.CommandPath())
	}
	o.search.Pattern, o.search.Regex = cmp.Or(o.literal, o.regex), given("regex")
	search, err := replace.New(o.search)
	if err != nil {
		return err
	}
	return o.emitEach(cmd, search.Draft)
}
