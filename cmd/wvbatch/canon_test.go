package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

// publicVectors are other people's test data, which this repository does not hold.
func publicVectors(t *testing.T, pattern string) []string {
	names, _ := filepath.Glob("../../../shared/public/" + pattern)
	if len(names) == 0 {
		t.Skip("the public test vectors are not beside this checkout")
	}
	return names
}

func canonAny(name string) (string, error) {
	var out bytes.Buffer
	cmd := newRootCommand()
	cmd.SetOut(&out)
	cmd.SetErr(&out)
	cmd.SetArgs([]string{"canon", "--any", name})
	err := cmd.Execute()
	return out.String(), err
}

func TestRFC8785Vectors(t *testing.T) {
	for _, name := range publicVectors(t, "rfc8785/input/*.json") {
		want, err := os.ReadFile(filepath.Join(name, "../../output", filepath.Base(name)))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := canonAny(name); err != nil || got != string(want)+"\n" {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, want)
		}
	}
}

func TestJSONTestSuite(t *testing.T) {
	for _, name := range publicVectors(t, "json-test-suite/y_*.json") {
		got, err := canonAny(name)
		if strings.Contains(name, "duplicated_key") {
			if err == nil || !strings.Contains(got, "is repeated") {
				t.Errorf("%s: got %q, %v; want a refusal", name, got, err)
			}
			continue
		}
		text, _ := os.ReadFile(name)
		want := jsontext.Value(text)
		if want.Canonicalize() != nil || err != nil || got != string(want)+"\n" {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, want)
		}
	}
}
