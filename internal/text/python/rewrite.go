package python

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
)

// Edit replaces the bytes from Start up to End with Text.
type Edit struct {
	Start, End int
	Text       string
}

// Rewritten is what the moves need of one file.
type Rewritten struct {
	Edits []Edit // sorted
	// Covered has the offsets of the words that are right once the edits are
	// made. The value is true where the word was taken to name a module that moves.
	Covered map[int]bool
}

// Obstacle is a place that no edit can keep working.
type Obstacle struct {
	Offset int
	Reason string
}

func (o *Obstacle) Error() string { return o.Reason }

// Rewrite returns the edits after which a file imports the same modules under
// the same local names. The error is an [*Obstacle].
//
// Text alone cannot say whether a word means a module, or something of the same
// name that hides it, so isModule is asked about the word at an offset.
func (m *Mover) Rewrite(file string, source []byte, isModule func(offset int) bool) (*Rewritten, error) {
	r := m.rewriter(file, source)
	r.isModule = isModule
	imports := r.imports()
	for _, s := range imports {
		if s.from {
			r.fromImport(s)
		} else {
			r.plainImport(s)
		}
	}
	for statement, name := range r.uses() {
		r.use(statement, name)
	}
	for _, s := range imports {
		for _, statement := range r.added[s.Statement] {
			r.replace(s.Start(), s.Start(), statement+r.separator(s.Statement))
		}
	}
	if r.obstacle != nil {
		return nil, r.obstacle
	}
	slices.SortStableFunc(r.Edits, func(a, b Edit) int { return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.End, b.End)) })
	return &r.Rewritten, nil
}

// Captured returns an import that would find a moved module in place of another,
// or nil. [Mover.Rewrite] checks that too.
func (m *Mover) Captured(file string, source []byte) *Obstacle {
	r := m.rewriter(file, source)
	for _, s := range r.imports() {
		if !s.from {
			for _, n := range s.names {
				r.locate(n.name)
			}
		} else if s.dots == 0 {
			r.base(s)
		}
	}
	return r.obstacle
}

func (m *Mover) rewriter(file string, source []byte) *rewriter {
	return &rewriter{
		Mover: m, File: Parse(source), path: file,
		newDir:   path.Dir(m.after(strings.TrimSuffix(file, path.Ext(file)))),
		bindings: map[string][]*binding{}, added: map[*Statement][]string{},
		Rewritten: Rewritten{Covered: map[int]bool{}},
	}
}

// rewriter rewrites one file.
type rewriter struct {
	*Mover
	*File
	Rewritten
	path, newDir string
	isModule     func(offset int) bool

	bindings map[string][]*binding   // by local name
	added    map[*Statement][]string // the imports to put before a statement
	names    map[string]int          // see [File.Names]
	obstacle *Obstacle               // the first
}

func (r *rewriter) fail(offset int, format string, args ...any) {
	r.obstacle = cmp.Or(r.obstacle, &Obstacle{offset, fmt.Sprintf(format, args...)})
}

func (r *rewriter) replace(start, end int, text string) {
	if string(r.Source[start:end]) != text {
		r.Edits = append(r.Edits, Edit{start, end, text})
	}
}

func (r *rewriter) addImport(before *Statement, statement string) {
	if !slices.Contains(r.added[before], statement) {
		r.added[before] = append(r.added[before], statement)
	}
}

// appendImport adds a statement after another, and after the comment in its line.
func (r *rewriter) appendImport(after *Statement, statement string) {
	at := after.End()
	separator := r.separator(after)
	rest := r.Source[at:]
	if end := bytes.IndexAny(rest, "\r\n"); end >= 0 {
		rest = rest[:end]
	}
	if tail := bytes.TrimSpace(rest); len(tail) > 0 && tail[0] != '#' {
		separator = "; "
	} else if separator != "; " {
		at += len(rest)
	}
	r.replace(at, at, separator+statement)
}

// separator returns what goes between a statement and a new one before it.
func (r *rewriter) separator(s *Statement) string {
	before := bytes.TrimPrefix(r.Source[:s.Start()], []byte("\ufeff"))
	code := bytes.TrimRight(before, " \t")
	if len(code) > 0 && code[len(code)-1] != '\n' && code[len(code)-1] != '\r' {
		return "; "
	}
	if firstLine, _, _ := bytes.Cut(r.Source, []byte("\n")); bytes.HasSuffix(firstLine, []byte("\r")) {
		return "\r\n" + string(before[len(code):])
	}
	return "\n" + string(before[len(code):])
}

