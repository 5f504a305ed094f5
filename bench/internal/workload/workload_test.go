package workload

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func TestEditsCountUTF16UnitsAndWholeWords(t *testing.T) {
	file := File{Text: []byte("err errs _err\r\n\n😀é err.err")}
	var got [][2]int
	for _, edit := range file.Edits() {
		got = append(got, [2]int{edit.StartLine, edit.StartChar})
	}
	if want := [][2]int{{1, 0}, {3, 4}, {3, 8}}; !slices.Equal(got, want) {
		t.Errorf("edits start at %v, want %v", got, want)
	}
	if got, want := string(file.renamed()), "failure errs _err\r\n\n😀é failure.failure"; got != want {
		t.Errorf("renamed to %q, want %q", got, want)
	}
}

func TestCorpusHoldsWhatAPlanCanEdit(t *testing.T) {
	corpus, err := ReadCorpus(fstest.MapFS{
		"a.go": {Data: []byte("err")}, "b.go": {Data: []byte("errs")}, "c.txt": {Data: []byte("err")},
		"aux.go": {Data: []byte("err")}, "latin1.go": {Data: []byte("err \xe9")}, "testdata/d.go": {Data: []byte("err")},
	})
	a, b := File{Path: "a.go", Text: []byte("err")}, File{Path: "b.go", Text: []byte("errs")}
	if want := (&Corpus{All: []File{a, b}, Matching: []File{a}}); err != nil || !reflect.DeepEqual(corpus, want) {
		t.Errorf("got %+v, %v; want %+v", corpus, err, want)
	}
}

func written(t *testing.T, w Workload) ([]byte, Counts) {
	t.Helper()
	var out bytes.Buffer
	counts, err := w.Write(&out)
	if err != nil {
		t.Fatal(err)
	}
	return out.Bytes(), counts
}

func TestRespellingKeepsTheValue(t *testing.T) {
	w := OnePlan(NonASCII(6))
	w.Extensions = true
	plain, _ := written(t, w)
	for _, w.Respell = range []func([]byte) ([]byte, error){Shuffled, Indented} {
		respelled, _ := written(t, w)
		var got, want any
		if json.Unmarshal(respelled, &got) != nil || json.Unmarshal(plain, &want) != nil ||
			!reflect.DeepEqual(got, want) || bytes.Equal(respelled, plain) {
			t.Errorf("%s is not another spelling of %s", respelled, plain)
		}
	}
}

func TestBulkyHasTheSizeAskedFor(t *testing.T) {
	const size = 1 << 20
	text, counts := written(t, OnePlan(Bulky(100, size)))
	if len(text) < size || len(text) > size+size/10 || counts.Operations != 100 {
		t.Errorf("%d bytes and %+v, want a little over %d bytes and 100 operations", len(text), counts, size)
	}
}

func TestCompareFindsEveryDifference(t *testing.T) {
	tree := OnePlan(MadeUp(0, 2, 1)).After()
	write := func(name string) error { return os.WriteFile(name, []byte("other"), 0o644) }
	for path, spoil := range map[string]func(string) error{"file0.go": write, "file1.go": os.Remove, ".stray": write} {
		dir := t.TempDir()
		if err := tree.Write(dir); err != nil {
			t.Fatal(err)
		}
		if err := tree.Compare(dir); err != nil {
			t.Fatal(err)
		}
		if err := spoil(filepath.Join(dir, "pkg0", path)); err != nil {
			t.Fatal(err)
		}
		if err := tree.Compare(dir); err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("got %v, want an error that names %s", err, path)
		}
	}
}
