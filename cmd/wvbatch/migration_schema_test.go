package main

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"

	"wvbatch/internal/fleet/specfile"
)

type schemaObject = map[string]any

const migrationSchemaFile = projectDir + "/schemas/migration.schema.json"

func schemaOfFlag(flag *pflag.Flag) schemaObject {
	// A text is read as typed, whatever YAML takes it for.
	schema := schemaObject{"$ref": "#/$defs/text"}
	switch kind := flag.Value.Type(); {
	case kind == "bool":
		schema = schemaObject{"type": "boolean"}
	case kind == "int":
		schema = schemaObject{"type": "integer", "minimum": 0}
	case strings.HasPrefix(kind, "string") && kind != "string":
		schema = schemaObject{"$ref": "#/$defs/texts"}
	case strings.Contains(kind, "|"):
		schema = schemaObject{"enum": strings.Split(kind, "|")}
	}
	_, schema["description"] = pflag.UnquoteUsage(flag)
	return schema
}

func migrationSchema() schemaObject {
	top, step := schemaObject{}, schemaObject{}
	newMigrationFlags().keys.Flags().VisitAll(func(flag *pflag.Flag) {
		top[flag.Name] = schemaOfFlag(flag)
		if isStepKey(flag.Name) {
			step[flag.Name], top[flag.Name] = top[flag.Name], schemaObject{"$ref": "#/$defs/step/properties/" + flag.Name}
		}
	})
	var kinds []schemaObject
	for _, kind := range stepKinds {
		for _, key := range kind.starters {
			kinds = append(kinds, schemaObject{"required": []string{key}})
		}
	}
	top[specfile.VersionKey] = schemaObject{"enum": []any{json.Number(specfile.Version), specfile.Version}}
	top[specfile.StepsKey] = schemaObject{
		"description": "the steps, in order", "type": "array", "minItems": 1, "items": schemaObject{"$ref": "#/$defs/step"},
	}
	text := schemaObject{"$ref": "#/$defs/text"}
	return schemaObject{
		"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "A migration file of wvbatch",
		"type": "object", "required": []string{specfile.VersionKey}, "properties": top, "additionalProperties": false,
		"$defs": schemaObject{
			"text":  schemaObject{"type": []string{"string", "number", "boolean"}},
			"texts": schemaObject{"anyOf": []any{text, schemaObject{"type": "array", "items": text}}},
			"step": schemaObject{
				"type": "object", "properties": step, "additionalProperties": false, "oneOf": kinds,
				"dependentRequired": schemaObject{"literal": []string{"with"}, "regex": []string{"with"}},
			},
		},
	}
}

// The schema is made from the flags, so a new flag needs only -update.
func TestMigrationSchema(t *testing.T) {
	want, err := json.MarshalIndent(migrationSchema(), "", "  ")
	noError(t, err)
	if *update {
		noError(t, os.WriteFile(migrationSchemaFile, append(want, '\n'), 0o644))
	}
	if strings.Join(strings.Fields(readText(t, migrationSchemaFile)), " ") != strings.Join(strings.Fields(string(want)), " ") {
		t.Fatal("the schema does not match the flags; run this test with -update")
	}
	schema, err := jsonschema.NewCompiler().Compile(migrationSchemaFile)
	noError(t, err)
	files := map[string]bool{
		starterFile: true, withAllKeys(starterFile): true,
		"version: 2": false, "version: 1\nmerge: true": false, "version: 1\nsteps: [{exec: a, template: b}]": false, "version: 1\nsteps: [{literal: a}]": false,
	}
	for _, page := range manualPages(t) {
		for _, block := range codeBlocks(readText(t, projectDir+"/"+page), "yaml") {
			files["version: 1\n"+strings.TrimPrefix(block, "version: 1\n")] = true
		}
	}
	for text, isValid := range files {
		var file any
		noError(t, yaml.Unmarshal([]byte(text), &file))
		if err := schema.Validate(file); (err == nil) != isValid {
			t.Errorf("%s\n%v", text, err)
		}
	}
}

// withAllKeys takes the # from the keys that a file only suggests.
func withAllKeys(file string) string {
	return regexp.MustCompile(`(?m)# ((?:- )?[a-z-]+: )`).ReplaceAllString(file, "$1")
}

func TestEachFlagOfAStepBelongsToAKind(t *testing.T) {
	var ofKinds []string
	for _, kind := range stepKinds {
		ofKinds = slices.Concat(ofKinds, kind.starters, kind.options)
	}
	defined := namesOf(newStepFlags().set)
	if !slices.Equal(slices.Sorted(slices.Values(ofKinds)), slices.Sorted(slices.Values(defined))) {
		t.Errorf("stepKinds has %v, and newStepFlags defines %v", ofKinds, defined)
	}
}
