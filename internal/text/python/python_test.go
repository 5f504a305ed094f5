package python

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestStatements(t *testing.T) {
	f := Parse([]byte("\ufeffif (n := 1) > x[1:]: a; b  # c\r\nelse:\n\n  # d\n  match = {1:\n2}; f'{e:>{w}};'\n" +
		"  match m:\n    case 1: \\\n g\nwhile lambda: 0:\n\t'''\nh'''\ni: int"))
	var got []string
	for _, s := range f.Statements {
		text := string(f.Source[s.Start():s.End()])
		for parent := s.Parent; parent != nil; parent = parent.Parent {
			text = ">" + text
		}
		got = append(got, text)
	}
	want := []string{"if (n := 1) > x[1:]:", ">a", ">b", "else:", ">match = {1:\n2}", ">f'{e:>{w}};'", ">match m:", ">>case 1:", ">>>g",
		"while lambda: 0:", ">'''\nh'''", "i: int"}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestRoots(t *testing.T) {
	got := NewLayout([]string{
		"setup.py", "top/__init__.py", "top/src/inner.py", "svc/src/space/pkg/__init__.py", "lib/py/pkg/__init__.py", "lib/py/pkg/sub/x.py", "web/src/a.ts",
	}).Roots
	if want := "[. lib/py svc/src]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

var tree = []string{
	"src/a/__init__.py", "src/a/b/__init__.py", "src/a/b/c.py", "src/a/b/d.py", "src/a/e.py", "src/util.py", "src/z/__init__.py",
	"tests/t.py", "tools/run.py", "tools/helper.py", "other/src/a/__init__.py", "other/src/a/b/c.py", "other/t.py",
}

func newMover(moves string) (*Mover, error) {
	var list []Move
	for move := range strings.FieldsSeq(moves) {
		from, to, _ := strings.Cut(move, ">")
		list = append(list, Move{from, to, !IsSource(from)})
	}
	return NewMover(NewLayout(tree), list)
}

// rewrite takes a word for a module unless "#local" follows on its line.
func rewrite(moves, file, source string) string {
	mover, err := newMover(moves)
	if err != nil {
		return err.Error()
	}
	done, err := mover.Rewrite(file, []byte(source), func(offset int) bool {
		line, _, _ := strings.Cut(source[offset:], "\n")
		return !strings.Contains(line, "#local")
	})
	if err != nil {
		return err.Error()
	}
	for _, edit := range slices.Backward(done.Edits) {
		source = source[:edit.Start] + edit.Text + source[edit.End:]
	}
	return source
}

func TestRewrite(t *testing.T) {
	const sideways, away, renamed, top = "src/a/b/c.py>src/a/n/c.py", "src/a/b/c.py>src/z/c.py", "src/a/b/c.py>src/z/y.py", "src/a/b/c.py>src/c.py"
	const folder, test = "src/a/b>src/z/b", "tests/t.py"
	for _, c := range [][4]string{
		{sideways, test, "from a.b.c import X, Y as Z", "from a.n.c import X, Y as Z"},
		{sideways, test, "from a.b.c import *", "from a.n.c import *"},
		{sideways, test, "from a.b import c\nc.X", "from a.n import c\nc.X"},
		{sideways, test, "from a.b import c as c", "from a.n import c as c"},
		{sideways, test, "from a.b import c #local", "from a.b import c #local"},
		{sideways, test, "import a.b.c as m, os\nm.X", "import a.n.c as m, os\nm.X"},
		{sideways, test, "import a.b.c\nf'{a.b.c.X}', x.a.b.c, a.e", "import a.n.c\nf'{a.n.c.X}', x.a.b.c, a.e"},
		{sideways, test, "import a.b.c\na.b.thing", "import a.b\nimport a.n.c\na.b.thing"},
		{sideways, test, "import a.b.c\nimport a.b.d\na.b.thing", "import a.n.c\nimport a.b.d\na.b.thing"},
		{sideways, test, "import a\na.b.c.X", "import a.n.c\nimport a\na.n.c.X"},
		{sideways, test, "from a import b\nb.c.X", "import a.n.c\nfrom a import b\na.n.c.X"},
		{sideways, "other/t.py", "from a.b.c import X", "from a.b.c import X"},
		{renamed, test, "from a.b import c", "from z import y as c"},
		{away, test, "import a.b.c\na.b.c.X\na.b.c #local", "import a.b\nimport z.c\nz.c.X\na.b.c #local"},
		{away, test, "def f():\n  import a.b.c\n  a.x\ndef g():\n  import a", "def f():\n  import a\n  import z.c\n  a.x\ndef g():\n  import a"},
		{top, test, "from a.b import c", "import c"},
		{top, test, "from a.b import d, c", "from a.b import d\nimport c"},

		{away, test, "\ufefffrom a.b import c, d\r\n", "\ufefffrom z import c\r\nfrom a.b import d\r\n"},
		{away, test, "if x: from a.b import d, c", "if x: from a.b import d; from z import c"},
		{away, test, "from a.b import d, c; c.X", "from a.b import d; from z import c; c.X"},
		{away, test, "from a.b import d, c  # why\r\n", "from a.b import d  # why\r\nfrom z import c\r\n"},
		{away, test, "try:\n\tfrom a.b import (\n\t\td,\n\t\tc,\n\t)", "try:\n\tfrom a.b import (\n\t\td,\n\t)\n\tfrom z import c"},
		{away, test, "from a.b import (d,  # one\n  c,  # two\n)", "from a.b import (d,  # one\n  # two\n)\nfrom z import c"},
		{away + " src/a/b/d.py>src/a/d.py", test, "from a.b import c, d", "from z import c\nfrom a import d"},

		{sideways, "src/a/b/d.py", "from . import c\nfrom .c import X", "from ..n import c\nfrom ..n.c import X"},
		{sideways, "src/a/b/c.py", "from . import d, thing\nfrom ..e import X\nfrom ._built import Y", "from ..b import d, thing\nfrom ..e import X\nfrom ..b._built import Y"},
		{"src/a/b/c.py>src/a/c.py", "src/a/b/c.py", "from .. import e\nfrom .d import X", "from . import e\nfrom .b.d import X"},
		{away, "src/a/b/c.py", "from.import d\nfrom ..e import X\nimport a.e", "from a.b import d\nfrom a.e import X\nimport a.e"},
		{folder, "src/a/b/__init__.py", "from .c import X\nfrom .. import e\nfrom ..b import d", "from .c import X\nfrom a import e\nfrom ..b import d"},
		{folder, "src/a/e.py", "from . import b\nfrom .b.c import X\nb.c.X", "from z import b\nfrom z.b.c import X\nb.c.X"},
		{folder, test, "import a.b.c\na.b.d.X", "import z.b.c\nz.b.d.X"},
		{"src/a>src/z/a", test, "import a.e\na.e.X, a.x", "import z.a.e\nz.a.e.X, z.a.x"},
		{"src>lib", test, "import a.e, util\na.e.X", "import a.e, util\na.e.X"},
		{"src/util.py>src/a/util.py", test, "import util\nutil.X", "from a import util\nutil.X"},
		{"src/util.py>src/a/kit.py", test, "import os, util", "import os, a.kit as util"},
		{"tools/helper.py>src/a/helper.py", "tools/run.py", "import helper", "from a import helper"},
		{"tools/helper.py>bin/helper.py tools/run.py>bin/run.py", "tools/run.py", "import helper", "import helper"},

		{"tools/run.py>bin/run.py", "tools/run.py", "import helper", `this import finds "tools/helper" only because it lies beside the file, and no package holds it; move the two together`},
		{away, test, "import a.b.c\nz = a.b.c.X", "the name z is taken in this file, so it cannot import z.c"},
		{away, test, "import z, a.b.c\na.b.c.X, z.x", "import z, z.c\nz.c.X, z.x"},
		{"src/a/e.py>src/json.py", test, "import json", "the name json is taken: this import would find the moved module"},
		{"src/a/e.py>tools/json.py", "tools/run.py", "from json import x", "the name json is taken: this import would find the moved module"},
		{"src/a/e.py>tools/util.py", "tools/run.py", "import util", "the name util is taken: this import would find the moved module"},
		{"tools/helper.py>tools/helper/__init__.py", "tools/run.py", "import helper", "import helper"},
		{"src/a/e.py>src/a/b/json.py", "src/a/b/c.py", "import json", "import json"},
		{"src/a/e.py>src/a/new-dir/e.py", test, "import a.e", `an import cannot name "src/a/new-dir/e"`},
		{"src/a/e.py>src/z/e.py", "src/a/e.py", "from .... import x", "this import reaches above the root; name a folder further up with --root"},
	} {
		if got := rewrite(c[0], c[1], c[2]); got != c[3] {
			t.Errorf("%s, in %s: %q\ngot  %q\nwant %q", c[0], c[1], c[2], got, c[3])
		}
	}
}

func TestOnlyKnownModulesAreCovered(t *testing.T) {
	mover, err := newMover("src/a/e.py>src/a/b/e.py")
	if err != nil {
		t.Fatal(err)
	}
	done, err := mover.Rewrite("tests/t.py", []byte("import a.e, z.e"), func(int) bool { return true })
	if want := "map[7:false 9:true 12:false]"; err != nil || fmt.Sprint(done.Covered) != want {
		t.Errorf("got %v, %v; want %s", done, err, want)
	}
}

func TestNewFoldersBecomePackages(t *testing.T) {
	for moves, want := range map[string]string{
		"src/a/e.py>src/a/n/m/e.py":               "[src/a/n/__init__.py src/a/n/m/__init__.py]",
		"src/a/e.py>svc/src/n/e.py":               "[svc/src/n/__init__.py]",
		"src/a/b>src/n/b":                         "[src/n/__init__.py]",
		"src/a/b>src/z/b src/a/e.py>src/z/b/e.py": "[]",
		"src/a/e.py>src/a/e/__init__.py":          "[]",
		"tools/run.py>bin/run.py":                 "[]",
	} {
		if mover, err := newMover(moves); err != nil || fmt.Sprint(mover.Inits) != want {
			t.Errorf("%s: got %v, %v; want %s", moves, mover, err, want)
		}
	}
}

func FuzzRewrite(f *testing.F) {
	for _, seed := range []string{"from a.b import (c,#\nd as e)\nimport a.b.c\na.b.c", "from import", "import ,as", "from . import", "f'{f'{:{"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		if got := rewrite("src/util.py>src/z/util.py", "src/a/e.py", source); got != source && !strings.Contains(source, "util") {
			t.Errorf("%q became %q", source, got)
		}
		rewrite("src/a/b/c.py>src/z/c.py", "src/a/b/c.py", source) // must not panic
	})
}
