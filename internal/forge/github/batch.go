package github

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"wvbatch/internal/forge"
)

// batchQuery is what each of many repositories is asked. A # stands for the repository's index.
type batchQuery struct{ parameters, selection, fragments string }

// repositoryAnswer is one repository's share of an answer.
type repositoryAnswer[T any] struct {
	repo     *T
	problems []problem
	// err is of the whole query.
	err error
}

// queryEach asks for all in one query, or in halves if GitHub finds that too much.
func queryEach[T any](ctx context.Context, c client, query batchQuery, variables []object) []repositoryAnswer[T] {
	text, numbered := query.build(variables)
	a, err := c.queryPartial(ctx, text, numbered)
	if half := len(variables) / 2; half > 0 && isTooMuch(a, err) {
		return append(queryEach[T](ctx, c, query, variables[:half]), queryEach[T](ctx, c, query, variables[half:])...)
	}
	var found map[string]*T
	if i := slices.IndexFunc(a.Errors, func(p problem) bool { return len(p.Path) == 0 }); i >= 0 {
		err = a.Errors[i].err()
	} else if err == nil {
		err = a.decode(&found)
	}
	parts := make([]repositoryAnswer[T], len(variables))
	for i := range parts {
		parts[i].err = err
		if err == nil {
			parts[i].repo = found[alias(i)]
			parts[i].problems = slices.DeleteFunc(slices.Clone(a.Errors), func(p problem) bool { return p.Path[0] != alias(i) })
		}
	}
	return parts
}

func alias(index int) string { return "r" + strconv.Itoa(index) }

func (q batchQuery) build(variables []object) (text string, numbered object) {
	var parameters, fields strings.Builder
	numbered = object{}
	for i, own := range variables {
		index := strconv.Itoa(i)
		number := strings.NewReplacer("#", index).Replace
		parameters.WriteString(number(" $owner#: String! $name#: String! " + q.parameters))
		fields.WriteString(alias(i) + number(": repository(owner: $owner#, name: $name#) { "+q.selection+" }\n"))
		for name, value := range own {
			numbered[name+index] = value
		}
	}
	return "query(" + parameters.String() + ") {\n" + fields.String() + "}" + q.fragments, numbered
}

func isTooMuch(a answer, err error) bool {
	ranOut := func(p problem) bool {
		return p.Type == "RESOURCE_LIMITS_EXCEEDED" || strings.Contains(p.Message, "timeout")
	}
	return slices.ContainsFunc(a.Errors, ranOut) || forge.HasStatus(err, http.StatusBadGateway) || forge.HasStatus(err, http.StatusGatewayTimeout)
}
