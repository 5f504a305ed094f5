// Package schemas_test holds the published JSON Schemas to the code.
package schemas_test

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"wvbatch/internal/fleet/track"
	"wvbatch/internal/fs/portable"
	"wvbatch/internal/report"
	"wvbatch/plan"
	"wvbatch/validate"
)

func compile(t *testing.T, location string) *jsonschema.Schema {
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile(location)
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

type fixture struct {
	Name    string
	Plan    string
	Input   any
	Args    []string
	Results []struct{ Status, Code string }
}

func fixtures(t *testing.T, name string) (all []fixture) {
	text, err := os.ReadFile("../testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		var f fixture
		if err := json.Unmarshal([]byte(line), &f); err != nil {
			t.Fatal(err)
		}
		all = append(all, f)
	}
	return all
}

func parse(t *testing.T, text string) map[string]any {
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return value.(map[string]any)
}

func TestAcceptanceCases(t *testing.T) {
	// What a schema cannot say: by code, or by the name of the case.
	beyond := []string{"OPERATION_CONFLICT", "UNSAFE_NUMBER", "PLAN_TOO_LARGE", "FINGERPRINT_MISMATCH",
		"edit changes nothing", "overlap", "insertion inside a replacement", "omission index out of range"}
	plans, planners, jobs := compile(t, "plan.schema.json"), compile(t, "planner.schema.json"), compile(t, "job.schema.json")
	for _, c := range fixtures(t, "acceptance/plans.jsonl") {
		result := c.Results[0]
		if result.Code == "JSON_ENCODING" {
			continue
		}
		record, schema := parse(t, c.Input.(string)), plans
		if record["schemaVersion"] == nil {
			schema = jobs
		} else if slices.Contains(c.Args, "planner") {
			schema = planners
		}
		want := result.Status == "valid" || slices.Contains(beyond, result.Code) || slices.Contains(beyond, c.Name)
		if err := schema.Validate(record); (err == nil) != want {
			t.Errorf("%s (%s): %v", c.Name, result.Code, err)
		}
	}
}

// mutate calls visit with each member below value removed or replaced in turn,
// once for each place that is not yet in seen.
func mutate(value any, place string, seen map[string]bool, visit func(change string)) {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			mutate(element, place+"/*", seen, visit)
		}
	case map[string]any:
		if value["symlink"] == true {
			place += "(link)"
		} else if value["renames"] != nil {
			place += "(moves)"
		}
		if kind, ok := value["kind"].(string); ok && value["value"] != nil {
			place += "(" + kind + ")"
		}
		for _, name := range slices.Sorted(maps.Keys(value)) {
			original, here := value[name], place+"/"+name
			mutate(original, here, seen, visit)
			if seen[here] {
				continue
			}
			seen[here] = true
			delete(value, name)
			visit(here + " removed")
			for _, text := range []string{`null`, `true`, `-1`, `""`, `"?"`, `[]`, `[""]`, `{}`} {
				value[name], _ = jsonschema.UnmarshalJSON(strings.NewReader(text))
				visit(here + " = " + text)
			}
			value[name] = original
		}
	}
}

