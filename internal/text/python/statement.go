package python

import (
	"bytes"
	"path"
	"slices"
	"sort"
)

// IsSource reports whether a path names a module or its stub.
func IsSource(file string) bool { return path.Ext(file) == ".py" || path.Ext(file) == ".pyi" }

// Statement is a simple statement, or the header of a block up to its colon.
type Statement struct {
	Tokens []Token // at least one, and no comments
	// Parent is the header of the block that holds it, or nil at the top level.
	Parent *Statement
}

// Start returns the offset of the statement's first byte.
func (s *Statement) Start() int { return s.Tokens[0].Start }

// End returns the offset after the statement's last byte.
func (s *Statement) End() int { return s.Tokens[len(s.Tokens)-1].End }

// File is a source, split into statements.
type File struct {
	Source     []byte
	Statements []*Statement // in order
}

// Parse splits a source.
func Parse(source []byte) *File {
	f := &File{Source: source}
	tokens := slices.DeleteFunc(Tokens(source), func(t Token) bool { return t.Kind == Comment })
	type block struct {
		header *Statement
		indent int
	}
	open := []block{{nil, -1}}
	for len(tokens) > 0 {
		end := slices.IndexFunc(tokens, func(t Token) bool { return t.Kind == Newline })
		if end < 0 {
			end = len(tokens)
		}
		line := tokens[:end]
		tokens = tokens[min(end+1, len(tokens)):]
		if len(line) == 0 {
			continue
		}
		before := source[:line[0].Start]
		indent := len(before) - len(bytes.TrimRight(before, " \t"))
		for open[len(open)-1].indent >= indent {
			open = open[:len(open)-1]
		}
		parent := open[len(open)-1].header
		if size := f.headerSize(line, parent); size > 0 {
			parent = f.add(line[:size], parent)
			line = line[size:]
			open = append(open, block{parent, indent})
		}
		f.addSimple(line, parent)
	}
	return f
}

// headerSize returns how many tokens of a line are the header of a block.
func (f *File) headerSize(line []Token, parent *Statement) int {
	switch f.text(line[0]) {
	case "if", "elif", "else", "for", "while", "try", "except", "finally", "with", "def", "class", "async":
	default:
		// Elsewhere, match and case are ordinary names.
		if !f.is(line[len(line)-1], ":") && (parent == nil || !f.is(parent.Tokens[0], "match")) {
			return 0
		}
	}
	depth, lambdas := 0, 0
	for i, token := range line {
		switch {
		case depth == 0 && f.is(token, "lambda"):
			lambdas++
		case token.Kind != Operator:
		case depth != 0 || !f.is(token, ":") || bytes.HasPrefix(f.Source[token.End:], []byte("=")):
			depth += nesting(f.Source[token.Start])
		case lambdas > 0:
			lambdas--
		default:
			return i + 1
		}
	}
	return 0
}

func (f *File) addSimple(line []Token, parent *Statement) {
	start := 0
	for i := 0; i <= len(line); i++ {
		if i == len(line) || f.is(line[i], ";") {
			if i > start {
				f.add(line[start:i], parent)
			}
			start = i + 1
		}
	}
}

func (f *File) add(tokens []Token, parent *Statement) *Statement {
	statement := &Statement{tokens, parent}
	f.Statements = append(f.Statements, statement)
	return statement
}

// Within returns the statements that lie wholly in a range.
func (f *File) Within(start, end int) []*Statement {
	rest := f.Statements[sort.Search(len(f.Statements), func(i int) bool { return f.Statements[i].Start() >= start }):]
	return rest[:sort.Search(len(rest), func(i int) bool { return rest[i].End() > end })]
}

// InImport reports whether a byte is part of an import statement.
func (f *File) InImport(offset int) bool {
	i := sort.Search(len(f.Statements), func(i int) bool { return f.Statements[i].End() > offset })
	return i < len(f.Statements) && f.Statements[i].Start() <= offset && f.isImport(f.Statements[i])
}

func (f *File) isImport(s *Statement) bool {
	return f.is(s.Tokens[0], "import") || f.is(s.Tokens[0], "from")
}

// scope returns the header of the function that holds a statement, or nil.
func (f *File) scope(s *Statement) *Statement {
	for s = s.Parent; s != nil; s = s.Parent {
		if slices.ContainsFunc(s.Tokens[:min(2, len(s.Tokens))], func(t Token) bool { return f.is(t, "def") }) {
			break
		}
	}
	return s
}

func (f *File) text(t Token) string { return string(f.Source[t.Start:t.End]) }

func (f *File) is(t Token, text string) bool {
	return t.Kind != String && string(f.Source[t.Start:t.End]) == text
}
