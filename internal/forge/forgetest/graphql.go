package forgetest

import (
	"fmt"
	"maps"
	"slices"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"
)

// node is an object of a GraphQL graph. A member is a scalar, a node, a []any,
// a *queryError, a method, or a func() any that returns one of these.
type node map[string]any

// method is a field that takes arguments.
type method struct {
	accepted parameters
	call     func(arguments) any
}

// queryError makes a field null, and leaves the rest of the reply intact.
type queryError struct {
	Type    string `json:"type,omitempty"`
	Path    []any  `json:"path,omitempty"`
	Message string `json:"message"`
}

func fieldError(kind, format string, args ...any) *queryError {
	return &queryError{Type: kind, Message: fmt.Sprintf(format, args...)}
}

// graph is what queries run on. There is no schema, so a field is found to be
// unknown only when a query reaches an object that lacks it.
type graph struct {
	query, mutation node
	// members lists the types of each interface and union.
	members map[string][]string
}

// execution is one run of an operation.
type execution struct {
	graph
	fragments ast.FragmentDefinitionList
	variables arguments
	errors    []*queryError // of single fields
	invalid   []*queryError // of the query, which then has no data
}

// execute returns the body of the reply, and the points that the query costs.
func (g graph) execute(query, operationName string, variables arguments) (object, int) {
	document, err := parser.ParseQuery(&ast.Source{Input: query})
	if err != nil {
		return object{"errors": []*queryError{{Message: err.Error()}}}, 0
	}
	operation := document.Operations.ForName(operationName)
	if operation == nil {
		return object{"errors": []*queryError{{Message: "An operation name is required"}}}, 0
	}
	e := &execution{graph: g, fragments: document.Fragments, variables: arguments{}}
	maps.Copy(e.variables, variables)
	points := e.survey(operation)
	root := g.query
	if operation.Operation == ast.Mutation {
		root = g.mutation
	}
	var data object
	if len(e.invalid) == 0 {
		data = e.selectFrom(root, operation.SelectionSet, nil)
	}
	switch {
	case len(e.invalid) > 0:
		return object{"errors": e.invalid}, 0
	case len(e.errors) > 0:
		return object{"data": data, "errors": e.errors}, points
	}
	return object{"data": data}, points
}

func (e *execution) reject(format string, args ...any) {
	e.invalid = append(e.invalid, fieldError("", format, args...))
}

func (e *execution) selectFrom(n node, selections ast.SelectionSet, path []any) object {
	kind := spell(n["__typename"])
	result := object{}
	for _, field := range e.collect(kind, selections, nil) {
		value, exists := n[field.Name]
		if !exists {
			e.reject("Field '%s' doesn't exist on type '%s'", field.Name, kind)
			continue
		}
		result[field.Alias] = e.complete(e.resolve(value, field), field, append(slices.Clip(path), field.Alias))
	}
	return result
}

// collect adds the fields that apply to a type, and joins those of the same alias.
func (e *execution) collect(kind string, selections ast.SelectionSet, fields []*ast.Field) []*ast.Field {
	applies := func(condition string) bool {
		return condition == "" || condition == kind || slices.Contains(e.members[condition], kind)
	}
	for _, selection := range selections {
		switch s := selection.(type) {
		case *ast.Field:
			if e.included(s.Directives) {
				fields = e.join(fields, *s)
			}
		case *ast.InlineFragment:
			if e.included(s.Directives) && applies(s.TypeCondition) {
				fields = e.collect(kind, s.SelectionSet, fields)
			}
		case *ast.FragmentSpread:
			if fragment := e.fragments.ForName(s.Name); e.included(s.Directives) && applies(fragment.TypeCondition) {
				fields = e.collect(kind, fragment.SelectionSet, fields)
			}
		}
	}
	return fields
}

func (e *execution) join(fields []*ast.Field, field ast.Field) []*ast.Field {
	earlier := first(fields, func(f *ast.Field) bool { return f.Alias == field.Alias })
	if earlier == nil {
		return append(fields, &field)
	}
	if earlier.Name != field.Name || fmt.Sprint(e.evaluate(earlier.Arguments)) != fmt.Sprint(e.evaluate(field.Arguments)) {
		e.reject("Field '%s' has a field or argument conflict", field.Alias)
	}
	earlier.SelectionSet = slices.Concat(earlier.SelectionSet, field.SelectionSet)
	return fields
}

func (e *execution) included(directives ast.DirectiveList) bool {
	return !slices.ContainsFunc(directives, func(d *ast.Directive) bool {
		return e.evaluate(d.Arguments).flag("if") == (d.Name == "skip")
	})
}

func (e *execution) evaluate(list ast.ArgumentList) arguments {
	values := arguments{}
	for _, argument := range list {
		value, err := argument.Value.Value(e.variables)
		if err != nil {
			e.reject("Argument '%s' has an invalid value: %v", argument.Name, err)
		}
		values[argument.Name] = value
	}
	return values
}

func (e *execution) resolve(value any, field *ast.Field) any {
	m, isMethod := value.(method)
	args := e.evaluate(field.Arguments)
	for name := range args {
		if accepted, ok := m.accepted[name]; !ok {
			e.reject("Field '%s' doesn't accept argument '%s'", field.Name, name)
		} else if args.has(name) && !accepted.accepts(args[name]) {
			e.reject("Argument '%s' on Field '%s' has an invalid value (%v)", name, field.Name, args[name])
		}
	}
	for name, accepted := range m.accepted {
		if accepted.required && !args.has(name) {
			e.reject("Field '%s' is missing required arguments: %s", field.Name, name)
		}
	}
	switch {
	case len(e.invalid) > 0:
		return nil
	case isMethod:
		return m.call(args)
	}
	return value
}

// complete turns a value into what the reply shows of it.
func (e *execution) complete(value any, field *ast.Field, path []any) any {
	switch value := value.(type) {
	case nil:
		return nil
	case func() any:
		return e.complete(value(), field, path)
	case *queryError:
		e.errors = append(e.errors, &queryError{Type: value.Type, Path: path, Message: value.Message})
		return nil
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = e.complete(item, field, append(slices.Clip(path), i))
		}
		return items
	case node:
		if len(field.SelectionSet) == 0 {
			e.reject("Field must have selections (field '%s' returns %s but has no selections)", field.Name, value["__typename"])
		}
		return e.selectFrom(value, field.SelectionSet, path)
	}
	if len(field.SelectionSet) > 0 {
		e.reject("Selections can't be made on scalars (field '%s' has selections)", field.Name)
	}
	return value
}
