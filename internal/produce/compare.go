package produce

import (
	"io"
	"strings"

	"wvbatch/internal/text/diff"
)

// Compare returns small edits that turn one text into another. Their offsets
// start at base.
func Compare(base int, before, after string) []Edit {
	return editsAt(base, diff.Edits(before, after))
}

func editsAt(base int, found []diff.Edit) (edits []Edit) {
	for _, edit := range found {
		edits = append(edits, Edit{Start: base + edit.Start, End: base + edit.End, Text: edit.Text})
	}
	return edits
}

// Edited returns data with edits made, which are sorted and do not overlap.
func Edited(data []byte, edits []Edit) string {
	var out strings.Builder
	writeEdited(&out, data, edits)
	return out.String()
}

// writeEdited is [Edited] for a writer that does not fail.
func writeEdited(w io.Writer, data []byte, edits []Edit) {
	done := 0
	for _, edit := range edits {
		_, _ = w.Write(data[done:edit.Start])
		_, _ = io.WriteString(w, edit.Text)
		done = edit.End
	}
	_, _ = w.Write(data[done:])
}
