package produce

import (
	"wvbatch/internal/text/textedit"
	"wvbatch/plan"
)

// landmarks holds, for each file with a note, the position of every few
// thousandth byte, so that many notes do not each count from the start.
type landmarks map[*File][]plan.Edit

const landmarkDistance = 4096

// locate returns an empty edit at each of the rising offsets.
func locate(data []byte, offsets ...int) []plan.Edit {
	points := make([]Edit, len(offsets))
	for i, offset := range offsets {
		points[i] = Edit{Start: offset, End: offset}
	}
	return textedit.PlanEdits(data, points, "")
}

// note returns a note at the change's first edit, if it has one.
func (l landmarks) note(c *Change, reason string) Note {
	note := Note{Path: c.path(), Reason: reason}
	var at plan.Edit
	switch sealed, isSealed := c.sealed.(plan.Modify); {
	case len(sealed.Edits) > 0:
		at = sealed.Edits[0]
	case isSealed || len(c.edits) == 0 || c.symlink:
		return note
	default:
		at = l.find(c.source, min(max(c.edits[0].Start, 0), len(c.source.Data)))
	}
	note.Line = int(at.StartLine)
	note.Column = int(at.StartChar) + 1
	return note
}

func (l landmarks) find(file *File, offset int) plan.Edit {
	if l[file] == nil {
		var offsets []int
		for offset := 0; offset <= len(file.Data); offset += landmarkDistance {
			offsets = append(offsets, offset)
		}
		l[file] = locate(file.Data, offsets...)
	}
	mark := l[file][offset/landmarkDistance]
	rest := offset % landmarkDistance
	at := locate(file.Data[offset-rest:], rest)[0]
	if at.StartLine == 1 {
		at.StartChar += mark.StartChar
	}
	at.StartLine += mark.StartLine - 1
	return at
}
