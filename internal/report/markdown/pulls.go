package markdown

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"wvbatch/internal/report"
	"wvbatch/internal/ui/words"
)

// writePullRequests lists all that there is room for, those with an obstacle first.
func writePullRequests(page *strings.Builder, results []*report.Result) {
	var held, others []*report.Result
	for _, result := range results {
		switch {
		case result.PullRequest == nil:
		case result.PullRequest.Obstacle != "":
			held = append(held, result)
		default:
			others = append(others, result)
		}
	}
	all := slices.Concat(held, others)
	if len(all) == 0 {
		return
	}
	page.WriteString("\n### Pull requests\n\n| Pull request | State | Failed checks |\n|---|---|---|\n")
	listUpTo(page, len(all), all, func(result *report.Result) {
		pr := result.PullRequest
		name := link(fmt.Sprintf("%s#%d", result.Root, pr.Number), pr.URL)
		fmt.Fprintf(page, "| %s | %s | %s |\n", name, cell(stateOf(result)), failedChecks(pr.FailedChecks))
	})
}

func stateOf(result *report.Result) string {
	pr := result.PullRequest
	detail := cmp.Or(strings.ReplaceAll(pr.Obstacle, "_", " "), string(result.Action))
	if pr.Ready != nil && *pr.Ready {
		detail = "ready"
	}
	if detail == "" || detail == pr.State {
		return pr.State
	}
	return pr.State + ", " + detail
}

func failedChecks(checks []report.Check) string {
	const most = 10
	var links []string
	for _, check := range checks[:min(len(checks), most)] {
		links = append(links, link(check.Name, check.URL))
	}
	if len(checks) > most {
		links = append(links, fmt.Sprintf("and %d more", len(checks)-most))
	}
	return strings.Join(links, ", ")
}

// link gives the text alone unless the address is a web page's, since any CI can name one.
func link(text, address string) string {
	parsed, err := url.Parse(address)
	isWebPage := err == nil && (parsed.Scheme == "https" || parsed.Scheme == "http")
	if !isWebPage || len(address) > longestRow {
		return cell(text)
	}
	inert := strings.NewReplacer("<", "%3C", ">", "%3E", "|", "%7C", `\`, "%5C", "`", "%60", " ", "%20")
	return "[" + cell(text) + "](<" + inert.Replace(words.Line(parsed.String())) + ">)"
}

func cell(text string) string { return strings.ReplaceAll(codeSpan(text), "|", `\|`) }
