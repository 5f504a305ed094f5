package fleet

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"

	"wvbatch/internal/fleet/variable"
	"wvbatch/internal/input"
	"wvbatch/internal/produce"
	"wvbatch/internal/produce/template"
	"wvbatch/plan"
)

// templateStep gives each repository the files of a directory.
type templateStep struct {
	dir         string
	files       []produce.File
	onlyMissing bool
	// hasVariables says of each file whether its text names any.
	hasVariables []bool
	// paths is nil if they depend on the repository.
	paths []string
}

// Template returns the step that gives each repository the files of a directory.
func Template(dir string, onlyMissing bool, limits plan.Limits) (Step, error) {
	loaded, err := template.Load(dir, produce.Options{Limits: limits})
	if err != nil {
		return nil, err
	}
	s := &templateStep{dir: dir, files: loaded.Files(), onlyMissing: onlyMissing}
	for _, file := range s.files {
		hasVariables, err := namesVariables(file)
		if err != nil {
			return nil, fmt.Errorf("%q: %w", file.Path, err)
		}
		s.paths = append(s.paths, file.Path)
		s.hasVariables = append(s.hasVariables, hasVariables)
	}
	if slices.ContainsFunc(s.paths, variable.In) {
		s.paths = nil
	}
	return s, nil
}

// namesVariables is false for a binary file, which has a zero byte.
func namesVariables(file produce.File) (bool, error) {
	if err := variable.Check(file.Path); err != nil {
		return false, err
	}
	if input.UTF16Order(file.Data) != nil {
		if text, _ := input.ReadAll(bytes.NewReader(file.Data)); variable.In(string(text)) { // one that is no text has none
			return false, errors.New("it names a variable, and is in UTF-16; save it as UTF-8")
		}
	}
	if bytes.IndexByte(file.Data, 0) >= 0 {
		return false, nil
	}
	text := string(file.Data)
	return variable.In(text), variable.Check(text)
}

func (s *templateStep) recipe() Recipe {
	words := []string{"template", strconv.FormatBool(s.onlyMissing)}
	for _, file := range s.files {
		words = append(words, file.Path, fmt.Sprint(file.Executable, file.Symlink), plan.Hash(file.Data))
	}
	digest := digestOf(words...)
	return Recipe{digest, templateOutline(s.onlyMissing), []recipeFile{{s.dir, digest}}}
}

func templateOutline(onlyMissing bool) string { return fmt.Sprint("template ", onlyMissing) }

func (s *templateStep) forRepository(string) (*repoStep, error) {
	return &repoStep{kind: "template", paths: s.paths, apply: s.apply}, nil
}

func (s *templateStep) apply(ctx context.Context, runner *stepRunner) error {
	return applyDraft(ctx, runner, func(_ context.Context, tree *produce.Tree) (*produce.Draft, error) {
		isKept := func(path string) bool {
			_, err := tree.Lstat(path)
			return err == nil
		}
		files, err := s.filesFor(runner.values, isKept)
		if err != nil {
			return nil, variableFailed(err)
		}
		return template.Of(files).Draft(tree, s.onlyMissing)
	})
}

func (s *templateStep) checkValues(values variable.Values) error {
	_, err := s.filesFor(values, func(string) bool { return false })
	return err
}

// filesFor needs no values for the text of a file that the repository has, and keeps.
func (s *templateStep) filesFor(values variable.Values, exists func(path string) bool) ([]produce.File, error) {
	files := make([]produce.File, len(s.files))
	sources := map[string]string{}
	for i, file := range s.files {
		path, err := values.Expand(file.Path)
		switch other, isTaken := sources[path]; {
		case err != nil:
			return nil, fmt.Errorf("--template: %q: %w", file.Path, err)
		case path != file.Path && !fs.ValidPath(path):
			return nil, fmt.Errorf("--template: %q becomes %q, which is no path in a repository; correct the value", file.Path, path)
		case isTaken:
			return nil, fmt.Errorf("--template: %q and %q both become %q; rename one", other, file.Path, path)
		}
		sources[path], files[i] = file.Path, file
		files[i].Path = path
		needsValues := s.hasVariables[i] && (!s.onlyMissing || !exists(path))
		if !needsValues {
			continue
		}
		text, err := values.Expand(string(file.Data))
		if err != nil {
			return nil, fmt.Errorf("--template: %q: %w", file.Path, err)
		}
		files[i] = produce.File{Path: path, Data: []byte(text), Executable: file.Executable, Symlink: file.Symlink}
	}
	return files, nil
}
