//go:build unix

package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"wvbatch/internal/testutil"
)

// Each planted secret has this in it, so that one search finds any part of any.
const planted = "Zq7plantedX"

const (
	listedPassword = "a/" + planted + "@b%"
	forgeToken     = "forge-" + planted
	npmToken       = "npm-" + planted + "-0123"
)

// serve returns the host of a git server for the fleet's remotes, which takes the
// listed password or the forge's token.
func (f testFleet) serve() string {
	backend := &cgi.Handler{
		Path: testutil.Need(f, "git"), Args: []string{"http-backend"},
		Env: []string{"GIT_PROJECT_ROOT=" + filepath.Join(f.dir, "remotes"), "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=me"},
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != listedPassword && password != forgeToken {
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	f.Cleanup(server.Close)
	return strings.TrimPrefix(server.URL, "http://")
}

// holdsNoSecret searches the names and contents of the files below the fleet's
// directory, and every git object among them.
func (f testFleet) holdsNoSecret(except ...string) {
	f.Helper()
	f.shell(0, `for objects in $(find . -name objects -type d); do
		git --git-dir "${objects%/objects}" cat-file --batch-all-objects --batch >> all-objects; done`)
	noError(f.T, fs.WalkDir(os.DirFS(f.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, _ := os.ReadFile(filepath.Join(f.dir, name)) // a link may lead nowhere
		at := bytes.Index(append(data, name...), []byte(planted))
		if at >= 0 && !strings.Contains(strings.Join(except, " ")+" ", name+" ") {
			f.Errorf("%s holds a secret: %q", name, data[max(0, min(at, len(data))-80):min(len(data), at+30)])
		}
		return nil
	}))
}

func TestAPlantedSecretIsNowhere(t *testing.T) {
	f := newTestFleet(t, `remote api; remote web; remote own; mkdir tmp out; git config --global credential.helper store`)
	host := f.serve()
	// The trace has the arguments of every git and of all that it starts.
	environment := fmt.Sprintf(`export GITEA_TOKEN=%[1]s CI_BOT=%[1]s NPM_TOKEN=%[2]s TMPDIR=$PWD/tmp GIT_TRACE2=$PWD/out/arguments GIT_TRACE2_REDACT=0
		exec 2>> out/messages
		save() { cat >> out/printed; }
		TALK='echo "401 for $NPM_TOKEN"; printf %%s "${CI_BOT%%X}" >&2; sleep 0.05; echo X; git config remote.origin.url; env | grep -e GIT -e BOT -e WVBATCH'
		`, forgeToken, npmToken)
	reports := func(script, want string) {
		t.Helper()
		f.reports(environment+script, want)
		f.shell(0, environment+`cat last.jsonl >> out/reports
			for format in text markdown junit html; do wvbatch report --format $format last.jsonl | save; done`)
	}
	f.shell(0, fmt.Sprintf(`printf '%%s\n' 'http://me:%s@%s/api.git' 'http://%[2]s/web.git' > repos.txt`, listedPassword, host))

	const fleet = `--forge gitea --logs logs `
	reports(`push `+fleet+`--exec "$TALK; false"`, "COMMAND_FAILED COMMAND_FAILED")
	f.prints(`grep -c '^401 for \*\*\*$' logs/api.log; grep -c -e GITEA_TOKEN -e WVBATCH_GIT logs/api.log || true`, "1 0")
	reports(`push `+fleet+`$RENAME --verify "$TALK; grep old a"`, "VERIFY_FAILED VERIFY_FAILED")
	// What commands leave beside the change does not stay in the checkouts.
	for flags, want := range map[string]string{
		`--exec 'echo "$NPM_TOKEN" > left; false'`:                                           "COMMAND_FAILED COMMAND_FAILED",
		`$RENAME --verify 'echo "$NPM_TOKEN" > left'`:                                        "applied applied",
		`--exec 'echo "*.rc" > .gitignore; echo "$NPM_TOKEN" > a.rc; touch "$NPM_TOKEN.rc"'`: "applied applied",
	} {
		reports(`run `+fleet+flags, want)
		f.holdsNoSecret("repos.txt")
	}
	reports(`push `+fleet+`--exec 'echo "$CI_BOT" >> a; echo ignored > .gitignore; echo "$NPM_TOKEN" | tee ignored'`, "SECRET_ADDED SECRET_ADDED")
	f.holdsNoSecret("repos.txt")
	reports(`run `+fleet+`--exec 'git config remote.origin.url > homepage; cat .git/config >> homepage'`, "applied applied")
	reports(`unset GITEA_TOKEN CI_BOT; publish last.jsonl`, "published PUSH_REJECTED")
	reports(`publish `+fleet+`last.jsonl`, "published published")
	f.prints(`on api show change:homepage | grep api.git`, "http://"+host+"/api.git url = http://"+host+"/api.git")

	f.shell(0, fmt.Sprintf(`git -C src/own remote set-url origin 'http://me:%s@%s/own.git'; git -C src/own config remote.origin.pushurl "$(git -C src/own remote get-url origin)"`,
		strings.NewReplacer("/", "%2F", "@", "%40", "%", "%25").Replace(listedPassword), host))
	for command, want := range map[string]string{
		`"$TALK; false"`: "COMMAND_FAILED", `'echo "$NPM_TOKEN" > .npmrc'`: "SECRET_ADDED", `'git remote get-url origin > a'`: "SECRET_ADDED",
	} {
		reports(`wvbatch plan exec --root src/own --logs logs --run `+command+` | tee -a out/plans | wvbatch apply --root src/own --json`, want)
	}
	f.shell(0, environment+`wvbatch plan replace $RENAME --root src --roots own > out/plan`)
	reports(`wvbatch check --root src --json --verify "$TALK; false" out/plan`, "VERIFY_FAILED")
	reports(`wvbatch apply --root src --json --verify "$TALK; false" out/plan`, "VERIFY_FAILED")
	reports(`wvbatch apply --root src --json --verify 'grep -o "me:[^@]*" .git/config; false' out/plan`, "VERIFY_FAILED")
	f.actAsAgent(environment + `wvbatch mcp --root src/own --allow-write --verify "$TALK; false" | tee out/mcp`)
	reports(`wvbatch apply --root src --json --keep-undo out/plan | ROOT=src publish --logs logs`, "published")

	f.prints(`grep -c 'remote-http' out/arguments | sed 's/^[1-9].*/traced/'`, "traced")
	f.holdsNoSecret("repos.txt", "src/own/.git/config")
}

// actAsAgent has a server refuse a secret, a search for one, and a change that fails to verify.
func (f testFleet) actAsAgent(server string) {
	f.Helper()
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(f.Context(), &sdk.CommandTransport{Command: f.command(server)}, nil)
	noError(f.T, err)
	defer session.Close()
	call := func(tool, want string, arguments map[string]string) *sdk.CallToolResult {
		f.Helper()
		result, err := session.CallTool(f.Context(), &sdk.CallToolParams{Name: tool, Arguments: arguments})
		noError(f.T, err)
		if text := result.Content[0].(*sdk.TextContent).Text; !strings.Contains(text, want) {
			f.Errorf("%s gave %s, want %s", tool, text, want)
		}
		return result
	}
	call("plan_replace", "SECRET_ADDED", map[string]string{"literal": "old", "with": npmToken})
	call("plan_replace", "***", map[string]string{"regex": "(" + npmToken, "with": ""})
	call("plan_replace", "***", map[string]string{"literal": "old", "with": "new", "include": npmToken})
	preview := call("plan_replace", "ready", map[string]string{"literal": "old", "with": "new"})
	call("apply", "401 for ***", map[string]string{"token": preview.StructuredContent.(map[string]any)["token"].(string)})
}

const withToken = "export NPM_TOKEN=" + npmToken + "\n"

func TestEveryKindOfChangeIsKeptFromAddingASecret(t *testing.T) {
	f := newTestFleet(t, withToken+`remote api 'echo old > a; echo "${NPM_TOKEN%0123}old" > almost'
		mkdir template; echo "$NPM_TOKEN" > template/new
		NPM_TOKEN= wvbatch plan replace --literal old --with 0123 --root src --roots api > completes.jsonl`)
	for change, file := range map[string]string{
		`--literal old --with "$NPM_TOKEN"`:                                      "a",
		`--template template`:                                                    "new",
		`--plans completes.jsonl`:                                                "almost",
		`--exec 'ln -s "$NPM_TOKEN" link'`:                                       "link",
		`--exec 'touch "$NPM_TOKEN.log"'`:                                        "***.log",
		`--exec 'echo "$NPM_TOKEN" > b; git add b; git commit -m b'`:             "b",
		`--exec 'printf "me:$NPM_TOKEN" | base64 > auth' --allow-partial`:        "auth",
		`--exec 'echo "$NPM_TOKEN" | iconv -f UTF-8 -t UTF-16 > wide' --depth 1`: "wide",
	} {
		problem := f.reports(withToken+`push `+change, "SECRET_ADDED")[0].Error
		if problem.Path != file || !strings.Contains(problem.Message, fmt.Sprintf("the value of NPM_TOKEN to %q", file)) {
			t.Errorf("%s: %v", change, problem)
		}
		f.shell(0, `! grep -r "$(cat template/new)" work last.jsonl`)
	}
	f.reports(withToken+`wvbatch check --root src --diff --json completes.jsonl`, "SECRET_ADDED")
	f.reports(withToken+`wvbatch apply --root src --json completes.jsonl`, "SECRET_ADDED")
	// What is not committed is no part of the base.
	for _, producer := range []string{`replace --literal old --with 0123`, `files --from template`, `git`} {
		f.reports(withToken+`cp template/new src/api/.env; wvbatch plan `+producer+` --root src/api | wvbatch validate --json`, "SECRET_ADDED")
	}
	f.refuses(withToken+`run $RENAME --push --branch b --message "Use $NPM_TOKEN"`, "--message holds the value of NPM_TOKEN")

	// Only the last command knows that it is a secret.
	f.reports(`run --template template`, "applied")
	f.reports(withToken+`publish last.jsonl`, "SECRET_ADDED")
	f.reports(withToken+`push --template template`, "SECRET_ADDED")
	f.reports(`wvbatch apply --root src --json completes.jsonl > applied.jsonl; `+withToken+`ROOT=src publish applied.jsonl`, "SECRET_ADDED")
	f.prints(`on api branch`, "* main")
}

func TestASecretStaysOutOfGitLFS(t *testing.T) {
	testutil.Need(t, "git-lfs")
	f := newTestFleet(t, `remote api 'echo "*.bin filter=lfs -text" > .gitattributes'; mkdir template; echo `+npmToken+` > template/a.bin`)
	f.reports(withToken+`push --template template`, "SECRET_ADDED")
	f.holdsNoSecret("template/a.bin")
	f.reports(`run --template template > run.jsonl; `+withToken+`publish run.jsonl`, "SECRET_ADDED")
}

func TestASecretThatTheBaseHadIsOnlyMasked(t *testing.T) {
	f := newTestFleet(t, withToken+`remote api 'echo "old $NPM_TOKEN" > a; printf "old\0\0\0\377$NPM_TOKEN" > binary'
		mkdir template plain; echo "$NPM_TOKEN" > template/copy; cp src/api/a plain`)
	for _, change := range []string{`$RENAME`, `--template template`, `--exec 'mv a b; echo more | tee -a b >> binary'`} {
		result := f.reports(withToken+`push `+change, "published")[0]
		if !strings.Contains(result.Diff, "***") || strings.Contains(result.Diff, planted) {
			t.Errorf("%s: the diff is %s", change, result.Diff)
		}
		f.prints(`on api grep -c `+planted+` change | grep -vc binary | sed 's/[12]/kept/'`, "kept")
	}
	// A diff with stars in it must not pass for the change.
	for _, root := range []string{"src/api", "plain"} {
		f.shell(0, withToken+`wvbatch plan files --from template --root `+root+` > plan; wvbatch check --root `+root+` --diff plan > diff
			grep -x '+\*\*\*' diff; ! git -C `+root+` apply "$PWD/diff" || exit 1; ! wvbatch plan diff --root `+root+` diff || exit 1
			wvbatch apply --root `+root+` plan; cmp template/copy `+root+`/copy`)
	}
	f.shell(0, withToken+`wvbatch plan exec --root src/api --run 'echo more >> binary' | wvbatch check --root src/api --diff > diff
		grep 'GIT binary patch' diff; ! git -C src/api apply "$PWD/diff"`)
	f.reports(`ROOT=other run $RENAME`, "applied")
	f.prints(`grep -c `+planted+` last.jsonl; `+withToken+`wvbatch report --json last.jsonl | grep -c `+planted+` || true`, "1 0")
}

func TestGitNeverPrompts(t *testing.T) {
	f := newTestFleet(t, `remote api`)
	results := f.reports(fmt.Sprintf(`printf '%%s\n' http://me:s3cret@%[1]s/closed http://%[1]s/asks > repos.txt
		printf '#!/bin/sh\ntouch %%s/prompted\n' "$PWD" > dialog; chmod +x dialog
		SSH_ASKPASS=$PWD/dialog run $RENAME --logs logs 2> messages`, f.serve()), "CLONE_FAILED CLONE_FAILED")
	f.says(results[1], "needs credentials")
	f.shell(0, `test ! -e prompted && ! grep -r s3cret last.jsonl logs messages work`)
}
