// Package template drafts plans that give a root the files of a directory.
package template

import (
	"errors"
	"fmt"
	"io/fs"
	"path"

	"wvbatch/internal/produce"
	"wvbatch/plan"
)

// Template is the files and links of a directory. It may serve several roots at
// once.
type Template struct {
	files []produce.File
}

// Load reads all that lies below a directory, except the state of version
// control systems.
func Load(dir string, options produce.Options) (*Template, error) {
	tree, err := produce.Open(dir, options)
	if err != nil {
		return nil, err
	}
	defer tree.Close()
	t := new(Template)
	if err := t.load(tree, "."); err != nil {
		return nil, err
	}
	if len(t.files) == 0 {
		return nil, fmt.Errorf("%q holds no file", dir)
	}
	return t, nil
}

func (t *Template) load(tree *produce.Tree, dir string) error {
	entries, err := tree.ReadDir(dir)
	if err != nil {
		return fmt.Errorf("cannot read %q: %w", dir, err)
	}
	for _, entry := range entries {
		switch name := path.Join(dir, entry.Name()); {
		case produce.IsStore(entry.Name()):
		case entry.IsDir():
			if err := t.load(tree, name); err != nil {
				return err
			}
		default:
			file, err := tree.ReadEntry(name)
			if err != nil {
				return fmt.Errorf("cannot read %q: %w", name, err)
			}
			t.files = append(t.files, *file)
		}
	}
	return nil
}

// Files returns the template's files, in order.
func (t *Template) Files() []produce.File { return t.files }

// Of returns a template of other files.
func Of(files []produce.File) *Template { return &Template{files} }

// Draft gives a tree each of the files. With onlyMissing, a path that exists
// stays as it is.
func (t *Template) Draft(tree *produce.Tree, onlyMissing bool) (*produce.Draft, error) {
	scope := "every file of a template"
	if onlyMissing {
		scope += " that the root lacks"
	}
	draft := produce.NewDraft(tree, produce.Origin{
		Operation: "copy_template", Provenance: plan.LexicalExact, Backend: "template", Scope: plan.Scope{Kind: "TEMPLATE", Value: scope},
	})
	var pairs []produce.Pair
	for _, wanted := range t.files {
		if onlyMissing {
			if _, err := tree.Lstat(wanted.Path); err == nil {
				continue
			}
		}
		switch found, err := tree.ReadEntry(wanted.Path); {
		case err == nil, errors.Is(err, fs.ErrNotExist):
			pairs = append(pairs, produce.Pair{Before: found, After: &wanted})
		default:
			draft.Refuse(produce.Note{Path: wanted.Path, Reason: "the template's file cannot go here: " + err.Error()})
		}
	}
	draft.AddPairs(pairs)
	return draft, nil
}
