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
	loose, err := json.Marshal(newCatalog(cmd.Root()))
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

type catalog struct {
	Version string `json:"version"`
	Commit  string `json:"commit,omitempty"`
	Schemas struct {
		Plan   []string `json:"plan"`
		Report []string `json:"report"`
	} `json:"schemas"`
	FingerprintAlgorithm string `json:"fingerprintAlgorithm"`
	// FingerprintAlgorithms are by schema.
	FingerprintAlgorithms map[string]string        `json:"fingerprintAlgorithms"`
	OperationKinds        []plan.Kind              `json:"operationKinds"`
	Profiles              []validate.Profile       `json:"profiles"`
	Producers             []string                 `json:"producers"`
	Forges                []string                 `json:"forges"`
	Tools                 []string                 `json:"tools"`
	Limits                []catalogLimit           `json:"limits"`
	Statuses              []report.Status          `json:"statuses"`
	ErrorCodes            []catalogCode[plan.Code] `json:"errorCodes"`
	ExitCodes             []catalogCode[int]       `json:"exitCodes"`
}

type catalogLimit struct {
	Name      string `json:"name"`
	Default   int64  `json:"default"`
	Reference int64  `json:"reference"`
}

type catalogCode[Code plan.Code | int] struct {
	Code    Code   `json:"code"`
	Meaning string `json:"meaning"`
}

func newCatalog(root *cobra.Command) *catalog {
	c := &catalog{
		Version:              version.Number,
		Commit:               version.Commit(),
		FingerprintAlgorithm: plan.FingerprintAlgorithm,
		FingerprintAlgorithms: map[string]string{
			plan.Schema:         plan.FingerprintAlgorithm,
			plan.LegacySchema:   plan.FingerprintAlgorithm,
			plan.ExtendedSchema: plan.ExtendedFingerprintAlgorithm,
		},
		OperationKinds: plan.Kinds(),
		Profiles:       validate.Profiles(),
		Forges:         forge.Kinds(known.Forges()),
		Tools:          mcp.ToolNames(),
		Statuses:       report.Statuses(),
	}
	c.Schemas.Plan = []string{plan.Schema, plan.LegacySchema, plan.ExtendedSchema}
	c.Schemas.Report = []string{report.Schema}
	planCommand, _, _ := root.Find([]string{"plan"})
	for _, producer := range planCommand.Commands() {
		c.Producers = append(c.Producers, producer.Name())
	}
	var standard plan.Limits
	reference := plan.ReferenceLimits()
	for _, limit := range plan.AllLimits() {
		c.Limits = append(c.Limits, catalogLimit{limit.String(), standard.Get(limit), reference.Get(limit)})
	}
	for _, code := range plan.Codes() {
		c.ErrorCodes = append(c.ErrorCodes, catalogCode[plan.Code]{code, code.Meaning()})
	}
	for _, row := range exitStatuses {
		c.ExitCodes = append(c.ExitCodes, catalogCode[int]{row.status, row.meaning})
	}
	return c
}
