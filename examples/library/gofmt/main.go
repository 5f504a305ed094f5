// Gofmt is a codemod. It prints the plan that formats the Go files that it is given, for
// wvbatch check or wvbatch apply. Name them as a plan spells its paths: src/a.go, not ./src/a.go.
package main

import (
	"encoding/json"
	"errors"
	"go/format"
	"log"
	"os"

	"wvbatch/edit"
	"wvbatch/plan"
)

func main() {
	draft := plan.Plan{Operation: "gofmt"}
	for _, path := range os.Args[1:] {
		before, err := os.ReadFile(path)
		if err != nil {
			log.Fatal(err)
		}
		after, err := format.Source(before)
		if err != nil {
			log.Fatalf("%s: %v", path, err)
		}
		op, err := edit.Contents(path, before, after)
		if errors.Is(err, plan.ErrNothingToChange) {
			continue
		}
		if err != nil {
			log.Fatal(err)
		}
		draft.Operations = append(draft.Operations, op)
	}
	draft.Extended = draft.NeedsExtended()

	var record any = draft
	if len(draft.Operations) == 0 {
		record = map[string]bool{"unchanged": true}
	}
	if err := json.NewEncoder(os.Stdout).Encode(record); err != nil {
		log.Fatal(err)
	}
}
