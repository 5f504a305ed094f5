package changes

// Finding the words that differ. White space is compared apart from them.

import (
	"slices"
	"strings"
	"unicode/utf8"

	"wvbatch/internal/text/diff"
)

// swap is some words, and those that take their place.
type swap struct{ from, to, setting string }

// spacing is the set of places in which white space differs.
type spacing int

const (
	spacingInQuotes spacing = 1 << iota
	indentation
	endOfComment
	lineBreak
	// gap is white space that comes or goes within a line.
	gap
	otherSpacing
)

// comparison is how two texts differ.
type comparison struct {
	// removed and added are as in a [Part].
	removed, added []string
	// swaps has each once. span reaches from the first to the last.
	swaps []swap
	span  swap
	// isRewrite says that the single swaps would say less than the span, which stands for them.
	isRewrite bool
	// keepsHalf says that half of the words stay, so that the two are likely to be one line.
	keepsHalf bool
	spacing   spacing
}

const (
	mostSwapsInLine = 4
	// Past this many bytes, only the start and the end of the difference are found.
	longestBlock = 4 << 20
)

func compareWords(before, after string) comparison {
	if before == "" || after == "" {
		return compareWithNothing(before, after)
	}
	if len(before)+len(after) > longestBlock {
		return compareEnds(before, after)
	}
	a, b := tokensOf(before), tokensOf(after)
	differing := joinAtDots(differingWords(a.words, b.words), a.words)
	if len(differing) == 0 {
		return mark(a, b, nil)
	}
	first := differing[0]
	last := differing[len(differing)-1]
	whole := diff.Change{Start: first.Start, End: last.End, NewStart: first.NewStart, NewEnd: last.NewEnd}
	if !areAlike(a, b, differing) {
		c := mark(a, b, []diff.Change{whole})
		c.span, c.isRewrite = c.swaps[0], true
		return c
	}
	c := mark(a, b, differing)
	kept := len(a.words)
	for _, change := range differing {
		kept -= change.End - change.Start
	}
	c.keepsHalf = 2*kept >= max(len(a.words), len(b.words))
	c.span = swap{a.span(whole.Start, whole.End), b.span(whole.NewStart, whole.NewEnd), c.swaps[0].setting}
	if lines := max(min(strings.Count(before, "\n"), strings.Count(after, "\n")), 1); len(c.swaps) > mostSwapsInLine*lines {
		c.swaps = []swap{c.span}
		c.isRewrite = true
	}
	return c
}

func compareWithNothing(before, after string) comparison {
	c := comparison{removed: []string{before}, added: []string{after}}
	c.span = swap{from: strings.TrimFunc(before, isBlank), to: strings.TrimFunc(after, isBlank)}
	if c.span == (swap{}) {
		c.removed = []string{"", before, ""}
		c.added = []string{"", after, ""}
		c.spacing = otherSpacing
	} else {
		c.swaps = []swap{c.span}
	}
	return c
}

func compareEnds(before, after string) comparison {
	start, end := commonEnds(before, after)
	start = len(strings.TrimRightFunc(before[:start], isInWord))
	end = len(strings.TrimLeftFunc(before[len(before)-end:], isInWord))
	span := swap{from: before[start : len(before)-end], to: after[start : len(after)-end]}
	c := comparison{
		removed: []string{before[:start], span.from, before[len(before)-end:]},
		added:   []string{after[:start], span.to, after[len(after)-end:]},
	}
	if withSingleSpaces(span.from)+withSingleSpaces(span.to) != "" {
		c.swaps = []swap{span}
		c.span = span
		c.isRewrite = true
	}
	return c
}

// commonEnds returns how many bytes two texts share at their start and their end, in whole characters.
func commonEnds(a, b string) (start, end int) {
	most := min(len(a), len(b))
	for start < most && a[start] == b[start] {
		start++
	}
	for start > 0 && start < len(a) && !utf8.RuneStart(a[start]) {
		start--
	}
	for end < most-start && a[len(a)-1-end] == b[len(b)-1-end] {
		end++
	}
	for end > 0 && !utf8.RuneStart(a[len(a)-end]) {
		end--
	}
	return start, end
}

// differingWords sets the equal ends aside first, which is all that most lines need.
func differingWords(a, b []string) []diff.Change {
	start := 0
	for start < min(len(a), len(b)) && a[start] == b[start] {
		start++
	}
	a, b = a[start:], b[start:]
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a = a[:len(a)-1]
		b = b[:len(b)-1]
	}
	var found []diff.Change
	switch {
	case len(a)+len(b) == 0:
	case len(a) == 0 || len(b) == 0 || len(a)+len(b) == 2:
		found = []diff.Change{{End: len(a), NewEnd: len(b)}}
	default:
		found = diff.Lines(a, b)
	}
	for i, c := range found {
		found[i] = diff.Change{Start: start + c.Start, End: start + c.End, NewStart: start + c.NewStart, NewEnd: start + c.NewEnd}
	}
	return found
}

// joinAtDots makes "ioutil.TempDir" become "os.MkdirTemp" in one piece.
func joinAtDots(changes []diff.Change, words []string) (joined []diff.Change) {
	for _, change := range changes {
		if n := len(joined) - 1; n >= 0 && change.Start == joined[n].End+1 && words[joined[n].End] == "." {
			joined[n].End, joined[n].NewEnd = change.End, change.NewEnd
		} else {
			joined = append(joined, change)
		}
	}
	return joined
}

// areAlike is false where what stays is so little that it is likely to be chance.
func areAlike(a, b tokens, differing []diff.Change) bool {
	const fewWords = 3 // as in interface{}
	isLong := func(c diff.Change) bool { return max(c.End-c.Start, c.NewEnd-c.NewStart) > fewWords }
	if !slices.ContainsFunc(differing, isLong) {
		return true
	}
	kept := sizeOfWords(a.words)
	for _, c := range differing {
		kept -= sizeOfWords(a.words[c.Start:c.End])
	}
	return 5*kept >= 2*min(sizeOfWords(a.words), sizeOfWords(b.words))
}

func sizeOfWords(words []string) (size int) {
	for _, word := range words {
		size += len(word)
	}
	return size
}
