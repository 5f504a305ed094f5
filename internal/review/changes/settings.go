package changes

// Where a change lies. An edit that is right in code is often wrong in a comment or in
// someone else's file, and must not hide in the code's group. All this is guessed, and a
// wrong guess only splits or joins two groups.

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

const (
	inQuotes        = "in quotes"
	inComment       = "in a comment"
	inDocumentation = "in documentation"
)

// placeOf returns "" for ordinary code.
func placeOf(name string) string {
	name = strings.ToLower(name)
	folders := strings.Split(path.Dir(name), "/")
	base := path.Base(name)
	liesIn := func(names ...string) bool {
		return slices.ContainsFunc(folders, func(folder string) bool { return slices.Contains(names, folder) })
	}
	isNamed := func(patterns ...string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool {
			matches, _ := path.Match(pattern, base) // they are well formed
			return matches
		})
	}
	switch {
	case liesIn("vendor", "_vendor", "vendored", "node_modules", "bower_components", "third_party", "third-party", "thirdparty", "3rdparty", "site-packages", "pods"):
		return "in a vendored file"
	case liesIn("generated", "__generated__", "dist"),
		isNamed("*.pb.*", "*_pb2.py", "*[._]gen.*", "*[._]generated.*", "zz_generated*", "*.min.js", "*.min.css", "*.map"):
		return "in a generated file"
	case isNamed("*.lock", "*-lock.json", "*-lock.yaml", "go.sum"):
		return "in a lock file"
	case liesIn("testdata", "fixtures", "__fixtures__", "__snapshots__"), isNamed("*.golden", "*.snap"):
		return "in test data"
	case isNamed("*.md", "*.markdown", "*.rst", "*.adoc", "license", "license.txt", "changelog", "readme", "readme.txt"):
		return inDocumentation
	}
	return ""
}

// spacingThatCounts returns the white space that has a meaning in a file's language.
func spacingThatCounts(name string) spacing {
	base := strings.ToLower(path.Base(name))
	switch cmp.Or(path.Ext(base), base) {
	case "makefile", ".mk", ".yml", ".yaml":
		return indentation | lineBreak | gap
	case ".py", ".pyi", ".hs", ".nim", ".coffee", ".sass", ".pug", ".fs":
		return indentation | lineBreak
	case "dockerfile", ".sh", ".bash", ".zsh", ".bat", ".cmd", ".ps1":
		return lineBreak | gap
	}
	return 0
}

// joinSettings takes the setting in a line, and the place of its file.
func joinSettings(setting, place string) string {
	if setting == "" || place == inDocumentation { // prose has neither comments nor strings
		return place
	}
	return strings.TrimSpace(setting + " " + place)
}

// lineReader follows a text from the start of each line.
type lineReader struct {
	text      string
	done      int
	quote     byte
	isComment bool
	hasCode   bool
}

// settingAt takes offsets that do not go back.
func (r *lineReader) settingAt(offset int) string {
	for ; r.done < offset; r.done++ {
		switch c := r.text[r.done]; {
		case c == '\n':
			r.quote = 0
			r.isComment = false
			r.hasCode = false
		case r.isComment:
		case r.quote != 0 && c == '\\' && !strings.HasPrefix(r.text[r.done:], "\\\n"):
			r.done++
		case r.quote != 0:
			if c == r.quote {
				r.quote = 0
			}
		case c == '"' || c == '`' || c == '\'' && !r.atLifetime():
			r.quote, r.hasCode = c, true
		case !isBlank(rune(c)):
			r.isComment = r.atComment()
			r.hasCode = true
		}
	}
	switch {
	case r.isComment:
		return inComment
	case r.quote != 0:
		return inQuotes
	}
	return ""
}

func (r *lineReader) atComment() bool {
	rest := r.text[r.done:]
	followsBlank := !r.hasCode || isBlank(rune(r.text[r.done-1]))
	isOpening := strings.HasPrefix(rest, "//") || strings.HasPrefix(rest, "/*") || strings.HasPrefix(rest, "# ")
	return followsBlank && isOpening || !r.hasCode && strings.HasPrefix(rest, "* ")
}

// atLifetime is true of the apostrophes in Rust's "f<'a>(s: &'a str)".
func (r *lineReader) atLifetime() bool {
	return r.done > 0 && (r.text[r.done-1] == '&' || r.text[r.done-1] == '<')
}
