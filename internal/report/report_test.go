package report_test

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"

	"wvbatch/internal/report"
	"wvbatch/internal/report/reporttest"
	"wvbatch/plan"
)

func stored(t *testing.T, command string) string {
	var out strings.Builder
	reporttest.Print(t, report.NewJSON(&out), report.NewSummary(command), reporttest.Sample())
	return out.String()
}

func TestJSON(t *testing.T) {
	reporttest.Expect(t, stored(t, "check"), `{"type":"result","index":0,"source":"plans.jsonl","line":1,"root":"services/billing","id":"é","status":"ready","fingerprint":"f0","operations":1,"edits":4000,"completeness":"PARTIAL","omissions":2,"changes":[{"path":"a","kind":"create","after":{"sha256":"0123456789abcdef","size":2000}}],"diff":"diff --git a/a b/a\n+\u001b\n"}
{"type":"result","index":1,"source":"plans.jsonl","line":2,"root":"web","status":"failed","fingerprint":"f1","error":{"code":"VERIFY_FAILED","phase":"COMMIT","message":"it failed:\n::error::x\r\n\tmore","operationIndex":0}}
{"type":"result","index":2,"source":"plans.jsonl","line":3,"root":"web","status":"skipped","fingerprint":"f2","message":"an earlier record failed"}
{"type":"result","index":3,"source":"plans.jsonl","line":4,"root":".","status":"already_applied","fingerprint":"f3","recovered":{"transactionId":"t1","outcome":"committed"}}
{"type":"summary","schemaVersion":"wvbatch.report.v1","command":"check","total":4,"counts":{"already_applied":1,"failed":1,"ready":1,"skipped":1},"failures":{"VERIFY_FAILED":1},"partial":1}
`)
}

func TestALongReportIsWrittenLikeAShortOne(t *testing.T) {
	var long strings.Builder
	afterMuch := report.NewJSON(&long)
	if err := afterMuch.Result(&report.Result{Diff: strings.Repeat("x", 2<<20)}); err != nil {
		t.Fatal(err)
	}
	results := append(reporttest.Sample(), &report.Result{Variables: map[string]string{"b": "1", "a": "2"}})
	for seed := range 200 {
		results = append(results, reporttest.FilledWith(reporttest.AnyText.Example(seed))...)
	}
	for _, r := range results {
		var short strings.Builder
		long.Reset()
		if err := errors.Join(afterMuch.Result(r), report.NewJSON(&short).Result(r)); err != nil {
			t.Fatal(err)
		}
		reporttest.Expect(t, long.String(), short.String())
	}
}

func TestAnyTextStaysText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := reporttest.AnyText.Draw(t, "text")
		var asJSON strings.Builder
		reporttest.Print(t, report.NewJSON(&asJSON), report.NewSummary(text), reporttest.FilledWith(text))
		if !reporttest.Inert(asJSON.String()) {
			t.Fatalf("printed %q", &asJSON)
		}
		reports, err := report.Read(strings.NewReader(asJSON.String()))
		if err != nil || reports[0].Results[0].ID != string([]rune(text)) {
			t.Fatalf("read back %+v, %v", reports, err)
		}
	})
}

func TestSummaryVerdict(t *testing.T) {
	for _, c := range []struct {
		result           report.Result
		failed, recovery bool
	}{
		{report.Result{Status: report.AlreadyApplied}, false, false},
		{report.Result{Status: report.Skipped}, true, false},
		{report.Result{Status: report.Failed, Error: &plan.Error{Code: plan.ErrIO}}, true, false},
		{report.Result{Status: report.Failed, Error: &plan.Error{Code: plan.ErrIO, RecoveryRequired: true}}, true, true},
		{report.Result{Status: report.Failed, Error: &plan.Error{Code: plan.ErrRecoveryRequired}}, true, true},
	} {
		s := report.NewSummary("apply")
		s.Add(&c.result)
		if s.Failed() != c.failed || s.NeedsRecovery() != c.recovery {
			t.Errorf("%+v: failed %v, needs recovery %v", c.result, s.Failed(), s.NeedsRecovery())
		}
	}
}

func gzipped(text string) string {
	var out strings.Builder
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	w.Close()
	return out.String()
}

func TestReadAsOtherToolsSaveIt(t *testing.T) {
	text := stored(t, "check")
	var pretty bytes.Buffer
	for line := range strings.Lines(text) {
		_ = json.Indent(&pretty, []byte(line), "", "  ")
	}
	wide, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+text)))
	for name, variant := range map[string]string{
		"as written": text, "BOM": "\ufeff" + text, "CRLF": strings.ReplaceAll(text, "\n", "\r\n\r\n"), "gzip": gzipped(text),
		"one array": "[\n" + strings.ReplaceAll(strings.TrimSpace(text), "\n", ",\n") + "\n]\n", "large": strings.Replace(text, "\n", strings.Repeat("\n", 300<<10), 1),
		"UTF-16": string(wide), "pretty": pretty.String(), "new member": strings.ReplaceAll(text, `{"type"`, `{"later":1,"type"`),
	} {
		reports, err := report.Read(strings.NewReader(variant))
		if err != nil || len(reports) != 1 || reports[0].Summary.Total != 4 || !reflect.DeepEqual(reports[0].Results, reporttest.Sample()) {
			t.Errorf("%s: %v, %v", name, reports, err)
		}
	}
}

