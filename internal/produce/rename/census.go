package rename

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"wvbatch/internal/produce"
	"wvbatch/internal/produce/replace"
)

// census is every place where an old name stands as a whole word. It is taken
// before the server starts, and owes nothing to it.
type census struct {
	paths      []string           // the files that were searched
	mentioning []*produce.File    // those with one of the names
	places     map[string][]place // by name, in order
	// unsearched notes what could not be searched, and names in UTF-16 files.
	unsearched []produce.Note
}

func takeCensus(ctx context.Context, tree *produce.Tree, names []string) (c *census, err error) {
	c = &census{places: map[string][]place{}}
	if c.paths, c.unsearched, err = replace.Files(ctx, tree); err != nil {
		return nil, err
	}
	files, errs, buffers := make([]*produce.File, len(c.paths)), make([]error, len(c.paths)), make([][]byte, produce.Workers())
	produce.Parallel(len(c.paths), func(worker, i int) {
		if ctx.Err() == nil {
			files[i], errs[i] = readIfMentioning(tree, c.paths[i], names, &buffers[worker])
		}
	})
	for i, file := range files {
		if errs[i] != nil {
			c.unsearched = append(c.unsearched, produce.NotSearched(c.paths[i], errs[i]))
		} else if file != nil {
			c.mentioning = append(c.mentioning, file)
			for _, name := range names {
				for _, offset := range findWord(file.Data, name) {
					c.places[name] = append(c.places[name], place{file, offset})
				}
			}
		}
	}
	return c, context.Cause(ctx)
}

// readIfMentioning returns a text file that has one of the names, or nil.
func readIfMentioning(tree *produce.Tree, path string, names []string, buffer *[]byte) (*produce.File, error) {
	file, err := tree.ReadText(*buffer, path)
	notText := []error{fs.ErrNotExist, produce.ErrSymlink, produce.ErrNotRegular, produce.ErrBinary}
	if slices.ContainsFunc(notText, func(target error) bool { return errors.Is(err, target) }) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	*buffer = file.Data
	text, isUTF16 := produce.FromUTF16(file.Data)
	if !isUTF16 {
		text = file.Data
	}
	switch {
	case !slices.ContainsFunc(names, func(name string) bool { return len(findWord(text, name)) > 0 }):
		return nil, nil
	case isUTF16:
		return nil, errors.New("the file has the old name, but is UTF-16")
	}
	return tree.Read(path)
}
