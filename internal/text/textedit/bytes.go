package textedit

import (
	"bytes"
	"fmt"

	"wvbatch/internal/ui/words"
	"wvbatch/plan"
)

// ByteEdit replaces Before at an offset. The functions here take edits sorted
// and not overlapping.
type ByteEdit struct {
	Offset        int64
	Before, After []byte
	Index         int // in the plan's array
}

// ApplyBytes is [Apply] for byte edits, and a source of any bytes.
func ApplyBytes(out, source []byte, edits []ByteEdit) ([]byte, *Rejection) {
	for i := range edits {
		if edit := &edits[i]; edit.Offset > int64(len(source)-len(edit.Before)) {
			return nil, &Rejection{plan.ReasonPositionOutOfRange, edit.Index, fmt.Sprintf(
				"ends at byte %d, but the file has only %d", edit.Offset+int64(len(edit.Before)), len(source))}
		}
	}
	copied := 0
	for i := range edits {
		edit := &edits[i]
		start := int(edit.Offset)
		end := int(edit.Offset) + len(edit.Before)
		if found := source[start:end]; !bytes.Equal(found, edit.Before) {
			return nil, &Rejection{plan.ReasonBeforeMismatch, edit.Index, fmt.Sprintf(
				"expects %s at byte %d, found %s", words.Quote(edit.Before), start, words.Quote(found))}
		}
		out = append(append(out, source[copied:start]...), edit.After...)
		copied = end
	}
	return append(out, source[copied:]...), nil
}

// RevertBytes is [Revert] for byte edits.
func RevertBytes(out, result []byte, edits []ByteEdit) ([]byte, bool) {
	copied := 0
	growth := int64(0)
	for i := range edits {
		edit := &edits[i]
		start := edit.Offset + growth
		if start > int64(len(result)) || !bytes.HasPrefix(result[start:], edit.After) {
			return nil, false
		}
		out = append(append(out, result[copied:start]...), edit.Before...)
		copied = int(start) + len(edit.After)
		growth += int64(len(edit.After) - len(edit.Before))
	}
	return append(out, result[copied:]...), true
}

// ByteGrowth is [Growth] for byte edits.
func ByteGrowth(edits []ByteEdit) int64 {
	var growth int64
	for i := range edits {
		growth += int64(len(edits[i].After) - len(edits[i].Before))
	}
	return growth
}