// cover notes the words of a module's name, which starts in a folder. A module
// that is not in the tree may be made at run time from one that moves.
func (r *rewriter) cover(dir string, name dotted) {
	for _, word := range name {
		dir = path.Join(dir, r.text(word))
		if r.layout.modules[dir] {
			r.Covered[word.Start] = r.leaves(dir)
		}
	}
}

// locate returns the folder from which an absolute name starts, or "".
func (r *rewriter) locate(name dotted, more ...string) string {
	words := append(r.words(name), more...)
	via := r.layout.resolve(r.path, words)
	// A script looks beside itself first.
	meant := path.Join(via, words[0])
	neighbour := path.Join(r.newDir, words[0])
	beside := !r.isPackage(r.newDir) && r.arrives(neighbour) && (via == "" || !r.leaves(meant) && r.after(meant) != neighbour)
	if beside || via == "" && r.hides(words[0]) {
		r.fail(name[0].Start, "the name %s is taken: this import would find the moved module", words[0])
	}
	return via
}

// absolute returns the name that a module will have for this file.
func (r *rewriter) absolute(module, via string, at int) string {
	target := r.after(module)
	root := r.rootAfter(module, via)
	if via != "" && !slices.Contains(r.layout.Roots, via) {
		// A script imports its neighbour. That holds while they stay together.
		root = innermost(r.roots, target)
		top, _, _ := strings.Cut(nameFrom(root, target), ".")
		top = path.Join(root, top)
		switch {
		case below(target, r.newDir) && r.newDir == r.folderAfter(via), path.Dir(target) == r.newDir && !r.isPackage(r.newDir):
			root = r.newDir
		case top != target && !r.isPackage(top):
			r.fail(at, "this import finds %q only because it lies beside the file, and no package holds it; move the two together", module)
		}
	}
	name := nameFrom(root, target)
	if !importable(name) {
		r.fail(at, "an import cannot name %q", target)
	}
	return name
}

func (r *rewriter) isPackage(dir string) bool {
	return r.layout.packages[dir] || slices.Contains(r.Inits, path.Join(dir, "__init__.py"))
}

// relative turns an absolute name into a relative one, if the file and the
// module will share a top-level package.
func (r *rewriter) relative(module, absolute string) string {
	shared, dots := r.newDir, "."
	for module != shared && !below(module, shared) {
		shared = path.Dir(shared)
		dots += "."
	}
	rest := nameFrom(shared, module)
	if shared == "." || len(rest) >= len(absolute) {
		return absolute
	}
	return dots + rest
}

// plainImport rewrites "import a.b, c as d".
func (r *rewriter) plainImport(s *importStatement) {
	for _, n := range s.names {
		via := r.locate(n.name)
		if via == "" {
			continue
		}
		r.cover(via, n.name)
		words := r.words(n.name)
		b := &binding{statement: s.Statement, module: join(via, words), via: via}
		name := strings.Join(words, ".")
		if r.after(b.module) != b.module || r.newDir != path.Dir(r.path) && !slices.Contains(r.layout.Roots, via) {
			name = r.absolute(b.module, via, n.start())
		}
		switch parent, last := cutLast(name); {
		case n.alias != nil:
			r.replace(n.start(), n.name.last().End, name)
		case len(words) > 1 || name == words[0]:
			b.module = path.Join(via, words[0])
			b.imports = words
			b.loads = name
			r.replace(n.start(), n.end(), name)
			r.claim(name, words[0], n.start())
		case len(s.names) == 1 && parent != "":
			r.replace(s.Start(), s.End(), "from "+parent+" import "+named(last, words[0]))
		default:
			r.replace(n.start(), n.end(), name+" as "+words[0])
		}
		r.bind(n, b)
	}
}

func cutLast(name string) (parent, last string) {
	dot := strings.LastIndexByte(name, '.')
	return name[:max(dot, 0)], name[dot+1:]
}

// named returns how to import a name as another.
func named(name, local string) string {
	if name == local {
		return name
	}
	return name + " as " + local
}