func TestPlanSchemasAgreeWithValidate(t *testing.T) {
	for file, profile := range map[string]validate.Profile{
		"plan.schema.json": validate.Executor, "extended-plan.schema.json": validate.Executor, "planner.schema.json": validate.Planner,
	} {
		schema, seen := compile(t, file), map[string]bool{}
		all := fixtures(t, "fingerprints.jsonl")
		if testing.Short() {
			all = all[:2]
		}
		all = append(all, fixtures(t, "formats.jsonl")...)
		for _, c := range fixtures(t, "acceptance/plans.jsonl") {
			if input, _ := c.Input.(string); c.Results[0].Status == "valid" && parse(t, input)["schemaVersion"] != nil {
				all = append(all, fixture{Name: c.Name, Plan: input})
			}
		}
		for _, f := range all {
			record := parse(t, f.Plan)
			if extended := record["schemaVersion"] == plan.ExtendedSchema; file == "extended-plan.schema.json" && record["schemaVersion"] == plan.Schema {
				record["schemaVersion"] = plan.ExtendedSchema
			} else if profile == validate.Executor && extended != (file == "extended-plan.schema.json") {
				continue
			}
			agree := func(change string) bool {
				text, _ := json.Marshal(record)
				_, codeErr := validate.Bytes(text, validate.Options{Profile: profile})
				schemaErr := schema.Validate(record)
				// A schema cannot compare before with after.
				sameText := errors.Is(codeErr, plan.ErrBasePlanInvalid) && (strings.HasSuffix(change, `/before = ""`) || strings.HasSuffix(change, `/after = ""`))
				if (codeErr == nil) != (schemaErr == nil) && !sameText {
					t.Errorf("%s, %s, %s:\nvalidate: %v\nschema: %v", file, f.Name, change, codeErr, schemaErr)
				}
				return codeErr == nil
			}
			if agree("as it is") {
				mutate(record, "", seen, func(change string) { agree(change) })
			}
		}
		if !seen["/completenessProof/planner/name"] {
			t.Errorf("%s: no fixture with evidence was valid", file)
		}
	}
}

func TestPathPatternsAgreeWithTheCode(t *testing.T) {
	pieces := []string{"", "a", "/", ".", " ", ":", `\`, "\x7f", "\x00", "é", ".Git", ".weavatrix", "gIt~1", "Weavat~", "we0aF9~1", "con", "conOut$", "COM", "0", "9"}
	for file, check := range map[string]func(string) error{"plan": portable.Check, "extended-plan": portable.CheckExtended} {
		schema := compile(t, file+".schema.json#/$defs/path")
		for _, a := range pieces {
			for _, b := range pieces {
				for _, c := range pieces {
					path := a + b + c
					if code, err := check(path), schema.Validate(path); (code == nil) != (err == nil) {
						t.Errorf("%s, %q: the code says %v, the schema %v", file, path, code, err)
					}
				}
			}
		}
	}
}

func TestRecordsWithoutAPlan(t *testing.T) {
	schema := compile(t, "no-plan.schema.json")
	for text, want := range map[string]plan.Code{
		`{"root":"r","unchanged":true}`:         plan.ErrNothingToChange,
		`{"id":"i","error":"e"}`:                plan.ErrProducerFailed,
		`{"error":"e","code":"COMMAND_FAILED"}`: plan.ErrCommandFailed,
		`{"unchanged":false}`:                   plan.ErrInvalidPlan,
		`{"unchanged":true,"code":"IO"}`:        plan.ErrInvalidPlan,
	} {
		_, codeErr := validate.Bytes([]byte(text), validate.Options{})
		if err := schema.Validate(parse(t, text)); !errors.Is(codeErr, want) || (err == nil) == (want == plan.ErrInvalidPlan) {
			t.Errorf("%s: the code says %v, the schema %v", text, codeErr, err)
		}
	}
}

func TestReportSchemaNamesEveryMember(t *testing.T) {
	for place, value := range map[string]any{
		"result": report.Result{}, "summary": track.Summary{}, "change": report.Change{}, "file": report.FileState{}, "error": plan.Error{},
		"result/properties/recovered": report.Recovery{}, "summary/properties/shard": report.Shard{}, "summary/properties/input": report.Input{},
	} {
		var want []string
		for _, field := range reflect.VisibleFields(reflect.TypeOf(value)) {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
				want = append(want, name)
			}
		}
		members := compile(t, "report.schema.json#/$defs/"+place).Properties
		delete(members, "type")
		slices.Sort(want)
		if got := slices.Sorted(maps.Keys(members)); !slices.Equal(got, want) {
			t.Errorf("%s: the schema has %v, the code %v", place, got, want)
		}
	}
	statuses := compile(t, "report.schema.json#/$defs/status")
	for _, status := range report.Statuses() {
		if err := statuses.Validate(string(status)); err != nil {
			t.Error(err)
		}
	}
}
