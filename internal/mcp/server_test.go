package mcp

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"wvbatch/internal/report"
	"wvbatch/internal/testutil"
	"wvbatch/plan"
)

func TestToolsAreDescribed(t *testing.T) {
	list, err := writable(t, nil).client.ListTools(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, tool := range list.Tools {
		names = append(names, tool.Name)
		writes := tool.Name == toolApply || tool.Name == toolUndo
		properties := tool.InputSchema.(map[string]any)["properties"].(map[string]any)
		if tool.OutputSchema == nil || properties["root"] == nil || tool.Annotations.ReadOnlyHint == writes || *tool.Annotations.DestructiveHint != writes {
			t.Errorf("%s is described as %+v, with %+v", tool.Name, tool, tool.Annotations)
		}
	}
	if !slices.Equal(slices.Sorted(slices.Values(names)), slices.Sorted(slices.Values(ToolNames()))) {
		t.Errorf("the server has %q, and ToolNames %q", names, ToolNames())
	}
}

func TestPreviewApplyUndo(t *testing.T) {
	before := files{"a.txt": "old old\n", "sub/b.txt": "bold old\n", "c.md": "old\n"}
	s := writable(t, before)
	p := succeeds[preview](s, toolReplace, arguments{"regex": "(o)ld", "with": "${1}ne", "word": true, "exclude": []string{"*.md"}, "expectedCount": 3})
	if p.Edits != 3 || p.Operations != 2 || !slices.Equal(p.Paths, []string{"a.txt", "sub/b.txt"}) || p.DiffCut || !strings.Contains(p.Diff, "-bold old\n+bold one\n") {
		t.Errorf("the preview is %+v", p)
	}
	if _, err := os.Stat(filepath.Join(s.dir, ".weavatrix")); err == nil {
		t.Error("a preview wrote in the root")
	}
	s.holds(before)
	done := s.apply(p)
	s.holds(files{"a.txt": "one one\n", "sub/b.txt": "bold one\n", "c.md": "old\n"})
	if back := succeeds[undone](s, toolUndo, arguments{"undoId": done.UndoID}); done.Fingerprint != p.Fingerprint || back.Status != report.Undone {
		t.Errorf("got %+v and %+v", done, back)
	}
	s.fails(toolApply, arguments{"token": p.Token}, "it was used")
	s.fails(toolUndo, nil, "no change to undo", "Next:")
	s.holds(before)
}

func TestAReadOnlyServerWritesNothing(t *testing.T) {
	s := writable(t, files{"a": "1"})
	s.apply(s.replace("", "1", "2"))
	s = connect(t, Options{Root: s.dir})
	s.fails(toolApply, arguments{"token": s.replace("", "2", "3").Token}, "--allow-write")
	s.fails(toolUndo, nil, "--allow-write")
	s.holds(files{"a": "2"})
}

func TestExpectedCount(t *testing.T) {
	s := writable(t, files{"a": "aaa\n", "b": "a"})
	search := func(literal string, count int) arguments {
		return arguments{"literal": literal, "with": "b", "expectedCount": count}
	}
	succeeds[preview](s, toolReplace, search("a", 4))
	s.fails(toolReplace, search("a", 3), "4 replacements in 2 files")
	s.fails(toolReplace, search("a", 0), "4 replacements")
	s.fails(toolReplace, search("z", 1), "0 replacements")
	if p := succeeds[preview](s, toolReplace, search("z", 0)); p.Status != report.Unchanged || p.Token != "" {
		t.Errorf("got %+v", p)
	}
}

func TestEscapes(t *testing.T) {
	s := writable(t, files{"a": "a b"})
	if p := s.replace("", " ", `\n`); len(p.Remarks) != 1 || !strings.Contains(p.Remarks[0], "give escapes") {
		t.Errorf("the remarks are %q", p.Remarks)
	}
	s.apply(succeeds[preview](s, toolReplace, arguments{"literal": " ", "with": `\n`, "escapes": true}))
	s.holds(files{"a": "a\nb"})
}

func TestWrongArgumentsAreToolErrors(t *testing.T) {
	s := writable(t, files{"a": "a\n"})
	s.fails(toolReplace, arguments{"literal": "a", "regex": "a", "with": ""}, "one of literal and regex")
	s.fails(toolReplace, arguments{"literal": "a"}, "with")
	s.fails(toolReplace, arguments{"regex": "(", "with": ""}, "missing closing )", "Next:")
	s.fails(toolReplace, arguments{"literal": "z", "with": ""}, "nothing", "Next:")
	s.fails(toolReplace, arguments{"literal": "a", "with": "", "root": "missing"}, "exists")
	s.fails(toolReplace, json.RawMessage(`{"literal":"a","with":"\ud800"}`), "/with")
	s.fails(toolRename, arguments{"at": "a:1:1", "to": "b"}, "--server")
	s.fails(toolRename, arguments{}, "at and to")
	s.fails(toolRename, arguments{"at": "a:1:1", "to": "b", "server": "true"}, "server")
	s.fails(toolApply, arguments{"token": s.replace("", "a", "b").Token, "verify": "true"}, "verify")
	s.fails(toolDiff, arguments{"diff": "--- a/a\n+++ b/a\n@@ -1 +1 @@\n-x\n+y\n"}, "Next:")
	s.holds(files{"a": "a\n"})
}

func TestDiff(t *testing.T) {
	s := writable(t, files{"a": "a\n"})
	s.apply(succeeds[preview](s, toolDiff, arguments{"diff": "\ufeff--- x/y/a\n+++ x/y/a\n@@ -1 +1 @@\n-a\n+b", "strip": 2}))
	s.holds(files{"a": "b\n"})
}

func TestDiffOutsideASparseCheckout(t *testing.T) {
	testutil.Need(t, "git")
	s := writable(t, files{"a": "a\n"})
	for _, args := range []string{"init", "add a", "update-index --skip-worktree a"} {
		if output, err := exec.Command("git", append([]string{"-C", s.dir}, strings.Fields(args)...)...).CombinedOutput(); err != nil {
			t.Fatalf("git %s: %v: %s", args, err, output)
		}
	}
	if err := os.Remove(filepath.Join(s.dir, "a")); err != nil {
		t.Fatal(err)
	}
	s.fails(toolDiff, arguments{"diff": "--- /dev/null\n+++ b/a\n@@ -0,0 +1 @@\n+new\n"}, "sparse")
	s.fails(toolDiff, arguments{"diff": "--- a/a\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n", "allowEmpty": true}, "sparse")
}

func TestWhatIsLeftOutIsListed(t *testing.T) {
	s := writable(t, files{"a": "a\n", "b": "b\n"})
	in := arguments{"weavatrixOnly": true, "diff": "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n-a\n+c\n" +
		"diff --git a/to-b b/to-b\nnew file mode 120000\n--- /dev/null\n+++ b/to-b\n@@ -0,0 +1 @@\n+b\n\\ No newline at end of file\n"}
	s.fails(toolDiff, in, "allowPartial", "to-b")
	in["allowPartial"] = true
	if p := succeeds[preview](s, toolDiff, in); !p.Partial || p.Omissions != 1 || len(p.LeftOut) != 1 || p.LeftOut[0].Path != "to-b" {
		t.Errorf("got %+v", p)
	}
}

func creating(path, extra string) string {
	return fmt.Sprintf(`{"schemaVersion":%q,"operation":"x"%s,"operations":[{"kind":"create","value":{"path":%q,"contents":"new"}}]}`, plan.Schema, extra, path)
}

func TestPreviewTakesEachFormOfPlan(t *testing.T) {
	s := writable(t, files{"sub/a": "a"})
	legacy := fmt.Sprintf(`{"schemaVersion":%q,"operation":"x","files":[{"path":"sub/a","sha256":%q,"edits":[`+
		`{"startLine":1,"startChar":0,"endLine":1,"endChar":1,"before":"a","after":"b","provenance":"RESOLVED"}]}]}`, plan.LegacySchema, plan.Hash([]byte("a")))
	for _, given := range []any{
		json.RawMessage(creating("object", "")), "\ufeff" + creating("string", "") + "\r\n", legacy,
		json.RawMessage(`{"root":"sub","plan":` + creating("job", "") + `}`),
		strings.NewReplacer(plan.Schema, "wvbatch.plan.v1", `"contents":"new"`, `"contentsBase64":"/w=="`).Replace(creating("binary", "")),
	} {
		s.apply(succeeds[preview](s, toolPreview, arguments{"plan": given}))
	}
	s.holds(files{"object": "new", "string": "new", "sub/a": "b", "sub/job": "new", "binary": "\xff"})
	for given, want := range map[string]report.Status{legacy: report.AlreadyApplied, `{"root":"sub","unchanged":true}`: report.Unchanged} {
		if p := succeeds[preview](s, toolPreview, arguments{"plan": given}); p.Status != want || p.Token != "" {
			t.Errorf("got %+v, want %s and no token", p, want)
		}
	}
}

func TestPreviewRefusesWhatTheCommandDoes(t *testing.T) {
	s := writable(t, nil)
	for text, code := range map[string]plan.Code{
		creating("a", `,"operation":"y"`):      plan.ErrJSONEncoding,
		creating("a", `,"x":{"k":1,"k":1}`):    plan.ErrJSONEncoding,
		creating("a", `,"x":"\ud800"`):         plan.ErrJSONEncoding,
		creating("a", `,"x":9007199254740993`): plan.ErrUnsafeNumber,
		creating("../a", ""):                   plan.ErrUnsafePath,
	} {
		s.fails(toolPreview, arguments{"plan": json.RawMessage(text)}, string(code), "Next:")
		s.fails(toolPreview, arguments{"plan": text}, string(code), "Next:")
	}
	s.fails(toolPreview, json.RawMessage(`{"plan":`+creating("a", "")+`,"plan":`+creating("b", "")+`}`), string(plan.ErrJSONEncoding))
	s.fails(toolPreview, arguments{"plan": creating("a", "") + "\n" + creating("b", "")}, "more than one")
	s.fails(toolPreview, arguments{"plan": " "}, "empty")
}

func TestRootsAreConfined(t *testing.T) {
	outer := scratch(t, files{"outside/a": "1", "base/one/a": "1", "base/two/a": "1", "base/.git/a": "1"})
	s := connect(t, Options{Root: filepath.Join(outer, "base"), AllowWrite: true})
	outside := filepath.Join(outer, "outside")
	if err := os.Symlink(outside, filepath.Join(s.dir, "link")); err != nil {
		t.Skip(err)
	} else if _, err := os.Lstat(filepath.Join(s.dir, "link")); err != nil {
		t.Skip("the system reports a link that it did not make:", err)
	}
	for _, root := range []string{"..", "../outside", outside, "link", filepath.Join(s.dir, "link"), ".git"} {
		s.fails(toolReplace, arguments{"root": root, "literal": "1", "with": "2"}, string(plan.ErrPathEscape))
		s.fails(toolUndo, arguments{"root": root}, string(plan.ErrPathEscape))
		s.fails(toolPreview, arguments{"plan": fmt.Sprintf(`{"root":%q,"plan":%s}`, root, creating("b", ""))}, string(plan.ErrPathEscape))
	}

	p := s.replace(filepath.Join(s.dir, "one"), "1", "2")
	s.fails(toolApply, arguments{"token": p.Token, "root": "two"}, `is for the root "one"`)
	succeeds[applied](s, toolApply, arguments{"token": p.Token, "root": "./one/"})

	// The directory becomes a link after the preview.
	p = s.replace("two", "1", "2")
	if two := filepath.Join(s.dir, "two"); errors.Join(os.RemoveAll(two), os.Symlink(outside, two)) != nil {
		t.Fatal("cannot make the link")
	}
	s.fails(toolApply, arguments{"token": p.Token}, string(plan.ErrPathEscape))
	s.dir = outer
	s.holds(files{"outside/a": "1", "base/one/a": "2", "base/.git/a": "1"})
}

func TestAFileEditedMeanwhileStopsApplyAndUndo(t *testing.T) {
	s := writable(t, files{"a": "1", "b": "1"})
	p := s.replace("", "1", "2")
	write(t, s.dir, files{"b": "1!"})
	s.fails(toolApply, arguments{"token": p.Token}, string(plan.ErrSourceHashMismatch), "plan again")
	s.holds(files{"a": "1", "b": "1!"})

	s.apply(s.replace("", "1", "2"))
	write(t, s.dir, files{"b": "mine"})
	s.fails(toolUndo, nil, string(plan.ErrUndoConflict), "Next:")
	s.holds(files{"a": "2", "b": "mine"})
}

func TestUndoWithoutAnIDTakesOnlyItsOwnChanges(t *testing.T) {
	s := writable(t, files{"a": "1", "sub/b": "x"})
	first := s.apply(s.replace("", "1", "2"))
	s.apply(s.replace("", "2", "3"))
	s.apply(s.replace("sub", "x", "y"))
	succeeds[undone](s, toolUndo, nil)
	s.holds(files{"a": "3", "sub/b": "x"})
	succeeds[undone](s, toolUndo, nil)
	s.holds(files{"a": "2", "sub/b": "x"})

	other := connect(t, Options{Root: s.dir, AllowWrite: true})
	other.fails(toolUndo, nil, "UNDO_NOT_FOUND", "only by its ID")
	other.fails(toolUndo, arguments{"root": "."}, "UNDO_NOT_FOUND")
	other.apply(other.replace("", "x", "z"))
	s.fails(toolUndo, arguments{"root": "sub"}, "UNDO_NOT_FOUND")
	succeeds[undone](other, toolUndo, arguments{"undoId": first.UndoID})
	s.holds(files{"a": "1", "sub/b": "z"})
	s.fails(toolUndo, arguments{"root": "."}, first.UndoID, "undone already")
	s.holds(files{"a": "1", "sub/b": "z"})
}

// An agent that changes its mind twice makes the first plan again, and that is no rerun.
func TestTheSamePlanAppliesAgainAfterItsReverse(t *testing.T) {
	s := writable(t, files{"a": "1"})
	for i := range 6 {
		from, to := fmt.Sprint(1+i%2), fmt.Sprint(2-i%2)
		s.apply(s.replace("", from, to))
		s.holds(files{"a": to})
	}
	// Here the reverse also changes another file, so that the two amount to something.
	write(t, s.dir, files{"a": "old", "b": "young"})
	inA := arguments{"literal": "old", "with": "young", "include": []string{"a"}}
	first := succeeds[preview](s, toolReplace, inA)
	s.apply(first)
	s.apply(s.replace("", "young", "old"))
	again := succeeds[preview](s, toolReplace, inA)
	if again.Fingerprint != first.Fingerprint || again.Status != report.Ready {
		t.Fatalf("got %+v, want the first plan, ready", again)
	}
	s.apply(again)
	s.holds(files{"a": "young", "b": "old"})
}

func TestOneOfManyCallsWinsAToken(t *testing.T) {
	s := writable(t, files{"a": "1"})
	call := &sdk.CallToolParams{Name: toolApply, Arguments: arguments{"token": s.replace("", "1", "11").Token}}
	var calls sync.WaitGroup
	var won atomic.Int32
	for range 8 {
		calls.Go(func() {
			call := *call
			if result, err := s.client.CallTool(t.Context(), &call); err == nil && !result.IsError {
				won.Add(1)
			}
		})
	}
	calls.Wait()
	if won.Load() != 1 {
		t.Errorf("%d calls succeeded", won.Load())
	}
	s.holds(files{"a": "11"})
}

func TestALongPreviewIsCutAndTheChangeIsWhole(t *testing.T) {
	before, after := files{}, files{}
	for i := range mostListed + 1 {
		before[fmt.Sprint(i)], after[fmt.Sprint(i)] = strings.Repeat("é old\n", 40), strings.Repeat("é new\n", 40)
	}
	s := writable(t, before)
	p := s.replace("", "old", "new")
	if !p.DiffCut || len(p.Diff) > defaultDiffBytes+100 || !strings.Contains(p.Diff, "\n[cut here") || p.Files != len(before) || len(p.Paths) != mostListed {
		t.Errorf("got %d of %d bytes, and %d of %d paths", len(p.Diff), p.DiffBytes, len(p.Paths), p.Files)
	}
	if whole := succeeds[preview](s, toolReplace, arguments{"literal": "old", "with": "new", "maxDiffBytes": p.DiffBytes}); whole.DiffCut || len(whole.Diff) != p.DiffBytes {
		t.Errorf("got %d of %d bytes", len(whole.Diff), p.DiffBytes)
	}
	s.apply(p)
	s.holds(after)
}

func TestHeldPlansAreBoundedAndExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		held := newHeldPlans(time.Minute)
		hold := func(size int) string {
			p := &heldPlan{size: size}
			held.hold(p)
			return p.token
		}
		isHeld := func(token string) bool {
			_, err := held.take(token, func(*heldPlan) error { return errors.ErrUnsupported })
			return errors.Is(err, errors.ErrUnsupported)
		}
		bytes := func() int {
			held.mu.Lock()
			defer held.mu.Unlock()
			return held.bytes
		}
		first, second := hold(mostHeldBytes/2), hold(mostHeldBytes/2)
		hold(1)
		if isHeld(first) || !isHeld(second) {
			t.Error("the oldest plan alone must make way for more bytes")
		}
		var last string
		for range mostHeldPlans {
			last = hold(1)
		}
		time.Sleep(time.Minute - time.Nanosecond)
		if isHeld(second) || !isHeld(last) || bytes() != mostHeldPlans {
			t.Errorf("%d plans of %d bytes are held", len(held.plans), held.bytes)
		}
		time.Sleep(time.Nanosecond)
		synctest.Wait()
		if isHeld(last) || len(held.plans) != 0 || held.bytes != 0 {
			t.Errorf("%d plans outlived their tokens", len(held.plans))
		}
	})
}
