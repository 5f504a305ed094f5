package stream_test

import (
	"errors"
	"fmt"
	"io"
	"log"
	"strings"

	"wvbatch/plan"
	"wvbatch/stream"
	"wvbatch/validate"
)

// A broken line costs only its own record.
func ExampleReader() {
	const input = `{"root":"billing","plan":oops}

{"root":"web","plan":{"schemaVersion":"weavatrix.refactor-plan.v1","operation":"keep","operations":[{"kind":"create","value":{"path":".keep","contents":""}}]}}
`
	records := stream.NewReader(strings.NewReader(input), plan.Limits{})
	for {
		record, err := records.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			log.Fatal(err) // the input itself failed
		}
		job, err := validate.Record(record, validate.Options{})
		if problem, ok := errors.AsType[*plan.Error](err); ok {
			fmt.Println("line", record.Line(), "is refused:", problem.Code)
			continue
		}
		fmt.Println("line", record.Line(), "is for", job.Root)
	}
	// Output:
	// line 1 is refused: JSON_ENCODING
	// line 3 is for web
}
