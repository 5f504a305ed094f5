package jcs_test

import (
	"log"
	"os"

	"wvbatch/jcs"
)

func ExampleWrite() {
	if err := jcs.Write(os.Stdout, []byte(`{"b": [1.0, 1E3], "a": "\u00e9"}`)); err != nil {
		log.Fatal(err)
	}
	// Output: {"a":"é","b":[1,1000]}
}
