package python

import (
	"bytes"
	"path"
	"slices"
	"strings"
)

// origin says where one name of a from-import will come from.
type origin struct {
	// from is the text between "from" and "import". It is "" for a module that
	// ends up at the top level, which takes a plain import.
	from string
	// text is the name with its alias, or "" if it stays as it is written.
	text string
}

func (o origin) statement() string {
	if o.from == "" {
		return "import " + o.text
	}
	return "from " + o.from + " import " + o.text
}

// fromImport rewrites "from a import b, c". Names that part from the others get
// statements of their own, on the side where they stood, since the order in which
// modules load can matter.
func (r *rewriter) fromImport(s *importStatement) {
	dir, via := r.base(s)
	if dir == "" {
		return
	}
	r.cover(dir, s.module)
	module := join(dir, r.words(s.module))
	origins := make([]origin, len(s.names))
	for i, n := range s.names {
		origins[i] = r.origin(s, n, module, via)
	}
	stays := slices.IndexFunc(origins, func(o origin) bool { return o.text == "" })
	if stays < 0 {
		stays = slices.IndexFunc(origins, func(o origin) bool { return o.from != "" })
	}
	if stays < 0 && len(origins) > 0 {
		var names []string
		for _, o := range origins {
			names = append(names, o.text)
		}
		r.replace(s.Start(), s.End(), "import "+strings.Join(names, ", "))
		return
	}
	var from string
	if stays >= 0 && origins[stays].text != "" {
		from = origins[stays].from
	} else {
		from = r.spell(s, module, via)
	}
	if bytes.HasSuffix(r.Source[:s.moduleStart], []byte("from")) && from[0] != '.' {
		r.replace(s.moduleStart, s.moduleStart, " ")
	}
	r.replace(s.moduleStart, s.moduleEnd, from)
	if bytes.HasPrefix(r.Source[s.moduleEnd:], []byte("import")) && from[len(from)-1] != '.' {
		r.replace(s.moduleEnd, s.moduleEnd, " ")
	}
	gone := make([]bool, len(origins))
	for i, o := range origins {
		switch {
		case o.text == "":
		case o.from == from:
			r.replace(s.names[i].start(), s.names[i].end(), o.text)
		case i < stays:
			gone[i] = true
			r.addImport(s.Statement, o.statement())
		default:
			gone[i] = true
			r.appendImport(s.Statement, o.statement())
		}
	}
	r.remove(s.names, gone)
}

// base returns the folder from which a statement's module is named, or "" if it
// is not in the tree. For an absolute import, via is the same.
func (r *rewriter) base(s *importStatement) (dir, via string) {
	if s.dots == 0 {
		if len(s.module) == 0 {
			return "", ""
		}
		// Several roots may hold a part of one namespace package.
		var more []string
		if len(s.names) > 0 {
			more = r.words(s.names[0].name)
		}
		via = r.locate(s.module, more...)
		return via, via
	}
	dir = path.Join(path.Dir(r.path), strings.Repeat("../", s.dots-1))
	if dir == ".." || strings.HasPrefix(dir, "../") {
		if r.newDir != path.Dir(r.path) {
			r.fail(s.moduleStart, "this import reaches above the root; name a folder further up with --root")
		}
		return "", ""
	}
	return dir, ""
}

// spell returns how a statement will name a module. A relative import stays
// relative where it can.
func (r *rewriter) spell(s *importStatement, module, via string) string {
	written := string(r.Source[s.moduleStart:s.moduleEnd])
	target := r.after(module)
	switch {
	case s.dots > 0 && join(path.Join(r.newDir, strings.Repeat("../", s.dots-1)), r.words(s.module)) == target:
		return written
	case s.dots > 0:
		return r.relative(target, r.absolute(module, "", s.moduleStart))
	case target == module && (r.newDir == path.Dir(r.path) || slices.Contains(r.layout.Roots, via)):
		return written
	}
	return r.absolute(module, via, s.moduleStart)
}

func (r *rewriter) origin(s *importStatement, n imported, parent, via string) origin {
	module := join(parent, r.words(n.name))
	if !r.layout.modules[module] || r.leaves(module) && !r.isModule(n.start()) {
		return origin{}
	}
	r.cover(parent, n.name)
	r.bind(n, &binding{statement: s.Statement, module: module, via: via})
	if !r.leaves(module) {
		return origin{}
	}
	from, name := cutLast(r.absolute(module, via, n.start()))
	if from != "" && s.dots > 0 {
		from = r.relative(path.Dir(r.after(module)), from)
	}
	if n.alias != nil { // "x as x" marks an export, so it stays
		return origin{from, name + " as " + r.text(*n.alias)}
	}
	return origin{from, named(name, r.text(n.binding()))}
}

// remove takes names out of a list, of which at least one stays. Comments stay.
func (r *rewriter) remove(names []imported, gone []bool) {
	if !slices.Contains(gone, true) {
		return
	}
	plain := func(start, end int) bool { return !bytes.Contains(r.Source[start:end], []byte("#")) }
	end := len(names)
	for gone[end-1] {
		end--
	}
	if start, stop := names[end-1].end(), names[len(names)-1].end(); plain(start, stop) {
		r.replace(start, stop, "")
		names = names[:end]
	}
	for i, n := range names {
		switch {
		case !gone[i]:
		case i+1 < len(names) && plain(n.end(), names[i+1].start()):
			r.replace(n.start(), names[i+1].start(), "")
		default: // a list with comments is in brackets, where a comma may come last
			rest := bytes.TrimLeft(bytes.TrimPrefix(bytes.TrimLeft(r.Source[n.end():], " \t"), []byte(",")), " \t")
			r.replace(n.start(), len(r.Source)-len(rest), "")
		}
	}
}
