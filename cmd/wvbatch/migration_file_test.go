//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const renameFile = "version: 1\nrepos: repos.txt\nbranch: change\nmessage: Change\nsteps:\n  - literal: old\n    with: new\n"

func (f testFleet) write(name, text string) {
	name = filepath.Join(f.dir, name)
	noError(f.T, os.MkdirAll(filepath.Dir(name), 0o777))
	noError(f.T, os.WriteFile(name, []byte(text), 0o666))
}

// hint returns the command that a script suggests for a purpose.
func (f testFleet) hint(status int, script, purpose string) string {
	f.Helper()
	printed := f.shell(status, "exec 2>&1; "+script)
	match := regexp.MustCompile(`(?m)` + purpose + `[^:\n]*: +(wvbatch .*)$`).FindStringSubmatch(printed)
	if match == nil {
		f.Fatalf("%s\nhas no hint %q:\n%s", script, purpose, printed)
	}
	return match[1]
}

func TestBadMigrationFiles(t *testing.T) {
	f := newTestFleet(t, `echo https://git.example.invalid/acme/api > repos.txt; mkdir files; echo '{{wvbatch.nam}}' > files/a`)
	bomb := "version: 1\nlabel: &a0 [x, x, x]\n"
	for _, level := range strings.Split("01 12 23 34 45 56 67 78 89", " ") {
		bomb += "k" + level + ": &a" + level[1:] + " [" + strings.Repeat("*a"+level[:1]+", ", 20) + "]\n"
	}
	for text, want := range map[string]string{
		"":                               "m.yaml is empty",
		"https://h/a":                    "line 1: this is not a migration file",
		"branch: a":                      "names no version",
		"version: 2\nwhat: {a: b}":       `line 1: the version is "2"`,
		bomb:                             "aliases that multiply",
		"version: 1\na: &a [*a]":         "aliases that multiply",
		strings.Repeat("# x\n", 1<<18+1): "larger than 1 MiB",
		"version: 1\nrepos: repos.txt":   "has no step",

		renameFile + "verfy: x":                          `line 8: there is no key "verfy"; did you mean verify?`,
		renameFile + "Max_Open: 1":                       "did you mean max-open?",
		renameFile + "    wrod: true":                    `line 8: there is no key "wrod"; did you mean word?`,
		renameFile + "branch: b":                         `line 8: the key "branch" is repeated from line 3`,
		renameFile + "merge: true":                       "line 8: merge is no key",
		renameFile + "push: true":                        "line 8: push is no key",
		renameFile + "    verify: x":                     "line 8: verify is for the whole migration",
		renameFile + "word: true":                        "line 8: word belongs to a step",
		renameFile + "    exec: x":                       "line 8: exec does not go with literal",
		renameFile + "  - go mod tidy":                   "line 8: this step does not say of which kind",
		renameFile + "  - regex: (\n    with: x":         "line 8: ",
		renameFile + "  - template: files":               `line 8: --template: "a": there is no variable "wvbatch.nam"`,
		renameFile + "---\nversion: 1":                   "line 9: a second document",
		renameFile + "\tverify: x":                       "indent with spaces",
		renameFile + "verify: caf\xe9":                   "line 8: it is not text",
		renameFile + "if: ! test -e a":                   "line 8: YAML drops the !",
		renameFile + "if: !test a":                       "line 8: YAML drops the !",
		renameFile + "verify: &a b":                      "line 8: YAML takes &a for an anchor",
		renameFile + "label: fix #12":                    `line 8: YAML takes "#12" for a comment`,
		renameFile + "label: {{wvbatch.name}}":           "line 8: YAML does not read {{ as text",
		renameFile + "  - exec: echo #fff > a":           `line 8: YAML takes "#fff > a" for a comment`,
		renameFile + `  - regex: "\bold"`:                "line 8: within double quotes",
		renameFile + "  - literal: a":                    "line 8: give one of --literal and --regex, and give --with",
		renameFile + "skip: a, b":                        `line 8: skip "a, b" has a comma`,
		renameFile + "verify:\u00a0x":                    "line 8: it has a no-break space",
		renameFile + "http://me:s3cret@h: x":             `no key "http://***@h"`,
		"version: 1\nexec: a\nrepos: http://me:s3cret@h": "line 3: repos takes the name of a file",
		renameFile + "verify:":                           `line 8: "verify" has no value`,
		renameFile + "verify: [a]":                       "line 8: verify takes one value",
		renameFile + "only: []":                          "line 8: only has an empty list",
		renameFile + "only: apo":                         `line 8: only "apo" matches no repository`,
		renameFile + "skip: '*'":                         "line 8: skip leaves no repository",
		renameFile + "topic: go":                         "line 8: topic needs --org",
		renameFile + "draft: maybe":                      "it must be true or false",
		renameFile + "max-open: many":                    "it must be a whole number",
		renameFile + "max-open: -1":                      "line 8: max-open cannot be negative",
		renameFile + "label: a {{wvbatch.var.x}}":        "line 8: label: {{wvbatch.var.x}} has no value for acme/api",

		strings.Replace(renameFile, "change", "a..b", 1): `line 3: branch "a..b" is not a name`,
	} {
		f.write("m.yaml", text)
		f.refuses("wvbatch run -f m.yaml --root work", want)
	}
	f.write("m.yaml", renameFile)
	f.refuses("unset GITEA_TOKEN; wvbatch run -f m.yaml --root work --pull-request --forge gitea", "set GITEA_TOKEN")
	f.prints("ls -d work 2> /dev/null || :", "")
	const anonymous = "printf '[user]\\nuseConfigOnly = true\\n' > .gitconfig; unset GIT_AUTHOR_EMAIL GIT_COMMITTER_EMAIL EMAIL; "
	f.refuses(anonymous+"wvbatch run -f m.yaml --push", "set user.name and user.email")
}

