package main

import (
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"wvbatch/internal/forge"
	"wvbatch/internal/forge/known"
	"wvbatch/internal/secret"
)

// forgeFlags name a forge that is not one of the public ones.
type forgeFlags struct {
	kind string
	url  string
}

func (f *forgeFlags) add(cmd *cobra.Command) {
	kinds := forge.Kinds(known.Forges())
	cmd.Flags().StringVar(&f.kind, "forge", "", "the `KIND` of a self-hosted forge: "+english.WordSeries(kinds, "or")+" (also for Forgejo)")
	cmd.Flags().StringVar(&f.url, "forge-url", "", "the forge's `URL`, if its API is not on the remotes' host")
	_ = cmd.RegisterFlagCompletionFunc("forge", cobra.FixedCompletions(kinds, cobra.ShellCompDirectiveNoFileComp))
}

func (f *forgeFlags) config(notice func(string)) forge.Config {
	return forge.Config{Known: known.Forges(), Kind: f.kind, URL: f.url, Notice: notice}
}

// tokenVariables names those of all forges, for the help.
func tokenVariables() string {
	var ofEach []string
	for _, d := range known.Forges() {
		ofEach = append(ofEach, strings.Join(secret.TokensOf(d.Kind).Read, " or "))
	}
	return english.OxfordWordSeries(ofEach, "or")
}
