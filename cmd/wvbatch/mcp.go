package main

import (
	"time"

	"github.com/spf13/cobra"

	"wvbatch/internal/mcp"
	"wvbatch/internal/produce/rename"
)

type mcpOptions struct {
	mcp.Options
	limitFlags
	servers []string
	verify  verifyFlags
}

func newMCPCommand() *cobra.Command {
	var o mcpOptions
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve coding agents over the Model Context Protocol",
		Long: "Runs an MCP server on standard input and output. An agent can plan a replacement, a rename\n" +
			"or a diff, read its preview, apply exactly that, and undo it.\n\n" +
			"The agent stays inside --root, writes only with --allow-write, and never names a command to run.",
		Example: "  wvbatch mcp --root . --allow-write --server gopls --verify 'go vet ./...'",
		Args:    cobra.NoArgs,
		RunE:    o.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&o.Root, "root", ".", "the `DIR` that the agent may work in")
	_ = cmd.MarkFlagDirname("root") // fails only for a flag that is not there
	flags.BoolVar(&o.AllowWrite, "allow-write", false, "let the agent apply and undo plans")
	flags.StringArrayVar(&o.servers, "server", nil, "the `CMD` of a language server for renames (repeatable)")
	flags.DurationVar(&o.RenameTimeout, "timeout", 5*time.Minute, "fail a rename after this long")
	o.verify.register(cmd, "run this shell `COMMAND` after each change, and restore the root if it fails")
	flags.DurationVar(&o.TokenLifetime, "token-lifetime", 15*time.Minute, "how long a preview can be applied")
	o.register(cmd)
	return cmd
}

func (o *mcpOptions) run(cmd *cobra.Command, _ []string) (err error) {
	switch {
	case o.Root == "":
		return errEmptyRoot
	case o.RenameTimeout <= 0 || o.TokenLifetime <= 0:
		return usageErrorf("--timeout and --token-lifetime must be more than 0")
	}
	o.Verifier, err = o.verify.verifier(cmd, 1)
	if err != nil {
		return err
	}
	o.Limits, err = o.limits()
	if err != nil {
		return err
	}
	for _, command := range o.servers {
		words, err := rename.SplitCommand(command)
		if err != nil {
			return usageErrorf("--server: %w", err)
		}
		o.LanguageServers = append(o.LanguageServers, words)
	}
	server, err := mcp.New(o.Options)
	if err != nil {
		return err
	}
	if stdinIsTerminal() {
		cmd.PrintErrln("wvbatch: waiting for an MCP client on standard input; press Ctrl-D to stop")
	}
	err = server.Serve(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout())
	if cmd.Context().Err() != nil {
		return &exitError{exitInterrupted, nil}
	}
	if err != nil {
		return &exitError{exitFailed, err}
	}
	return nil
}
