package produce

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestCompareGivesTheOtherText(t *testing.T) {
	pieces := rapid.SliceOf(rapid.SampledFrom([]string{"a", "b", " ", "\n", "\n", "\r\n", "\r", "é", "è", "ũ", "😀", "😁", "\ufeff"}))
	rapid.Check(t, func(t *rapid.T) {
		before, after := strings.Join(pieces.Draw(t, "before"), ""), strings.Join(pieces.Draw(t, "after"), "")
		edits := Compare(0, before, after)
		if got := Edited([]byte(before), edits); got != after {
			t.Fatalf("got %q", got)
		}
		for _, edit := range edits {
			if old := before[edit.Start:edit.End]; old == edit.Text || !utf8.ValidString(old) || !utf8.ValidString(edit.Text) {
				t.Fatalf("%q becomes %q", old, edit.Text)
			}
		}
	})
}

func TestCompareStaysSmallWithManyChanges(t *testing.T) {
	var before, after strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&before, "func f%d() {\n\treturn oldName(1)\n}\n", i)
		fmt.Fprintf(&after, "// doc\nfunc f%d() {\n\treturn newName(1)\n}\n", i)
	}
	edits := Compare(0, before.String(), after.String())
	for _, edit := range edits {
		if edit.Text != "// doc\n" && edit.Text != "newName" {
			t.Fatalf("an edit inserts %q", edit.Text)
		}
	}
	if len(edits) != 2000 {
		t.Errorf("%d edits", len(edits))
	}
}
