package review

// Grouping failures. One cause gives each repository a text of its own, with its name,
// its files and its timings, so texts are compared by the words that are left without those.

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"wvbatch/internal/report"
)

// Cause is failures that have one code, and say much the same.
type Cause struct {
	Code string `json:"code"`
	// Outputs are the repositories, in sets with exactly the same message.
	Outputs [][]int `json:"outputs"`

	gist  gist // of the first
	count int
}

// gist is the words of a message's first line, and those of a command's output below it.
type gist struct{ heading, output []string }

// causesOf puts the commonest cause first, since one fix may help them all.
func causesOf(repositories []*Repository) []Cause {
	type message struct{ code, text string }
	type place struct{ cause, output int }
	causes := []Cause{}
	placeOf := map[message]place{}
	for i, repo := range repositories {
		failed := repo.failure()
		if failed == nil {
			continue
		}
		m := message{"Skipped", failureText(failed)}
		if failed.Error != nil {
			m.code = string(failed.Error.Code)
		}
		at, isKnown := placeOf[m]
		if !isKnown {
			own := gistOf(m.text, failed)
			at.cause = slices.IndexFunc(causes, func(c Cause) bool { return c.Code == m.code && c.gist.resembles(own) })
			if at.cause < 0 {
				at.cause = len(causes)
				causes = append(causes, Cause{Code: m.code, gist: own})
			}
			at.output = len(causes[at.cause].Outputs)
			placeOf[m] = at
			causes[at.cause].Outputs = append(causes[at.cause].Outputs, nil)
		}
		cause := &causes[at.cause]
		cause.Outputs[at.output] = append(cause.Outputs[at.output], i)
		cause.count++
	}
	slices.SortStableFunc(causes, func(a, b Cause) int { return b.count - a.count })
	return causes
}

func gistOf(text string, failed *report.Result) gist {
	heading, output, _ := strings.Cut(text, "\n")
	names := wordsIn(failed.Root + " " + failed.Base)
	return gist{lastingWords(heading, names), lastingWords(output, names)}
}

// lastingWords returns each once and in order, without paths, numbers and some names.
func lastingWords(text string, names []string) (words []string) {
	const most = 200 // which bounds the cost of comparing each cause with each
	for field := range strings.FieldsSeq(text) {
		if isPlace := strings.ContainsAny(field, `/\`) || isFileName(field); !isPlace {
			words = append(words, wordsIn(field)...)
		}
	}
	words = slices.DeleteFunc(words, func(word string) bool {
		return slices.Contains(names, word) || strings.ContainsFunc(word, unicode.IsDigit)
	})
	slices.Sort(words)
	words = slices.Compact(words)
	return words[:min(len(words), most)]
}

// isFileName is true of "main.go:12:" and "app.ts(3,1)", and not of "pkg.Name".
func isFileName(field string) bool {
	_, extension, hasDot := strings.Cut(strings.Trim(field, `"'.,:;()`), ".")
	return hasDot && (strings.ContainsFunc(extension, unicode.IsDigit) || len(extension) <= 4 && extension == strings.ToLower(extension))
}

func wordsIn(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' })
}

func (g gist) resembles(other gist) bool {
	return shareMost(g.heading, other.heading, 0.8) && shareMost(g.output, other.output, 0.5)
}

// shareMost reports whether more than a part of all the words are in both sorted lists.
func shareMost(a, b []string, part float64) bool {
	all := len(a) + len(b)
	shared := 0
	for len(a) > 0 && len(b) > 0 {
		switch order := strings.Compare(a[0], b[0]); {
		case order < 0:
			a = a[1:]
		case order > 0:
			b = b[1:]
		default:
			a, b, shared = a[1:], b[1:], shared+1
		}
	}
	return all == 0 || float64(shared) > part*float64(all-shared)
}

// escapes are a terminal's control sequences, its commands such as links, and its choices of a character set.
var escapes = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-9A-Z]|[78=>])`)
})

// asShownInTerminal drops colours, and what a progress line has written over.
func asShownInTerminal(text string) string {
	if strings.Contains(text, "\x1b") {
		text = escapes().ReplaceAllString(text, "")
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		line = strings.TrimRight(line, "\r")
		lines[i] = line[strings.LastIndexByte(line, '\r')+1:]
	}
	return strings.Join(lines, "\n")
}
