package python

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// Move gives a source file or a folder another path.
type Move struct {
	From, To string
	Folder   bool
}

// Mover works out what some moves, made at once, do to imports.
type Mover struct {
	// Inits are the __init__.py files that make the new folders packages.
	Inits []string

	layout         *Layout
	files, folders map[string]string // what moves, and where: by module
	roots          []string          // afterwards
}

// NewMover fails if an import could not name a module at its new place.
func NewMover(layout *Layout, moves []Move) (*Mover, error) {
	m := &Mover{layout: layout, files: map[string]string{}, folders: map[string]string{}}
	for _, move := range moves {
		switch {
		case move.Folder:
			m.folders[move.From] = move.To
		case !IsSource(move.To):
			return nil, fmt.Errorf("%q would be no Python module", move.To)
		default:
			m.files[Module(move.From)] = Module(move.To)
		}
	}
	for _, root := range layout.Roots {
		m.roots = append(m.roots, m.folderAfter(root))
	}
	for _, move := range moves {
		m.addFolders(move)
	}
	// A folder that moves may bring its own.
	m.Inits = slices.DeleteFunc(m.Inits, func(file string) bool {
		return slices.ContainsFunc(moves, func(move Move) bool {
			return move.To == file || move.Folder && below(file, move.To) && layout.folders[path.Dir(move.From+file[len(move.To):])]
		})
	})
	slices.Sort(m.Inits)
	m.Inits = slices.Compact(m.Inits)
	return m, nil
}

// addFolders notes the folders that a move brings into being. They become
// packages if the module leaves or enters one.
func (m *Mover) addFolders(move Move) {
	dir, inside := ".", false
	for name := range strings.SplitSeq(path.Dir(move.To), "/") {
		dir = path.Join(dir, name)
		switch {
		case m.layout.folders[dir]:
			inside = inside || m.layout.packages[dir]
		case name == "src" && !inside:
			m.roots = append(m.roots, dir)
			m.Inits = slices.DeleteFunc(m.Inits, func(file string) bool { return below(dir, path.Dir(file)) })
		case inside || m.layout.packages[path.Dir(move.From)]:
			m.Inits = append(m.Inits, path.Join(dir, "__init__.py"))
		}
	}
}

// after returns where a module will be.
func (m *Mover) after(module string) string {
	if to, moves := m.files[module]; moves {
		return to
	}
	return m.folderAfter(module)
}

func (m *Mover) folderAfter(name string) string {
	for dir := name; dir != "."; dir = path.Dir(dir) {
		if to, moves := m.folders[dir]; moves {
			return to + name[len(dir):]
		}
	}
	return name
}

// leaves reports whether a module will no longer be in its package under its name.
func (m *Mover) leaves(module string) bool {
	return m.after(module) != path.Join(m.folderAfter(path.Dir(module)), path.Base(module))
}

// rootAfter returns where absolute imports of a module will start. via is where
// one starts now, or "", and it is kept as long as the module stays in its root.
func (m *Mover) rootAfter(module, via string) string {
	root := innermost(m.roots, m.after(module))
	if via != "" && root == m.folderAfter(innermost(m.layout.Roots, module)) && below(m.after(module), m.folderAfter(via)) {
		return m.folderAfter(via)
	}
	return root
}

// Names returns the absolute name of a module, now and after the moves.
func (m *Mover) Names(module string) (now, then string) {
	return nameFrom(innermost(m.layout.Roots, module), module), nameFrom(m.rootAfter(module, ""), m.after(module))
}

// hides reports whether a moved module will answer to a top-level name.
func (m *Mover) hides(name string) bool {
	for _, moves := range []map[string]string{m.files, m.folders} {
		for from, to := range moves {
			root := m.rootAfter(from, "")
			top, _, _ := strings.Cut(nameFrom(root, to), ".")
			if top == name && (to == path.Join(root, top) || slices.Contains(m.Inits, path.Join(root, top, "__init__.py"))) {
				return true
			}
		}
	}
	return false
}

// arrives reports whether a module moves to a place.
func (m *Mover) arrives(place string) bool {
	return slices.Contains(slices.Collect(maps.Values(m.files)), place) || slices.Contains(slices.Collect(maps.Values(m.folders)), place)
}

// importable reports whether every word of a dotted name is an identifier.
func importable(name string) bool {
	for word := range strings.SplitSeq(name, ".") {
		if word == "" || '0' <= word[0] && word[0] <= '9' || slices.ContainsFunc([]byte(word), func(c byte) bool { return !isWordByte(c) }) {
			return false
		}
	}
	return true
}
