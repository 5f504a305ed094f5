package main

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"wvbatch/internal/report"
	"wvbatch/internal/version"
	"wvbatch/jcs"
	"wvbatch/plan"
	"wvbatch/validate"
)

const catalogSchema = "wvbatch.catalog.v1"

func newCatalogCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "catalog",
		Short: "Print what this build supports, as canonical JSON",
		Long: "Print this build's version, formats, operation kinds, profiles, producers, limits,\n" +
			"statuses, and error and exit codes as one line of RFC 8785 JSON.\n\n" +
			"The digest is the SHA-256 of the schema's name, a zero byte and the payload. Two\n" +
			"machines that print the same digest support the same things.",
		Example: "  wvbatch catalog | jq -r '.payload.producers[]'",
		Args:    cobra.NoArgs,
		RunE:    runCatalog,
	}
}

func runCatalog(cmd *cobra.Command, _ []string) error {
	loose, err := json.Marshal(catalogPayload(cmd.Root()))
	if err != nil {
		return err
	}
	var payload bytes.Buffer
	if err := jcs.Write(&payload, loose); err != nil {
		return err
	}
	digest := plan.Hash(append([]byte(catalogSchema+"\x00"), payload.Bytes()...))
	if _, err := fmt.Fprintf(cmd.OutOrStdout(), `{"digest":%q,"payload":%s,"schema":%q}`+"\n", digest, &payload, catalogSchema); err != nil {
		return &exitError{exitFailed, err}
	}
	return nil
}

func catalogPayload(root *cobra.Command) any {
	type object = map[string]any
	producers := []string{}
	planCommand, _, _ := root.Find([]string{"plan"})
	for _, producer := range planCommand.Commands() {
		producers = append(producers, producer.Name())
	}
	var limits, errorCodes, exitCodes []object
	standard, reference := plan.Limits{}, plan.ReferenceLimits()
	for _, limit := range plan.AllLimits() {
		limits = append(limits, object{"name": limit.String(), "default": standard.Get(limit), "reference": reference.Get(limit)})
	}
	for _, code := range plan.Codes() {
		errorCodes = append(errorCodes, object{"code": code, "meaning": code.Meaning()})
	}
	for _, row := range exitStatuses {
		exitCodes = append(exitCodes, object{"code": row.status, "meaning": row.meaning})
	}
	return object{
		"version":              version.Number,
		"schemas":              object{"plan": []string{plan.Schema, plan.LegacySchema}, "report": []string{report.Schema}},
		"fingerprintAlgorithm": plan.FingerprintAlgorithm,
		"operationKinds":       plan.Kinds(),
		"profiles":             validate.Profiles(),
		"producers":            producers,
		"limits":               limits,
		"statuses":             report.Statuses(),
		"errorCodes":           errorCodes,
		"exitCodes":            exitCodes,
	}
}
