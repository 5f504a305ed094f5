package changes

// Saying what a block of changed lines does.

import (
	"fmt"
	"slices"
	"strings"

	"wvbatch/internal/report"
)

// changesOf returns at least one.
func (s *splitter) changesOf(before, after string, compared comparison) (found []Change) {
	if s.markChange != nil {
		found = append(found, *s.markChange)
		s.markChange = nil
		before = strings.TrimPrefix(before, byteOrderMark)
		after = strings.TrimPrefix(after, byteOrderMark)
		if before == after {
			return found
		}
		compared = compareWords(before, after)
	}
	switch {
	case s.recoding != nil && isRecoded(before, after):
		return appendOnce(found, *s.recoding)
	case before == after:
		return append(found, worded("Change a secret, or bytes that are not UTF-8", s.place, "hidden"))
	}
	for _, words := range compared.swaps {
		found = appendOnce(found, s.swapChange(words))
	}
	found = append(found, s.lineEndChanges(before, after)...)
	return append(found, s.spacingChanges(compared.spacing, len(found) == 0)...)
}

func appendOnce(changes []Change, change Change) []Change {
	if slices.ContainsFunc(changes, func(other Change) bool { return other.Group == change.Group }) {
		return changes
	}
	return append(changes, change)
}

// Past this, words make no title.
const longestSwap = 120

func (e editing) swapChange(words swap) Change {
	from, to := withSingleSpaces(words.from), withSingleSpaces(words.to)
	change := worded("", joinSettings(words.setting, e.place), "swap", from, to)
	change.IsSwap = true
	isOneLine := !strings.Contains(words.from, "\n") && !strings.Contains(words.to, "\n")
	switch {
	case isOneLine && max(len(from), len(to)) <= longestSwap:
		change.From, change.To = from, to
	case from == "":
		change.Title = "Add " + sizeOf(words.to)
	case to == "":
		change.Title = "Remove " + sizeOf(words.from)
	default:
		change.Title = fmt.Sprintf("Replace %s with %s", sizeOf(words.from), sizeOf(words.to))
	}
	return change
}

func sizeOf(text string) string { return report.Count(strings.Count(text, "\n")+1, "line") }

func withSingleSpaces(text string) string {
	return strings.Join(strings.FieldsFunc(text, isBlank), " ")
}

// spacingChanges keeps white space that may have a meaning out of the formatter's group.
func (e editing) spacingChanges(changed spacing, isAllThereIs bool) (found []Change) {
	if changed&spacingInQuotes != 0 {
		found = append(found, worded("Change white space", joinSettings(inQuotes, e.place), "white space"))
	}
	if changed&endOfComment != 0 { // which may turn code into a comment
		found = append(found, worded("Join or split lines", joinSettings(inComment, e.place), "line break"))
	}
	meaningful := changed & e.spacingThatCounts
	if meaningful&indentation != 0 {
		found = append(found, worded("Change the indentation, which has a meaning here", e.place, "indentation"))
	}
	if meaningful&lineBreak != 0 {
		found = append(found, worded("Join or split lines, which has a meaning here", e.place, "line break"))
	}
	if meaningful&gap != 0 {
		found = append(found, worded("Add or remove a space, which may have a meaning here", e.place, "gap"))
	}
	changesLayout := changed&^(spacingInQuotes|endOfComment|meaningful) != 0
	lacksChange := isAllThereIs && found == nil
	if changesLayout || lacksChange {
		layout := worded("Change white space", e.place, "white space")
		layout.isLayout = e.place == ""
		found = append(found, layout)
	}
	return found
}
