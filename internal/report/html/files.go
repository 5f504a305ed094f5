package html

import (
	"cmp"
	"path"
	"strings"

	"wvbatch/internal/report"
	"wvbatch/internal/text/diff"
	"wvbatch/internal/text/patchfile"
)

// file is one file's changes.
type file struct {
	Path  string `json:"path"`
	Hunks []hunk `json:"hunks"`
}

// hunk is a piece of a diff. What happens to a file as a whole is a hunk too,
// of one block and without line numbers.
type hunk struct {
	Old int `json:"old"`
	New int `json:"new"`
	// Parts are unchanged lines, as strings, and blocks, each as a [blockIndex].
	Parts []any `json:"parts"`
}

// filesOf returns what a result changes, and counts its lines for the repository.
// The files hold slices of the diff, so they must not be kept.
func (s *blockSet) filesOf(repo *repository, result *report.Result) []*file {
	// A change that the page cannot show must not look like no change.
	unseen := func(title string) []*file {
		return []*file{{Hunks: []hunk{{Parts: []any{s.wholeFile(title, "", "", result.Diff)}}}}}
	}
	if result.Diff == "" {
		if result.Status.Succeeded() && !changesNothing(result.Status) && (result.Operations > 0 || result.Fingerprint != "") {
			return unseen("The report has no diff for this change; use run --json or check --json --diff")
		}
		return nil
	}
	parsed, err := patchfile.Parse(result.Diff)
	if err != nil || len(parsed.Entries) == 0 {
		return unseen("This diff cannot be read, so it is shown as it is")
	}
	root := strings.TrimPrefix(path.Clean(result.Root), "/") + "/"
	var files []*file
	for _, entry := range parsed.Entries {
		from, to := entry.Paths()
		files = append(files, s.newFile(repo, entry, strings.TrimPrefix(from, root), strings.TrimPrefix(to, root)))
	}
	return files
}

func (s *blockSet) newFile(repo *repository, entry *patchfile.Entry, from, to string) *file {
	f := &file{Path: cmp.Or(to, from), Hunks: []hunk{}}
	event := func(block blockIndex) { f.Hunks = append(f.Hunks, hunk{Parts: []any{block}}) }
	hunks := entry.Hunks
	if entry.Binary {
		hunks = entry.Readable
	}
	title := ""
	switch {
	case entry.Created:
		title = "Create the " + fileKind(entry.NewMode, entry.Binary && hunks == nil) + " " + f.Path
	case entry.Deleted:
		title = "Delete the " + fileKind(entry.OldMode, entry.Binary && hunks == nil) + " " + f.Path
	default:
		if from != to {
			event(s.edit("Rename", from+"\n", to+"\n"))
		}
		if entry.OldMode != "" && entry.NewMode != "" && entry.OldMode != entry.NewMode {
			event(s.wholeFile("Turn the "+fileKind(entry.OldMode, false)+" into "+withArticle(fileKind(entry.NewMode, false)), "", "", ""))
		}
	}
	switch {
	case len(hunks) > 0:
	case entry.Binary && !entry.Deleted:
		event(s.wholeFile(cmp.Or(title, "Replace the binary file "+f.Path), entry.NewID, "", ""))
	case title != "":
		event(s.wholeFile(title, "", "", ""))
	}
	for _, h := range hunks {
		f.Hunks = append(f.Hunks, s.newHunk(repo, h, title))
	}
	return f
}

func fileKind(mode string, binary bool) string {
	kind := "file"
	if binary {
		kind = "binary file"
	}
	switch mode {
	case "120000":
		return "symbolic link"
	case "100755":
		return "executable " + kind
	}
	return kind
}

func withArticle(kind string) string {
	if strings.HasPrefix(kind, "e") {
		return "an " + kind
	}
	return "a " + kind
}

func (s *blockSet) newHunk(repo *repository, from diff.Hunk, title string) hunk {
	h := hunk{Old: max(from.OldStart, 1), New: max(from.NewStart, 1)}
	var removed, added strings.Builder
	endBlock := func() {
		switch {
		case removed.Len()+added.Len() == 0:
		case title != "":
			h.Parts = append(h.Parts, s.wholeFile(title, "", removed.String(), added.String()))
		default:
			h.Parts = append(h.Parts, s.edit("", removed.String(), added.String()))
		}
		removed.Reset()
		added.Reset()
	}
	for _, line := range from.Lines {
		switch line.Op {
		case '-':
			removed.WriteString(line.Text)
			repo.Removed++
		case '+':
			added.WriteString(line.Text)
			repo.Added++
		default:
			endBlock()
			h.Parts = append(h.Parts, line.Text)
		}
	}
	endBlock()
	return h
}
