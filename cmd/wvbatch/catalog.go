package main

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"wvbatch/internal/forge"
	"wvbatch/internal/forge/known"
	"wvbatch/internal/mcp"
	"wvbatch/internal/report"
	"wvbatch/internal/ui/version"
	"wvbatch/jcs"
	"wvbatch/plan"
	"wvbatch/validate"
)

const catalogSchema = "wvbatch.catalog.v1"

func newCatalogCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "catalog",
		Short: "Print what this build supports, as canonical JSON",
		Long: "Print this build's version and commit, plan formats, operation kinds, profiles,\n" +
			"producers, forges, MCP tools, limits, statuses, and error and exit codes as one\n" +
			"line of canonical JSON (RFC 8785).\n\n" +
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
	standard := plan.Limits{}
	reference := plan.ReferenceLimits()
	for _, limit := range plan.AllLimits() {
		limits = append(limits, object{"name": limit.String(), "default": standard.Get(limit), "reference": reference.Get(limit)})
	}
	for _, code := range plan.Codes() {
		errorCodes = append(errorCodes, object{"code": code, "meaning": code.Meaning()})
	}
	for _, row := range exitStatuses {
		exitCodes = append(exitCodes, object{"code": row.status, "meaning": row.meaning})
	}
	payload := object{
		"version":              version.Number,
		"schemas":              object{"plan": []string{plan.Schema, plan.LegacySchema, plan.ExtendedSchema}, "report": []string{report.Schema}},
		"fingerprintAlgorithm": plan.FingerprintAlgorithm,
		"fingerprintAlgorithms": object{
			plan.Schema: plan.FingerprintAlgorithm, plan.LegacySchema: plan.FingerprintAlgorithm, plan.ExtendedSchema: plan.ExtendedFingerprintAlgorithm,
		},
		"operationKinds": plan.Kinds(),
		"profiles":       validate.Profiles(),
		"producers":      producers,
		"forges":         forge.Kinds(known.Forges()),
		"tools":          mcp.ToolNames(),
		"limits":         limits,
		"statuses":       report.Statuses(),
		"errorCodes":     errorCodes,
		"exitCodes":      exitCodes,
	}
	if commit := version.Commit(); commit != "" {
		payload["commit"] = commit
	}
	return payload
}
