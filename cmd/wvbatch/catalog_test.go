package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func TestCatalog(t *testing.T) {
	line, err := exec.Command("wvbatch", "catalog").Output()
	if err != nil {
		t.Fatal(err)
	}
	canonical := jsontext.Value(bytes.Clone(line))
	if err := canonical.Canonicalize(); err != nil || string(canonical)+"\n" != string(line) {
		t.Errorf("not one canonical line (%v): %s", err, line)
	}
	var catalog struct {
		Digest, Schema string
		Payload        json.RawMessage
	}
	if err := json.Unmarshal(line, &catalog); err != nil {
		t.Fatal(err)
	}
	sum := sha256.Sum256(append([]byte("wvbatch.catalog.v1\x00"), catalog.Payload...))
	if catalog.Schema != "wvbatch.catalog.v1" || catalog.Digest != fmt.Sprintf("%x", sum) {
		t.Errorf("schema %s with digest %s, want %x", catalog.Schema, catalog.Digest, sum)
	}
	var producers []string
	for _, producer := range newPlanCommand().Commands() {
		producers = append(producers, `"`+producer.Name()+`"`)
	}
	for _, want := range []string{
		`"producers":[` + strings.Join(producers, ",") + `]`,
		`"operationKinds":["modify","create","delete","rename"]`, `"profiles":["consumer","executor","planner"]`,
		`{"default":1000000,"name":"operations","reference":64}`, `{"code":"NOT_APPROVED",`, `{"code":130,`, `"already_applied"`,
		`"weavatrix.edit-plan.v1","wvbatch.plan.v1"]`, `"wvbatch.plan.v1":"wvbatch.plan.jcs-sha256.v1"`, `"forges":["github","gitlab","gitea"`, `"tools":["plan_replace",`,
	} {
		if !strings.Contains(string(catalog.Payload), want) {
			t.Errorf("the payload lacks %s", want)
		}
	}
}
