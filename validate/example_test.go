package validate_test

import (
	"errors"
	"fmt"
	"log"
	"os"

	"wvbatch/plan"
	"wvbatch/validate"
)

// Layout, the order of members and createdAt are not part of the fingerprint.
func ExampleBytes() {
	p, err := validate.Bytes([]byte(`{
		"schemaVersion": "weavatrix.refactor-plan.v1",
		"createdAt": "2026-01-02T03:04:05Z",
		"operation": "keep",
		"operations": [{"kind": "create", "value": {"path": ".keep", "contents": ""}}]
	}`), validate.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(p.Fingerprint())
	if err := p.WriteCanonical(os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output:
	// b80c4cdc025430edc563d782b05849ddddcd96ebfabaf2707184d90ff62c2b8e
	// {"operation":"keep","operations":[{"kind":"create","value":{"contents":"","path":".keep"}}],"schemaVersion":"weavatrix.refactor-plan.v1"}
}

func ExampleStruct() {
	draft := &plan.Plan{
		Operation: "raise_timeout",
		Operations: []plan.Operation{plan.Modify{
			Path:   "settings.ini",
			SHA256: plan.Hash([]byte("timeout = 30\n")),
			Edits: []plan.Edit{{
				StartLine: 1, StartChar: 10, EndLine: 1, EndChar: 12,
				Before: "30", After: "60", Provenance: plan.LexicalExact,
			}},
		}},
	}
	p, err := validate.Struct(draft, validate.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(p.Summary().Label, p.Summary().Edits)

	// The plan can run, but does not say how it was made.
	_, err = validate.Struct(draft, validate.Options{Profile: validate.Planner})
	fmt.Println(errors.Is(err, plan.ErrEvidenceMissing))
	// Output:
	// raise_timeout 1
	// true
}
