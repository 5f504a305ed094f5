package forgetest

import (
	"math"
	"slices"

	"github.com/vektah/gqlparser/v2/ast"
)

// maxNodes is the most that GitHub lets a query ask for.
const maxNodes = 500_000

// surveyor reads an operation before it runs. It takes every connection to be full, as GitHub does.
type surveyor struct {
	*execution
	usedVariables, usedFragments []string
	requests, nodes              int
}

// survey rejects what is wrong whatever the data, gives variables their
// defaults, and returns the cost in points.
func (e *execution) survey(operation *ast.OperationDefinition) int {
	for _, definition := range operation.VariableDefinitions {
		name := definition.Variable
		if _, given := e.variables[name]; !given && definition.DefaultValue != nil {
			e.variables[name], _ = definition.DefaultValue.Value(nil)
		}
		if definition.Type.NonNull && !e.variables.has(name) {
			e.reject("Variable $%s of type %s was provided invalid value", name, definition.Type)
		}
	}
	s := &surveyor{execution: e}
	s.walk(operation.SelectionSet, 1, nil)
	for _, name := range s.usedVariables {
		if operation.VariableDefinitions.ForName(name) == nil {
			e.reject("Variable $%s is used but not declared", name)
		}
	}
	for _, definition := range operation.VariableDefinitions {
		if !slices.Contains(s.usedVariables, definition.Variable) {
			e.reject("Variable $%s is declared but not used", definition.Variable)
		}
	}
	for _, fragment := range e.fragments {
		if !slices.Contains(s.usedFragments, fragment.Name) {
			e.reject("Fragment %s was defined, but not used", fragment.Name)
		}
	}
	if s.nodes > maxNodes {
		e.invalid = append(e.invalid, fieldError("MAX_NODE_LIMIT_EXCEEDED",
			"This query requests up to %d possible nodes which exceeds the maximum limit of %d.", s.nodes, maxNodes))
	}
	return max(int(math.Round(float64(s.requests)/100)), 1)
}

// walk visits selections that are made on so many parents, within the named fragments.
func (s *surveyor) walk(selections ast.SelectionSet, parents int, within []string) {
	for _, selection := range selections {
		switch selection := selection.(type) {
		case *ast.Field:
			s.noteVariables(selection.Arguments, selection.Directives)
			args := s.evaluate(selection.Arguments)
			size := max(args.number("first"), args.number("last"))
			if size > 0 {
				s.requests += parents
				s.nodes += parents * size
			}
			s.walk(selection.SelectionSet, parents*max(size, 1), within)
		case *ast.InlineFragment:
			s.noteVariables(nil, selection.Directives)
			s.walk(selection.SelectionSet, parents, within)
		case *ast.FragmentSpread:
			s.noteVariables(nil, selection.Directives)
			s.spread(selection.Name, parents, within)
		}
	}
}

func (s *surveyor) spread(name string, parents int, within []string) {
	s.usedFragments = union(s.usedFragments, name)
	switch fragment := s.fragments.ForName(name); {
	case fragment == nil:
		s.reject("Fragment %s was used, but not defined", name)
	case slices.Contains(within, name):
		s.reject("Fragment %s contains an infinite loop", name)
	default:
		s.walk(fragment.SelectionSet, parents, append(slices.Clip(within), name))
	}
}

func (s *surveyor) noteVariables(list ast.ArgumentList, directives ast.DirectiveList) {
	for _, argument := range list {
		s.noteValue(argument.Value)
	}
	for _, directive := range directives {
		s.noteVariables(directive.Arguments, nil)
	}
}

func (s *surveyor) noteValue(value *ast.Value) {
	if value.Kind == ast.Variable {
		s.usedVariables = union(s.usedVariables, value.Raw)
	}
	for _, child := range value.Children {
		s.noteValue(child.Value)
	}
}
