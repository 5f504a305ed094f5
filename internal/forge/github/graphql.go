package github

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"wvbatch/internal/forge"
)

type object = map[string]any

func variablesOf(repo string) object {
	owner, name, _ := strings.Cut(repo, "/")
	return object{"owner": owner, "name": name}
}

type actor struct{ Login string }

func logins(actors []actor) []string {
	return forge.Names(actors, func(a actor) string { return a.Login })
}

type oid struct{ OID string }

// connection is a page of a list. A node that the token may not see is the zero T.
type connection[T any] struct {
	Nodes      []T
	TotalCount int
	PageInfo   struct {
		HasNextPage bool
		EndCursor   string
	}
}

func (c *connection[T]) extend(next connection[T]) {
	c.Nodes = append(c.Nodes, next.Nodes...)
	c.PageInfo = next.PageInfo
}

// answer may have both data and errors: what could not be read is null.
type answer struct {
	Data   json.RawMessage
	Errors []problem
}

type problem struct {
	Type, Message string
	// Path leads to the field, by names and indexes.
	Path []any
}

func (p problem) err() error {
	statuses := map[string]int{"NOT_FOUND": http.StatusNotFound, "FORBIDDEN": http.StatusForbidden, "UNPROCESSABLE": http.StatusUnprocessableEntity}
	return &forge.APIError{Status: statuses[p.Type], Message: p.Message}
}

// endpoint lies beside /api/v3 on Enterprise Server, and below the root in the cloud,
// where ".." leads nowhere.
const endpoint = "../graphql"

func (c client) queryPartial(ctx context.Context, query string, variables object) (answer, error) {
	var a answer
	err := c.api.Query(ctx, endpoint, object{"query": query, "variables": variables}, &a)
	return a, err
}

// query fails unless all of the answer could be read.
func (c client) query(ctx context.Context, query string, variables object, data any) error {
	a, err := c.queryPartial(ctx, query, variables)
	if err != nil {
		return err
	}
	if len(a.Errors) > 0 {
		return a.Errors[0].err()
	}
	return a.decode(data)
}

func (a answer) decode(data any) error {
	if err := json.Unmarshal(a.Data, data); err != nil {
		return forge.Refusal("the answer is not one of GitHub's GraphQL API; check --forge and --forge-url")
	}
	return nil
}

func (c client) mutate(ctx context.Context, mutation string, variables object) error {
	var a answer
	err := c.api.Send(ctx, http.MethodPost, endpoint, object{"query": mutation, "variables": variables}, &a)
	if err == nil && len(a.Errors) > 0 {
		return a.Errors[0].err()
	}
	return err
}