func TestReadCutAtEveryByte(t *testing.T) {
	text := stored(t, "apply")
	for end := range len(text) - 1 {
		for _, cut := range []string{text[:end], text[:end] + "\x00\x00\x00\x00"} {
			reports, err := report.Read(strings.NewReader(cut))
			if end < 2 && cut != text[:end] {
				continue // looks like UTF-16
			}
			if whole := strings.Count(text[:end+1], "\n"); err != nil || reports[0].Summary != nil || len(reports[0].Results) != whole {
				t.Fatalf("%q: %v, %v; want %d results and no summary", cut, reports, err, whole)
			}
		}
	}
}

func TestReadBrokenGzip(t *testing.T) {
	zipped := gzipped(stored(t, "apply"))
	for end := range len(zipped) {
		if _, err := report.Read(strings.NewReader(zipped[:end])); err != nil && end != 1 {
			t.Errorf("cut at %d: %v", end, err)
		}
	}
	garbled := []byte(gzipped(strings.Repeat("junk", 100<<10)))
	garbled[len(garbled)-5]++ // the checksum
	if _, err := report.Read(bytes.NewReader(garbled)); err == nil || !strings.Contains(err.Error(), "the gzip data is damaged") {
		t.Errorf("got %v", err)
	}
}

func TestReadAfterKilledRuns(t *testing.T) {
	whole := stored(t, "apply")
	lines := strings.SplitAfter(whole, "\n")
	reports, err := report.Read(strings.NewReader(lines[0] + lines[0] + lines[1] + whole + lines[0]))
	var got []string
	for _, r := range reports {
		got = append(got, fmt.Sprint(len(r.Results), r.Summary != nil))
	}
	reporttest.Expect(t, fmt.Sprint(got, err), "[1 false 2 false 4 true 1 false] <nil>")
}

func TestApprovals(t *testing.T) {
	approvals, err := report.ReadApprovals(strings.NewReader(stored(t, "check")))
	if err != nil {
		t.Fatal(err)
	}
	for key, want := range map[struct{ root, fingerprint string }]bool{
		{"services/billing", "f0"}: true, {"./services/billing/", "f0"}: true, {"", "f3"}: true,
		{"services/billing", "f3"}: false, {"web", "f0"}: false, {"web", "f1"}: false, {"web", "f2"}: false, {".", ""}: false,
	} {
		if approvals.Allows(key.root, key.fingerprint) != want {
			t.Errorf("%v: want %v", key, want)
		}
	}
}

func TestARunApproves(t *testing.T) {
	text := strings.NewReplacer(`"ready"`, `"applied"`, `"already_applied"`, `"published"`).Replace(stored(t, "run"))
	approvals, err := report.ReadApprovals(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	if !approvals.Allows("services/billing", "f0") || !approvals.Allows(".", "f3") || approvals.Allows("web", "f1") {
		t.Error("only the applied and the published plan should pass")
	}
	reporttest.Expect(t, approvals.WhyNot("web", "f1"), "in the approved report this plan failed with VERIFY_FAILED; fix that, make a new report with wvbatch run --json, and review that")
}

func TestRefusedReports(t *testing.T) {
	check := stored(t, "check")
	for text, want := range map[string]string{
		"":                         "cut short",
		check[:len(check)-9]:       "cut short",
		check + stored(t, "apply"): `a report of "apply"`,
		"\nready  web\n":           "line 2 is neither a result nor a summary",
		`{"root":"a","plan":{}}`:   "line 1 is neither",
		check + `{"type":"x"}`:     `line 6: the type "x"`,
		check[:50] + "\n" + check:  "line 1 is neither",
		strings.Replace(check, `"ready"`, `"fine"`, 1):                      `line 1: the result has the unknown status "fine"`,
		strings.Replace(check, `"index":1,`, ``, 1):                         "line 2: the result has no index",
		strings.Replace(check, `"line":3`, `"line":"3"`, 1):                 `line 3: the result is damaged: "line" has the wrong type, string`,
		`{"type":"summary","schemaVersion":"wvbatch.undo-list.v1"}`:         `"wvbatch.undo-list.v1", not wvbatch.report.v1`,
		strings.NewReplacer(".v1", ".v2", `"ready"`, `"ok"`).Replace(check): `line 5: the format is "wvbatch.report.v2"`,
	} {
		if _, err := report.ReadApprovals(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", text, err, want)
		}
	}
}

func TestParseShard(t *testing.T) {
	if shard, err := report.ParseShard("02/10"); err != nil || *shard != (report.Shard{Index: 2, Count: 10}) {
		t.Errorf("got %v, %v", shard, err)
	}
	for _, text := range []string{"", "1", "/", "/4", "0/4", "5/4", "1/0", "-1/4", "1/2/3", "a/b", "1/99999999999999999999"} {
		if shard, err := report.ParseShard(text); err == nil {
			t.Errorf("%q gave %v", text, shard)
		}
	}
}

func TestShardHashIsFrozen(t *testing.T) {
	got := ""
	for _, key := range []string{"", ".", "web", "services/billing", "é"} {
		for index := 1; index <= 1000; index++ {
			if (&report.Shard{Index: index, Count: 1000}).Owns(key) {
				got += fmt.Sprint(index, " ")
			}
		}
	}
	reporttest.Expect(t, got, "653 235 226 272 52 ")
}
