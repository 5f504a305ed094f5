package python

import (
	"path"
	"slices"
	"strings"
)

// binding is a local name that an import gives to a module of the tree.
type binding struct {
	statement   *Statement
	module, via string
	// "import a.b" binds a. For that form, imports has all its words, and loads
	// is the name that the statement will import.
	imports []string
	loads   string
}

func (r *rewriter) bind(n imported, b *binding) {
	word := n.binding()
	r.bindings[r.text(word)] = append(r.bindings[r.text(word)], b)
	if n.alias != nil {
		r.Covered[word.Start] = false
	}
}

// use rewrites a name such as a.b.c.Thing, if it leads through a module that
// moves, and sees to it that what the name needs is still imported.
func (r *rewriter) use(statement *Statement, name dotted) {
	for i, b := range r.visible(statement, name) {
		module, last := b.module, -1
		if b.imports != nil && r.after(module) != module {
			last = 0
		}
		for at, next := 1, b.module; at < len(name); at++ {
			next = path.Join(next, r.text(name[at]))
			if !r.layout.modules[next] {
				break
			}
			if r.leaves(next) {
				module, last = next, at
			}
		}
		r.Covered[name[0].Start] = false
		switch {
		case last >= 0 && r.isModule(name[last].Start):
			absolute := r.absolute(module, b.via, name[0].Start)
			for _, word := range name[:last+1] {
				r.Covered[word.Start] = word == name[last] && r.leaves(module)
			}
			if i == 0 {
				r.replace(name[0].Start, name[last].End, absolute)
			}
			r.require(b, absolute, name[0])
		case last != 0 && b.imports != nil && b.loads != strings.Join(b.imports, "."):
			shared := r.shared(b, name)
			if last > 0 {
				shared = min(shared, last)
			}
			r.require(b, strings.Join(b.imports[:shared], "."), name[0])
		}
	}
}

// visible returns the imports that a name may rely on: those of the innermost
// scope that has any, and of these the ones that spell most of the name.
func (r *rewriter) visible(statement *Statement, name dotted) (found []*binding) {
	candidates := r.bindings[r.text(name[0])]
	for scope := statement; len(candidates) > 0 && len(found) == 0 && scope != nil; {
		scope = r.scope(scope)
		most := 0
		for _, b := range candidates {
			if shared := r.shared(b, name); r.scope(b.statement) == scope && shared >= most {
				if shared > most {
					found, most = nil, shared
				}
				found = append(found, b)
			}
		}
	}
	return found
}

// shared counts the first words of a name that an import spells.
func (r *rewriter) shared(b *binding, name dotted) int {
	count := 1
	for count < min(len(b.imports), len(name)) && r.is(name[count], b.imports[count]) {
		count++
	}
	return count
}

// require adds "import module" beside a binding, unless that is there already.
func (r *rewriter) require(b *binding, module string, use Token) {
	for _, others := range r.bindings {
		if slices.ContainsFunc(others, func(other *binding) bool {
			block := other.statement.Parent
			return (block == nil || block == b.statement.Parent) && strings.HasPrefix(other.loads+".", module+".")
		}) {
			return
		}
	}
	was := ""
	if b.imports != nil {
		was = b.imports[0]
	}
	r.claim(module, was, use.Start)
	r.addImport(b.statement, "import "+module)
}

// claim fails if importing a module would bind a name, other than the one that
// was bound, which the file uses for something else.
func (r *rewriter) claim(module, was string, at int) {
	top, _, _ := strings.Cut(module, ".")
	if top == was {
		return
	}
	if r.names == nil {
		r.names = r.File.Names()
	}
	first, used := r.names[top]
	if !used {
		return
	}
	for _, s := range r.imports() {
		if !s.from && slices.ContainsFunc(s.names, func(n imported) bool { return n.alias == nil && n.start() == first }) {
			return
		}
	}
	r.fail(at, "the name %s is taken in this file, so it cannot import %s", top, module)
}
