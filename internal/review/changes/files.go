package changes

// What happens to a file as a whole.

import (
	"cmp"
	"path"
	"strings"

	"wvbatch/internal/text/diff"
	"wvbatch/internal/text/patchfile"
)

// Parse takes the diff of a change, whose paths start with root. The files share its memory.
func Parse(text, root string) []*File {
	// A change that cannot be shown must not look like no change.
	if text == "" {
		return unseen(text, worded("The report has no diff for this change; use run --json or check --json --diff", "", "no diff"))
	}
	parsed, err := patchfile.Parse(text)
	if err != nil || len(parsed.Entries) == 0 || len(parsed.Notices) > 0 {
		return unseen(text, worded("This diff cannot be read, so it is shown as it is", "", "unreadable", text))
	}
	prefix := strings.TrimPrefix(path.Clean(root), "/") + "/"
	files := make([]*File, len(parsed.Entries))
	offset, line := 0, 1
	for i, entry := range parsed.Entries {
		from, to := entry.Paths()
		files[i] = newFile(entry, strings.TrimPrefix(from, prefix), strings.TrimPrefix(to, prefix))
		for ; line < entry.Line; line++ {
			offset += strings.IndexByte(text[offset:], '\n') + 1
		}
		files[i].start = offset
		files[i].end = len(text)
		if i > 0 {
			files[i-1].end = offset
		}
	}
	return files
}

func unseen(text string, change Change) []*File {
	f := &File{end: len(text)}
	f.addEvent(Part{Added: []string{text}}, change)
	return []*File{f}
}

func newFile(entry *patchfile.Entry, from, to string) *File {
	f := &File{Path: cmp.Or(to, from), Hunks: []Hunk{}}
	hunks := entry.Hunks
	if entry.Binary {
		hunks = entry.Readable
	}
	f.countLines(hunks)
	switch {
	case entry.Created:
		_, added := sidesOf(hunks)
		title := "Create the " + fileKind(entry.NewMode, entry) + " " + f.Path
		f.addWhole(hunks, worded(title, "", "create", f.Path, entry.NewMode, binaryID(entry), added))
	case entry.Deleted:
		title := "Delete the " + fileKind(entry.OldMode, entry) + " " + f.Path
		f.addWhole(hunks, worded(title, "", "delete", f.Path, entry.OldMode))
	default:
		f.addAlterations(entry, from, hunks)
	}
	return f
}

// addAlterations serves a file that is there before and after.
func (f *File) addAlterations(entry *patchfile.Entry, from string, hunks []diff.Hunk) {
	place := placeOf(f.Path)
	if from != f.Path {
		f.addRename(from, place)
	}
	if entry.OldMode != "" && entry.NewMode != "" && entry.OldMode != entry.NewMode {
		f.addEvent(Part{}, modeChange(entry, path.Ext(f.Path), place))
	}
	edits := editing{place: place, spacingThatCounts: spacingThatCounts(f.Path)}
	switch {
	case entry.Encodings != "":
		edits.recoding = new(worded("Change the encoding from "+entry.Encodings, place, "encoding", entry.Encodings))
		f.addEvent(Part{}, *edits.recoding)
	case entry.Binary && hunks != nil:
		f.addEvent(Part{}, worded("Edit text that is not UTF-8", place, "not UTF-8"))
	}
	staysText := entry.Encodings != "" && !strings.Contains(entry.Encodings, patchfile.NoText)
	switch {
	case entry.Binary && hunks == nil && !staysText:
		f.addEvent(Part{}, worded("Replace the binary file "+f.Path, "", "binary", f.Path, entry.NewID))
	case entry.NewMode == patchfile.ModeLink && hunks != nil:
		removed, added := sidesOf(hunks)
		f.addWhole(hunks, worded("Point the symbolic link "+f.Path+" elsewhere", "", "link", f.Path, removed, added))
	default:
		for _, hunk := range hunks {
			f.Hunks = append(f.Hunks, edits.splitHunk(hunk))
		}
	}
}

func (f *File) addRename(from, place string) {
	compared := compareWords(from+"\n", f.Path+"\n")
	words := swap{from: from, to: f.Path}
	if len(compared.swaps) > 0 {
		words = compared.span
	}
	change := worded("Rename", place, "rename", words.from, words.to)
	change.From, change.To = words.from, words.to
	f.addEvent(Part{Removed: compared.removed, Added: compared.added}, change)
}

// modeChange goes by the extension too, so that a stray file does not hide among the scripts.
func modeChange(entry *patchfile.Entry, extension, place string) Change {
	what := strings.Join(strings.Fields("a "+extension+" file"), " ")
	title := "Change the mode of " + what + " from " + entry.OldMode + " to " + entry.NewMode
	switch entry.OldMode + " " + entry.NewMode {
	case patchfile.ModeFile + " " + patchfile.ModeExecutable:
		title = "Make " + what + " executable"
	case patchfile.ModeExecutable + " " + patchfile.ModeFile:
		title = "Make " + what + " no longer executable"
	}
	return worded(title, place, "mode", entry.OldMode, entry.NewMode, extension)
}

func (f *File) addEvent(p Part, change Change) {
	p.Changes = []Change{change}
	p.nameVariants(f.Path)
	f.Hunks = append(f.Hunks, Hunk{Parts: []Part{p}})
}

// addWhole serves a change that is not told by its single lines. There may be no hunks.
func (f *File) addWhole(hunks []diff.Hunk, change Change) {
	if hunks == nil {
		f.addEvent(Part{}, change)
	}
	for i, hunk := range hunks {
		removed, added := sidesOf(hunks[i : i+1])
		f.addEvent(Part{Removed: []string{removed}, Added: []string{added}}, change)
		last := &f.Hunks[len(f.Hunks)-1]
		last.Old, last.New = max(hunk.OldStart, 1), max(hunk.NewStart, 1)
	}
}

func sidesOf(hunks []diff.Hunk) (before, after string) {
	var oldText, newText strings.Builder
	for _, hunk := range hunks {
		for _, line := range hunk.Lines {
			if line.Op != '+' {
				oldText.WriteString(line.Text)
			}
			if line.Op != '-' {
				newText.WriteString(line.Text)
			}
		}
	}
	return oldText.String(), newText.String()
}

func (f *File) countLines(hunks []diff.Hunk) {
	for _, hunk := range hunks {
		for _, line := range hunk.Lines {
			switch line.Op {
			case '-':
				f.removed++
			case '+':
				f.added++
			}
		}
	}
}

// binaryID stands for contents that the lines do not tell in full.
func binaryID(entry *patchfile.Entry) string {
	if entry.Binary {
		return entry.NewID
	}
	return ""
}

func fileKind(mode string, entry *patchfile.Entry) string {
	kind := "file"
	switch {
	case entry.Binary && entry.Readable == nil:
		kind = "binary file"
	case entry.Binary:
		kind = "non-UTF-8 file"
	}
	switch mode {
	case patchfile.ModeLink:
		return "symbolic link"
	case patchfile.ModeExecutable:
		return "executable " + kind
	}
	return kind
}
