package main

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"wvbatch/internal/input"
	"wvbatch/internal/ui/words"
)

//go:embed init.yaml
var starterFile string

func newInitCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "init [FILE]",
		Short:   "Write a migration file to start from",
		Long:    "Init writes a commented migration file, by default migration.yaml, or prints it for -.\nIt never overwrites one.",
		Example: "  wvbatch init\n  wvbatch init go-fix.yaml",
		Args:    cobra.MaximumNArgs(1),
		RunE:    writeStarterFile,
	}
}

func writeStarterFile(cmd *cobra.Command, args []string) error {
	name := cmp.Or(append(args, "migration.yaml")...)
	if name == input.Stdin {
		_, err := fmt.Fprint(cmd.OutOrStdout(), starterFile)
		return err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return usageErrorf("%s exists already; name another file", name)
	}
	if err != nil {
		return err
	}
	_, err = file.WriteString(starterFile)
	if err := errors.Join(err, file.Close()); err != nil {
		return &exitError{exitFailed, errors.Join(err, os.Remove(name))}
	}
	fmt.Fprintln(cmd.ErrOrStderr(), words.Block(fmt.Sprintf("Wrote %s. Put your repositories and steps into it.\nTo try it: %s run -f %s --diff", name, programName(), quoteForShell(name))))
	return nil
}
