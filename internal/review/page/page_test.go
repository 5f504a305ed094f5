package page

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"wvbatch/internal/report"
	"wvbatch/internal/review/browsertest"
	"wvbatch/internal/review/decision"
	"wvbatch/internal/review/reviewtest"
	"wvbatch/plan"
)

func TestThePageInABrowser(t *testing.T) {
	tab := browsertest.Start(t)
	inBothForms(t, tab, "by keyboard", reviewByKeyboard)
	inBothForms(t, tab, "after a rerun", rememberOverARerun)
	inBothForms(t, tab, "two tabs", decideInTwoTabs)
	inBothForms(t, tab, "hostile text", showHostileTextAsText)
	inBothForms(t, tab, "long lists", reachTheEnds)
	inBothForms(t, tab, "on a phone", fitAPhoneInTheDark)
	t.Run("a failed save", func(t *testing.T) { tellOfAFailedSave(t, tab.In(t)) })
	t.Run("an outdated page", func(t *testing.T) { refuseAnOutdatedPage(t, tab.In(t)) })
}

func common(root string) string {
	return edit(root+"/main.go", "a\nb\nc\nold("+root+")\nd\n", "a\nb\nc\nnew("+root+")\nd\n")
}

func odd(root string) string { return edit(root+"/odd.go", "keep\n", "Lose\n") }

func reviewByKeyboard(r *reviewer) {
	r.show(
		applied("api", common("api")+odd("api")+edit("api/go.mod", "go 1\n", "go 2\n")),
		applied("cli", common("cli")+edit("cli/go.mod", "go 1\n", "go 2\n")),
		applied("web", common("web")),
		failed("gone", plan.ErrCloneFailed, "not found"),
		failed("b1", plan.ErrVerifyFailed, "exit 1\n\x1b[31mundefined\x1b[0m: x"), failed("b2", plan.ErrVerifyFailed, "exit 1\nb2.go:7: undefined: x"))
	r.Shows("h1, main h2", "3 different changes in 3 repositories", "keep → Lose", "1 → 2", "old → new")
	r.publishes("api cli web")

	r.Type("jxjx")
	r.publishes("-api -cli web")
	r.Type("x") // api is still turned down for its odd change
	r.publishes("-api cli web")

	r.Type("ko")
	r.Shows("dialog[open] h2, dialog[open] h3, dialog[open] .turn-down, dialog .warning", "api", "Turned down", "Turned down for: keep → Lose", "main.go", "odd.go", "go.mod")
	r.Shows("dialog .card:first-of-type .row", "11a", "22b", "33c", "4−old(api)", "4+new(api)", "55d")
	r.Type("x" + kb.Escape) // an exception
	r.Shows("dialog[open], :focus h2, :focus .head .turn-down", "keep → Lose", "Turned down")
	r.publishes("api cli web")
	r.Type("xx") // which does not outlast a new decision about the change
	r.publishes("-api cli web")
	r.Type("x")

	r.Type("/lose")
	r.Shows("main h2, .count", "1", "1", "0", "keep → Lose")
	r.Type(kb.Enter)
	r.Type("/WEB")
	r.Shows("main h2, main .link, main .added code", "old → new", "web", "new(web)")
	r.Type(kb.Enter + "2jx")
	r.Open(r.address)
	r.publishes("api cli -web")

	r.Type("2")
	r.Click(".all button")
	r.publishes("-api -cli -web")
	r.Click(".all button")
	r.publishes("api cli -web")

	r.Type("/go.mod")
	r.Shows("main .link", "api", "cli")
	r.Click(".all button")
	r.Open(r.address)
	r.Type("2jjjx")
	r.Click(".all button")
	r.Click(".all button")
	r.publishes("-api -cli web")
	r.Type("jxjxjx")

	r.Type("3")
	r.Shows("main h2, main .link, main pre, main .more", "VERIFY_FAILED", "b1", "exit 1\nundefined: x", "1 more message", "CLONE_FAILED", "gone", "not found")
	r.Type("1")
	r.Click("article:last-child .place .turn-down")
	r.publishes("-api cli -web")
}

func rememberOverARerun(r *reviewer) {
	r.show(applied("api", common("api")+odd("api")), applied("cli", common("cli")), applied("old", common("old")), applied("web", common("web")))
	r.Type("jx2jjjx")
	r.publishes("-api cli -old web")

	more := func(root string) string { return common(root) + edit(root+"/go.mod", "go 1\n", "go 2\n") }
	r.show(applied("api", more("api")), applied("cli", common("cli")), applied("late", common("late")+odd("late")),
		applied("old", more("old")), applied("web", more("web")))
	r.Shows("#scope span", "4 repositories are new or different since the last review. Only that is shown.")
	r.Shows("main h2, main .badge, main .head .turn-down", "1 → 2", "new", "Turn down 3", "keep → Lose", "Turned down", "old → new", "Turn down 5")
	r.publishes("?api cli -late ?old ?web")
	r.Click("article:last-child > .more")
	r.Shows("article:last-child .link", "api", "late", "old", "web", "cli")

	r.Type("2")
	r.Shows("main .link, main .new", "api", "different", "late", "new", "old", "turned down before", "web", "different")
	r.Type("ja")
	r.publishes("api cli -late ?old ?web")
	r.Click(".approve-all")
	r.publishes("api cli -late ?old web")
	r.Type("n")
	r.Shows("main .link", "api", "cli", "late", "old", "web")
}

