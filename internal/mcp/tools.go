package mcp

import (
	"fmt"
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	toolReplace = "plan_replace"
	toolRename  = "plan_rename"
	toolDiff    = "plan_diff"
	toolPreview = "preview"
	toolApply   = "apply"
	toolUndo    = "undo"
)

// ToolNames lists the server's tools.
func ToolNames() []string {
	return []string{toolReplace, toolRename, toolDiff, toolPreview, toolApply, toolUndo}
}

func (s *Server) instructions() string {
	text := fmt.Sprintf("wvbatch changes many files in %s as one transaction: all of them or none. "+
		"Call plan_replace, plan_rename, plan_diff or preview, read the diff, and pass the token to apply. "+
		"undo takes an applied change back.", s.base)
	if !s.options.AllowWrite {
		text += " This server is read-only: apply and undo will fail."
	}
	return text
}

func (s *Server) addTools(r registry) {
	const previews = " Writes nothing. Returns the diff, and a token for apply."
	reads := func(openWorld bool) *sdk.ToolAnnotations {
		return &sdk.ToolAnnotations{ReadOnlyHint: true, DestructiveHint: new(false), IdempotentHint: true, OpenWorldHint: &openWorld}
	}
	add(r, &sdk.Tool{
		Name: toolReplace, Title: "Plan a search and replace", Annotations: reads(false),
		Description: "Plans a search and replace in all text files below the root, except those that git ignores. " +
			"Give literal or regex. To rename a symbol in code, plan_rename is safer." + previews,
	}, s.planReplace)
	add(r, &sdk.Tool{
		// A language server may download a project's dependencies.
		Name: toolRename, Title: "Plan a checked rename", Annotations: reads(true),
		Description: "Plans renames of symbols, and moves of files or folders, with a language server. It then searches for the old " +
			"name, and fails if a use was missed, the new name is taken, or a file would not parse. Give at and to, or entries." + previews,
	}, s.planRename)
	add(r, &sdk.Tool{
		Name: toolDiff, Title: "Plan a unified diff", Annotations: reads(false),
		Description: "Turns a unified diff into a plan. It may create, delete, rename and edit files. " +
			"Every hunk must match exactly: at the line that it names, or else in one place only." + previews,
	}, s.planDiff)
	add(r, &sdk.Tool{
		Name: toolPreview, Title: "Check a plan", Annotations: reads(false),
		Description: "Checks a plan that another tool made, in a Weavatrix or wvbatch format, against the files." + previews,
	}, s.previewGiven)
	add(r, &sdk.Tool{
		Name: toolApply, Title: "Apply a previewed plan",
		// The verify command may do anything.
		Annotations: &sdk.ToolAnnotations{DestructiveHint: new(true), IdempotentHint: true, OpenWorldHint: new(s.options.Verifier != nil)},
		Description: "Applies exactly the plan that a token stands for, to all its files or none. " +
			"It fails if one of them has changed since the preview. Returns an undoId.",
	}, s.apply)
	add(r, &sdk.Tool{
		Name: toolUndo, Title: "Undo an applied plan",
		Annotations: &sdk.ToolAnnotations{DestructiveHint: new(true), OpenWorldHint: new(false)},
		Description: "Restores the files of an applied plan, by default the last one of this session. " +
			"It changes nothing if one of them has been edited since.",
	}, s.undo)
}

// inputSchema describes a tool's arguments. A pointer or a slice stands for an
// optional argument here, so null is taken out of their types.
func inputSchema[In any]() *jsonschema.Schema {
	schema, err := jsonschema.For[In](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[any](): {Types: []string{"object", "string"}},
	}})
	if err != nil {
		panic(err) // The types are fixed.
	}
	for _, property := range schema.Properties {
		if types := property.Types; len(types) == 2 && types[0] == "null" {
			property.Type, property.Types = types[1], nil
		}
	}
	return schema
}
