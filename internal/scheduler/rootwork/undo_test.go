package rootwork

import (
	"strings"
	"testing"

	"wvbatch/internal/report"
)

func TestUndoGoesNewestFirstWhateverTheOrderOfTheReport(t *testing.T) {
	var results []*report.Result
	for entry := range strings.FieldsSeq("a=1000000-x b=000001-x a=999998-x a= a=999999-x a=999999-x") {
		root, id, _ := strings.Cut(entry, "=")
		results = append(results, &report.Result{Root: root, UndoID: id, Status: report.Applied})
	}
	var got []string
	for _, task := range UndoTasks(t.TempDir(), results) {
		got = append(got, task.Root+"="+task.UndoID)
	}
	if want := "a=1000000-x a=999999-x a=999998-x b=000001-x a="; strings.Join(got, " ") != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
