package main

import (
	"slices"

	"github.com/spf13/cobra"

	"wvbatch/internal/produce"
	"wvbatch/internal/produce/lsp"
)

type planLSPOptions struct {
	*planOptions
	encoding, bom string
}

func newPlanLSPCommand(shared *planOptions) *cobra.Command {
	o := planLSPOptions{planOptions: shared}
	cmd := &cobra.Command{
		Use:   "lsp [FILE]",
		Short: "Plan a language server's WorkspaceEdit",
		Long: "Reads one WorkspaceEdit from FILE or standard input, and plans the net change of its text\n" +
			"edits and file operations. It holds no old text to compare, so the tree must be as the\n" +
			"server saw it. To have wvbatch ask the server, use plan rename.",
		Example: "  wvbatch plan lsp edit.json | wvbatch check --diff",
		Args:    cobra.MaximumNArgs(1),
		RunE:    o.run,
	}
	cmd.Flags().StringVar(&o.encoding, "position-encoding", string(lsp.UTF16), "the `UNIT` of characters: utf-8, utf-16 or utf-32")
	cmd.Flags().StringVar(&o.bom, "bom", "", "`HOW` the server treats a byte order mark before an edit in line 1: counted or ignored")
	return cmd
}

func (o *planLSPOptions) run(cmd *cobra.Command, args []string) error {
	options := lsp.Options{Encoding: lsp.Encoding(o.encoding), BOM: lsp.BOM(o.bom)}
	if !slices.Contains([]lsp.Encoding{lsp.UTF8, lsp.UTF16, lsp.UTF32}, options.Encoding) {
		return usageErrorf("--position-encoding is utf-8, utf-16 or utf-32, not %q", o.encoding)
	} else if !slices.Contains([]lsp.BOM{"", lsp.BOMCounted, lsp.BOMIgnored}, options.BOM) {
		return usageErrorf("--bom is counted or ignored, not %q", o.bom)
	}
	return o.emitFrom(cmd, args, func(tree *produce.Tree, edit []byte) (*produce.Draft, error) {
		return lsp.Draft(tree, edit, options)
	})
}
