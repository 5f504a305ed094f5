package remote

import (
	"encoding/hex"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Login is the part of a URL that must not be written down.
type Login struct {
	// User and Password have their % escapes read.
	User, Password string
	// UserIsToken marks https://TOKEN@host, which forges accept.
	UserIsToken bool
	// AsWritten is what stood before the @.
	AsWritten string
}

// Exists reports whether the URL had a login.
func (l Login) Exists() bool { return l.AsWritten != "" }

// These do not quote the URL, since nobody can tell which part of it to mask.
var (
	errUnclearLogin = errors.New("it is not clear where the URL's password ends; write an @ in the password or the path as %40, a / in the password as %2F, and a space as %20")
	errNoScheme     = errors.New("it seems to have a password, but is no URL; start it with https://")
	errLineInLogin  = errors.New("the URL's user or password holds a line break, which git cannot send")
)

// CutLogin takes a password or a token out of a remote's URL. The password may hold a
// /, an @ or a % that is not escaped. Over HTTP its user goes too, or each connection
// would start with a failed login of that user.
func CutLogin(url string) (plain string, login Login, err error) {
	if IsPath(url) || !strings.Contains(url, "@") {
		return url, Login{}, nil
	}
	scheme, rest, isURL := cutScheme(url)
	if !isURL && schemelessLogin().MatchString(url) {
		return "", Login{}, errNoScheme
	}
	if !isURL || strings.EqualFold(scheme, "file") {
		return url, Login{}, nil
	}
	host, err := startOfHost(rest)
	if err != nil {
		return "", Login{}, err
	}
	if host == 0 {
		return url, Login{}, nil
	}
	login.AsWritten, rest = rest[:host-1], rest[host:]
	user, password, _ := strings.Cut(login.AsWritten, ":")
	login.User, login.Password = unescape(user), unescape(password)
	login.UserIsToken = isHTTP(scheme) && isToken(login, rest)
	switch {
	case login.Password == "" && !login.UserIsToken:
		return url, Login{}, nil
	case strings.ContainsAny(login.User+login.Password, "\r\n\x00"):
		return "", Login{}, errLineInLogin
	case !isHTTP(scheme) && user != "":
		rest = user + "@" + rest
	}
	return scheme + "://" + rest, login, nil
}

func isHTTP(scheme string) bool {
	return strings.HasSuffix(strings.TrimSuffix(strings.ToLower(scheme), "s"), "http")
}

// WithoutUser returns a URL that [CutLogin] has returned, the same for every user of HTTP.
func WithoutUser(url string) string {
	scheme, rest, _ := cutScheme(url)
	if !isHTTP(scheme) {
		return url
	}
	return scheme + "://" + fromHostOn(rest)
}

// WithUser gives a URL a user, in place of any that it has.
func WithUser(url, user string) string {
	scheme, rest, isURL := cutScheme(url)
	if !isURL {
		return url
	}
	return scheme + "://" + user + "@" + fromHostOn(rest)
}

// fromHostOn drops the user from what follows a URL's scheme.
func fromHostOn(rest string) string {
	authority, _, _ := strings.Cut(rest, "/")
	return withoutUser(authority) + rest[len(authority):]
}

var (
	schemelessLogin = lazy(`^[^/:@]+:[^/]+@[^/:]+[:/]`)
	hostAndPort     = lazy(`^(?:\[[^\]/@]+\]|[\pL\pN._-]+)(?::\d+)?$`)
	qualifiedHost   = lazy(`^(?:\[.+\]|localhost|[^:]+\.[^:]+)(?::\d+)?$`)
	longWord        = lazy(`[[:alnum:]]{10,}`)
	percentEscape   = lazy(`%[[:xdigit:]]{2}`)
)

func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// startOfHost finds the host in what follows a URL's scheme.
func startOfHost(rest string) (int, error) {
	authority, place, _ := strings.Cut(rest, "/")
	usual := strings.LastIndex(authority, "@") + 1
	mayBeInPassword := strings.Contains(authority, ":") && strings.Contains(place, "@")
	if !mayBeInPassword {
		return usual, nil
	}
	// A wrong guess would send a part of the password to a stranger.
	var possible, likely []int
	for start := usual; start < len(rest); start++ {
		if start > usual && rest[start-1] != '@' {
			continue
		}
		host, _, hasPath := strings.Cut(rest[start:], "/")
		if !hasPath || !hostAndPort().MatchString(host) {
			continue
		}
		possible = append(possible, start)
		if qualifiedHost().MatchString(host) {
			likely = append(likely, start)
		}
	}
	switch {
	case len(possible) == 1:
		return possible[0], nil
	case len(likely) == 1:
		return likely[0], nil
	}
	return 0, errUnclearLogin
}

// unescape leaves a % that starts no escape as it is, as git does.
func unescape(text string) string {
	return percentEscape().ReplaceAllStringFunc(text, func(escape string) string {
		decoded, _ := hex.DecodeString(escape[1:]) // the pattern allows only digits
		return string(decoded)
	})
}

// isToken tells a token from a name, such as an address or the organisation that
// Azure repeats in the path.
func isToken(login Login, rest string) bool {
	user := login.User
	looksRandom := len(user) >= 20 && (strings.HasPrefix(user, "glpat-") || slices.ContainsFunc(longWord().FindAllString(user, -1), isNoWord))
	hasOwnPassword := len(login.Password) > 1 && login.Password != "x-oauth-basic"
	return looksRandom && !hasOwnPassword && !strings.Contains(user, "@") && !strings.Contains(rest, user)
}

func isNoWord(run string) bool { return len(run) >= 20 || strings.ContainsAny(run, "0123456789") }
