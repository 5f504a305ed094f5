package patch

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"wvbatch/internal/produce"
	"wvbatch/internal/text/diff"
)

// evidence says how well hunks fit their files.
type evidence struct {
	// certain says that git's name for some old contents is that of the file.
	certain bool
	// moved says that a hunk lies elsewhere than its header says.
	moved bool
	// matched counts the old lines that were found.
	matched int
}

// fit returns what an entry's hunks do to a file. Each must match exactly, but
// for line ends that something has converted.
func (r *replay) fit(e *entry, data []byte, certain bool) ([]produce.Edit, error) {
	if len(e.Hunks) == 0 {
		return nil, nil
	}
	var firstErr error
	for _, form := range e.forms(data, certain) {
		f := fitting{form: form, file: diff.Split(string(data))}
		f.placer = placer{lines: f.file, certain: certain, backward: r.backward, fills: !r.bare && len(e.Hunks) == 1}
		if form.ignoreCR {
			f.lines = diff.Split(strings.ReplaceAll(string(data), "\r\n", "\n"))
		}
		err := f.all(e.HunkLines)
		if err == nil && r.backward && f.matched == 0 && len(data) > 0 && !certain {
			err = errors.New("nothing shows that the lines were there")
		}
		if err == nil {
			r.moved, r.matched = r.moved || f.moved, r.matched+f.matched
			return f.edits, nil
		}
		firstErr = cmp.Or(firstErr, err)
	}
	return nil, firstErr
}

// form is one reading of the line ends in an entry's hunks.
type form struct {
	hunks []diff.Hunk
	// ignoreCR lets a line that ends in LF match one that ends in CRLF, and addCR
	// gives new lines a CRLF.
	ignoreCR, addCR bool
}

// forms returns the readings to try, the most likely first.
func (e *entry) forms(data []byte, certain bool) []form {
	forms := []form{{hunks: e.Hunks}}
	if e.CRLF {
		// Converters leave the lines of a CRLF file as they are, so the second form stays.
		forms = slices.Insert(forms, 0, form{hunks: mapLines(e.Hunks, dropCR)})
	}
	crlf := bytes.Count(data, []byte("\r\n"))
	all := bytes.Count(data, []byte("\n"))
	hasCR := func(h diff.Hunk) bool {
		return slices.ContainsFunc(h.Lines, func(line diff.Line) bool { return dropCR(line) != line })
	}
	if crlf == 0 || certain || slices.ContainsFunc(forms[0].hunks, hasCR) {
		return forms
	}
	// git shows a checkout with eol=crlf or autocrlf as it stores it, with LF.
	converted := form{hunks: forms[0].hunks, ignoreCR: true, addCR: 2*crlf > all}
	if crlf == all {
		return slices.Insert(forms, 0, converted)
	}
	return append(forms, converted)
}

func dropCR(line diff.Line) diff.Line {
	if text, ok := strings.CutSuffix(line.Text, "\r\n"); ok {
		line.Text = text + "\n"
	} else {
		line.Text = strings.TrimSuffix(line.Text, "\r")
	}
	return line
}

// fitting turns the hunks of one form into edits.
type fitting struct {
	form
	placer
	file         []string
	line, offset int  // what has been passed
	ended        bool // whether the new side has had a line without a line feed
	edits        []produce.Edit
}

func (f *fitting) all(hunkLines []int) error {
	for i, h := range f.hunks {
		start, err := f.place(h)
		if err == nil {
			err = f.take(h, start)
		}
		if err != nil {
			return fmt.Errorf("the hunk on line %d %w", hunkLines[i], err)
		}
	}
	return nil
}

func (f *fitting) pass() string {
	text := f.file[f.line]
	f.line++
	f.offset += len(text)
	return text
}

// take adds the edits of a hunk whose old lines are at start.
func (f *fitting) take(h diff.Hunk, start int) error {
	if start < f.line {
		return errors.New("overlaps the one before it, or lies above it")
	}
	for f.line < start {
		if !strings.HasSuffix(f.pass(), "\n") {
			return errPastEnd
		}
	}
	var removed, added strings.Builder
	flush := func() {
		if removed.Len()+added.Len() > 0 {
			f.edits = append(f.edits, produce.Compare(f.offset-removed.Len(), removed.String(), added.String())...)
		}
		removed.Reset()
		added.Reset()
	}
	for _, line := range h.Lines {
		text, whole := strings.CutSuffix(line.Text, "\n")
		if line.Op != '-' {
			if f.ended {
				return errors.New("goes on after the file's last line")
			}
			f.ended = !whole
		}
		switch {
		case line.Op == ' ':
			flush()
			f.pass()
		case line.Op == '-':
			removed.WriteString(f.pass())
		case whole && f.addCR:
			added.WriteString(text + "\r\n")
		default:
			added.WriteString(line.Text)
		}
	}
	flush()
	if f.ended && f.line < len(f.file) {
		return errors.New("ends the file, which has more lines")
	}
	return nil
}
