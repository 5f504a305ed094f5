package forgetest

import (
	"encoding/json"
	"strings"
	"testing"
)

func letterGraph() graph {
	var letter func(name string) node
	letters := func() any { return connectionOf("Letter", []string{"a", "b", "c"}, letter) }
	letter = func(name string) node {
		return node{
			"__typename": "Letter",
			"name":       name,
			"secret":     fieldError("FORBIDDEN", "No."),
			"letters":    letters(),
		}
	}
	return graph{
		query:   node{"__typename": "Query", "letters": letters()},
		members: map[string][]string{"Symbol": {"Letter"}},
	}
}

func TestGraphQL(t *testing.T) {
	for _, test := range []struct{ name, query, want string }{
		{
			"aliases, variables and fragments",
			`query($n: Int!) {x: letters(last: $n) {nodes {...f ... on Digit {value}}}} fragment f on Symbol {__typename name}`,
			`{"data":{"x":{"nodes":[{"__typename":"Letter","name":"c"}]}}}`,
		},
		{
			"pages",
			`{letters(first: 1, after: "cursor:1") {totalCount nodes {name} pageInfo {hasNextPage endCursor}}}`,
			`{"nodes":[{"name":"b"}],"pageInfo":{"endCursor":"cursor:2","hasNextPage":true},"totalCount":3}`,
		},
		{
			"partial data",
			`{letters(first: 1) {nodes {name secret}}}`,
			`[{"name":"a","secret":null}]}},"errors":[{"type":"FORBIDDEN","path":["letters","nodes",0,"secret"]`,
		},
		{"unknown field", `{letters(first: 1) {nodes {size}}}`, `{"errors":[{"message":"Field 'size' doesn't exist on type 'Letter'"}]}`},
		{"unknown argument", `{letters(size: 1) {totalCount}}`, "doesn't accept argument 'size'"},
		{"no bounds", `{letters {nodes {name}}}`, "MISSING_PAGINATION_BOUNDARIES"},
		{"large page", `{letters(first: 101) {nodes {name}}}`, "EXCESSIVE_PAGINATION"},
		{"unused variable", `query($n: Int) {__typename}`, "declared but not used"},
		{"unused fragment", `{__typename} fragment f on Letter {name}`, "defined, but not used"},
		{"conflict", `{letters(first: 1) {totalCount} letters(first: 2) {totalCount}}`, "conflict"},
	} {
		t.Run(test.name, func(t *testing.T) {
			reply, _ := letterGraph().execute(test.query, "", arguments{"n": 1.0})
			got, err := json.Marshal(reply)
			must(t, err)
			if !strings.Contains(string(got), test.want) {
				t.Errorf("got %s, want %s in it", got, test.want)
			}
		})
	}
}

func TestGraphQLPoints(t *testing.T) {
	const query = `{letters(first: 100) {nodes {letters(first: 50) {nodes {letters(first: 60) {totalCount}}}}}}`
	if _, points := letterGraph().execute(query, "", nil); points != 51 {
		t.Errorf("1 + 100 + 5000 requests cost %d points, want 51", points)
	}
}
