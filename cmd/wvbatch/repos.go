package main

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"wvbatch/internal/secret"
)

func newReposCommand() *cobra.Command {
	m := newMigrationFlags()
	cmd := &cobra.Command{
		Use:   "repos (-f FILE | --org NAME)",
		Short: "List the repositories that a migration takes",
		Long: "Repos prints the chosen repositories in the form that --repos reads, without passwords. Of an\n" +
			"organisation it leaves out those that are archived, empty, mirrors or forks.",
		Example: "  wvbatch repos -f migration.yaml\n" +
			"  wvbatch repos --org acme --topic go --skip 'legacy-*' > repos.txt",
		Args: cobra.NoArgs,
	}
	m.attach(cmd, m.listRepositories)
	m.offerGroups(choosingFlags)
	return cmd
}

func (m *migrationFlags) listRepositories(ctx context.Context, _ []string) error {
	if _, err := m.chooseRepositories(ctx, nil); err != nil {
		return err
	}
	var list strings.Builder
	for _, repository := range m.spec.Chosen {
		fmt.Fprintln(&list, secret.MaskValues(repository.Line()))
	}
	if _, err := io.WriteString(m.cmd.OutOrStdout(), list.String()); err != nil {
		return &exitError{exitFailed, err}
	}
	return nil
}