func TestAFileHasStepsOfEachKindAndVariables(t *testing.T) {
	f := newTestFleet(t, `remote acme/api 'echo 1.19 x1 > a'; remote acme/web 'echo 1.19 > a'; remote other/api 'echo > b'; remote acme/old
		on acme/api branch v/1 main; mkdir job; mv remotes job; ln -s job/remotes .`)
	f.write("job/list", "\ufeffremotes/acme/api.git team='$1 \\n'\r\nremotes/acme/api.git v/1 Team=b\r\n\r\nremotes/acme/web.git\r\nremotes/other/api.git\r\nremotes/acme/old.git")
	f.write("job/files/{{wvbatch.name}}.txt", "{{wvbatch.owner}} {{wvbatch.base}} ${{ github.ref }}\n")
	f.write("job/files/binary", "\x00{{wvbatch.name}}")
	f.write("job/fix.sh", `cat a api.txt > both; echo "$WVBATCH_REPOSITORY $WVBATCH_NAME $WVBATCH_VAR_TEAM" | cut -c 1-15 >> both`)
	f.write("job/m.yaml", "\ufeff"+strings.ReplaceAll(`version: 1
repos: list
skip: OLD
if: echo > left-by-if; test -e a
steps:
  - literal: 1.19
    with: 1.20
    word: yes
  - regex: (x)1
    escapes: true
    with: $1{{wvbatch.var.team}}
  - template: files
  - exec: git add -A; sh "$WVBATCH_DIR/fix.sh"
  - exec: git commit -qam Mine
branch: change-{{wvbatch.base}}
message: no
label: []
`, "\n", "\r\n"))
	results := f.reports("wvbatch run -f job/m.yaml --json", "applied applied INVALID_VARIABLE unchanged")
	f.says(results[2], "step 2 (replace): --with: {{wvbatch.var.team}} has no value for acme/web")
	f.prints("on acme/api branch --list 'change*'; ls .cache/wvbatch | cut -c 1-2", "m-")
	f.reports("cd job; wvbatch publish -f m.yaml --json", "published published INVALID_VARIABLE unchanged")
	f.prints("on acme/api show change-main:both; on acme/api log -1 --format=%s change-main", `1.20 x$1 \n acme main ${{ github.ref }} acme/api api $1 no`)
	f.prints("on acme/api show change-v/1:both; on acme/api ls-tree --name-only change-v/1", "1.20 xb acme v/1 ${{ github.ref }} acme/api api b a api.txt binary both")
	f.prints("on acme/api show change-main:binary | tr -d '\\0'", "{{wvbatch.name}}")

	f.refuses("wvbatch run -f job/m.yaml --branch one", "put {{wvbatch.base}} into it")
	f.says(f.reports("wvbatch run -f job/m.yaml --json --only api@v-1 --if 'exit 2'", "COMMAND_FAILED")[0], "--if: ")
	f.prints(`wvbatch repos -f job/m.yaml --only 'acme/a*' | tee again | sed "s,.*/remotes/,,"; wvbatch repos --repos again | cmp - again`,
		`acme/api.git team="$1 \n" acme/api.git v/1 Team=b`)
}

