package review

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"wvbatch/internal/report"
	"wvbatch/internal/review/changes"
	"wvbatch/internal/review/reviewtest"
	"wvbatch/internal/text/unidiff"
)

// drawnFile is a file as a reviewer thinks of it.
type drawnFile struct {
	text, encoding string
	mode           fs.FileMode
}

const latin1 = "text that is not UTF-8"

func (f drawnFile) bytes() []byte {
	text := f.text
	switch f.encoding {
	case latin1:
		text, _ = charmap.ISO8859_1.NewEncoder().String(text)
	case "UTF-16LE":
		text, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	case "binary data":
		text = "\x00\x00\xff" + text
	}
	return []byte(text)
}

func drawFile(t *rapid.T, like *drawnFile) drawnFile {
	word := rapid.SampledFrom([]string{"old", "new", "x", "é", " ", "  ", "\t", "\n", "\n", "\n", "\r\n", "\r", "(", ",", `"`, "// ", "==", "."})
	words := rapid.SliceOfN(word, 0, 40)
	f := drawnFile{text: "é" + strings.Join(words.Draw(t, "text"), ""), encoding: "UTF-8", mode: 0o644}
	if like != nil {
		f = *like
		for range rapid.IntRange(0, 3).Draw(t, "edits") {
			f.text = "é" + strings.Replace(f.text[len("é"):], word.Draw(t, "from"), word.Draw(t, "to"), rapid.SampledFrom([]int{1, -1}).Draw(t, "times"))
		}
	}
	switch rapid.IntRange(0, 7).Draw(t, "other") {
	case 0, 1:
		f.encoding = rapid.SampledFrom([]string{"UTF-8", latin1, "UTF-16LE", "binary data"}).Draw(t, "encoding")
	case 2:
		f.mode = rapid.SampledFrom([]fs.FileMode{0o644, 0o755, fs.ModeSymlink}).Draw(t, "mode")
	}
	if f.mode == fs.ModeSymlink {
		f.encoding = "UTF-8"
	}
	return f
}

// drawChange returns the base, the commit and the diff of one repository.
func drawChange(t *rapid.T, root string) (base, commit map[string]drawnFile, diff string) {
	base, commit = map[string]drawnFile{}, map[string]drawnFile{}
	var files []unidiff.File
	for _, name := range []string{"a.go", "b.py", "vendor/c.go"} {
		before := drawFile(t, nil)
		after := drawFile(t, &before)
		file := unidiff.File{OldPath: name, NewPath: name, Old: before.bytes(), New: after.bytes(), OldMode: before.mode, NewMode: after.mode}
		switch rapid.IntRange(0, 9).Draw(t, "fate") {
		case 0:
			file.OldPath, file.Old = "", nil
		case 1:
			file.NewPath, file.New = "", nil
		case 2:
			file.NewPath += ".moved"
		}
		if file.OldPath != "" {
			base[file.OldPath], file.OldPath = before, root+"/"+file.OldPath
		}
		if file.NewPath != "" {
			commit[file.NewPath], file.NewPath = after, root+"/"+file.NewPath
		}
		files = append(files, file)
	}
	return base, commit, reviewtest.Diff(files...)
}

func piece[Piece any](t rapid.TB, v *View, format string, args ...any) Piece {
	found, err := v.Piece(fmt.Sprintf(format, args...))
	if err != nil {
		t.Fatal(err)
	}
	return found.(Piece)
}

// reach goes from the groups to their variants, and on to each place, as the page does. It
// returns the files of each repository, with only the blocks and changes that it has come to.
func reach(t *rapid.T, v *View) map[[2]int32]*changes.File {
	variantsIn := map[[2]int32]map[changes.Key]int32{}
	for i := range v.Overview().Groups {
		g := piece[[]Group](t, v, "groups/%d", i/pageSize)[i%pageSize]
		variants, places := g.Variants, 0
		for page := 0; len(variants) < g.VariantCount; page++ {
			more := piece[[]Variant](t, v, "variants/%s/%d", g.Key, page)
			if len(more) == 0 {
				t.Fatalf("a group counts %d variants, and leads to %d", g.VariantCount, len(variants))
			}
			variants = append(variants, more...)
		}
		for _, variant := range variants {
			for _, at := range variant.Files {
				file := [2]int32(at[:2])
				if variantsIn[file] == nil {
					variantsIn[file] = map[changes.Key]int32{}
				}
				variantsIn[file][variant.Key] += at[2]
				places += int(at[2])
			}
		}
		if places != g.Places {
			t.Fatalf("a group counts %d places, and leads to %d", g.Places, places)
		}
	}
	files := map[[2]int32]*changes.File{}
	for at, placesLeft := range variantsIn {
		files[at] = piece[*changes.File](t, v, "file/%d/%d", at[0], at[1])
		for _, hunk := range files[at].Hunks {
			for i := range hunk.Parts {
				hunk.Parts[i].Changes = slices.DeleteFunc(hunk.Parts[i].Changes, func(c changes.Change) bool {
					placesLeft[c.Variant]--
					return placesLeft[c.Variant] < 0
				})
			}
		}
	}
	return files
}

// asShown spells a text as the page has it.
func (f drawnFile) asShown() string {
	switch f.encoding {
	case latin1:
		return strings.ReplaceAll(f.text, "é", `\xe9`)
	case "binary data":
		return "some bytes"
	}
	return f.text
}

