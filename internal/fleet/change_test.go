//go:build unix

package fleet

import (
	"slices"
	"testing"

	pt "wvbatch/internal/produce/producetest"
	"wvbatch/internal/testutil"
	"wvbatch/plan"
)

func TestRecipes(t *testing.T) {
	w := newWorld(t, `mkdir one two same; echo 1 > one/a; echo 2 > two/a; cp one/a same; cp -R one script; chmod +x script/a`)
	recipeOf := func(steps ...Step) string { return (&Spec{Steps: steps}).Recipe().Digest }
	inDirectory := func(dir string) string {
		return commandsRecipe([]string{"sh " + w.path(dir) + "/fix.sh"}, w.path(dir)).Digest
	}
	if recipeOf(w.template("one")) != recipeOf(w.template("same")) || inDirectory("one") != inDirectory("two") {
		t.Error("a recipe depends on the place of its files")
	}
	all := []string{
		recipeOf(w.template("one")), recipeOf(w.template("two")), recipeOf(w.template("script")), recipeOf(w.rename()),
		recipeOf(w.commands("a", "b")), recipeOf(w.commands("ab")), recipeOf(w.commands("b", "a")), recipeOf(w.rename(), w.commands("ab")),
	}
	if len(slices.Compact(slices.Sorted(slices.Values(all)))) != len(all) {
		t.Errorf("two changes have one recipe: %q", all)
	}
	// Shards may have different versions, and a report may be retried by a later one.
	if got := recipeOf(w.rename(), w.template("one"), w.commands("true")); got != "229902f3085bcf4db9f8056a7e439055850e6a42eaec89dc2935b45143e02f62" {
		t.Errorf("the recipe has changed to %s", got)
	}
}

const unnormalized = `remote api 'printf "one\r\nold\r\n" | tee a.txt > b.txt; echo old > c'
	cd src/api; echo '*.txt text' > .gitattributes; git add .gitattributes; git commit -qm attributes; git push -q`

func TestTheDiffShowsWhatTheAttributesDo(t *testing.T) {
	t.Parallel()
	w := newWorld(t, unnormalized)
	spec := w.spec("api", w.commands(`sed s/old/new/ a.txt > t; mv t a.txt; touch b.txt; git add -A`))
	result := w.expect(w.run("work", spec.verifying(`test -z "$(git status --porcelain)"`).pushing("change")), "published")[0]
	w.pushed("M a.txt")
	w.asShown(result)
	w.says(result, "only staged it: b.txt")
	w.prints(`git -C work/api diff --numstat`, "2 2 a.txt")
}

func TestEachStepSeesTheEarlierOnes(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `remote api 'echo old > a; echo out/ > .gitignore'; mkdir -p files/out; echo old > files/out/b`)
	spec := w.spec("api", w.template("files"), w.rename(), w.commands(`cat a out/b > both; echo more >> out/b`))
	w.asShown(w.expect(w.run("work", spec.pushing("change")), "published")[0])
	w.prints(`on api show change:both change:out/b`, "new new new more")
}

func TestNothingIsDroppedInSilence(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `remote api 'printf "%s\n" out/ node_modules/ "*.md" > .gitignore; seq 9 > a; echo 1 > b
		mkdir .weavatrix; echo 1 > .weavatrix/settings'`)
	try := func(command, want string) []string {
		t.Helper()
		return w.expect(w.run("work", w.spec("api", w.commands(command)).pushing("change")), want)[0].Ignored
	}
	ignored := try(`mkdir -p node_modules/x node_modules/y docs/api; touch SECURITY.md node_modules/x/1 node_modules/y/2 docs/api/x.md`, "unchanged")
	if want := []string{"SECURITY.md", "docs/api/x.md", "node_modules/"}; !slices.Equal(ignored, want) {
		t.Errorf("the result names %q as ignored, want %q", ignored, want)
	}
	for _, move := range []string{"mv a out/a", "git mv a out/a", "mv a out/a; git add -A", "{ cat a; echo more; } > out/a; rm a"} {
		if ignored := try("mkdir out; "+move, "published"); ignored != nil {
			t.Errorf("%s leaves out %q", move, ignored)
		}
		w.pushed("D a A out/a")
	}
	try("mkdir out; mv a out/a; git init -q out", "published")
	w.pushed("D a A out/a")
	const amongMany = "mv a out/b; echo more >> out/b; for n in $(seq 101); do echo x > out/$n; done"
	for _, mayBeAMove := range []string{"mv a out/a; echo > out/other", "mv a out/a; echo rewritten > out/a", amongMany} {
		try("mkdir out; echo 2 > b; "+mayBeAMove, "PRODUCER_FAILED")
		spec := w.spec("api", w.commands("mkdir out; echo 2 > b; "+mayBeAMove)).pushing("change")
		spec.AllowPartial = true
		w.says(w.expect(w.run("work", spec), "published")[0], `may have moved to "out/`)
		w.pushed("M b")
		w.prints(`git -C work/api status --short`, "M b")
	}
	for _, refused := range []string{
		`pwd > b`, `git update-index --chmod=+x b`, `echo 2 > .weavatrix/settings`, `mv a .weavatrix`, `mkdir -p d/.hg; echo > d/.hg/f`,
		`echo .gitattributes >> .gitignore; echo 'b text' > .gitattributes; printf '2\r\n' > b`,
	} {
		try(refused, "PRODUCER_FAILED")
	}
	try(`mkdir out; echo > out/built; rm -rf .git`, "COMMAND_FAILED")
}

