package commit_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"wvbatch/commit"
	"wvbatch/plan"
	"wvbatch/validate"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// scratchRoot returns a directory that holds old.txt, and a plan that renames it.
func scratchRoot() (string, *validate.Plan) {
	root, contents := must(os.MkdirTemp("", "example")), []byte("hello\n")
	if err := os.WriteFile(filepath.Join(root, "old.txt"), contents, 0o644); err != nil {
		log.Fatal(err)
	}
	return root, must(validate.Struct(&plan.Plan{
		Operation:  "move",
		Operations: []plan.Operation{plan.Rename{From: "old.txt", To: "new.txt", SHA256: plan.Hash(contents)}},
	}, validate.Options{}))
}

func ExampleEngine_Apply() {
	root, p := scratchRoot()
	defer os.RemoveAll(root) //nolint:errcheck // a scratch directory
	engine := must(commit.New(commit.Options{}))

	for range 2 {
		result := must(engine.Apply(context.Background(), root, p))
		fmt.Println(len(result.Changes), "paths changed; already applied:", result.AlreadyApplied)
	}
	// Output:
	// 2 paths changed; already applied: false
	// 0 paths changed; already applied: true
}

func ExampleEngine_ApplyIf() {
	root, p := scratchRoot()
	defer os.RemoveAll(root) //nolint:errcheck // a scratch directory
	engine := must(commit.New(commit.Options{}))

	_, err := engine.ApplyIf(context.Background(), root, p, func(context.Context, []commit.Change) error {
		return errors.New("the build is broken")
	})
	fmt.Println(errors.Is(err, plan.ErrVerifyFailed))
	fmt.Printf("%s", must(os.ReadFile(filepath.Join(root, "old.txt"))))
	// Output:
	// true
	// hello
}

func ExampleEngine_Prepare() {
	root, p := scratchRoot()
	defer os.RemoveAll(root) //nolint:errcheck // a scratch directory
	ctx, engine := context.Background(), must(commit.New(commit.Options{KeepUndo: true}))

	tx := must(engine.Prepare(ctx, root, p))
	defer tx.Abort(ctx) //nolint:errcheck // does nothing after Commit
	for _, change := range tx.Changes() {
		fmt.Println(change.Path, "will exist:", change.After != nil)
	}
	result := must(tx.Commit(ctx))

	fmt.Println("undo:", engine.UndoRollback(ctx, root, result.UndoID))
	// Output:
	// new.txt will exist: true
	// old.txt will exist: false
	// undo: <nil>
}

func ExampleResolveRoot() {
	_, err := commit.ResolveRoot("repos", "../elsewhere")
	fmt.Println(errors.Is(err, plan.ErrPathEscape))
	// Output: true
}
