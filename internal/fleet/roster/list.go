package roster

// The list as a text: URL [BASE] [KEY=VALUE ...] on each line.

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"wvbatch/internal/fleet/variable"
	"wvbatch/internal/git"
	"wvbatch/internal/git/remote"
	"wvbatch/internal/secret"
)

// ParseList reads a list whose relative paths start at dir. The passwords in it become secrets.
func ParseList(text, dir string) ([]Repository, error) {
	var repositories []Repository
	type firstSeen struct{ index, line int }
	seen := map[remote.RepoID]firstSeen{}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	for i, line := range strings.Split(text, "\n") {
		// Each of several files that were joined may have brought a byte order mark.
		line = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff"))
		if line == "" || line[0] == '#' {
			continue
		}
		listed, err := listParser{dir}.parseLine(line)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
		id := listed.ID()
		first, repeated := seen[id]
		if !repeated {
			seen[id] = firstSeen{len(repositories), i + 1}
			repositories = append(repositories, listed)
		} else if !variable.Equal(repositories[first.index].Variables, listed.Variables) {
			return nil, fmt.Errorf("lines %d and %d give one repository different KEY=VALUE pairs; put them all on one line", first.line, i+1)
		}
	}
	return repositories, nil
}

type listParser struct{ dir string }

const longestLine = 8192

var (
	pairStart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[ \t]` + variable.KeyPattern + `=`) })
	wholePair = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(` + variable.KeyPattern + `)=(?:"([^"]*)"|'([^']*)'|([^ \t"'][^ \t]*|))(?:[ \t]+|$)`)
	})
)

// fullBranch goes before a base that would be read as a pair.
const fullBranch = "refs/heads/"

func (p listParser) parseLine(line string) (listed Repository, err error) {
	if !utf8.ValidString(line) || strings.ContainsFunc(line, func(r rune) bool { return unicode.IsControl(r) && r != '\t' }) {
		return listed, errors.New("it is not text; save the list as UTF-8")
	}
	if len(line) > longestLine {
		return listed, fmt.Errorf("it is longer than %d bytes; give one repository on each line", longestLine)
	}
	if strings.ContainsAny(line[:1], `{"`) || strings.HasPrefix(line, "[{") || line == "[" {
		return listed, errors.New("it looks like JSON; give one URL on each line, without quotes")
	}
	place, pairs := p.split(line)
	listed.Variables, err = parsePairs(pairs)
	if err != nil {
		return listed, err
	}
	listed.URL, listed.Base, err = p.parsePlace(place)
	if err != nil {
		return listed, err
	}
	listed.URL, listed.Login, err = remote.CutLogin(listed.URL)
	if err != nil {
		return listed, err
	}
	secret.AddLogin(listed.Login)
	if remote.IsPath(listed.URL) {
		listed.URL, err = filepath.Abs(p.resolve(listed.URL))
	}
	return listed, err
}

// split ends the remote and its base at the first pair or comment that is no part of a local path.
func (p listParser) split(line string) (place, pairs string) {
	start := 0
	for end := 1; end <= len(line); end++ {
		endsWord := end == len(line) || line[end] == ' ' || line[end] == '\t'
		if endsWord && p.exists(line[:end]) {
			start = end
		}
	}
	rest := line[start:]
	for _, mark := range []string{" #", "\t#"} {
		rest, _, _ = strings.Cut(rest, mark)
	}
	if at := pairStart().FindStringIndex(rest); at != nil {
		rest, pairs = rest[:at[0]], line[start+at[0]+1:]
	}
	return strings.TrimSpace(line[:start] + rest), pairs
}

func (p listParser) parsePlace(place string) (url, base string, err error) {
	// A local path may hold spaces, and a branch cannot.
	at := strings.LastIndexAny(place, " \t")
	if at < 0 || p.exists(place) {
		return place, "", nil
	}
	url = strings.TrimSpace(place[:at])
	base = strings.TrimPrefix(place[at+1:], fullBranch)
	endsInPassword := remote.Parse(url).Path == "/" && strings.Contains(base, "@")
	switch {
	case strings.ContainsAny(url, " \t") && !p.exists(url):
		err = errors.New("it has more than two words; give a URL or path, then at most a base branch, and then KEY=VALUE pairs")
	case !git.ValidBranch(base):
		err = errors.New("its second word is not the name of a branch; give one repository on each line")
	case endsInPassword:
		err = errors.New("it seems to have a space in a password; write that as %20")
	}
	return url, base, err
}

func parsePairs(text string) (map[string]string, error) {
	if text == "" {
		return nil, nil
	}
	pairs := map[string]string{}
	seen := map[string]bool{}
	for text != "" && text[0] != '#' {
		pair := wholePair().FindStringSubmatch(text)
		if pair == nil {
			return nil, errors.New(`it goes on after its KEY=VALUE pairs; put the base branch before them, and a value with spaces in quotes, as in team="Core API"`)
		}
		key := pair[1]
		if seen[variable.EnvName(key)] {
			return nil, fmt.Errorf("it has the key %s twice; keep one", key)
		}
		if found := secret.Find([]byte(pair[0])); found != nil {
			return nil, fmt.Errorf("the value of %s holds %s, and pairs are stored; let your commands read it from the environment", key, found[0].Origin)
		}
		if secret.MaskLogins(pair[0]) != pair[0] {
			return nil, fmt.Errorf("the value of %s has a password, and pairs are stored; let your commands read it from the environment", key)
		}
		pairs[key] = pair[2] + pair[3] + pair[4]
		seen[variable.EnvName(key)] = true
		text = text[len(pair[0]):]
	}
	return pairs, nil
}

func (p listParser) resolve(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(p.dir, path)
}

func (p listParser) exists(path string) bool {
	_, err := os.Stat(p.resolve(path))
	return err == nil
}

// Line returns the repository as a list has it, without a login.
func (r Repository) Line() string {
	line := []string{r.URL}
	if pairStart().MatchString(" " + r.Base) {
		line = append(line, fullBranch+r.Base)
	} else if r.Base != "" {
		line = append(line, r.Base)
	}
	for _, key := range slices.Sorted(maps.Keys(r.Variables)) {
		line = append(line, key+"="+quoteValue(r.Variables[key]))
	}
	return strings.Join(line, " ")
}

func quoteValue(value string) string {
	needsQuotes := strings.ContainsFunc(value, unicode.IsSpace) || strings.IndexAny(value, `"'`) == 0
	switch {
	case !needsQuotes:
		return value
	case strings.Contains(value, `"`):
		return "'" + value + "'"
	}
	return `"` + value + `"`
}