// replay does to a tree, whose texts are as shown, only what the page says of a file.
func replay(tree map[string]drawnFile, file *changes.File) {
	for block, change := range file.Changes() {
		removed, added := block.Sides()
		f := tree[file.Path]
		switch title := change.Title; {
		case title == "Rename":
			f = tree[strings.TrimSuffix(removed, "\n")]
			delete(tree, strings.TrimSuffix(removed, "\n"))
		case strings.HasPrefix(title, "Delete the "):
			delete(tree, file.Path)
			return
		case strings.HasPrefix(title, "Create the "):
			tree[file.Path] = created(title, added)
			return
		case strings.HasSuffix(title, "no longer executable"):
			f.mode = 0o644
		case strings.HasSuffix(title, " executable"):
			f.mode = 0o755
		case strings.HasPrefix(title, "Change the encoding"):
			f.encoding = title[strings.LastIndex(title, " to ")+len(" to "):]
		case strings.HasPrefix(title, "Replace the binary"):
			f.text = "replaced"
		}
		tree[file.Path] = f
	}
	f := tree[file.Path]
	lines := slices.Collect(strings.Lines(f.text))
	for _, hunk := range slices.Backward(file.Hunks) {
		if hunk.Old == 0 {
			continue
		}
		var before, after string
		for _, part := range hunk.Parts {
			removed, added := part.Sides()
			if len(part.Changes) == 0 {
				added = removed
			}
			before, after = before+part.Same+removed, after+part.Same+added
		}
		lines = slices.Replace(lines, hunk.Old-1, hunk.Old-1+len(slices.Collect(strings.Lines(before))), after)
	}
	f.text = strings.Join(lines, "")
	tree[file.Path] = f
}

func created(title, text string) drawnFile {
	f := drawnFile{text: text, encoding: "UTF-8", mode: 0o644}
	switch {
	case strings.Contains(title, "binary"):
		f.text, f.encoding = "replaced", "binary data"
	case strings.Contains(title, "non-UTF-8") && strings.Contains(text, `\xe9`):
		f.encoding = latin1
	case strings.Contains(title, "non-UTF-8"):
		f.encoding = "UTF-16LE"
	}
	switch {
	case strings.Contains(title, "executable"):
		f.mode = 0o755
	case strings.Contains(title, "link"):
		f.mode = fs.ModeSymlink
	}
	return f
}

// The base, with only what can be reached from the groups, must give the commit.
func TestEveryDifferenceIsInAGroupAndCanBeReached(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = errors.Join(seed.Set("1"), flag.Set("rapid.checks", "1000")) // both are numbers
	}
	rapid.Check(t, func(t *rapid.T) {
		var results []*report.Result
		var bases, commits []map[string]drawnFile
		for i := range 3 {
			if base, commit, diff := drawChange(t, fmt.Sprint("r", i)); diff != "" {
				results, bases, commits = append(results, reviewtest.Applied(fmt.Sprint("r", i), diff)), append(bases, base), append(commits, commit)
			}
		}
		files := reach(t, catalogOf(t, results...).View(nil))
		for i, base := range bases {
			got, want := map[string]drawnFile{}, map[string]drawnFile{}
			for name, f := range base {
				got[name] = drawnFile{f.asShown(), f.encoding, f.mode}
			}
			for name, f := range commits[i] {
				before, existed := base[strings.TrimSuffix(name, ".moved")]
				want[name] = drawnFile{f.asShown(), f.encoding, f.mode}
				keepsType := existed && (before.mode == fs.ModeSymlink) == (f.mode == fs.ModeSymlink)
				if isUnreadable := f.encoding == "binary data" || keepsType && before.encoding == "binary data"; isUnreadable && string(before.bytes()) != string(f.bytes()) || f.encoding == "binary data" && !keepsType {
					want[name] = drawnFile{"replaced", f.encoding, f.mode}
				}
			}
			for n := range int32(2 * 3) { // a change of type takes two entries
				if file := files[[2]int32{int32(i), n}]; file != nil {
					requireMarks(t, file)
					replay(got, file)
				}
			}
			if !maps.Equal(got, want) {
				t.Fatalf("the page leads to\n%#v\nand the commit has\n%#v\n%s", got, want, results[i].Diff)
			}
		}
	})
}

// requireMarks fails where two sides differ outside their marks, or in line ends that no change tells of.
func requireMarks(t *rapid.T, file *changes.File) {
	for block, change := range file.Changes() {
		removed, added := block.Sides()
		if removed == "" || added == "" || strings.HasPrefix(change.Title, "Point the") {
			continue
		}
		for i := 0; i < len(block.Removed); i += 2 {
			if block.Removed[i] != block.Added[i] {
				t.Fatalf("a difference is not marked: %q and %q", block.Removed, block.Added)
			}
		}
		tellsOfLineEnds := slices.ContainsFunc(block.Changes, func(c changes.Change) bool { return strings.Contains(c.Title, "line end") })
		if isOneLine := strings.Count(removed, "\n") == 1; isOneLine && strings.HasSuffix(removed, "\r\n") && !strings.Contains(added, "\r\n") && !tellsOfLineEnds {
			t.Fatalf("%q becomes %q, and that is said as %+v", removed, added, block.Changes)
		}
	}
}
