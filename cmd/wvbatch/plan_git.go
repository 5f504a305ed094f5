package main

import (
	"context"

	"github.com/spf13/cobra"

	"wvbatch/internal/produce"
	"wvbatch/internal/produce/checkout"
)

type planGitOptions struct {
	planRootsOptions
	base string
}

func newPlanGitCommand(shared *planOptions) *cobra.Command {
	o := planGitOptions{planRootsOptions: planRootsOptions{planOptions: shared}}
	cmd := &cobra.Command{
		Use:   "git",
		Short: "Plan the changes that a git checkout holds",
		Long: "Turns whatever a codemod left in a checkout into a plan: staged, unstaged and untracked\n" +
			"files, with renames found. The plan applies to a clean checkout of the base commit.\n" +
			"The checkout, its index and its objects stay as they are.",
		Example: "  (cd scratch && npx eslint --fix .)\n" +
			"  wvbatch plan git --root scratch | wvbatch apply --root clean",
		RunE: o.run,
	}
	cmd.Flags().StringVar(&o.base, "base", "HEAD", "compare with the commit `REV`")
	o.addTo(cmd)
	return cmd
}

func (o *planGitOptions) run(cmd *cobra.Command, _ []string) error {
	return o.emitEach(cmd, func(ctx context.Context, tree *produce.Tree) (*produce.Draft, error) {
		return checkout.Draft(ctx, tree, o.base)
	})
}
