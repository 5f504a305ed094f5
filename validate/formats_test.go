package validate_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"wvbatch/internal/planformat/decode"
	"wvbatch/plan"
	"wvbatch/stream"
	"wvbatch/validate"
)

// spelled fills in # with a hash, and $ with an edit.
var spelled = strings.NewReplacer("#", `"`+someHash+`"`, "$", edit("1", "")).Replace

func legacyWith(members string) string {
	return spelled(`{"schemaVersion":"` + plan.LegacySchema + `","operation":"x",` + members + `}`)
}

func extendedOf(kind, value string) string {
	return spelled(`{"schemaVersion":"` + plan.ExtendedSchema + `","operation":"x","operations":[{"kind":"` + kind + `","value":{` + value + `}}]}`)
}

const legacyFiles = `"files":[{"path":"a","sha256":#,"edits":[$],"x":1}]`

func TestRefusalsOfTheOtherFormats(t *testing.T) {
	const modified, value = `"path":"a","sha256":#,`, "/operations/0/value/"
	for _, c := range []struct {
		text    string
		code    plan.Code
		pointer string
	}{
		{legacyWith(`"files":[],"renames":[],"deletes":null`), plan.ErrInvalidPlan, "/files"},
		{legacyWith(`"deletes":[{"path":"a","sha256":#}]`), plan.ErrInvalidPlan, ""},
		{legacyWith(legacyFiles + `,"renames":{}`), plan.ErrInvalidPlan, "/renames"},
		{legacyWith(legacyFiles + `,"renames":[{"from":"b","to":"c"}]`), plan.ErrInvalidPlan, "/renames/0"},
		{legacyWith(legacyFiles + `,"renames":[{"from":"b","to":"../c","sha256":#}]`), plan.ErrUnsafePath, "/renames/0/to"},
		{legacyWith(legacyFiles + `,"renames":[{"from":"a","to":"c","sha256":"` + plan.Hash([]byte("other")) + `"}]`), plan.ErrInvalidPlan, "/renames/0/sha256"},
		{legacyWith(legacyFiles + `,"renames":[{"from":"a","to":"c","sha256":#,"x":2}]`), plan.ErrExtensionConflict, "/renames/0/x"},
		{legacyWith(legacyFiles + `,"renames":[{"from":"b","to":"c","sha256":#,"edits":[$]}]`), plan.ErrExtensionConflict, "/renames/0/edits"},
		{legacyWith(legacyFiles + `,"renames":[{"from":"a","to":"b","sha256":#},{"from":"a","to":"c","sha256":#}]`), plan.ErrOperationConflict, "/renames/1"},
		{legacyWith(`"files":[{"path":"a","sha256":#,"edits":[$]},{"path":"a","sha256":#,"edits":[$]}],"renames":[{"from":"a","to":"b","sha256":#}]`), plan.ErrOperationConflict, "/renames/0"},
		{legacyWith(`"files":[{"path":"a","sha256":#,"edits":[$,$]}],"renames":[{"from":"a","to":"b","sha256":#}]`), plan.ErrBasePlanInvalid, "/files/0/edits/1"},
		{legacyWith(legacyFiles + `,"deletes":["b"]`), plan.ErrInvalidPlan, "/deletes/0"},
		{legacyWith(legacyFiles + `,"deletes":[{"path":"b","sha256":"0"}]`), plan.ErrInvalidPlan, "/deletes/0/sha256"},
		{legacyWith(legacyFiles + `,"deletes":[{"path":"a","sha256":#}]`), plan.ErrOperationConflict, "/deletes/0"},
		{legacyWith(legacyFiles + `,"notModified":[{"reason":7}]`), plan.ErrEvidenceMalformed, "/notModified/0/reason"},

		{extendedOf("create", `"path":"GIT~1/hooks/x","contents":""`), plan.ErrUnsafePath, value + "path"},
		{extendedOf("create", `"path":"a"`), plan.ErrInvalidPlan, "/operations/0"},
		{extendedOf("create", `"path":"a","contents":"","contentsBase64":""`), plan.ErrInvalidPlan, "/operations/0"},
		{extendedOf("create", `"path":"a","contentsBase64":"YQ"`), plan.ErrInvalidPlan, value + "contentsBase64"},
		{extendedOf("create", `"path":"a","contentsBase64":"YR=="`), plan.ErrInvalidPlan, value + "contentsBase64"},
		{extendedOf("create", `"path":"a","contentsBase64":"YWJj\r\n\r\nYWJj"`), plan.ErrInvalidPlan, value + "contentsBase64"},
		{extendedOf("create", `"path":"a","contentsBase64":"`+strings.Repeat("A", 64<<10-1)+`=AAAA"`), plan.ErrInvalidPlan, value + "contentsBase64"},
		{extendedOf("create", `"path":"a","contents":"","symlink":true`), plan.ErrInvalidPlan, value + "contents"},
		{extendedOf("create", `"path":"a","contentsBase64":"YQA=","symlink":true`), plan.ErrInvalidPlan, value + "contentsBase64"},
		{extendedOf("create", `"path":"a","contents":"b","symlink":true,"permissions":{"executable":true}`), plan.ErrInvalidPlan, "/operations/0"},
		{extendedOf("delete", `"path":"a","expectedSha256":#,"symlink":1`), plan.ErrInvalidPlan, value + "symlink"},
		{extendedOf("rename", `"from":"a","to":"a","expectedSourceSha256":#`), plan.ErrOperationConflict, "/operations/0"},
		{extendedOf("modify", modified+`"permissions":{}`), plan.ErrBasePlanInvalid, "/operations/0"},
		{extendedOf("modify", modified+`"edits":[$],"symlink":true`), plan.ErrInvalidPlan, "/operations/0"},
		{extendedOf("modify", modified+`"edits":[$],"contents":""`), plan.ErrInvalidPlan, "/operations/0"},
		{extendedOf("modify", modified+`"edits":[$],"byteEdits":[{"offset":0,"before":"","after":"YQ=="}]`), plan.ErrInvalidPlan, value + "byteEdits/0"},
		{extendedOf("modify", modified+`"byteEdits":[{"offset":-1,"before":"","after":"YQ=="}]`), plan.ErrInvalidPlan, value + "byteEdits/0/offset"},
		{extendedOf("modify", modified+`"byteEdits":[{"offset":0,"before":"YQ==","after":"YQ\u003d="}]`), plan.ErrBasePlanInvalid, value + "byteEdits/0"},
		{extendedOf("modify", modified+`"byteEdits":[{"offset":1,"before":"","after":"YQ=="},{"offset":0,"before":"YWI=","after":""}]`), plan.ErrBasePlanInvalid, value + "byteEdits/0"},
		{planOf(create("git~1/hooks/x")), plan.ErrUnsafePath, value + "path"},
	} {
		_, err := validate.Bytes([]byte(c.text), validate.Options{})
		if got, _ := errors.AsType[*plan.Error](err); !errors.Is(err, c.code) || got.Pointer != c.pointer {
			t.Errorf("%.400s\n got %.300v\nwant %s at %q", c.text, err, c.code, c.pointer)
		}
	}
}

