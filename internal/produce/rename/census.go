package rename

import (
	"bytes"
	"context"
	"errors"
	"hash/maphash"
	"slices"
	"strings"

	"wvbatch/internal/input"
	"wvbatch/internal/produce"
	"wvbatch/internal/produce/lsp"
	"wvbatch/internal/produce/replace"
)

// census is every place where an old name stands as a whole word. It is taken
// before the server is asked, and owes nothing to it.
type census struct {
	paths   []string          // the files that were searched
	digests map[string]uint64 // of the text files among them
	// files have an old name, or are sources with a new one. A move may edit a
	// source that has neither, so those that a server could misread or overlook
	// are here too.
	files  []*produce.File
	places map[string][]place // by old name, in order
	// gatherers are the sources that join the names of several modules, unspelled.
	gatherers []string
	// unsearched notes what could not be searched, and names in UTF-16 files.
	unsearched []produce.Note
}

// search is what a census looks for.
type search struct {
	tree               *produce.Tree
	language           *language
	oldNames, newNames []string
	moves              bool
}

// finding is what a census learns of one file.
type finding struct {
	file    *produce.File // nil if it is of no interest
	isText  bool
	gathers bool
	digest  uint64
	err     error
}

var digestSeed = maphash.MakeSeed()

func takeCensus(ctx context.Context, tree *produce.Tree, tasks []*task, language *language) (c *census, err error) {
	s := search{tree: tree, language: language, moves: slices.ContainsFunc(tasks, (*task).isMove)}
	for _, t := range tasks {
		if !slices.Contains(s.oldNames, t.oldName) {
			s.oldNames = append(s.oldNames, t.oldName)
		}
		s.newNames = append(s.newNames, t.newName)
		if t.isMove() && t.changesFolder() {
			s.newNames = append(s.newNames, folderNames(t.to)...)
		}
	}
	c = &census{places: map[string][]place{}, digests: map[string]uint64{}}
	c.paths, c.unsearched, err = replace.Files(ctx, tree)
	if err != nil {
		return nil, err
	}
	findings := make([]finding, len(c.paths))
	buffers := make([][]byte, produce.Workers())
	produce.Parallel(len(c.paths), func(worker, i int) {
		if ctx.Err() == nil {
			findings[i] = s.read(c.paths[i], &buffers[worker])
		}
	})
	for i, found := range findings {
		if found.isText {
			c.digests[c.paths[i]] = found.digest
		}
		if found.gathers {
			c.gatherers = append(c.gatherers, c.paths[i])
		}
		if found.err != nil {
			c.unsearched = append(c.unsearched, produce.NotSearched(c.paths[i], found.err))
		} else if found.file != nil {
			c.files = append(c.files, found.file)
			for _, name := range s.oldNames {
				for _, offset := range findWord(found.file.Data, name) {
					c.places[name] = append(c.places[name], place{found.file, offset})
				}
			}
		}
	}
	return c, context.Cause(ctx)
}

func (s *search) read(path string, buffer *[]byte) finding {
	file, err := s.tree.ReadText(*buffer, path)
	if produce.NotText(err) {
		return finding{}
	}
	if err != nil {
		return finding{err: err}
	}
	*buffer = file.Data
	found := finding{isText: true, digest: maphash.Bytes(digestSeed, file.Data)}
	text, isUTF16 := input.FromUTF16(file.Data)
	if !isUTF16 {
		text = file.Data
	}
	isSource := !isUTF16 && s.language.has(path)
	found.gathers = isSource && s.language.gathers != nil && s.language.gathers(text)
	has := func(name string) bool { return len(findWord(text, name)) > 0 }
	switch hasOld := slices.ContainsFunc(s.oldNames, has); {
	case isUTF16 && hasOld:
		found.err = errors.New("the file has the old name, but is UTF-16")
	case hasOld, isSource && (slices.ContainsFunc(s.newNames, has) || s.moves && s.mayNeedOpening(text)):
		found.file, found.err = s.tree.Read(path)
	}
	return found
}

// mayNeedOpening reports whether a move may edit a source that has no old name,
// in a way that a server only gets right if the source is open.
func (s *search) mayNeedOpening(text []byte) bool {
	return hasMark(text) || s.language.importsByPlace != nil && s.language.importsByPlace(text)
}

func (c *census) hasFolder(dir string) bool {
	i, _ := slices.BinarySearch(c.paths, dir+"/")
	return i < len(c.paths) && strings.HasPrefix(c.paths[i], dir+"/")
}

func hasMark(text []byte) bool { return bytes.HasPrefix(text, []byte(lsp.Mark)) }
