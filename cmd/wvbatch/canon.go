package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"wvbatch/internal/batch"
	"wvbatch/internal/safetext"
	"wvbatch/jcs"
	"wvbatch/plan"
	"wvbatch/stream"
	"wvbatch/validate"
)

type canonOptions struct {
	limitFlags
	anyValue, legacy bool

	out          *bufio.Writer
	stderr       io.Writer
	read, failed int
}

func newCanonCommand() *cobra.Command {
	var o canonOptions
	cmd := &cobra.Command{
		Use:   "canon [FILE...]",
		Short: "Print the bytes that each plan's fingerprint covers",
		Long:  "Canon prints each plan as one line of RFC 8785 JSON. A record that fails prints no line,\nand its error goes to standard error.",
		Example: "  wvbatch canon plans.jsonl\n" +
			"  echo '{\"b\": 1.0, \"a\": []}' | wvbatch canon --any",
		RunE: o.run,
	}
	o.register(cmd)
	cmd.Flags().BoolVar(&o.anyValue, "any", false, "take any JSON value, an array being one")
	cmd.Flags().BoolVar(&o.legacy, "legacy", false, "write each plan as "+plan.LegacySchema)
	cmd.MarkFlagsMutuallyExclusive("any", "legacy")
	return cmd
}

func (o *canonOptions) run(cmd *cobra.Command, args []string) error {
	limits, err := o.limits()
	if err != nil {
		return err
	}
	inputs, err := inputsOf(cmd, args)
	if err != nil {
		return err
	}
	o.out, o.stderr = bufio.NewWriterSize(cmd.OutOrStdout(), 64<<10), cmd.ErrOrStderr()
	for _, name := range inputs {
		if err := o.convert(cmd.Context(), name, limits); err != nil {
			return &exitError{exitFailed, fmt.Errorf("%s: %w", name, err)}
		}
	}
	switch {
	case o.read == 0:
		return batch.ErrNoRecord
	case o.failed > 0:
		return &exitError{status: exitFailed}
	}
	return nil
}

func (o *canonOptions) convert(ctx context.Context, name string, limits plan.Limits) error {
	source, err := batch.Open(ctx, name)
	if err != nil {
		return err
	}
	defer source.Close()
	records := stream.NewReader(source, limits)
	if o.anyValue {
		records = stream.NewValueReader(source, limits)
	}
	for {
		record, err := records.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		o.read++
		if err = o.write(record, limits); errors.As(err, new(*plan.Error)) {
			o.failed++
			fmt.Fprintln(o.stderr, safetext.Line(fmt.Sprintf("wvbatch: %s:%d: %v", name, record.Line(), err)))
		} else if err := errors.Join(err, o.out.WriteByte('\n'), o.out.Flush()); err != nil {
			return err
		}
	}
}

func (o *canonOptions) write(record *stream.Record, limits plan.Limits) error {
	if o.anyValue {
		text, err := record.Bytes()
		if err != nil {
			return err
		}
		if err := jcs.Write(o.out, text); err != nil {
			return fmt.Errorf("counting from the start of this value: %w", err)
		}
		return nil
	}
	job, err := validate.Record(record, validate.Options{Limits: limits})
	switch {
	case err != nil:
		return err
	case o.legacy:
		return job.Plan.WriteLegacy(o.out)
	}
	return job.Plan.WriteCanonical(o.out)
}
