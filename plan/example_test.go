package plan_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"log"

	"wvbatch/plan"
	"wvbatch/validate"
)

// A producer writes each plan as a line of JSON.
func ExamplePlan() {
	line, err := json.Marshal(plan.Plan{
		Operation:  "add_owners",
		Operations: []plan.Operation{plan.Create{Path: "CODEOWNERS", Contents: "* @platform\n"}},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n", line)
	// Output:
	// {"schemaVersion":"weavatrix.refactor-plan.v1","operation":"add_owners","operations":[{"kind":"create","value":{"path":"CODEOWNERS","contents":"* @platform\n"}}]}
}

func ExampleError() {
	_, err := validate.Struct(&plan.Plan{
		Operation:  "escape",
		Operations: []plan.Operation{plan.Create{Path: "../outside"}},
	}, validate.Options{})

	fmt.Println(errors.Is(err, plan.ErrUnsafePath))
	if problem, ok := errors.AsType[*plan.Error](err); ok {
		fmt.Println(problem.Phase, problem.Pointer)
	}
	// Output:
	// true
	// VALIDATE /operations/0/value/path
}

func ExampleLimits() {
	var limits plan.Limits // the defaults
	if err := limits.Set(plan.MaxOperations, 500); err != nil {
		log.Fatal(err)
	}
	fmt.Println(limits.Get(plan.MaxOperations), plan.ReferenceLimits().Get(plan.MaxOperations))
	// Output: 500 64
}
