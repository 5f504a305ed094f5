package track

import (
	"fmt"
	"strings"
	"testing"

	"wvbatch/internal/fleet"
	"wvbatch/internal/fleet/lifecycle"
	"wvbatch/internal/report"
)

const (
	ourURL = "https://git.test:3000/acme/api/pulls/1"

	api        = `"root":"api","remote":"https://git.test:3000/acme/api.git",`
	web        = `"root":"web","remote":"https://git.test:3000/acme/web.git",`
	onDefault  = `"base":"main","defaultBase":true,`
	ours       = `"pullRequest":{"url":"` + ourURL + `","number":1,"state":"open"},`
	another    = `"pullRequest":{"url":"https://git.test:3000/acme/api/pulls/2","number":2,"state":"open"},`
	failed     = `"status":"failed","error":{"code":"VERIFY_FAILED","phase":"COMMIT"}`
	pushed     = `"status":"published","commit":"c","branch":"change"`
	pushedElse = `"status":"published","commit":"d","branch":"other"`
	summary    = `{"type":"summary","schemaVersion":"wvbatch.report.v1","command":"run","total":%d}` + "\n"
)

// killed returns results that count from first, without a summary.
func killed(first int, results ...string) (text string) {
	for i, members := range results {
		text += fmt.Sprintf(`{"type":"result","index":%d,%s}`+"\n", first+i, members)
	}
	return text
}

func finished(results ...string) string {
	return killed(0, results...) + fmt.Sprintf(summary, len(results))
}

func readAll(t *testing.T, text string) []*report.Report {
	t.Helper()
	reports, err := report.Skim(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return reports
}

func isHeld(reports []*report.Report) bool {
	return fleet.FindingOf(historyOf(reports).resultsAbout(ourURL).latest) != lifecycle.Change
}

func TestTheLastWordOnAPullRequest(t *testing.T) {
	first := finished(api + onDefault + ours + `"recipe":"a",` + pushed)
	declined := finished(api + onDefault + ours + `"recipe":"a","status":"applied"`)
	ofRelease := finished(api + `"base":"main",` + ours + pushed)
	otherMigration := finished(api + onDefault + another + pushedElse)
	for name, c := range map[string]struct {
		reports string
		isHeld  bool
	}{
		"nothing later":              {first, false},
		"an earlier failure":         {finished(api+onDefault+failed) + first, false},
		"a later failure":            {first + finished(api+onDefault+failed), true},
		"before its base was known":  {first + finished(api+failed), true},
		"over SSH":                   {first + finished(`"root":"x","remote":"ssh://git@git.test:2222/Acme/API",`+onDefault+failed), true},
		"in a checkout":              {first + finished(`"root":"api",`+failed), true},
		"on a new default branch":    {ofRelease + finished(api+`"base":"trunk","defaultBase":true,`+failed), true},
		"of an unknown branch":       {declined + finished(web+pushed, api+onDefault+failed), true},
		"on another base":            {first + finished(api+`"base":"release",`+failed), false},
		"of a namesake":              {first + finished(`"root":"api","remote":"https://git.test:3000/web/api",`+onDefault+failed), false},
		"of a namesake in 1.1.0":     {first + finished(`"root":"api",`+another+failed), false},
		"beside another branch":      {first + finished(web+pushedElse, api+onDefault+failed), false},
		"of another pull request":    {first + otherMigration + finished(api+onDefault+another+failed), false},
		"a killed run":               {first + killed(0, web+pushed), true},
		"a killed shard, joined":     {first + killed(0, web+pushed) + killed(4, `"root":"ui",`+pushed) + fmt.Sprintf(summary, 1), true},
		"a killed run that got here": {first + killed(0, api+onDefault+ours+pushed), false},
		"a killed run, repeated":     {first + killed(0, web+pushed) + first, false},
	} {
		if got := isHeld(readAll(t, c.reports)); got != c.isHeld {
			t.Errorf("%s: held is %v", name, got)
		}
	}
}

func TestJoiningKeepsWhatAKilledCorrectionDidNotReach(t *testing.T) {
	first := finished(web+`"recipe":"a",`+pushed, api+onDefault+ours+`"recipe":"a",`+pushed)
	for recipe, wantsHeld := range map[string]bool{"a": false, "corrected": true} {
		joined := report.Latest(readAll(t, first+killed(0, web+`"recipe":"`+recipe+`",`+pushed)))
		if isHeld([]*report.Report{joined}) != wantsHeld || joined.Summary.Failed() != wantsHeld {
			t.Errorf("%s: got %+v", recipe, joined.Summary)
		}
	}
}
