package report

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"pgregory.net/rapid"

	"wvbatch/plan"
)

func sample() []*Result {
	return []*Result{
		{Index: 0, Source: "plans.jsonl", Line: 1, Root: "services/billing", ID: "é", Status: Ready, Fingerprint: "f0", Operations: 1, Edits: new(4000),
			Completeness: plan.Partial, Omissions: 2, Diff: "diff --git a/a b/a\n+\x1b\n",
			Changes: []Change{{Path: "a", Kind: plan.KindCreate, After: &FileState{"0123456789abcdef", 2000}}}},
		{Index: 1, Source: "plans.jsonl", Line: 2, Root: "web", Status: Failed, Fingerprint: "f1",
			Error: &plan.Error{Code: plan.ErrVerifyFailed, Phase: plan.PhaseCommit, Message: "it failed:\n::error::x\r\n\tmore", OperationIndex: new(0)}},
		{Index: 2, Source: "plans.jsonl", Line: 3, Root: "web", Status: Skipped, Fingerprint: "f2", Message: "an earlier record failed"},
		{Index: 3, Source: "plans.jsonl", Line: 4, Root: ".", Status: AlreadyApplied, Fingerprint: "f3", Recovered: &Recovery{"t1", Committed}},
	}
}

func printAll(t interface{ Fatal(...any) }, p Printer, summary *Summary, results []*Result) {
	for _, r := range results {
		summary.Add(r)
		if err := p.Result(r); err != nil {
			t.Fatal(err)
		}
	}
	if err := p.Summary(summary); err != nil {
		t.Fatal(err)
	}
}

func stored(t *testing.T, command string) string {
	var out strings.Builder
	printAll(t, NewJSON(&out), NewSummary(command), sample())
	return out.String()
}

func expect(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestJSON(t *testing.T) {
	expect(t, stored(t, "check"), `{"type":"result","index":0,"source":"plans.jsonl","line":1,"root":"services/billing","id":"é","status":"ready","fingerprint":"f0","operations":1,"edits":4000,"completeness":"PARTIAL","omissions":2,"changes":[{"path":"a","kind":"create","after":{"sha256":"0123456789abcdef","size":2000}}],"diff":"diff --git a/a b/a\n+\u001b\n"}
{"type":"result","index":1,"source":"plans.jsonl","line":2,"root":"web","status":"failed","fingerprint":"f1","error":{"code":"VERIFY_FAILED","phase":"COMMIT","message":"it failed:\n::error::x\r\n\tmore","operationIndex":0}}
{"type":"result","index":2,"source":"plans.jsonl","line":3,"root":"web","status":"skipped","fingerprint":"f2","message":"an earlier record failed"}
{"type":"result","index":3,"source":"plans.jsonl","line":4,"root":".","status":"already_applied","fingerprint":"f3","recovered":{"transactionId":"t1","outcome":"committed"}}
{"type":"summary","schemaVersion":"wvbatch.report.v1","command":"check","total":4,"counts":{"already_applied":1,"failed":1,"ready":1,"skipped":1},"failures":{"VERIFY_FAILED":1},"partial":1}
`)
}

func TestText(t *testing.T) {
	const want = `ready    services/billing  [é]  plans.jsonl:1  1 operation, 4,000 edits; PARTIAL (0 uncertain, 2 not modified)
    create  a  none -> 0123456789ab (2.0 kB)
failed   web  plans.jsonl:2  VERIFY_FAILED: it failed:
    | ::error::x
    | 	more
skipped  web  plans.jsonl:3  an earlier record failed
already_applied  .  plans.jsonl:4  finished the interrupted transaction t1
check: 4 records: 1 ready, 1 already applied, 1 failed, 1 skipped
      1  VERIFY_FAILED: the verification failed or timed out (web)
1 PARTIAL plan: see uncertainReferences and notModified in each for what is left to do
`
	var stdout, stderr strings.Builder
	printAll(t, NewText(&stdout, TextOptions{}), NewSummary("check"), sample())
	expect(t, stdout.String(), want)

	stdout.Reset()
	printAll(t, NewText(&stdout, TextOptions{Diff: true, Stderr: &stderr}), NewSummary("check"), sample())
	expect(t, stdout.String(), sample()[0].Diff)
	expect(t, stderr.String(), want)
}

func TestDiffOnATerminal(t *testing.T) {
	const diff = "diff --git a/a b/a\n--- a/a\n@@ -1 +1 @@\n--- x\r\n+\x1b[2J\n \tsame\n"
	expect(t, output{terminal: true}.showDiff(diff), "diff --git a/a b/a\n--- a/a\n@@ -1 +1 @@\n--- x\\r\n+\\x1b[2J\n \tsame\n")
	expect(t, output{terminal: true, colors: true}.showDiff(diff),
		"\x1b[1mdiff --git a/a b/a\x1b[0m\n\x1b[1m--- a/a\x1b[0m\n\x1b[36m@@ -1 +1 @@\x1b[0m\n\x1b[31m--- x\\r\x1b[0m\n\x1b[32m+\\x1b[2J\x1b[0m\n \tsame\n")
}

var anyText = rapid.Map(rapid.SliceOf(rapid.SampledFrom([]string{
	"a", "é", "😀", "\x00", "\x1b", "\x7f", "\u0085", "\u009b", "\u202e", "\u2028", "\uffff", "\xff", "\xe2\x80", "\n", "\r", `"`, `\`, "<", "&", "|", "`", "]]>",
})), func(parts []string) string { return strings.Join(parts, "") })

