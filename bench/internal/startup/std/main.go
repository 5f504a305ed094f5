// Std prints one small value with encoding/json. See its twin, sonic.
package main

import (
	"encoding/json"
	"os"
)

func main() {
	if json.NewEncoder(os.Stdout).Encode(struct{ Status string }{"valid"}) != nil {
		os.Exit(1)
	}
}
