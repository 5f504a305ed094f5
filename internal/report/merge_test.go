package report

import (
	"encoding/xml"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"wvbatch/plan"
)

// shardOf returns the report of shard k of 3 over six records.
func shardOf(k int, changes ...func(*Report)) *Report {
	r := &Report{Name: fmt.Sprint("s", k), Summary: NewSummary("apply")}
	r.Summary.Shard, r.Summary.Input = &Shard{k, 3}, &Input{6, "digest"}
	for _, index := range []int{k - 1, k + 2} {
		result := &Result{Index: index, Status: Applied}
		r.Results = append(r.Results, result)
		r.Summary.Add(result)
	}
	for _, change := range changes {
		change(r)
	}
	return r
}

func TestMergeWholeRun(t *testing.T) {
	merged := Merge([]*Report{shardOf(3), shardOf(1), shardOf(2)})
	for i, result := range merged.Results {
		if result.Index != i {
			t.Errorf("result %d has index %d", i, result.Index)
		}
	}
	for _, s := range []*Summary{merged.Summary, Merge([]*Report{merged}).Summary} {
		if s.Failed() || s.Command != "apply" || s.Counts[Applied] != 6 || s.Shard != nil {
			t.Errorf("summary %+v", s)
		}
	}
}

func TestMergeNamesWhatIsWrong(t *testing.T) {
	const missing = "\nno finished report of shard 1 of 3"
	for want, change := range map[string]func(*Report){
		"s1: cut short after 2 results; run it again" + missing:                                  func(r *Report) { r.Summary = nil },
		"s1: holds 1 result, but its summary counts 2":                                           func(r *Report) { r.Results = r.Results[:1] },
		"s1: its run was interrupted":                                                            func(r *Report) { r.Summary.Interrupted, r.Summary.Input = true, &Input{} },
		"s1: the input broke off":                                                                func(r *Report) { r.Summary.Error = "the input broke off" },
		"s1: does not say which input it is a shard of":                                          func(r *Report) { r.Summary.Input = nil },
		"s2: shard 2/3 is repeated; s1 holds it too" + missing:                                   func(r *Report) { r.Summary.Shard.Index = 2 },
		"s1: shard 1/4, but s2 is not one of 4 shards" + missing:                                 func(r *Report) { r.Summary.Shard.Count = 4 },
		"s1: not a shard, so not of the same run as s2" + missing:                                func(r *Report) { r.Summary.Shard = nil },
		`s1: a report of "check", but s2 is one of "apply"` + missing:                            func(r *Report) { r.Summary.Command = "check" },
		"no result with index 0":                                                                 func(r *Report) { r.Results[0].Index = 1 },
		"7 results for an input of 6 records":                                                    func(r *Report) { r.Results, r.Summary.Total = append(r.Results, r.Results[0]), 3 },
		"s1: from other input than s2; every shard must read the same records in the same order": func(r *Report) { r.Summary.Input.Digest = "other" },
	} {
		merged := Merge([]*Report{shardOf(1, change), shardOf(2), shardOf(3)})
		expect(t, merged.Summary.Error, want)
		if !merged.Summary.Failed() || !Merge([]*Report{merged}).Summary.Failed() {
			t.Errorf("%s: passes for a success", want)
		}
	}
	many := shardOf(3, func(r *Report) { r.Summary.Shard.Count = 1 << 30 })
	expect(t, Merge([]*Report{many}).Summary.Error, "no finished report of shard 1-2, 4-1073741824 of 1073741824")
	expect(t, Merge([]*Report{{Name: "empty"}}).Summary.Error, "empty: cut short after 0 results; run it again")
}

func whole(results []*Result) *Report {
	r := &Report{Results: results, Summary: NewSummary("check")}
	for _, result := range results {
		r.Summary.Add(result)
	}
	return r
}

func TestMarkdown(t *testing.T) {
	var page strings.Builder
	results := sample()
	results[2].Root = "`a` <b> ``"
	if err := whole(results).WriteMarkdown(&page); err != nil {
		t.Fatal(err)
	}
	expect(t, strings.ReplaceAll(page.String(), "`", "'"), `## wvbatch did not succeed

'check: 4 records: 1 ready, 1 already applied, 1 failed, 1 skipped'

- '1 PARTIAL plan: see uncertainReferences and notModified in each for what is left to do'

| Failures | Code | Meaning |
|---:|---|---|
| 1 | 'VERIFY_FAILED' | the verification failed or timed out |

### Failed

- 'web plans.jsonl:2': 'VERIFY_FAILED: it failed:'

      ::error::x
      	more


### Skipped

- ''' 'a' <b> '' plans.jsonl:3 ''': 'an earlier record failed'

### Partial

- 'services/billing [é] plans.jsonl:1': '1 operation, 4,000 edits; PARTIAL (0 uncertain, 2 not modified)'
`)
}

func TestMarkdownFitsAJobSummary(t *testing.T) {
	long := strings.Repeat("x", 4096)
	var results []*Result
	for range 2000 {
		results = append(results, &Result{Root: long, Status: Failed, Error: &plan.Error{Message: long + "\n" + long}})
	}
	var page strings.Builder
	if err := whole(results).WriteMarkdown(&page); err != nil || page.Len() > 1<<20 || !strings.Contains(page.String(), "and 1900 more") {
		t.Errorf("%d bytes, %v", page.Len(), err)
	}
}

func TestJUnit(t *testing.T) {
	r := whole(sample()[1:])
	r.Summary.Error = "no finished report of shard 2 of 2"
	var document strings.Builder
	if err := r.WriteJUnit(&document); err != nil {
		t.Fatal(err)
	}
	expect(t, document.String(), xml.Header+`<testsuites>
  <testsuite name="wvbatch check" tests="4" failures="1" errors="1" skipped="1">
    <testcase classname="web" name="web plans.jsonl:2 (index 1)">
      <failure type="VERIFY_FAILED" message="VERIFY_FAILED: it failed:">VERIFY_FAILED: it failed:&#xA;::error::x\r&#xA;&#x9;more</failure>
    </testcase>
    <testcase classname="web" name="web plans.jsonl:3 (index 2)">
      <skipped message="an earlier record failed"></skipped>
    </testcase>
    <testcase classname="." name=". plans.jsonl:4 (index 3)">
      <system-out>already_applied finished the interrupted transaction t1</system-out>
    </testcase>
    <testcase classname="wvbatch" name="the run is complete">
      <error message="incomplete: no finished report of shard 2 of 2">incomplete: no finished report of shard 2 of 2</error>
    </testcase>
  </testsuite>
</testsuites>
`)
}

func TestAnyTextStaysTextInPages(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := whole(filledWith(anyText.Draw(t, "text")))
		var page, document strings.Builder
		if r.WriteMarkdown(&page) != nil || r.WriteJUnit(&document) != nil || !inert(page.String()) || !inert(document.String()) {
			t.Fatalf("wrote %q and %q", &page, &document)
		}
		var parsed struct {
			Suite junitSuite `xml:"testsuite"`
		}
		if err := xml.Unmarshal([]byte(document.String()), &parsed); err != nil || len(parsed.Suite.Cases) != 1 {
			t.Fatalf("%v in %s", err, &document)
		}
	})
}
