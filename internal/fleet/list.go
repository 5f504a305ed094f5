package fleet

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"wvbatch/internal/git/remote"
	"wvbatch/internal/secret"
)

// Repository is one line of a list.
type Repository struct {
	// URL is what git clones. A local path is absolute.
	URL string
	// login was taken out of the URL, and is never stored.
	login remote.Login
	// Base is empty for the remote's default branch.
	Base string
	// Name is for people, and for the checkout's folder. It may change with the list.
	Name string
}

// shownURL is the remote as results have it.
func (r Repository) shownURL() string {
	if r.login.Exists() {
		return secret.MaskLogins(strings.Replace(r.URL, "://", "://user:password@", 1))
	}
	return secret.MaskLogins(r.URL)
}

// ParseList reads a list of remotes, one on each line, and names them. The passwords
// in it become secrets.
func ParseList(text string) ([]Repository, error) {
	var repositories []Repository
	var places [][]string
	type firstSeen struct{ index, line int }
	seen := map[string]firstSeen{}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	for i, line := range strings.Split(text, "\n") {
		// Each of several files that were joined may have brought a byte order mark.
		line = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff"))
		if line == "" || line[0] == '#' {
			continue
		}
		listed, err := parseLine(line)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
		key := remote.Location(listed.URL)
		first, repeated := seen[key]
		if !repeated {
			seen[key] = firstSeen{len(repositories), i + 1}
			repositories, places = append(repositories, listed), append(places, partsOf(listed.URL))
		} else if repositories[first.index].Base != listed.Base {
			return nil, fmt.Errorf("lines %d and %d give one repository different base branches; run once for each, with a --branch of its own", first.line, i+1)
		}
	}
	if len(repositories) == 0 {
		return nil, errors.New("the list names no repository")
	}
	for i, name := range namesFor(places) {
		repositories[i].Name = name
	}
	return repositories, nil
}

const longestLine = 8192

func parseLine(line string) (listed Repository, err error) {
	if !utf8.ValidString(line) || strings.ContainsFunc(line, func(r rune) bool { return unicode.IsControl(r) && r != '\t' }) {
		return listed, errors.New("it is not text; save the list as UTF-8")
	}
	if len(line) > longestLine {
		return listed, fmt.Errorf("it is longer than %d bytes; give one repository on each line", longestLine)
	}
	if strings.ContainsAny(line[:1], `{"`) || strings.HasPrefix(line, "[{") || line == "[" {
		return listed, errors.New("it looks like JSON; give one URL on each line, without quotes")
	}
	listed.URL = withoutComment(line)
	// A local path may hold spaces, and a branch cannot.
	if at := strings.LastIndexAny(listed.URL, " \t"); at >= 0 && !exists(listed.URL) {
		listed.URL, listed.Base = strings.TrimSpace(listed.URL[:at]), listed.URL[at+1:]
		if strings.ContainsAny(listed.URL, " \t") && !exists(listed.URL) {
			return listed, errors.New("it has more than two words; give a URL or path, and then at most a base branch")
		}
		if !validBranch(listed.Base) {
			return listed, errors.New("its second word is not the name of a branch; give one repository on each line")
		}
		if endsInPassword := remote.Parse(listed.URL).Path == "/" && strings.Contains(listed.Base, "@"); endsInPassword {
			return listed, errors.New("it seems to have a space in a password; write that as %20")
		}
	}
	if listed.URL, listed.login, err = remote.CutLogin(listed.URL); err != nil {
		return listed, err
	}
	secret.AddLogin(listed.login)
	if remote.IsPath(listed.URL) {
		listed.URL, err = filepath.Abs(listed.URL)
	}
	return listed, err
}

// withoutComment cuts a line at the first # after a space that is no part of a local path.
func withoutComment(line string) string {
	start := 0
	for end := 1; end <= len(line); end++ {
		if (end == len(line) || line[end] == ' ' || line[end] == '\t') && exists(line[:end]) {
			start = end
		}
	}
	rest := line[start:]
	for _, mark := range []string{" #", "\t#"} {
		rest, _, _ = strings.Cut(rest, mark)
	}
	return strings.TrimSpace(line[:start] + rest)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// validBranch reports whether git accepts name for a branch.
func validBranch(name string) bool {
	if name == "HEAD" || name == "@" || strings.HasPrefix(name, "-") || strings.HasSuffix(name, ".") ||
		strings.Contains(name, "..") || strings.Contains(name, "@{") || !utf8.ValidString(name) ||
		strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || strings.ContainsRune("~^:?*[\\\x7f", r) }) {
		return false
	}
	for part := range strings.SplitSeq(name, "/") {
		if part == "" || part[0] == '.' || strings.HasSuffix(part, ".lock") {
			return false
		}
	}
	return true
}
