package figures

import (
	"encoding/xml"
	"slices"
	"strings"
	"testing"
)

var (
	fast = Series{Label: "a | b", Seconds: []float64{5, 1, 2, 4, 3}, PeakBytes: []int64{mib, 65 * mib}}
	slow = Series{Label: "<peer>", Seconds: []float64{6, 8, 12, 14, 99}}
)

func TestRowsAreJudgedByTheirMedians(t *testing.T) {
	for _, c := range []struct {
		row  Row
		want []string // from the ratio on
	}{
		{Row{Measure: Speedup, Target: 4}, []string{"4.00× as fast", "2.00×", "", "≥ 4×", "met"}},
		{Row{Measure: Speedup, Target: 4.1}, []string{"4.00× as fast", "2.00×", "", "≥ 4.1×", "MISSED"}},
		{Row{Measure: Speedup}, []string{"4.00× as fast", "2.00×", "", "", ""}},
		{Row{Measure: Cost, Target: 0.25}, []string{"0.250× the time", "0.500×", "", "≤ 0.25×", "met"}},
		{Row{Measure: Cost, Target: 0.2}, []string{"0.250× the time", "0.500×", "", "≤ 0.2×", "MISSED"}},
		{Row{Measure: Memory, Target: 64 * mib}, []string{"", "", "65.0 MiB", "≤ 64 MiB", "MISSED"}},
		{Row{Measure: Memory, Target: 256 * mib}, []string{"", "", "65.0 MiB", "≤ 256 MiB", "met"}},
		{Row{Measure: Cost, Target: 1, Skipped: "no git"}, []string{"", "", "", "≤ 1×", "skipped"}},
		{Row{Measure: Cost, Target: 1, Failed: "wrong tree"}, []string{"", "", "", "≤ 1×", "FAILED"}},
	} {
		c.row.Subject, c.row.Peer = fast, slow
		if got := c.row.cells()[5:]; !slices.Equal(got, c.want) {
			t.Errorf("%s with target %g: got %q, want %q", c.row.Measure, c.row.Target, got, c.want)
		}
	}
}

func TestPercentileInterpolates(t *testing.T) {
	if got := (Series{Seconds: []float64{3, 1}}).percentile(75); got != 2.5 {
		t.Errorf("got %v, want 2.5", got)
	}
}

func TestLabelsStayText(t *testing.T) {
	run := Run{Rows: []Row{{ID: "x", Section: "S", Measure: Speedup, Subject: fast, Peer: slow}}}
	if got, want := run.Markdown(), `| x | a \| b | 3.00 s | \<peer> | 12.0 s | 4.00× as fast | 2.00× |`+"\n"; !strings.HasSuffix(got, want) {
		t.Errorf("got\n%s\nwant it to end in\n%s", got, want)
	}

	chart, err := run.Chart([]Panel{{"R&D", []string{"x"}}, {"not measured", []string{"y"}}}, "note")
	if err != nil {
		t.Fatal(err)
	}
	var svg struct {
		Texts []string `xml:"text"`
	}
	want := []string{"R&D", "a | b", "3.00 s", "<peer>", "12.0 s", "note"}
	if err := xml.Unmarshal([]byte(chart), &svg); err != nil || !slices.Equal(svg.Texts, want) {
		t.Errorf("the chart says %q, %v; want %q", svg.Texts, err, want)
	}
}

func TestCheckRefusesARowWithoutSamples(t *testing.T) {
	run := Run{Rows: []Row{{Measure: Speedup, Subject: fast}}}
	if run.Check() == nil {
		t.Error("a ratio without a peer passed")
	}
}

func TestReplaceSection(t *testing.T) {
	got, err := ReplaceSection("a\n"+beginMark+"old\n"+endMark+"z\n", "new\n")
	if want := "a\n" + beginMark + "new\n" + endMark + "z\n"; err != nil || got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	for _, page := range []string{"", beginMark, endMark + beginMark} {
		if _, err := ReplaceSection(page, "new\n"); err == nil {
			t.Errorf("%q has no section, but was rewritten", page)
		}
	}
}
