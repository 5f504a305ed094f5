//go:build unix

package fleet

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"

	pt "wvbatch/internal/produce/producetest"
	"wvbatch/internal/report"
	"wvbatch/internal/testutil"
)

var (
	propertySeed  = flag.Uint64("fleet.seed", 1, "picks other repositories, steps and settings")
	propertyCases = flag.Int("fleet.cases", 24, "how many to draw")
)

var (
	drawnPaths      = []string{"a.txt", "b.txt", "run.sh", "d/c.txt", "d/e.bat", "d/deep/f.c", "s p/é.txt", "data.csv", "d/picture.bin"}
	drawnTargets    = append([]string{"new.txt", "d/new.bat", "new.csv", "out/kept.txt", "note.log", "personal.txt"}, drawnPaths...)
	drawnContents   = []string{"old\n", "one\nold\ntwo\n", "one\r\nold\r\ntwo\r\n", "mixed\r\nold\n", "old", "", "caf\xe9 old\n", "\x00old\x01", "$Id$\nold\n", "other\n"}
	drawnAttributes = []string{"* text=auto", "*.txt text", "*.bat text eol=crlf", "*.txt -text", "*.c ident", "*.bin binary", "*.txt text=auto eol=lf"}
	drawnIgnores    = []string{"out/", "*.log", "/d/new.*", "!a.txt"}
	drawnSettings   = []string{
		"[core]\nautocrlf = true", "[core]\nautocrlf = input", "[core]\neol = crlf", "[core]\nsafecrlf = true",
		"[core]\nexcludesFile = ~/ignore", "[core]\nattributesFile = ~/attributes", "[core]\nsymlinks = false", "[core]\nignoreCase = true",
		"[core]\nignoreStat = true", "[core]\nhooksPath = ~/hooks", "[init]\ntemplateDir = ~/template", "[diff]\nrenames = false\nnoprefix = true",
		"[lfs]\nfetchexclude = *", "[filter \"lfs\"]\nprocess = git-lfs filter-process --skip\nrequired = true",
	}
)

const (
	lfsAttribute = "*.csv filter=lfs diff=lfs merge=lfs -text"
	withLFS      = "git -c filter.lfs.process='git-lfs filter-process' -c filter.lfs.required"
)

type drawer struct {
	world
	*rand.Rand
	hasLFS bool
	// named are the paths that the steps of this case may change.
	named map[string]bool
}

func (d *drawer) one(of []string) string { return of[d.IntN(len(of))] }

func (d *drawer) some(of []string, oneIn int) []string {
	return slices.DeleteFunc(slices.Clone(of), func(string) bool { return d.IntN(oneIn) > 0 })
}

func (d *drawer) file() string {
	switch d.IntN(8) {
	case 0:
		return pt.Link("a.txt")
	case 1:
		return pt.Script(d.one(drawnContents))
	}
	return d.one(drawnContents)
}

// repository gives the remote a new history. Attributes that come late leave files
// in another form than they ask for.
func (d *drawer) repository() {
	files := pt.Files{"anchor": "stays\n", "a.txt": d.one(drawnContents)}
	for _, name := range d.some(drawnPaths[1:], 2) {
		files[name] = d.file()
	}
	files[".gitignore"] = strings.Join(d.some(drawnIgnores, 2), "\n")
	early, late := d.some(drawnAttributes, 6), d.some(drawnAttributes, 4)
	usesLFS := d.hasLFS && d.IntN(4) == 0
	if usesLFS {
		early, files["data.csv"] = append(early, lfsAttribute), d.one(drawnContents)
	}
	// Without any, git is given the files in another way.
	hasAttributes := usesLFS || d.IntN(2) == 0
	addLate := `echo > later; git add later`
	if hasAttributes {
		files[".gitattributes"] = strings.Join(early, "\n") + "\n"
		addLate = `printf '%s\n' '` + strings.Join(late, "' '") + `' >> .gitattributes; git update-index .gitattributes`
	}
	d.shell(`rm -rf src; git init -q src`)
	pt.Write(d, d.path("src"), files)
	script := `cd src; ` + withLFS + ` add -Af; git commit -qm files; git remote add origin "file://$PWD/../remotes/api.git"
		` + addLate + `
		git update-ref HEAD $(git commit-tree -p HEAD -m attributes $(git write-tree))
		git push -qf --no-verify --prune origin 'refs/heads/*:refs/heads/*'`
	if usesLFS {
		script += `; git lfs push --all origin`
	}
	d.shell(script)
	d.Logf("files %q\nthen %s", files, addLate)
}

