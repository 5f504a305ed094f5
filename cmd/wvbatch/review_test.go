//go:build unix

package main

import (
	"bufio"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"wvbatch/internal/review/browsertest"
)

// startReview runs a script that ends in wvbatch review, and returns its address. stop sends a
// signal, and returns what the command has said.
func (f testFleet) startReview(script string) (address string, stop func(syscall.Signal) string) {
	f.Helper()
	cmd := f.command(script)
	var output strings.Builder
	cmd.Stderr = &output
	stdout, err := cmd.StdoutPipe()
	noError(f.T, err)
	noError(f.T, cmd.Start())
	f.Cleanup(func() { _ = cmd.Process.Kill() })
	stop = func(signal syscall.Signal) string {
		_ = cmd.Process.Signal(signal)
		if err := cmd.Wait(); err != nil && signal != syscall.SIGKILL {
			f.Fatalf("%s: %v\n%s", script, err, &output)
		}
		return output.String()
	}
	address, err = bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		f.Fatal(stop(syscall.SIGKILL))
	}
	return strings.TrimSpace(address), stop
}

// openFile shows a page, and has the browser's downloads be those of the fleet's user.
func (f testFleet) openFile(tab *browsertest.Tab, name string) {
	f.shell(0, "ln -sfn "+quoteForShell(tab.Downloads)+" Downloads")
	tab.OpenFile([]byte(readText(f.T, filepath.Join(f.dir, name))))
}

// turnDown is a shell function that gives a review the decisions in a report of run, with one root turned down.
const turnDown = `turn_down() { name=$1; shift; sed "/\"root\":\"$name\"/s/\"applied\"/\"turned_down\"/" last.jsonl | wvbatch review "$@" --import -; }
	`

func TestReviewGuide(t *testing.T) {
	f := newTestFleet(t, `remote api; remote cli; remote web 'echo "f(\"old\")" > a'; remote docs 'echo > a'`)
	tab := browsertest.Start(t)
	steps := codeBlocks(readText(t, projectDir+"/docs/review.md"), "sh")
	f.write("migration.yaml", renameFile)
	f.reports("wvbatch run -f migration.yaml --json | tee run.jsonl", "applied applied applied unchanged")

	address, stop := f.startReview("exec " + steps[0])
	tab.Open(address)
	tab.Shows("main h2", "old → new in quotes", "old → new")
	tab.Type("jx")
	tab.Shows("#decision .command", "wvbatch publish -f migration.yaml")
	tab.Leave()
	stop(syscall.SIGKILL)

	f.shell(0, steps[1])
	f.openFile(tab, "review.html")
	tab.Type("2jx")
	tab.Save()
	tab.Type("xjx")
	tab.Shows(".link.down", "cli", "web")
	tab.Save()
	f.shell(0, "cp Downloads/* .; "+steps[2])
	f.prints(`on api show change:a; on cli branch --list change; on web branch --list change`, "new")
	f.reports("wvbatch run -f migration.yaml --root elsewhere --push --json", "published turned_down turned_down unchanged")

	f.shell(0, steps[3])
	f.openFile(tab, "review.html")
	tab.Type("2")
	tab.Shows(".link.down", "cli", "web")

	f.shell(0, steps[4])
	f.prints("wvbatch publish -f migration.yaml --only api --json | grep -o turned_down | uniq", "turned_down")
}

func TestAReviewOutlastsACorrection(t *testing.T) {
	f := newTestFleet(t, `remote api; remote cli; remote web 'mkdir vendor; echo old | tee a > vendor/a'`)
	tab := browsertest.Start(t)
	f.write("m.yaml", renameFile)
	f.prelude = `m() { name=$1; shift; wvbatch "$name" -f m.yaml --root work --json "$@"; }; `
	f.reports("m run", "applied applied applied")
	address, stop := f.startReview("exec wvbatch review -f m.yaml --root work")
	tab.Open(address)
	tab.Type("jx")
	tab.Shows("h2:has(~ [aria-pressed=true])", "old → new in a vendored file")

	// The file is corrected while the page is open, and the list gets longer.
	f.write("m.yaml", renameFile+`  - exec: if test "$WVBATCH_NAME" = cli; then iconv -f UTF-8 -t UTF-16 a > b; mv b a; ln -s /etc out; fi`)
	f.reports("remote late 'mkdir -p x/vendor; echo old > x/vendor/b'; m run --push", "published NOT_APPROVED turned_down turned_down")
	f.shell(0, "cp last.jsonl pushed.jsonl; rm work/.wvbatch/v2/remotes/*.d/diff-*")
	tab.Open(address)
	tab.Shows("main h2:has(+ .new)", "Change the encoding from UTF-8 to UTF-16LE", "Create the symbolic link out")
	tab.Shows("#warnings p", "A link leads out of the repository: cli")
	f.reports("publish pushed.jsonl", "published NOT_APPROVED turned_down turned_down")
	tab.Click(".approve-all")
	tab.Leave()
	if output := stop(syscall.SIGINT); !strings.Contains(output, "review: 4 repositories: 2 approved, 2 turned down, 0 to approve\nTo publish: ") {
		t.Error(output)
	}
	f.reports("publish pushed.jsonl", "published published turned_down turned_down")
	f.prints("on web branch --list change; on late branch --list change", "")
}

