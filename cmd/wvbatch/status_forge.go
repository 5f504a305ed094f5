package main

import (
	"github.com/spf13/cobra"

	"wvbatch/internal/forge"
	"wvbatch/internal/forge/clients"
	"wvbatch/internal/git"
)

// forgeFlags name a forge that is not one of the public ones.
type forgeFlags struct {
	kind string
	url  string
}

func (f *forgeFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.kind, "forge", "", "the `KIND` of a self-hosted forge: github, gitlab or gitea (also for Forgejo)")
	cmd.Flags().StringVar(&f.url, "forge-url", "", "the forge's `URL`, if its API is not on the remotes' host")
	_ = cmd.RegisterFlagCompletionFunc("forge", cobra.FixedCompletions([]string{"github", "gitlab", "gitea"}, cobra.ShellCompDirectiveNoFileComp))
}

func (f *forgeFlags) config(notice func(string)) forge.Config {
	return forge.Config{Kind: forge.Kind(f.kind), URL: f.url, Dial: clients.Dial, DeleteWithGit: git.DeleteBranch, Notice: notice}
}
