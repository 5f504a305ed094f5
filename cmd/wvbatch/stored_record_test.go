//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"wvbatch/commit"
	"wvbatch/plan"
	"wvbatch/validate"
)

// recordFormat has today's code write a fixture. A tree is stored as JSON,
// since git would lose its hard links, its modes and what its .gitignore hides.
func recordFormat(t *testing.T, f storedFormat) {
	before := map[string]caseFile{
		"run.sh":       {Text: "old\n", Mode: "750"},
		"docs/café.md": {Text: "moved\n", Mode: "600"},
		"stale.txt":    {Text: "stale\n"},
		"last.txt":     {Text: "last\n"},
	}
	hash := func(path string) string { return plan.Hash(before[path].contents()) }
	plans := []*plan.Plan{{Operation: "every \"kind\"", Operations: []plan.Operation{
		plan.Modify{Path: "run.sh", SHA256: hash("run.sh"), Edits: []plan.Edit{
			{StartLine: 1, EndLine: 1, EndChar: 3, Before: "old", After: "new", Provenance: plan.LexicalExact},
		}},
		plan.Rename{From: "docs/café.md", To: "manual/café.md", SHA256: hash("docs/café.md")},
		plan.Create{Path: "bin/new tool", Contents: "made\n", Executable: true},
		plan.Delete{Path: "stale.txt", SHA256: hash("stale.txt")},
	}}, {Operation: "only a record can prove this", Operations: []plan.Operation{
		plan.Delete{Path: "last.txt", SHA256: hash("last.txt")},
	}}}
	var input []byte
	for _, p := range plans {
		line, err := json.Marshal(p)
		noError(t, err)
		input = append(append(input, line...), '\n')
	}
	noError(t, os.MkdirAll(string(f), 0o755))
	save := func(name string, data []byte) { noError(t, os.WriteFile(f.file(name), data, 0o644)) }
	saveTree := func(name, root string) {
		data, err := json.MarshalIndent(snapshot(t, root), "", "\t")
		noError(t, err)
		save(name+".json", append(data, '\n'))
	}
	save("plans.jsonl", input)
	root := filepath.Join(t.TempDir(), "root")
	buildCaseTree(t, root, before)
	saveTree("before", root)
	save("checked.jsonl", []byte(f.run(t, root, exitOK, "check --json --files --diff plans.jsonl")))

	engine, err := commit.New(commit.Options{})
	noError(t, err)
	first, err := validate.Struct(plans[0], validate.Options{})
	noError(t, err)
	tx, err := engine.Prepare(t.Context(), root, first)
	noError(t, err)
	saveTree("prepared", root)
	noError(t, tx.Abort(t.Context()))

	f.run(t, root, 128+9, `apply --verify 'kill -KILL $PPID' plans.jsonl 2>/dev/null`)
	saveTree("interrupted", root)

	save("applied.jsonl", []byte(f.run(t, root, exitOK, "apply --keep-undo --json --files plans.jsonl")))
	saveTree("retained", root)
}

// snapshot returns all of a tree, its state included, as buildCaseTree takes it.
func snapshot(t *testing.T, root string) map[string]caseFile {
	tree := map[string]caseFile{}
	var names []string
	var files []fs.FileInfo
	noError(t, filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		if err != nil || path == root {
			return err
		}
		name := path[len(root)+1:]
		if info.IsDir() {
			tree[name] = caseFile{Dir: true}
		} else if i := slices.IndexFunc(files, func(seen fs.FileInfo) bool { return os.SameFile(seen, info) }); i >= 0 {
			tree[name] = caseFile{Hardlink: names[i]}
		} else {
			tree[name] = caseFile{Text: readText(t, path), Mode: fmt.Sprintf("%o", info.Mode().Perm())}
			names, files = append(names, name), append(files, info)
		}
		return nil
	}))
	return tree
}