func TestNoCommandInAWorkspaceMissesItsReview(t *testing.T) {
	f := newTestFleet(t, `remote api; remote web`)
	f.prelude = turnDown
	f.write("m.yaml", renameFile)
	f.reports("run $RENAME | tee run.jsonl", "applied applied")
	f.shell(0, "turn_down web --root work")
	f.reports("wvbatch publish -f m.yaml --root work --json", "published turned_down")
	f.reports("push $RENAME --approved run.jsonl --discard", "published turned_down")

	f.reports("wvbatch run -f m.yaml --root other --json", "applied applied")
	f.shell(0, "turn_down api -f m.yaml --root other; test \"$(ls -d m.*)\" = 'm.review.jsonl\nm.yaml'")
	f.reports("ROOT=other publish run.jsonl", "turned_down published")
	f.reports("cp m.yaml copy.yaml; wvbatch run -f copy.yaml --root other --push --json", "turned_down published")
	f.refuses("mv m.review.jsonl kept; ROOT=other publish run.jsonl", "m.review.jsonl is gone")
	f.refuses("wvbatch run -f m.yaml --root other --push", "m.review.jsonl is gone")
	f.shell(0, "wvbatch review -f m.yaml --root other --html | grep -q 'Earlier decisions are missing'")
	f.refuses("head -c 99 kept > m.review.jsonl; wvbatch run -f m.yaml --root fresh --push", "line 2 is no decision")

	// Another remote of the same name has no approval.
	f.reports("cp kept m.review.jsonl; mkdir twin; git clone -q --bare remotes/web.git twin/web.git; echo twin/web.git > repos.txt; wvbatch run -f m.yaml --push --json", "NOT_APPROVED")
	f.refuses("wvbatch review -f m.yaml --import run.jsonl", "no decision there is about a change")
}

func TestThePrintedCommandTakesTheLatestSave(t *testing.T) {
	f := newTestFleet(t, `remote api; remote cli; remote web`)
	tab := browsertest.Start(t)
	saveTwice := func() (command string) {
		f.openFile(tab, "review.html")
		tab.Type("2jx")
		tab.Save()
		tab.Type("jx")
		tab.Save()
		return tab.Texts(".command")[0] + " --json"
	}
	f.shell(0, `wvbatch run --repos repos.txt --root 'my work' $RENAME --json > run.jsonl; wvbatch report --format html run.jsonl > review.html`)
	command := saveTwice()
	f.reports(command, "turned_down turned_down published")
	_, saved, _ := strings.Cut(command, "--approved ")
	f.reports("ROOT='my work' publish "+saved, "turned_down turned_down published")
	f.reports("push $RENAME --approved "+saved, "turned_down turned_down published")

	// The page of a workspace has its decisions stored, and a status that was edited afterwards too.
	f.write("m.yaml", renameFile+"  - exec: echo more > b")
	f.shell(0, `wvbatch run -f m.yaml; wvbatch review -f m.yaml --html > review.html`)
	f.reports(saveTwice(), "turned_down turned_down published")
	f.shell(0, `ls Downloads/* | tail -1 | xargs sed 's/"applied"/"turned_down"/' | wvbatch review -f m.yaml --import -`)
	f.reports("wvbatch publish -f m.yaml --json", "turned_down turned_down turned_down")

	f.shell(0, `wvbatch plan replace $RENAME --root src --roots '*' > plans.jsonl
		wvbatch check --root src --json --diff plans.jsonl | wvbatch report --format html > review.html`)
	f.reports(saveTwice()+" | tee applied.jsonl", "turned_down turned_down applied")
	f.prints("cat src/*/a", "old old new")
	f.reports("ROOT=src publish applied.jsonl", "turned_down turned_down published")
	_, err := os.Stat(filepath.Join(f.dir, "src/api/.weavatrix"))
	if err == nil {
		t.Error("a root that was turned down has been touched")
	}
}

func holdsWhatIsTurnedDownLater(c trial) {
	c.inFile("pull-request: true")
	c.prelude += turnDown
	c.gives("m run --pull-request", "published created")
	name := c.reports("m run", "applied")[0].Root
	c.shell(0, "turn_down "+name+" -f m.yaml")
	c.contains(c.stands("-f m.yaml --merge --yes", "outdated").Message, "the review has turned it down")
	c.gives("m publish", "turned_down untouched")
	c.contains(c.stands("--merge --yes last.jsonl", "outdated").Message, "turned down")
	c.shell(0, `sed -i.bak 's/"turned_down"/"approved"/' m.review.jsonl`)
	c.stands("-f m.yaml", "outdated")
	c.gives("m publish", "published untouched")
	c.stands("-f m.yaml --merge --yes", "merged")
}