func decideInTwoTabs(r *reviewer) {
	r.show(applied("one", common("one")), applied("two", common("two")), applied("three", common("three")))
	other := r.Another()
	other.Open(r.address)
	defer other.Leave()
	r.Front()
	r.Type("2jx")
	other.Front()
	other.Type("2jjx")
	other.Shows(".link.down", "one", "two")
	r.Front()
	r.Shows(".link.down", "one", "two")
	r.publishes("-one -two three")
}

func showHostileTextAsText(r *reviewer) {
	const markup = `</script><!--<script><img src=x onerror="console.error(1)">{{script}}&amp;`
	name := strings.ReplaceAll(markup, "/", "")
	result := applied(name, edit(name+"/a\n\tb", "x\r\n", "x\r\n"+markup+"\u202e\u200b\u00a0\x1b\U000e0041\u2028\r\n"))
	result.PullRequest, result.Completeness, result.OutsideLinks = &report.PullRequest{URL: "javascript:console.error(2)"}, plan.Partial, []string{markup}
	r.show(result, failed("__proto__", plan.Code(markup), markup+"\u2066"))
	r.Shows("main .link, main .path, main .added code", name, "aU+000AU+0009b", markup+"U+202EU+200BU+00A0U+001BU+E0041U+2028CR")
	r.Shows("#warnings p", "The change is PARTIAL, so it leaves work undone: "+name, "A link leads out of the repository: "+name)
	r.Type("jx")
	r.publishes("-" + name)
	r.Type("3")
	r.Shows("main h2, main pre", markup, markup+"U+2066")
	r.Type("1jo")
	r.Shows("dialog[open] h2, img, a", name)
	r.Type(kb.Escape)
}

func reachTheEnds(r *reviewer) {
	var results []*report.Result
	for i := range 22 {
		root := fmt.Sprint(i)
		results = append(results, applied(root, edit(root+"/f", "a\n", fmt.Sprintln("b", i))+common(root)+edit(root+"/same", "x\n", "y\n")))
	}
	long, lines := strings.Repeat("😀x ", packSize/8), strings.Repeat("word,\n", 500)
	results = append(results,
		applied("line", edit("line/f", long+"this "+long+"\n", long+"that "+long+"\n")),
		applied("block", edit("block/f", strings.Repeat("word, ", 500)+"here\n", lines+"there\n")))
	r.show(results...)
	r.Shows("main > .more", "7 more changes")
	r.Type(strings.Repeat("j", 22) + "x")
	r.Shows(":focus .link.down", "21")

	r.Shows("article:nth-child(23) mark", "this", "that")
	r.Shows("article:nth-child(23) .added .more", "524,088 more characters", "524,089 more characters")
	r.Shows("article:nth-child(24) .added mark", "there")

	const ofSame, ofCommon = "article:nth-child(26) ", "article:nth-child(25) "
	r.Click(ofSame + ".variant > .more")
	r.Shows(ofSame+".variant > .more", "1 more place")
	r.Click(ofSame + ".variant > .more")
	r.Shows(ofSame+".further:last-child :is(.link, .path, code)", "21", "same", "x", "y")
	r.Click(ofCommon + "> .more")
	r.Click(ofCommon + "> .more")
	r.Shows(ofCommon+".variant:last-child .added code", "new(21)")
}

func fitAPhoneInTheDark(r *reviewer) {
	name := strings.Repeat("long-name-", 8)
	r.Emulate(360, 640, "dark")
	defer r.Emulate(1200, 800, "light")
	r.show(applied(name, edit(name+"/"+name+".go", name+"\n", name+name+"\n")), applied("phone", common("phone")))
	for _, keys := range []string{"jx", "s", "2", "jo"} {
		r.Type(keys)
		const overflow = `[...document.querySelectorAll("body *")].filter(e => e.getBoundingClientRect().right > 360.5).map(e => e.outerHTML.slice(0, 80))`
		reviewtest.Equal(r.t, browsertest.Evaluate[[]string](r.Tab, overflow))
	}
	if color := browsertest.Evaluate[string](r.Tab, "getComputedStyle(document.body).backgroundColor"); color != "rgb(16, 19, 24)" {
		r.t.Errorf("the background is %s", color)
	}
}

func tellOfAFailedSave(t *testing.T, tab *browsertest.Tab) {
	tab.ExpectErrors()
	name := filepath.Join(t.TempDir(), "review.jsonl")
	server, stop := serve(t, decision.NewStore(name), runOf([]*report.Result{applied("api", common("api"))}))
	tab.Open(server.AddressForOnce())
	must(0, os.Mkdir(name+".lock", 0o777))
	tab.Type("jx")
	tab.Shows("#decision strong, .turn-down", "Turn down", "1 of 1 approved")
	if problem := tab.Texts("#problem")[0]; !strings.HasPrefix(problem, "That decision was not saved: ") {
		t.Errorf("the page says %q", problem)
	}
	stop()
	tab.Shows("#problem", "wvbatch review does not answer. Start it again, and open its new address.")
}

func refuseAnOutdatedPage(t *testing.T, tab *browsertest.Tab) {
	store := decision.NewStore(filepath.Join(t.TempDir(), "review.jsonl"))
	result := applied("api", common("api"))
	server, _ := serve(t, store, runOf([]*report.Result{result}))
	tab.Open(server.Address())
	must(0, store.Add(t.Context(), []decision.Decision{{Kind: decision.Approved, Subject: decision.SubjectOf(result.RepoID(), "corrected")}}))
	tab.Type("2jx")
	tab.Shows("#problem", "That decision was not saved: someone has since approved another change of "+result.RepoID().Location+", so reload the page")
}