func TestAPartialChangeNeedsConsent(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `remote api 'echo old > a; printf "\377\376o\0l\0d\0\0\330" > broken'`)
	failed := w.run("work", w.spec("api", w.rename()).pushing("change"))
	w.expect(failed, "PARTIAL_CHANGE")
	w.expect(w.publish("work", w.spec("api").pushing("change"), failed), "PARTIAL_CHANGE")
	w.prints(`on api branch --list change`, "")

	consenting := w.spec("api", w.rename())
	consenting.AllowPartial = true
	w.expect(w.publish("work", w.spec("api").pushing("other"), w.run("other", consenting), failed), "PARTIAL_CHANGE")
	w.expect(w.publish("other", w.spec("api").pushing("other"), w.run("other", consenting)), "published")
	w.expect(w.publish("work", consenting.pushing("change"), failed), "published")
	w.pushed("M a")
}

func TestDeletingEveryFileNeedsConsent(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `remote api`)
	spec := w.spec("api", w.commands("git revert --no-edit HEAD")).pushing("change")
	w.says(w.expect(w.run("work", spec), "PRODUCER_FAILED")[0], "--allow-delete-all")
	spec.AllowDeleteAll = true
	w.expect(w.run("work", spec), "published")
	w.pushed("D a")
}

func TestASubmoduleMayBeCheckedOutAndNotChanged(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `remote lib; remote api 'echo old > a; git -c protocol.file.allow=always submodule -q add ../lib.git lib'`)
	const update = "git -c protocol.file.allow=always submodule -q update --init; "
	w.expect(w.run("work", w.spec("api", w.commands(update+"cp lib/a b")).pushing("change")), "published")
	w.pushed("A b")
	for _, command := range []string{update + "echo new > lib/a", "echo new > lib/b", "rm -r lib .gitmodules", "mv lib other", update + "git -C lib commit -q --allow-empty -m more"} {
		w.says(w.expect(w.run("work", w.spec("api", w.commands(command))), "PRODUCER_FAILED")[0], "submodule")
	}
}

func TestHistoryIsTrueOrFails(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `remote api 'echo 1 > a; echo 1 > b'; on api tag v1; for n in 2 3 4; do advance api "echo $n >> a"; done`)
	read := func(depth int, command, want string) {
		t.Helper()
		spec := w.spec("api", w.commands(command)).pushing("change")
		spec.Depth = depth
		if want == "" {
			w.says(w.expect(w.run("work", spec), "COMMAND_FAILED")[0], "--depth")
			return
		}
		w.expect(w.run("work", spec), "published")
		w.prints(`on api show change:a`, want)
	}
	read(0, `git revert --no-edit HEAD`, "1 2 3")
	read(0, `{ git rev-list --count HEAD; git describe --tags --abbrev=0; } > a`, "4 v1")
	w.shell(`on api tag v2 main~; on api tag -d v1`)
	read(0, `git tag > a`, "v2")
	read(1, `git revert --no-edit HEAD`, "1 2 3")
	read(2, `git log -2 --format=%s > a`, "work work")
	for _, command := range []string{`git revert --no-edit HEAD^`, `git log --format=%an | sort -u > a`, `git blame a > b`, `git log 2>/dev/null | wc -l > a`, `LANGUAGE=de LC_ALL=C.UTF-8 git log | wc -l > a`} {
		read(1, command, "")
	}
	w.shell(`git clone -q --bare --depth 2 "file://$PWD/remotes/api.git" remotes/shallow.git`)
	w.says(w.expect(w.run("work", w.spec("shallow", w.commands(`git log | wc -l > a`))), "COMMAND_FAILED")[0], "shallow clone itself")
}

func TestVerifySeesTheCommitAndCannotChangeIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `remote api 'echo old > manifest; echo old > lock; echo 0 > stamp; echo out > .gitignore'`)
	change := w.commands(`echo new > manifest; echo TODO > notes; echo > out`)
	for verify, want := range map[string]string{
		`! git grep -q TODO`:                      "VERIFY_FAILED",
		`cp manifest lock`:                        "VERIFY_FAILED",
		`cp manifest lock; git commit -qam fixed`: "VERIFY_FAILED",
		`grep -q old manifest || chmod +x lock`:   "VERIFY_FAILED",
		`grep -q old manifest || rm lock`:         "VERIFY_FAILED",
		`echo >> manifest`:                        "VERIFY_FAILED",
		`touch lock; echo > built`:                "published",
		`echo 1 > stamp; git commit -qam built`:   "published",
		`test ! -e out && test "$(git log -1 --format=%s)" = Change && test $(git diff --name-only origin/main | wc -l) = 2`: "published",
		`rm -rf .git`: "published",
	} {
		w.expect(w.run("work", w.spec("api", change).verifying(verify).pushing("change")), want)
		w.prints(`git -C work/api diff --name-status`, "M manifest A notes")
		if want == "published" {
			w.pushed("M manifest A notes")
		}
	}
}

