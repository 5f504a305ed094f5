package python

import (
	"iter"
	"slices"
)

// importStatement is "import NAMES", or "from MODULE import NAMES".
type importStatement struct {
	*Statement
	from   bool
	dots   int    // before the module
	module dotted // may be empty after dots
	// moduleStart and moduleEnd hold the dots and the module.
	moduleStart, moduleEnd int
	names                  []imported
}

// dotted is the words of a name such as a.b.c.
type dotted []Token

func (d dotted) last() Token { return d[len(d)-1] }

// imported is one name of an import statement. A star is none.
type imported struct {
	name  dotted
	alias *Token
}

func (n imported) start() int { return n.name[0].Start }

func (n imported) end() int {
	if n.alias != nil {
		return n.alias.End
	}
	return n.name.last().End
}

// binding returns the word that the import defines.
func (n imported) binding() Token {
	if n.alias != nil {
		return *n.alias
	}
	return n.name[0]
}

func (f *File) imports() []*importStatement {
	var all []*importStatement
	for _, s := range f.Statements {
		if f.isImport(s) {
			if parsed := f.parseImport(s); parsed != nil {
				all = append(all, parsed)
			}
		}
	}
	return all
}

func (f *File) parseImport(s *Statement) *importStatement {
	keyword := slices.IndexFunc(s.Tokens, func(t Token) bool { return f.is(t, "import") })
	if keyword < 0 || keyword == 1 {
		return nil
	}
	parsed := &importStatement{Statement: s, from: keyword > 0}
	if parsed.from {
		module := s.Tokens[1:keyword]
		parsed.moduleStart = module[0].Start
		parsed.moduleEnd = module[len(module)-1].End
		for parsed.dots < len(module) && f.is(module[parsed.dots], ".") {
			parsed.dots++
		}
		parsed.module, _ = f.takeDotted(module[parsed.dots:])
	}
	for rest := s.Tokens[keyword+1:]; len(rest) > 0; {
		var next imported
		next.name, rest = f.takeDotted(rest)
		if next.name == nil {
			rest = rest[1:]
			continue
		}
		if len(rest) >= 2 && f.is(rest[0], "as") {
			next.alias, rest = &rest[1], rest[2:]
		}
		parsed.names = append(parsed.names, next)
	}
	return parsed
}

// takeDotted reads the dotted name at the start of some tokens, if there is one.
func (f *File) takeDotted(tokens []Token) (name dotted, rest []Token) {
	if len(tokens) == 0 || tokens[0].Kind != Word {
		return nil, tokens
	}
	name = dotted{tokens[0]}
	rest = tokens[1:]
	for len(rest) >= 2 && f.is(rest[0], ".") && rest[1].Kind == Word {
		name = append(name, rest[1])
		rest = rest[2:]
	}
	return name, rest
}

// uses yields the names outside imports, each with the attributes that follow it.
func (f *File) uses() iter.Seq2[*Statement, dotted] {
	return func(yield func(*Statement, dotted) bool) {
		for _, s := range f.Statements {
			for rest := s.Tokens; len(rest) > 0 && !f.isImport(s); {
				var name dotted
				if f.is(rest[0], ".") {
					_, rest = f.takeDotted(rest[1:])
				} else if name, rest = f.takeDotted(rest); name == nil {
					rest = rest[1:]
				} else if !yield(s, name) {
					return
				}
			}
		}
	}
}

// Names returns where each name that is no attribute is first imported, or
// else first used or defined. It does not tell scopes apart.
func (f *File) Names() map[string]int {
	names := map[string]int{}
	note := func(word Token) {
		if _, seen := names[f.text(word)]; !seen {
			names[f.text(word)] = word.Start
		}
	}
	for _, s := range f.imports() {
		for _, name := range s.names {
			note(name.binding())
		}
	}
	for _, name := range f.uses() {
		note(name[0])
	}
	return names
}

// Binds reports whether an import defines the word at an offset as a name.
func (f *File) Binds(offset int) bool {
	return slices.ContainsFunc(f.imports(), func(s *importStatement) bool {
		return slices.ContainsFunc(s.names, func(n imported) bool { return n.binding().Start == offset })
	})
}

// Globals returns where the module imports, defines or plainly assigns each of
// its own names.
func (f *File) Globals() map[string]int {
	names := map[string]int{}
	for _, s := range f.imports() {
		for _, name := range s.names {
			if f.scope(s.Statement) == nil {
				names[f.text(name.binding())] = name.binding().Start
			}
		}
	}
	for _, s := range f.Statements {
		switch words := s.Tokens; {
		case s.Parent != nil || len(words) < 3:
		case f.is(words[0], "async"):
			names[f.text(words[2])] = words[2].Start
		case f.is(words[0], "def") || f.is(words[0], "class"):
			names[f.text(words[1])] = words[1].Start
		case f.is(words[1], "=") || f.is(words[1], ":"):
			names[f.text(words[0])] = words[0].Start
		}
	}
	return names
}

func (f *File) words(name dotted) []string {
	words := make([]string, len(name))
	for i, word := range name {
		words[i] = f.text(word)
	}
	return words
}
