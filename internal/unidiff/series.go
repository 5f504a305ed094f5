package unidiff

import (
	"bufio"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"strings"
)

// Series joins the diffs of successive plans into one that git apply gets
// right, in which each file has a single entry: from the tree as it is to what
// the last plan leaves. The zero Series is empty.
type Series struct {
	files  []*history
	byPath map[string]*history // by where the latest plan left the file
}

// history holds the entries that touch one file, under whatever names.
type history struct {
	entries []entry
}

// entry is the output of one call of Append, with its header parsed.
type entry struct {
	oldPath, newPath string
	oldMode, newMode fs.FileMode
	oldID            string // of a binary file
	text, hunks      string
}

// Add takes the diff of the next plan, as written by [Append].
func (s *Series) Add(diff string) {
	if s.byPath == nil {
		s.byPath = map[string]*history{}
	}
	// A plan's operations are simultaneous: all sources go before any result comes.
	var touched []*history
	for diff != "" {
		end := len(diff)
		if i := strings.Index(diff, "\ndiff --git "); i >= 0 {
			end = i + 1
		}
		e := parseEntry(diff[:end])
		file := s.byPath[e.oldPath]
		if file == nil {
			file = &history{}
			s.files = append(s.files, file)
		}
		delete(s.byPath, e.oldPath)
		file.entries = append(file.entries, e)
		touched, diff = append(touched, file), diff[end:]
	}
	for _, file := range touched {
		if path := file.last().newPath; path != "" {
			s.byPath[path] = file
		}
	}
}

// Flush writes the joined diff. If it cannot be made, nothing is written.
func (s *Series) Flush(w io.Writer) error {
	// git would apply a deletion to whatever an earlier entry put at that path.
	var replaced, rest []string
	for _, file := range s.files {
		text, err := file.net()
		if err != nil {
			return err
		}
		if file.last().newPath == "" && s.byPath[file.entries[0].oldPath] != nil {
			replaced = append(replaced, text)
		} else {
			rest = append(rest, text)
		}
	}
	out := bufio.NewWriter(w)
	for _, text := range append(replaced, rest...) {
		_, _ = out.WriteString(text) // Flush returns the first error
	}
	return out.Flush()
}

func (h *history) last() entry { return h.entries[len(h.entries)-1] }

// net returns the one entry that does what all of the file's do.
func (h *history) net() (string, error) {
	first, last := h.entries[0], h.last()
	if len(h.entries) == 1 {
		return first.text, nil
	}
	if first.oldPath == "" && last.newPath == "" {
		return "", nil
	}
	f := File{OldPath: first.oldPath, NewPath: last.newPath}
	var contents sketch
	for _, e := range h.entries {
		if f.OldMode == 0 {
			f.OldMode = e.oldMode
		}
		if e.newMode != 0 {
			f.NewMode = e.newMode
		}
		contents.apply(e.hunks)
	}
	after, changes := contents.changes()
	switch {
	case last.oldID != "" && len(changes) > 0:
		return "", fmt.Errorf("one diff cannot show that the binary file %q is edited and then deleted; --json gives a diff for each plan", f.OldPath)
	case last.oldID != "":
		return string(appendBinary(appendHeader(nil, f), f, last.oldID, noObject)), nil
	case len(changes) > 0:
		return string(appendHunks(appendHeader(nil, f), f, contents.original, after, changes)), nil
	case f.staysInPlace():
		return "", nil
	}
	return string(appendHeader(nil, f)), nil
}

func parseEntry(text string) entry {
	e := entry{text: text}
	header, _, hasHunks := strings.Cut(text, "\n@@ ")
	if hasHunks {
		e.hunks = text[len(header)+1:]
	}
	mode := map[string]fs.FileMode{"100644": 0o644, "100755": 0o755}
	for line := range strings.SplitSeq(header, "\n") {
		if names, ok := strings.CutPrefix(line, "diff --git "); ok {
			// The two names are equally long, unless rename lines follow to correct this.
			e.oldPath = strings.TrimPrefix(unquote(names[:len(names)/2]), "a/")
			e.newPath = e.oldPath
		} else if name, ok := strings.CutPrefix(line, "rename from "); ok {
			e.oldPath = unquote(name)
		} else if name, ok := strings.CutPrefix(line, "rename to "); ok {
			e.newPath = unquote(name)
		} else if ids, ok := strings.CutPrefix(line, "index "); ok {
			e.oldID, _, _ = strings.Cut(ids, "..")
		}
		switch label, value, _ := strings.Cut(line, " mode "); label {
		case "new file":
			e.oldPath, e.newMode = "", mode[value]
		case "deleted file":
			e.newPath, e.oldMode = "", mode[value]
		case "old":
			e.oldMode = mode[value]
		case "new":
			e.newMode = mode[value]
		}
	}
	return e
}

func unquote(name string) string {
	if plain, err := strconv.Unquote(name); err == nil && name[0] == '"' {
		return plain
	}
	return name
}