func TestVerifyMayNotBringBackADeletedFile(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `remote api 'echo old > a; echo 1 > generated'`)
	w.expect(w.run("work", w.spec("api", w.commands(`rm generated`)).verifying(`echo 1 > generated`)), "VERIFY_FAILED")
	ignoring := w.spec("api", w.commands(`rm generated; echo generated > .gitignore`)).verifying(`echo 1 > generated`)
	w.expect(w.publish("work", w.spec("api").pushing("change"), w.run("work", ignoring)), "published")
	w.pushed("A .gitignore D generated")
}

func TestGrepFindsNoOldTextInGit(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `remote api 'echo oldName > a'`)
	w.expect(w.run("work", w.spec("api", w.commands(`echo oldName oldName > a`))), "applied")
	spec := w.spec("api", w.commands(`echo newName > a`)).verifying(`! grep -r oldName .`).pushing("change")
	spec.Publication.Message = "Rename oldName"
	w.expect(w.run("work", spec), "published")
}

const remoteWithLFS = `export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=filter.lfs.process GIT_CONFIG_VALUE_0='git-lfs filter-process'
	remote api 'echo "*.csv filter=lfs -text" > .gitattributes; echo old > data.csv; echo old > a'; git -C src/api lfs push --all origin
	mkdir files; echo rows > files/new.csv`

func TestLFSFilesAreRealOrTheRepositoryFails(t *testing.T) {
	testutil.Need(t, "git-lfs")
	t.Parallel()
	w := newWorld(t, remoteWithLFS)
	w.asShown(w.expect(w.run("work", w.spec("api", w.commands(`cp data.csv a; echo row >> data.csv`), w.template("files")).pushing("change")), "published")[0])
	w.prints(`git -c filter.lfs.process='git-lfs filter-process' clone -q --branch change "file://$PWD/remotes/api.git" ci
		cat ci/a ci/data.csv ci/new.csv; on api show change:new.csv | head -c 7`, "old old row rows version")
	for command, want := range map[string]string{`echo > .lfsconfig; echo row >> data.csv`: "two changes", `: > .gitattributes`: "take it out of Git LFS", `echo 'a filter=lfs' >> .gitattributes`: "put it in Git LFS"} {
		w.says(w.expect(w.run("work", w.spec("api", w.commands(command))), "PRODUCER_FAILED")[0], want)
	}

	w.shell(`mv remotes/api.git/lfs away`)
	w.says(w.expect(w.run("lost", w.spec("api", w.commands(`cp data.csv a`))), "CLONE_FAILED")[0], "could not download them: data.csv")
	w.says(w.expect(w.run("lost", w.spec("api", w.rename()).pushing("other")), "PARTIAL_CHANGE")[0], "data.csv: not searched")
	partial := w.spec("api", w.commands(`echo row >> data.csv; echo new > a`)).pushing("change")
	partial.AllowPartial = true
	w.expect(w.run("lost", partial), "published")
	w.pushed("M a")
	w.shell(`cp files/new.csv files/data.csv`)
	w.says(w.expect(w.run("lost", w.spec("api", w.template("files"))), "PRODUCER_FAILED")[0], "pointer must not be changed")

	w.shell(`rm -rf remotes/api.git/lfs; mv away remotes/api.git/lfs`)
	w.expect(w.run("lost", w.spec("api", w.rename()).pushing("change")), "published")
	w.pushed("M a M data.csv")
}

func TestAFileIsNotCommittedPastItsFilter(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `remote api 'echo "*.key filter=crypt" > .gitattributes'`)
	w.says(w.expect(w.run("work", w.spec("api", w.commands(`echo secret > new.key`))), "PRODUCER_FAILED")[0], "filter.crypt.clean")
}

func TestARemoteWithSHA256(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `export GIT_DEFAULT_HASH=sha256; remote api`)
	for _, step := range []Step{w.rename(), w.commands("echo newer > a; git commit -qam mine")} {
		w.asShown(w.expect(w.run("work", w.spec("api", step).verifying("git log").pushing("change")), "published")[0])
	}
}

func TestAChangePastALimitIsRefusedBeforeItsPlanIsBuilt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `remote api 'printf "old 1\nold 2\nold 3\n" > a'`)
	for _, step := range []Step{w.rename(), w.commands(`printf "new 1\nnew 2\nnew 3\n" > a`)} {
		spec := w.spec("api", step)
		pt.Must(t, spec.Limits.Set(plan.MaxFileEdits, 2))
		w.says(w.expect(w.run("work", spec), "PLAN_TOO_LARGE")[0], `"a" would have too many edits; the limit is 2`)
		pt.Must(t, spec.Limits.Set(plan.MaxFileEdits, 3))
		w.expect(w.run("work", spec), "applied")
	}
}
