package decode

import (
	"bytes"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"wvbatch/internal/input/record"
	"wvbatch/internal/testutil"
	"wvbatch/plan"
)

type obj = testutil.Object

// randomPlan has nothing that the fingerprint drops.
func randomPlan(s *testutil.Speller) obj {
	extended := func(o obj) obj {
		for i := range s.IntN(3) * s.IntN(2) {
			o = append(o, []string{"a", "endM", "p", "z", "😀"}[s.IntN(5)]+fmt.Sprint(i), []any{s.Value(3, true), obj{"name", "é", "kind", s.Value(1, true)}}[s.IntN(2)])
		}
		return o
	}
	edits := func() (list []any) {
		var rest obj
		for _, i := range s.Perm(1 + s.IntN(4)) {
			if before := s.Text(); rest == nil || s.IntN(3) == 0 {
				rest = extended(obj{"before", before, "after", before + "x", "provenance", "RESOLVED"})
			}
			list = append(list, append(obj{"startLine", 1 + 1000*i, "startChar", s.IntN(200), "endLine", 2 + 1000*i, "endChar", s.Uint32() >> s.IntN(32)}, rest...))
		}
		return list
	}
	var operations []any
	for i := range 1 + s.IntN(4) {
		path, hash := fmt.Sprintf("dé/%d", i), plan.Hash([]byte{byte(i)})
		values := []obj{
			{"path", path, "sha256", hash, "edits", edits()},
			{"path", path, "contents", s.Text(), "permissions", obj{"executable", true}},
			{"path", path, "expectedSha256", hash},
			{"from", path, "to", path + "x", "expectedSourceSha256", hash, "edits", edits()},
		}
		kind := s.IntN(4)
		operations = append(operations, obj{"kind", string(plan.Kinds()[kind]), "value", extended(values[kind])})
	}
	return extended(obj{"schemaVersion", plan.Schema, "operation", "x" + s.Text(), "operations", operations,
		"notModified", []any{extended(obj{"operationIndex", 0, "reason", "r", "subject", extended(obj{"kind", "K", "value", "v"})})}})
}

func decodeWith(options *Options, text string, generalOnly bool) (Envelope, *plan.Error) {
	d, envelopes := newDecoder(), make([]Envelope, 1)
	d.in.generalOnly = generalOnly
	d.records(envelopes, []*record.Record{record.New(record.Place{Line: 1}, []byte(text))}, options)
	return envelopes[0], envelopes[0].Err
}

func decodeText(text string, generalOnly bool) (Envelope, *plan.Error) {
	return decodeWith(new(Options), text, generalOnly)
}

// crossCheck holds the fast paths to the general one, and both to jsontext.
func crossCheck(t *testing.T, text string) *Plan {
	t.Helper()
	fast, err := decodeText(text, false)
	general, generalErr := decodeText(text, true)
	if !reflect.DeepEqual(err, generalErr) {
		t.Fatalf("%s\nfast path: %v\n  general: %v", text, err, generalErr)
	}
	if valid := jsontext.Value(text).IsValid(); valid == (err != nil && err.Code == plan.ErrJSONEncoding) && (err == nil || err.Code != plan.ErrPlanTooLarge) {
		t.Fatalf("%s\ngot %v, but jsontext says valid is %v", text, err, valid)
	}
	if err != nil {
		return nil
	}
	if !reflect.DeepEqual(fast, general) {
		t.Fatalf("%s\nfast path: %+v\n  general: %+v", text, fast.Plan, general.Plan)
	}
	return fast.Plan
}

func TestAgreesWithJSONText(t *testing.T) {
	for seed := range uint64(1500) {
		s := testutil.NewSpeller(seed, " \t\r\n")
		text := s.Spell(randomPlan(s))
		p := crossCheck(t, text)
		if p == nil {
			t.Fatalf("%s was refused", text)
		}
		want := jsontext.Value(text)
		var got bytes.Buffer
		if err := want.Canonicalize(); err != nil {
			t.Fatal(err)
		}
		if err := p.Write(&got, false); err != nil || got.String() != string(want) {
			t.Fatalf("%v\n got %s\nwant %s", err, got.Bytes(), want)
		}
		if fingerprint := plan.Hash([]byte(plan.FingerprintAlgorithm + "\x00" + string(want))); p.Fingerprint != fingerprint {
			t.Fatalf("%s has the fingerprint %s, want %s", text, p.Fingerprint, fingerprint)
		}
		for range 5 {
			crossCheck(t, s.Damage(text))
		}
	}
}

func FuzzRecord(f *testing.F) {
	for seed := range uint64(20) {
		s := testutil.NewSpeller(seed, " ")
		f.Add(s.Spell(obj{"root", "r", "plan", randomPlan(s)}))
		f.Add(s.Spell(randomPlan(s)))
	}
	f.Fuzz(func(t *testing.T, text string) {
		p := crossCheck(t, text)
		if p == nil {
			return
		}
		var canonical strings.Builder
		if err := p.Write(&canonical, false); err != nil {
			t.Fatal(err)
		}
		if again := crossCheck(t, canonical.String()); again == nil || again.Fingerprint != p.Fingerprint {
			t.Fatalf("the canonical form %s is another plan", canonical.String())
		}
		for i, op := range p.Operations {
			if text, err := new(Reader).Read(p, i); err != nil || len(text.Edits) != op.Edits {
				t.Fatalf("operation %d reads again as %v, %v", i, text, err)
			}
		}
	})
}

func TestDecodeHash(t *testing.T) {
	for at := range 64 {
		for c := range 256 {
			digits := []byte(plan.Hash([]byte{byte(c)}))
			digits[at] = byte(c)
			var got [32]byte
			if ok := decodeHash(&got, digits); ok != (strings.IndexByte("0123456789abcdef", byte(c)) >= 0) || ok && fmt.Sprintf("%x", got) != string(digits) {
				t.Fatalf("%q gave %x, %v", digits, got, ok)
			}
		}
	}
}

func TestAppendInteger(t *testing.T) {
	for n := range uint32(10_100) {
		if got := string(sharedDecimals().append([]byte("x"), n)); got != fmt.Sprint("x", n) {
			t.Fatalf("%d is written as %q", n, got)
		}
	}
}

func TestNoAllocationPerEdit(t *testing.T) {
	for _, shape := range []string{
		`{"startLine":%d,"startChar":0,"endLine":%[1]d,"endChar":1,"before":"\n","after":"b","provenance":"RESOLVED"}`,
		`{"x": {"b":[1],"a":2}, "provenance":"RESOLVED","after":"\u00e9","before":"a","endChar":1,"endLine":%d,"startChar":0,"startLine":%[1]d}`,
	} {
		edits := make([]string, 4000)
		for i := range edits {
			edits[i] = fmt.Sprintf(shape, i+1)
		}
		text := fmt.Sprintf(`{"schemaVersion":%q,"operation":"x","files":[{"path":"a","sha256":%q,"edits":[%s]}]}`, plan.LegacySchema, plan.Hash(nil), strings.Join(edits, ","))
		allocations := testing.AllocsPerRun(5, func() {
			if _, err := decodeText(text, false); err != nil {
				t.Fatal(err)
			}
		})
		if allocations > 100 {
			t.Errorf("%d edits like %s took %.0f allocations", len(edits), edits[0], allocations)
		}
	}
}
