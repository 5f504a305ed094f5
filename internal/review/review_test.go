package review

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"wvbatch/internal/report"
	"wvbatch/internal/review/changes"
	"wvbatch/internal/review/decision"
	"wvbatch/internal/review/reviewtest"
	"wvbatch/internal/text/unidiff"
	"wvbatch/plan"
)

var applied, edit, failed = reviewtest.Applied, reviewtest.Edit, reviewtest.Failed

func catalogOf(t rapid.TB, results ...*report.Result) *Catalog {
	run := OfReport(reviewtest.Report(results...))
	if err := run.DiffPieces(func(string, any) {}); err != nil {
		t.Fatal(err)
	}
	return NewCatalog(run)
}

func outline(t *testing.T, v *View, groups []Group) (lines []string) {
	for _, g := range groups {
		at := g.Variants[0].Files[0]
		for _, c := range piece[*changes.File](t, v, "file/%d/%d", at[0], at[1]).Changes() {
			if c.Group == g.Key {
				words := strings.Fields(fmt.Sprint(c.Title, " ", c.From, " ", c.To, " ", c.Setting, map[bool]string{true: " (new)"}[g.IsNew]))
				lines = append(lines, fmt.Sprintf("%s: %d places, %d variants, in %v", strings.Join(words, " "), g.Places, g.VariantCount, g.Repos))
				break
			}
		}
	}
	return lines
}

func TestTheRareComeFirstAndWhiteSpaceLast(t *testing.T) {
	usual := func(path string) string { return edit(path, "var a interface{}\n", "var a any\n") }
	broken := failed("d", plan.ErrVerifyFailed, "no")
	broken.Diff = edit("d/x.go", "var a interface{}\n", "never published\n")
	v := catalogOf(t,
		applied("a", usual("a/x.go")+edit("a/y.go", "  f(a interface{},b)\n", "\tf(a any, b)\n")),
		applied("b", usual("b/x.go")+usual("b/vendor/x.go")),
		applied("c", reviewtest.Diff(unidiff.File{OldPath: "c/x.go", NewPath: "c/x.go", Old: []byte("var a interface{}\n"), New: []byte("var a any\n"), NewMode: 0o755})),
		broken,
	).View(nil)
	reviewtest.Equal(t, outline(t, v, v.groupsOn(0)),
		"interface{} any in a vendored file: 1 places, 1 variants, in [1]",
		"Make a .go file executable: 1 places, 1 variants, in [2]",
		"interface{} any: 4 places, 2 variants, in [0 1 2]",
		"Change white space: 1 places, 1 variants, in [0]")
}

func TestManyVariantsAreEachCountedOnce(t *testing.T) {
	// Repository n has the first 3,000 × n of the same lines.
	var results []*report.Result
	for n := 1; n <= 3; n++ {
		var lines strings.Builder
		for i := range 3000 * n {
			fmt.Fprintf(&lines, "old(%d)\nstays\n", i)
		}
		root := fmt.Sprint("r", n)
		results = append(results, applied(root, edit(root+"/f", lines.String(), strings.ReplaceAll(lines.String(), "old", "new"))))
	}
	view := catalogOf(t, results...).View(nil)
	variants := view.describeVariants(view.groups[0], view.groups[0].sortedVariants())
	if len(variants) != 9000 {
		t.Fatalf("there are %d variants", len(variants))
	}
	everywhere := []location{{0, 0, 1}, {1, 0, 1}, {2, 0, 1}}
	for i, v := range variants {
		if want := everywhere[2-i/3000:]; !slices.Equal(v.Files, want) {
			t.Fatalf("variant %d lies at %v, want %v", i, v.Files, want)
		}
	}
}

func TestARootIsOneWithAllItsResults(t *testing.T) {
	ofPlan := func(root, diff string) *report.Result {
		return &report.Result{Root: root, Status: report.Ready, Fingerprint: plan.Hash([]byte(diff)), Diff: diff}
	}
	c := catalogOf(t, ofPlan("a", edit("a/x", "1\n", "2\n")), ofPlan("b", edit("b/x", "1\n", "2\n")), failed("./b", plan.ErrIO, "no"), ofPlan("a/", edit("a/x", "2\n", "3\n")))
	v := c.View(nil)
	reviewtest.Equal(t, outline(t, v, v.groupsOn(0)), "1 2: 1 places, 1 variants, in [0]", "2 3: 1 places, 1 variants, in [0]")
	if saved := c.Saved(); len(saved) != 2 || len(saved[0].Results) != 2 || len(saved[1].Results) != 0 {
		t.Errorf("%+v", saved)
	}
}