func (d *drawer) name(of []string) string {
	name := d.one(of)
	d.named[name] = true
	return "'" + name + "'"
}

func (d *drawer) command() string {
	source, target := d.name(drawnPaths), d.name(drawnTargets)
	prepare := "mkdir -p \"$(dirname " + target + ")\"; "
	switch d.IntN(8) {
	case 0:
		return "rm -f " + source
	case 1:
		return prepare + "test ! -f " + source + " || test " + source + " = " + target + " || { rm -f " + target + "; mv " + source + " " + target + "; }"
	case 2:
		return "test -h " + source + " || test ! -f " + source + " || chmod +x " + source
	case 3:
		return prepare + "ln -sf anchor " + target
	case 4:
		return "git add -A; git commit -q --allow-empty -m step"
	case 5:
		return "test -h " + source + " || test ! -f " + source + " || { rm " + source + "; git checkout -q HEAD -- " + source + " || :; printf 'more\\n' >> " + source + "; }"
	}
	return prepare + "rm -f " + target + "; printf 'new\\r\\nline\\n' > " + target
}

func (d *drawer) step(index int, isLast bool) Step {
	switch d.IntN(5) {
	case 0:
		for _, name := range drawnTargets {
			d.named[name] = true
		}
		d.Log("replace")
		return d.rename()
	case 1:
		dir, files := fmt.Sprint("template", index), pt.Files{strings.Trim(d.name(drawnTargets), "'"): d.file()}
		d.shell("rm -rf " + dir)
		pt.Write(d, d.path(dir), files)
		d.Logf("template %q", files)
		return d.template(dir)
	}
	lines := make([]string, 1+d.IntN(4))
	for i := range lines {
		lines[i] = d.command()
	}
	// Whether git add --all then stages the files that become dirty depends on their age.
	if isLast && d.IntN(4) == 0 {
		lines, d.named[".gitattributes"] = append(lines, "echo '"+d.one(drawnAttributes)+"' >> .gitattributes"), true
	}
	d.Logf("commands %q", lines)
	return d.commands(lines...)
}

// personalHome has all that the drawn settings name, and git's default ignore file.
func (d *drawer) personalHome() {
	pt.Write(d, d.path("home"), pt.Files{
		"ignore": "personal.txt\n*.bat\n", "attributes": "* text eol=crlf\n", "git/ignore": "new.txt\n", "git/attributes": "*.txt ident text\n",
		"hooks/pre-commit": pt.Script("#!/bin/sh\necho hooked >> anchor\n"), "template/info/exclude": "*\n",
	})
}

// asSomeoneElse runs a spec with personal settings, in a workspace that all cases share.
func (d *drawer) asSomeoneElse(spec *Spec) (r *report.Report) {
	settings := d.some(drawnSettings, 3)
	d.Logf("settings %q", settings)
	pt.Write(d, d.path("home"), pt.Files{".gitconfig": plainSettings + strings.Join(settings, "\n") + "\n"})
	d.Run("personal", func(t *testing.T) {
		t.Setenv("HOME", d.path("home"))
		t.Setenv("XDG_CONFIG_HOME", d.path("home"))
		t.Setenv("GIT_CONFIG_GLOBAL", d.path("home/.gitconfig"))
		t.Setenv("GIT_LFS_SKIP_SMUDGE", fmt.Sprint(d.IntN(2)))
		r = world{t, d.dir}.run("kept", spec)
	})
	return r
}

