package replace

import (
	"context"

	"wvbatch/internal/produce"
)

// Files returns, in order, the paths that a search of the whole tree reads, and
// notes on the places that it cannot list.
func Files(ctx context.Context, tree *produce.Tree) ([]string, []produce.Note, error) {
	files := listing{Search: &Search{}, tree: tree}
	err := files.all(ctx)
	return files.paths, files.doubts, err
}
