package rename

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"wvbatch/internal/produce"
	"wvbatch/internal/text/python"
)

// checkDestinations fails if a file would move to where an import means another:
// to b.py beside a package b, or to b.ts beside b.js.
func (p *planner) checkDestinations() error {
	if p.language.module == nil {
		return nil
	}
	destinations := map[string]string{}
	for _, t := range p.tasks {
		for _, file := range t.files {
			if t.isMove() {
				destinations[file.Path] = t.destination(file)
			}
		}
	}
	// Files that are one module now, such as a stub and its source, may stay one.
	holders := map[string]string{}
	for _, moved := range []bool{false, true} {
		for _, file := range p.census.paths {
			to, moves := destinations[file]
			if !moves {
				to = file
			}
			if moves != moved || !p.language.has(to) {
				continue
			}
			module := p.language.module(to)
			if other, held := holders[module]; held && moves && p.language.module(other) != p.language.module(file) {
				return errTaken([]produce.Note{{Path: file, Reason: fmt.Sprintf("at %q, an import could not tell it from %q", to, other)}})
			}
			holders[module] = file
		}
	}
	if p.language == pythonLanguage {
		return checkPythonFolders(p.census.paths, destinations)
	}
	return nil
}

// checkPythonFolders fails if the moves would put b.py beside a folder b of
// modules. With or without an __init__.py, one of the two hides the other.
func checkPythonFolders(paths []string, destinations map[string]string) error {
	after := func(file string) string { return cmp.Or(destinations[file], file) }
	sources := slices.DeleteFunc(slices.Clone(paths), func(file string) bool { return !python.IsSource(after(file)) })
	plain := map[string]string{}
	for _, file := range sources {
		if module := python.Module(after(file)); module != path.Dir(after(file)) {
			plain[module] = file
		}
	}
	for _, file := range sources {
		for dir := path.Dir(after(file)); dir != "."; dir = path.Dir(dir) {
			if other, held := plain[dir]; held && !strings.HasPrefix(file, python.Module(other)+"/") {
				return errTaken([]produce.Note{{Path: other, Reason: fmt.Sprintf("an import could not tell %q from the folder of %q", after(other), after(file))}})
			}
		}
	}
	return nil
}

// folderNames returns the names of the folders on the way to a file.
func folderNames(file string) []string {
	if dir := path.Dir(file); dir != "." {
		return strings.Split(dir, "/")
	}
	return nil
}
