package main

import (
	"cmp"
	"fmt"
	"io"
	"runtime/debug"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"wvbatch/internal/produce/replace"
)

// replaceFlags describe a search and replace.
type replaceFlags struct {
	literal, regex string
	options        replace.Options
}

func (f *replaceFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.literal, "literal", "", "search for this `TEXT`")
	flags.StringVar(&f.regex, "regex", "", "search for the regular expression `RE`")
	flags.StringVar(&f.options.With, "with", "", "the `TEXT` to put in place of each match")
	flags.BoolVar(&f.options.Escapes, "escapes", false, `read \n, \t, \r and \\ in --with as a line break, a tab, a CR and a backslash`)
	flags.BoolVar(&f.options.Word, "word", false, "match only whole words: with no letter, digit or underscore on either side")
	flags.StringArrayVar(&f.options.Include, "include", nil, "search only what matches `GLOB` (repeatable)")
	flags.StringArrayVar(&f.options.Exclude, "exclude", nil, "do not search what matches `GLOB` (repeatable)")
}

// check completes the options, and prints a hint if they seem to be misunderstood.
func (f *replaceFlags) check(flags *pflag.FlagSet, command string, hints io.Writer) error {
	given := flags.Changed
	if given("literal") == given("regex") || !given("with") {
		return usageErrorf("give one of --literal and --regex, and give --with; see %s --help", command)
	}
	f.options.Pattern = cmp.Or(f.literal, f.regex)
	f.options.Regex = given("regex")
	if hint := f.options.Hint(); hint != "" {
		fmt.Fprintln(hints, "hint:", hint)
	}
	return nil
}

type planReplaceOptions struct {
	planRootsOptions
	replace replaceFlags
}

func newPlanReplaceCommand(shared *planOptions) *cobra.Command {
	o := planReplaceOptions{planRootsOptions: planRootsOptions{planOptions: shared}}
	cmd := &cobra.Command{
		Use:   "replace (--literal TEXT | --regex RE) --with TEXT",
		Short: "Plan a search and replace",
		Long: "Searches the text files below the root, except those that git ignores. Each file keeps its\n" +
			"encoding and its line ends, and a pattern need not allow for CRLF.\n\n" +
			"--regex takes Go's RE2 syntax, with ^ and $ matching at each line. --with may then name\n" +
			"groups as $1, ${1} or ${name}, and a dollar sign as $$.\n\n" +
			"A glob matches a file or a directory above it, at any depth unless it has a slash.",
		Example: "  wvbatch plan replace --literal oldName --word --with newName --include '*.go' | wvbatch apply\n" +
			`  wvbatch plan replace --regex 'ioutil\.(ReadFile|WriteFile)' --with 'os.$1' --roots 'repos/*' | wvbatch apply`,
		RunE: o.run,
	}
	o.replace.register(cmd.Flags())
	o.addTo(cmd)
	return cmd
}

func (o *planReplaceOptions) run(cmd *cobra.Command, _ []string) error {
	// Nearly all that a search allocates ends up in its plan, so collecting early frees little.
	debug.SetGCPercent(200)
	if err := o.replace.check(cmd.Flags(), cmd.CommandPath(), cmd.ErrOrStderr()); err != nil {
		return err
	}
	search, err := replace.New(o.replace.options)
	if err != nil {
		return err
	}
	return o.emitEach(cmd, search.Draft)
}
