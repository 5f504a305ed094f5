package changes

// Marking all that differs in two texts, once their words have been matched.

import (
	"strings"

	"wvbatch/internal/text/diff"
)

type marker struct {
	comparison
	a, b   tokens
	reader lineReader // of a
	seen   map[swap]bool
	// doneA and doneB are where the pieces so far end.
	doneA, doneB int
}

func mark(a, b tokens, differing []diff.Change) comparison {
	m := marker{a: a, b: b, reader: lineReader{text: a.text}, seen: map[swap]bool{}}
	i, j := 0, 0 // the next tokens, before which the white space has yet to be compared
	for _, c := range differing {
		for ; i < c.Start; i, j = i+1, j+1 {
			m.markBlank(i, j)
		}
		m.markSwap(c)
		i, j = c.End+1, c.NewEnd+1
	}
	for ; i <= len(a.words); i, j = i+1, j+1 {
		m.markBlank(i, j)
	}
	m.removed = append(m.removed, a.text[m.doneA:])
	m.added = append(m.added, b.text[m.doneB:])
	return m.comparison
}

// markSwap also takes the white space on both sides of it.
func (m *marker) markSwap(c diff.Change) {
	a, b := m.a, m.b
	words := swap{from: a.span(c.Start, c.End), to: b.span(c.NewStart, c.NewEnd)}
	if words.from != "" && words.to != "" {
		m.markBlank(c.Start, c.NewStart)
		words.setting = m.reader.settingAt(a.start(c.Start))
		m.markBytes(a.start(c.Start), a.endBefore(c.End), b.start(c.NewStart), b.endBefore(c.NewEnd))
		m.markBlank(c.End, c.NewEnd)
	} else {
		words.setting = m.markInsertion(c)
	}
	if !m.seen[words] {
		m.seen[words] = true
		m.swaps = append(m.swaps, words)
	}
}

// markInsertion serves words that only one side has. They bring one of the two blanks
// around them along, so that only the other has a counterpart.
func (m *marker) markInsertion(c diff.Change) (setting string) {
	a, b := m.a, m.b
	if a.blankBefore(c.Start) == b.blankBefore(c.NewStart) {
		m.markBytes(a.start(c.Start), a.start(c.End), b.start(c.NewStart), b.start(c.NewEnd))
		return m.reader.settingAt(a.start(c.Start))
	}
	setting = m.reader.settingAt(a.endBefore(c.Start))
	m.markBytes(a.endBefore(c.Start), a.endBefore(c.End), b.endBefore(c.NewStart), b.endBefore(c.NewEnd))
	m.markBlank(c.End, c.NewEnd)
	return setting
}

// markBlank compares the white space before two tokens.
func (m *marker) markBlank(i, j int) {
	before := m.a.blankBefore(i)
	after := m.b.blankBefore(j)
	if before == after {
		return
	}
	start, end := commonEnds(before, after)
	m.markBytes(m.a.endBefore(i)+start, m.a.start(i)-end, m.b.endBefore(j)+start, m.b.start(j)-end)

	isLast := i == len(m.a.words)
	before = withPlainEnds(before, isLast)
	after = withPlainEnds(after, isLast)
	oldIndent, oldStartsLine := indentIn(before, i == 0)
	newIndent, newStartsLine := indentIn(after, j == 0)
	isReindented := oldStartsLine && newStartsLine && oldIndent != newIndent
	comesOrGoes := before == "" || after == ""
	switch {
	case before == after:
	case !isLast && isReindented:
		m.spacing |= indentation
	case !isLast && oldStartsLine != newStartsLine && m.reader.settingAt(m.a.endBefore(i)) == inComment:
		m.spacing |= endOfComment
	case !isLast && !oldStartsLine && m.reader.settingAt(m.a.start(i)) == inQuotes:
		m.spacing |= spacingInQuotes
	case !isLast && oldStartsLine != newStartsLine:
		m.spacing |= lineBreak
	case !isLast && !oldStartsLine && comesOrGoes:
		m.spacing |= gap
	default:
		m.spacing |= otherSpacing
	}
}

// withPlainEnds leaves out what counts as a change of line ends.
func withPlainEnds(blank string, isLast bool) string {
	blank = strings.ReplaceAll(strings.ReplaceAll(blank, "\r\n", "\n"), "\r", "\n")
	if isLast {
		return strings.TrimSuffix(blank, "\n")
	}
	return blank
}

func indentIn(blank string, isFirst bool) (indent string, startsLine bool) {
	lineEnd := strings.LastIndexByte(blank, '\n')
	return blank[lineEnd+1:], isFirst || lineEnd >= 0
}

func (m *marker) markBytes(startA, endA, startB, endB int) {
	m.removed = append(m.removed, m.a.text[m.doneA:startA], m.a.text[startA:endA])
	m.added = append(m.added, m.b.text[m.doneB:startB], m.b.text[startB:endB])
	m.doneA, m.doneB = endA, endB
}
