package git

import (
	"strings"
	"testing"

	"wvbatch/internal/testutil"
)

func TestFailuresAndLogsShowNoPassword(t *testing.T) {
	testutil.Need(t, "git")
	var log strings.Builder
	r := Runner{Dir: t.TempDir(), Log: &log}
	_, err := r.Run(t.Context(), "", "hash-object", "https://me:s3cret@host/x")
	if err == nil || Declined(err) {
		t.Fatalf("got %v", err)
	}
	if all := err.Error() + log.String(); strings.Contains(all, "s3cret") || strings.Count(all, "https://***@host/x") != 3 {
		t.Error(all)
	}
	if _, err := r.Run(t.Context(), "", "config", "no.such"); !Declined(err) {
		t.Errorf("a missing setting: %v", err)
	}
	if id, err := r.Run(t.Context(), "a\n", "hash-object", "--stdin"); err != nil || !strings.HasPrefix(id, "78981922") {
		t.Errorf("got %q, %v", id, err)
	}
}