// noteWhatIsSeen is a verify command that copies its checkout, with git's view of it.
const noteWhatIsSeen = `seen=../../seen; rm -rf $seen; mkdir $seen; cp -RP . $seen/files
	git rev-parse HEAD^{tree} > $seen/tree; git status --porcelain --ignored > $seen/status`

func (d *drawer) check(index int) (published bool) {
	d.named = map[string]bool{}
	d.repository()
	steps := make([]Step, 1+d.IntN(4)/3)
	for i := range steps {
		steps[i] = d.step(i, i == len(steps)-1)
	}
	fresh := fmt.Sprint("fresh", index)
	plain := d.run(fresh, d.spec("api", steps...)).Results[0]
	result := d.asSomeoneElse(d.spec("api", steps...).verifying(noteWhatIsSeen).pushing("change")).Results[0]
	if plain.ChangeDigest != result.ChangeDigest || plain.Diff != result.Diff || !slices.Equal(plain.Ignored, result.Ignored) ||
		strings.Replace(verdict(plain), "applied", "published", 1) != verdict(result) {
		d.Fatalf("with plain settings in a new workspace:\n%+v %v\nwith personal ones in a kept workspace:\n%+v %v", plain, plain.Error, result, result.Error)
	}
	if result.Status != report.Published {
		d.Logf("%s: %v", result.Status, result.Error)
		d.prints(`on api branch --list change`, "")
		return false
	}
	d.asShown(result)
	for name := range strings.SplitSeq(d.shell(`on api diff-tree -r -z --name-only --no-renames main change`), "\x00") {
		if name != "" && !d.named[name] {
			d.Errorf("the commit changes %q, which no step names", name)
		}
	}
	d.prints(`on api rev-parse change^{tree} | cmp - seen/tree; cat seen/status`, "")
	d.prints(`on api log -1 --format='%(trailers:key=Wvbatch-Change,valueonly)' change`, result.ChangeDigest)
	d.shell(`rm -rf ci; ` + withLFS + ` -c core.hooksPath=/dev/null clone -q --branch change "file://$PWD/remotes/api.git" ci`)
	if seen, inCI := pt.Read(d, d.path("seen/files")), pt.Read(d, d.path("ci")); !maps.Equal(seen, inCI) {
		d.Errorf("verify saw\n%q\nand a clone has\n%q", seen, inCI)
	}
	for _, checkout := range []string{path.Join(fresh, "api"), "kept/api"} {
		d.prints(`git -C `+checkout+` diff --no-renames --name-only | sort > shown; on api diff-tree -r --name-only main change | sort | diff - shown`, "")
	}
	return true
}

// The shown diff gives the pushed tree, verify saw that tree as a clone has it, and
// neither personal settings nor what earlier runs left have any effect.
func TestWhatIsShownIsWhatIsVerifiedAndPushed(t *testing.T) {
	w := newWorld(t, `git init -q --bare remotes/api.git`)
	if os.Getenv("WVBATCH_REQUIRE_TOOLS") != "" {
		testutil.Need(t, "git-lfs")
	}
	_, noLFS := exec.LookPath("git-lfs")
	(&drawer{world: w}).personalHome()
	cases, published := *propertyCases, 0
	if testing.Short() {
		cases /= 6
	}
	for i := 0; i < cases && !t.Failed(); i++ {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			d := &drawer{world: world{t, w.dir}, Rand: rand.New(rand.NewPCG(*propertySeed, uint64(i))), hasLFS: noLFS == nil}
			if d.check(i) {
				published++
			}
		})
	}
	if !t.Failed() && published < cases/2 {
		t.Errorf("only %d of %d cases had a change to push", published, cases)
	}
}
