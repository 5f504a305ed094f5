package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"wvbatch/internal/scheduler"
	"wvbatch/internal/ui/words"
	"wvbatch/jcs"
	"wvbatch/plan"
	"wvbatch/stream"
	"wvbatch/validate"
)

type canonOptions struct {
	limitFlags
	anyValue, legacy bool
}

func newCanonCommand() *cobra.Command {
	var o canonOptions
	cmd := &cobra.Command{
		Use:   "canon [FILE...]",
		Short: "Print the bytes that each plan's fingerprint covers",
		Long:  "Canon prints each plan as one line of canonical JSON (RFC 8785). A record without a valid\nplan prints no line, and any error goes to standard error.",
		Example: "  wvbatch canon plans.jsonl\n" +
			"  echo '{\"b\": 1.0, \"a\": []}' | wvbatch canon --any",
		RunE: o.run,
	}
	o.register(cmd)
	cmd.Flags().BoolVar(&o.anyValue, "any", false, "accept any JSON value, and treat an array as one value")
	cmd.Flags().BoolVar(&o.legacy, "legacy", false, "write each plan as "+plan.LegacySchema)
	cmd.MarkFlagsMutuallyExclusive("any", "legacy")
	return cmd
}

func (o *canonOptions) run(cmd *cobra.Command, args []string) error {
	limits, err := o.limits()
	if err != nil {
		return err
	}
	inputs, err := recordInputs(cmd, args)
	if err != nil {
		return err
	}
	newReader := stream.NewReader
	if o.anyValue {
		newReader = stream.NewValueReader
	}
	out := bufio.NewWriterSize(cmd.OutOrStdout(), 64<<10)
	read, failed := 0, 0
	for cut := range scheduler.Read(cmd.Context(), inputs, func(r io.Reader) *stream.Reader { return newReader(r, limits) }) {
		read++
		if cut.Err != nil {
			return &exitError{exitFailed, fmt.Errorf("%s: %w", cut.Source, cut.Err)}
		}
		err := o.write(out, cut.Record, limits)
		_, isInvalid := errors.AsType[*plan.Error](err)
		switch {
		case errors.Is(err, plan.ErrNothingToChange):
		case isInvalid:
			failed++
			fmt.Fprintln(cmd.ErrOrStderr(), words.Line(fmt.Sprintf("wvbatch: %s:%d: %v", cut.Source, cut.Line, err)))
		default:
			if err := errors.Join(err, out.WriteByte('\n'), out.Flush()); err != nil {
				return &exitError{exitFailed, fmt.Errorf("%s: %w", cut.Source, err)}
			}
		}
	}
	switch {
	case cmd.Context().Err() != nil:
		return &exitError{status: exitInterrupted}
	case read == 0:
		return scheduler.ErrNoRecord
	case failed > 0:
		return &exitError{status: exitFailed}
	}
	return nil
}

func (o *canonOptions) write(out io.Writer, record *stream.Record, limits plan.Limits) error {
	if o.anyValue {
		text, err := record.Bytes()
		if err != nil {
			return err
		}
		if err := jcs.Write(out, text); err != nil {
			return fmt.Errorf("counting from the start of this value: %w", err)
		}
		return nil
	}
	job, err := validate.Record(record, validate.Options{Limits: limits})
	switch {
	case err != nil:
		return err
	case o.legacy:
		return job.Plan.WriteLegacy(out)
	}
	return job.Plan.WriteCanonical(out)
}
