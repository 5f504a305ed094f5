package patch

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"wvbatch/internal/produce"
	"wvbatch/internal/text/patchfile"
)

// namer turns a diff's names into a plan's paths.
type namer struct {
	tree    *produce.Tree
	depth   int
	guessed bool
}

func (n namer) resolve(list []*patchfile.Entry) (entries []entry, err error) {
	entries = make([]entry, len(list))
	for i, e := range list {
		entries[i].Entry = *e
		entries[i].from, entries[i].to, err = n.paths(e)
		if err != nil {
			return nil, fmt.Errorf("line %d of the diff: %w", e.Line, err)
		}
	}
	return entries, nil
}

func (n namer) note(notice patchfile.Notice) produce.Note {
	note := produce.Note{Path: notice.Name, Reason: notice.Reason}
	if path, err := n.path(notice.Name, n.depth); err == nil && !notice.Bare {
		note.Path = path
	}
	if notice.Submodule {
		note.Reason = produce.ReasonSubmodule
	}
	return note
}

func (n namer) path(name string, depth int) (string, error) {
	if name == "" {
		return "", errors.New("the entry names no file")
	}
	rest := name
	for range depth {
		_, after, ok := strings.Cut(rest, "/")
		rest = strings.TrimLeft(after, "/")
		if !ok {
			return "", fmt.Errorf("%q has too few directories for -p %d", name, n.depth)
		}
	}
	return n.tree.Rel(filepath.FromSlash(rest))
}

// paths returns where an entry's file is, and where it goes.
func (n namer) paths(e *patchfile.Entry) (from, to string, err error) {
	if e.From != "" {
		from, err = n.path(e.From, max(n.depth-1, 0))
		if err == nil {
			to, err = n.path(e.To, max(n.depth-1, 0))
		}
		return from, to, err
	}
	from, err = n.path(cmp.Or(e.Old, e.New), n.depth)
	if err != nil {
		return "", "", err
	}
	if _, ok := treeDepth(e); ok {
		return from, from, nil
	}
	// Outside git, two names are a file and its copy, as in x.orig and x. The new
	// side may lie anywhere, or be a pipe.
	to, err = n.path(cmp.Or(e.New, e.Old), n.depth)
	if e.Created || err == nil && strings.HasPrefix(from, to) {
		return to, to, err
	}
	if _, missing := n.tree.Lstat(from); missing != nil {
		return to, to, err
	}
	return from, from, nil
}