func TestPublishTakesOnlyWhatTheFileWouldMake(t *testing.T) {
	f := newTestFleet(t, `remote api; remote web; echo 'echo one > b' > fix.sh`)
	f.prelude = `m() { name=$1; shift; wvbatch "$name" -f m.yaml --json "$@"; }; `
	file := renameFile + "  - exec: sh \"$WVBATCH_DIR/fix.sh\"\npull-request: true\n"
	f.write("m.yaml", file)
	f.refuses("m publish --pull-request=false", "wvbatch run first")
	f.reports("m run", "applied applied")
	f.prints("on api branch --list change", "")

	f.write("m.yaml", strings.Replace(file, "pull-request: true", "verify: test -e b", 1))
	f.says(f.reports("m publish last.jsonl", "OUTDATED_RUN OUTDATED_RUN")[0], "verify command")
	f.says(f.reports("m publish", "OUTDATED_RUN OUTDATED_RUN")[0], "verify command")
	f.reports("m run", "applied applied")
	f.reports("echo 'echo two > b' > fix.sh; m run --only api | tee api.jsonl", "applied")
	f.says(f.reports("m publish", "published OUTDATED_RUN")[1], "fix.sh has changed")
	f.prints("on api show change:b; on web branch --list change", "two")

	f.reports("m run", "applied applied")
	f.reports("mv remotes/web.git .; m run", "applied CLONE_FAILED")
	f.says(f.reports("mv web.git remotes; m publish", "published OUTDATED_RUN")[1], "could not fetch it")

	f.reports("sed -i.bak '1s/$/ x=1/' repos.txt; m publish --only api", "OUTDATED_RUN")
	f.reports("m publish api.jsonl", "OUTDATED_RUN")
	f.refuses("m publish api.jsonl --only web", "none of the migration's repositories")
	if f.reports("m run --retry api.jsonl --only api", "applied")[0].Copied {
		t.Error("a result for other variables was carried over")
	}
}

func TestAFileOfJobs(t *testing.T) {
	f := newTestFleet(t, `remote api; remote web; remote odd; on odd branch v=1 main; sed -i.bak '3s/$/ v=1/' repos.txt`)
	f.write("m.yaml", "version: 1\nrepos: repos.txt\nplans: jobs\nbranch: change\nmessage: Change\njson: on")
	const planAnd = "wvbatch plan replace $RENAME --root src --roots %s > jobs; wvbatch run -f m.yaml"
	f.says(f.reports(fmt.Sprintf(planAnd, "'*'"), "applied applied CLONE_FAILED")[2], "refs/heads/v=1")
	f.reports(fmt.Sprintf(planAnd, "api"), "applied unchanged unchanged")
	f.reports("wvbatch publish -f m.yaml", "published unchanged unchanged")
	f.reports(`WVBATCH_VAR_V=outer run --only api --exec 'test -z "$WVBATCH_VAR_V"'`, "unchanged")
}

func TestStepsOnTheCommandLineRunInTheirOrder(t *testing.T) {
	f := newTestFleet(t, `remote api; mkdir files; echo old > files/b`)
	f.reports(`push --exec 'cp a first' --with new --literal old --template files --exec 'cat a b first > all' --literal new --with newer --include all`, "published")
	f.prints("on api show change:all change:a", "newer old newer new")

	f.write("m.yaml", renameFile+"verify: |\n  grep old a\n  true")
	f.reports("wvbatch run -f m.yaml --json", "VERIFY_FAILED")
	f.write("m.yaml", renameFile)
	f.prints("wvbatch run -f m.yaml --with flag --diff 2> /dev/null | grep '^[-+]'", "--- a/api/a +++ b/api/a -old +flag")
	f.prints("wvbatch run -f m.yaml --exec 'echo flag > c' --diff 2> /dev/null | grep '^+'", "+++ b/api/c +flag")
}

func TestHintsCanBePasted(t *testing.T) {
	f := newTestFleet(t, `remote api 'echo loadCfg old > a'; remote web; mv remotes/web.git .`)
	f.shell(exitFailed, f.hint(0, `wvbatch init "my file.yaml"`, "To try")+" | grep -q '^+loadConfig' && false")
	f.refuses(`wvbatch init "my file.yaml"`, "exists already")

	const first = `wvbatch run --repos repos.txt --root 'my work' --literal old --with "it's" --json > run.jsonl`
	retry := f.hint(exitFailed, first, "To try the failures")
	f.shell(0, f.hint(exitFailed, first, "To review")+" --html | grep -q \"it's\"")
	f.shell(0, "mv web.git remotes; "+f.hint(0, "mv web.git remotes; "+retry+"; mv remotes/web.git .", "To publish"))
	f.prints(`on web show "$(on web branch --list 'migration-*' | cut -c 3-):a"`, "it's")

	f.write("m.yaml", renameFile)
	f.shell(0, f.hint(0, "wvbatch run -f m.yaml --with other --only web", "To publish"))
	f.prints("on web show change:a; on api branch --list change", "other")
	f.shell(0, f.hint(0, "wvbatch run --repos repos.txt --root plain $RENAME", "To publish"))
	corrected := f.hint(exitFailed, "mv remotes/web.git .; wvbatch run --repos repos.txt --root plain --literal old --with right", "To publish")
	f.reports("mv web.git remotes; "+corrected+" --json", "published OUTDATED_RUN")
	const spoiled = "cd src; wvbatch plan replace $RENAME --roots web | wvbatch apply --verify 'echo >> a'"
	f.prints("rm src/web/a; "+f.hint(exitRecovery, spoiled, "To recover")+" > /dev/null; cat src/web/a", "old")
	f.prints(`cat repos.txt | wvbatch run --repos - --root plain $RENAME 2>&1 | grep wvbatch`, "To review: wvbatch review --root plain")
}