func mustValidate(t *testing.T, text string) *validate.Plan {
	t.Helper()
	p, err := validate.Bytes([]byte(text), validate.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func operationsOf(t *testing.T, p *validate.Plan) (all []plan.Operation) {
	t.Helper()
	for op, err := range p.Operations() {
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, op)
	}
	return all
}

func TestALegacyClaimMayBeUnproven(t *testing.T) {
	text := legacyWith(legacyFiles + `,"completeness":"COMPLETE"`)
	if got := mustValidate(t, text).Summary(); got.Completeness != plan.Complete || !got.Unproven {
		t.Errorf("got %+v", got)
	}
	if _, err := validate.Bytes([]byte(text), validate.Options{Profile: validate.Planner}); !errors.Is(err, plan.ErrEvidenceMissing) {
		t.Errorf("the planner profile gave %v", err)
	}
	const proof = `,"completenessProof":{"scope":{"kind":"K","value":"v"},"planner":{"name":"n","version":"1","backend":"b"}}}`
	if mustValidate(t, text[:len(text)-1]+proof).Summary().Unproven {
		t.Error("a claim with a proof is unproven")
	}
}

func TestLegacyEditsTravelWithTheirRename(t *testing.T) {
	p := mustValidate(t, legacyWith(`"deletes":[{"path":"d","sha256":#}],"renames":[{"from":"\u0061","to":"b","sha256":#,"y":2}],`+legacyFiles))
	want := []plan.Operation{
		plan.Rename{
			From: "a", To: "b", SHA256: someHash, Extensions: plan.Extensions{"x": []byte("1"), "y": []byte("2")},
			Edits: []plan.Edit{{StartLine: 1, EndLine: 2, Before: "a", After: "b", Provenance: plan.Resolved}},
		},
		plan.Delete{Path: "d", SHA256: someHash},
	}
	if got := operationsOf(t, p); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestNoLegacyFormThatWouldMeanSomethingElse(t *testing.T) {
	modifies := planOf(modify("a", edit("1", "")))
	for text, code := range map[string]plan.Code{
		spelled(`{"deletes":[{"path":"b","sha256":#}],`) + modifies[1:]:  plan.ErrExtensionConflict,
		strings.Replace(modifies, plan.Schema, plan.ExtendedSchema, 1):   plan.ErrNotTextOnly,
		legacyWith(legacyFiles + `,"deletes":[{"path":"b","sha256":#}]`): plan.ErrNotTextOnly,
	} {
		if err := mustValidate(t, text).WriteLegacy(io.Discard); !errors.Is(err, code) {
			t.Errorf("%s gave %v, want %s", text, err, code)
		}
	}
}

func TestAReplyIsExplained(t *testing.T) {
	inner := legacyWith(legacyFiles)
	for text, want := range map[string][]string{
		`{"status":"PLANNED","move":{},"plan":` + inner + `}`:             {"`jq .plan`", `"move"`},
		`{"id":1,"jsonrpc":"2.0","result":{"plan":` + inner + `,"to":1}}`: {"`jq .result.plan`", `"to"`},
	} {
		if _, err := validate.Bytes([]byte(text), validate.Options{}); err == nil || !strings.Contains(err.Error(), want[0]) || !strings.Contains(err.Error(), want[1]) {
			t.Errorf("%s gave %v", text, err)
		}
	}
}

func recordsOf(t *testing.T, input io.Reader) (records []*stream.Record) {
	t.Helper()
	for reader := stream.NewReader(input, plan.Limits{}); ; {
		record, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return records
		}
		if err != nil {
			t.Fatal(err)
		}
		records = append(records, record)
	}
}

func TestRecordsWithoutAPlan(t *testing.T) {
	for members, want := range map[string]plan.Code{
		`"unchanged":true`:                        plan.ErrNothingToChange,
		`"unchanged":true,"plan":{}`:              plan.ErrInvalidPlan,
		`"unchanged":true,"error":"e"`:            plan.ErrProducerFailed,
		`"error":"e","code":"COMMAND_FAILED"`:     plan.ErrCommandFailed,
		`"error":"e","code":"RECOVERY_REQUIRED"`:  plan.ErrRecoveryRequired,
		`"error":"e","code":"NOTHING_TO_CHANGE"`:  plan.ErrProducerFailed,
		`"error":"e","code":"OF_A_LATER_RELEASE"`: plan.ErrProducerFailed,
		`"error":"e","code":1`:                    plan.ErrProducerFailed,
	} {
		job, err := validate.Record(recordsOf(t, strings.NewReader(`{"root":"r","id":"i",`+members+`}`))[0], validate.Options{})
		problem, _ := errors.AsType[*plan.Error](err)
		if job != (validate.Job{Root: "r", ID: "i"}) || !errors.Is(err, want) || problem.RecoveryRequired != (want == plan.ErrRecoveryRequired) {
			t.Errorf("%s gave %+v and %v, want %s", members, job, err, want)
		}
	}
}

func TestRecordsAgreesWithRecord(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var input strings.Builder
	for range 300 {
		text := planWith(`"x":"` + strings.Repeat("x", random.IntN([]int{100, 20_000, 20_000, 200_000}[random.IntN(4)])) + `","z":1`)
		switch random.IntN(8) {
		case 0:
			text = strings.Replace(text, `"z":1`, `"z":-0`, 1) // fails when most of it is written
		case 1:
			text = fmt.Sprintf(`{"fingerprint":%q,"plan":%s}`, someHash, text)
		case 2:
			text = fmt.Sprintf(`{"root":"r","fingerprint":%q,"plan":%s}`, mustValidate(t, text).Fingerprint(), text)
		}
		input.WriteString(text + "\n")
	}
	records := recordsOf(t, strings.NewReader(input.String()))
	jobs, errs := validate.Records(records, validate.Options{})
	for i, record := range records {
		want, err := validate.Record(record, validate.Options{})
		if !reflect.DeepEqual(errs[i], err) || jobs[i].Root != want.Root || err == nil && jobs[i].Plan.Fingerprint() != want.Plan.Fingerprint() {
			t.Fatalf("record %d: got %+v, %v; want %+v, %v", i, jobs[i], errs[i], want, err)
		}
	}
}

func TestOperationsComeBackAsTheyWereBuilt(t *testing.T) {
	ext := plan.Extensions{"x": json.RawMessage("[1]")}
	edits := []plan.Edit{
		{StartLine: 2, EndLine: 2, After: "é\n", Provenance: plan.Resolved, Extensions: ext},
		{StartLine: 1, EndLine: 1, After: "é\n", Provenance: plan.Resolved, Extensions: ext},
	}
	for i, op := range []plan.Operation{
		plan.Modify{Path: "a", SHA256: someHash, Edits: edits, Extensions: plan.Extensions{"symlink": []byte("true"), "contents": []byte("1")}},
		plan.Create{Path: "a", Contents: "\x00\n", Executable: true, Extensions: plan.Extensions{"contentsBase64": []byte("1")}},
		// The rest need the extended format.
		plan.Modify{Path: "a", SHA256: someHash, ByteEdits: []plan.ByteEdit{{Offset: 1 << 40, Before: "\xe9", Extensions: ext}, {After: "a"}}},
		plan.Modify{Path: "a", SHA256: someHash, Contents: new(""), Executable: new(false)},
		plan.Create{Path: "a", Contents: strings.Repeat("\xff", 5000)},
		plan.Create{Path: "a", Contents: "b", Symlink: true},
		plan.Create{Path: "aux.c"},
		plan.Delete{Path: "a", SHA256: someHash, Symlink: true, Extensions: ext},
		plan.Rename{From: "a", To: "A", SHA256: someHash},
		plan.Rename{From: "a", To: "b", SHA256: someHash, Edits: edits, Executable: new(true)},
		plan.Rename{From: "a", To: "b", SHA256: someHash, Contents: new("\xff"), Symlink: true},
	} {
		draft := &plan.Plan{Operation: "x", Operations: []plan.Operation{op}}
		_, portableErr := validate.Struct(draft, validate.Options{})
		draft.Extended = draft.NeedsExtended()
		if draft.Extended != (i >= 2) || draft.Extended != (portableErr != nil) {
			t.Errorf("case %d: NeedsExtended is %v, and Weavatrix's format gives %v", i, draft.Extended, portableErr)
		}
		p, err := validate.Struct(draft, validate.Options{})
		if err != nil {
			t.Fatalf("case %d: %v", i, err)
		}
		if got := operationsOf(t, p); !reflect.DeepEqual(got, draft.Operations) {
			t.Errorf("got %+v, want %+v", got, op)
		}
	}
}

func TestContentsStreamInEverySpelling(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for _, size := range []int{0, 1, 2, 3, 200_000} {
		binary := make([]byte, size)
		_, _ = random.Read(binary)
		encoded, text := base64.StdEncoding.EncodeToString(binary), strings.Repeat("😀\n.", size/6)
		for member, want := range map[string]string{
			`"contentsBase64":"` + encoded + `"`: string(binary),
			`"contentsBase64":"` + strings.NewReplacer("/", `\/`, "=", `\u003d`, "+", `\u002B`).Replace(encoded) + `"`: string(binary),
			`"contents":"` + encoded + `"`:                                   encoded,
			`"contents":"` + strings.Repeat(`\ud83d\ude00\n.`, size/6) + `"`: text,
		} {
			expectContents(t, mustValidate(t, extendedOf("create", `"path":"a",`+member)), []byte(want))
		}
	}
}

func expectContents(t *testing.T, p *validate.Plan, want []byte) {
	t.Helper()
	contents, size, err := decode.Open(p).Contents(0)
	var before, after runtime.MemStats
	got := bytes.NewBuffer(make([]byte, 0, len(want)+bytes.MinRead))
	runtime.ReadMemStats(&before)
	_, readErr := got.ReadFrom(contents)
	runtime.ReadMemStats(&after)
	if err != nil || readErr != nil || size != int64(len(want)) || !bytes.Equal(got.Bytes(), want) {
		t.Errorf("got %d bytes, %.20q, %v, %v; want %d, %.20q", size, got.Bytes(), err, readErr, len(want), want)
	}
	if taken := after.TotalAlloc - before.TotalAlloc; taken > 1<<20 {
		t.Errorf("reading %d bytes allocated %d", size, taken)
	}
}

func TestContentsStreamFromASpool(t *testing.T) {
	if testing.Short() {
		t.Skip("needs a record of 36 MB")
	}
	want := bytes.Repeat([]byte{0xff, 0, 1}, 9<<20)
	text := extendedOf("create", `"path":"a","contentsBase64":"@"`)
	head, tail, _ := strings.Cut(text, "@")
	input := io.MultiReader(strings.NewReader("\n"+head), strings.NewReader(strings.Repeat("/wAB", 9<<20)), strings.NewReader(tail))
	job, err := validate.Record(recordsOf(t, input)[0], validate.Options{})
	if err != nil {
		t.Fatal(err)
	}
	expectContents(t, job.Plan, want)
}