func filledWith(text string) []*Result {
	return []*Result{{Source: text, Root: text, ID: text, Status: Failed, Message: text, Diff: text,
		Changes: []Change{{Path: text}}, Error: &plan.Error{Code: plan.Code(text), Message: text}}}
}

func inert(output string) bool {
	return utf8.ValidString(output) && !strings.ContainsFunc(output, func(r rune) bool {
		return r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control)
	})
}

func TestAnyTextStaysText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := anyText.Draw(t, "text")
		var asJSON, asText strings.Builder
		printAll(t, NewJSON(&asJSON), NewSummary(text), filledWith(text))
		printAll(t, NewText(&asText, TextOptions{}), NewSummary(text), filledWith(text))
		if !inert(asJSON.String()) || !inert(asText.String()) {
			t.Fatalf("printed %q and %q", &asJSON, &asText)
		}
		reports, err := Read(strings.NewReader(asJSON.String()))
		if err != nil || reports[0].Results[0].ID != string([]rune(text)) {
			t.Fatalf("read back %+v, %v", reports, err)
		}
	})
}

func TestSummaryVerdict(t *testing.T) {
	for _, c := range []struct {
		result           Result
		failed, recovery bool
	}{
		{Result{Status: AlreadyApplied}, false, false},
		{Result{Status: Skipped}, true, false},
		{Result{Status: Failed, Error: &plan.Error{Code: plan.ErrIO}}, true, false},
		{Result{Status: Failed, Error: &plan.Error{Code: plan.ErrIO, RecoveryRequired: true}}, true, true},
		{Result{Status: Failed, Error: &plan.Error{Code: plan.ErrRecoveryRequired}}, true, true},
	} {
		s := NewSummary("apply")
		if s.Add(&c.result); s.Failed() != c.failed || s.NeedsRecovery() != c.recovery {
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
		"UTF-16": string(wide), "pretty": pretty.String(), "new member": strings.ReplaceAll(text, `{"type"`, `{"later":1,"type"`),
	} {
		reports, err := Read(strings.NewReader(variant))
		if err != nil || len(reports) != 1 || reports[0].Summary.Total != 4 || !reflect.DeepEqual(reports[0].Results, sample()) {
			t.Errorf("%s: %v, %v", name, reports, err)
		}
	}
}

func TestReadCutAtEveryByte(t *testing.T) {
	text := stored(t, "apply")
	for end := range len(text) - 1 {
		for _, cut := range []string{text[:end], text[:end] + "\x00\x00\x00\x00"} {
			reports, err := Read(strings.NewReader(cut))
			if end < 2 && cut != text[:end] {
				continue // looks like UTF-16
			}
			if whole := strings.Count(text[:end+1], "\n"); err != nil || reports[0].Summary != nil || len(reports[0].Results) != whole {
				t.Fatalf("%q: %v, %v; want %d results and no summary", cut, reports, err, whole)
			}
		}
	}
}

func TestApprovals(t *testing.T) {
	approvals, err := ReadApprovals(strings.NewReader(stored(t, "check")))
	if err != nil {
		t.Fatal(err)
	}
	for key, want := range map[approval]bool{
		{"services/billing", "f0"}: true, {"./services/billing/", "f0"}: true, {"", "f3"}: true,
		{"services/billing", "f3"}: false, {"web", "f0"}: false, {"web", "f1"}: false, {"web", "f2"}: false, {".", ""}: false,
	} {
		if approvals.Allows(key.root, key.fingerprint) != want {
			t.Errorf("%v: want %v", key, want)
		}
	}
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
		strings.Replace(check, `"line":3`, `"line":"3"`, 1):                 "line 3: the result is damaged",
		strings.NewReplacer(".v1", ".v2", `"ready"`, `"ok"`).Replace(check): `line 5: the format is "wvbatch.report.v2"`,
	} {
		if _, err := ReadApprovals(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", text, err, want)
		}
	}
}

func TestParseShard(t *testing.T) {
	if shard, err := ParseShard("02/10"); err != nil || *shard != (Shard{2, 10}) {
		t.Errorf("got %v, %v", shard, err)
	}
	for _, text := range []string{"", "1", "/", "/4", "0/4", "5/4", "1/0", "-1/4", "1/2/3", "a/b", "1/99999999999999999999"} {
		if shard, err := ParseShard(text); err == nil {
			t.Errorf("%q gave %v", text, shard)
		}
	}
}

func TestShardHashIsFrozen(t *testing.T) {
	got := ""
	for _, key := range []string{"", ".", "web", "services/billing", "é"} {
		for index := 1; index <= 1000; index++ {
			if (&Shard{index, 1000}).Owns(key) {
				got += fmt.Sprint(index, " ")
			}
		}
	}
	expect(t, got, "653 235 226 272 52 ")
}