func TestWhatIsNewComesFirstAndIsMarked(t *testing.T) {
	rename := func(root string) string { return edit(root+"/x", "old\n", "new\n") }
	first := catalogOf(t, applied("same", rename("same")+edit("same/z", "a\n", "b\n")), applied("other", rename("other")), applied("refused", rename("refused")))
	var decisions []decision.Decision
	for _, subject := range first.subjects {
		decisions = append(decisions, decision.Decision{Kind: decision.Approved, Subject: subject, At: time.Unix(1, 0)})
	}
	decisions = append(decisions, decision.Decision{Kind: decision.TurnedDown, Subject: first.subjects[2], At: time.Unix(1, 0)})
	first.AddSeen(decisions)

	more := func(root string) *report.Result { return applied(root, rename(root)+edit(root+"/y", "1\n", "2\n")) }
	v := catalogOf(t, first.run.Repositories[0].Results[0], more("other"), more("refused"), more("late")).View(new(decision.Set).With(decisions...))
	reviewtest.Equal(t, outline(t, v, v.groupsOn(0)),
		"1 2 (new): 3 places, 1 variants, in [1 2 3]", "old new: 4 places, 1 variants, in [0 1 2 3]", "a b: 1 places, 1 variants, in [0]")
	if got := fmt.Sprintf("%d %q", v.novelGroups, v.novelty); got != `2 ["" "different" "turned down before" "new"]` {
		t.Error(got)
	}
}

func TestFailuresAreGroupedByTheirCause(t *testing.T) {
	const opening = "the verify command exited with status 1; its output ends:\n"
	var results []*report.Result
	for i := range 20 {
		root := "svc-" + string(rune('a'+i))
		output := fmt.Sprintf("building 10%%\rbuilding 100%%\r\n# example.com/%s\n", root) +
			strings.Repeat(fmt.Sprintf("\x1b[1;31mmain_%d.go:%d:2:\x1b[0m undefined: loadConfig\n", i, 7*i), 1+i%3) + fmt.Sprintf("FAIL\t%s\t0.%ds", root, i)
		results = append(results, failed(root, plan.ErrVerifyFailed, opening+output))
	}
	results = append(results,
		failed("x", plan.ErrVerifyFailed, opening+"--- FAIL: TestPrice\n    want a discount, got none"),
		failed("y", plan.ErrVerifyFailed, "the verify command took longer than 10m0s"),
		failed("z", plan.ErrCloneFailed, "fatal: repository 'https://example.com/z' not found"),
		failed("w", plan.ErrCloneFailed, "fatal: repository 'https://example.com/w' not found"))
	overview := catalogOf(t, results...).View(nil).Overview()
	var causes []string
	for _, cause := range overview.Causes {
		causes = append(causes, fmt.Sprint(cause.Code, " ", cause.count))
	}
	reviewtest.Equal(t, causes, "VERIFY_FAILED 20", "CLONE_FAILED 2", "VERIFY_FAILED 1", "VERIFY_FAILED 1")
	reviewtest.Equal(t, []string{overview.Repos[0].Failure}, opening+"building 100%\n# example.com/svc-a\nmain_0.go:0:2: undefined: loadConfig\nFAIL\tsvc-a\t0.0s")
}

func TestASearchStopsAtItsLimitAndStillFindsEachRepository(t *testing.T) {
	var results []*report.Result
	for i := range mostFound + 5 {
		results = append(results, applied(fmt.Sprint("r", i), edit(fmt.Sprint("r", i, "/f"), fmt.Sprintln("context\nOld", i), fmt.Sprintln("context\nnew", i))))
	}
	v := catalogOf(t, results...).View(nil)
	for query, want := range map[string]string{"old": "205 200 true", "context": "0 0 false", "R17/": "1 1 false", "a/r": "0 0 false"} {
		found, err := v.Search(context.Background(), query)
		if err != nil {
			t.Fatal(err)
		}
		variants := 0
		for _, g := range found.Groups {
			variants += len(g.Variants)
		}
		if got := fmt.Sprint(len(found.Repos), variants, found.IsCut); got != want {
			t.Errorf("%s finds %s, want %s", query, got, want)
		}
	}
}
