package secret

import (
	"regexp"
	"strings"
	"sync"

	"wvbatch/internal/git/remote"
)

// An HTTP URL's user counts too, because forges accept a token in its place.
var userInfo = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(https?://)[^/\s]+@|(://)[^/\s:]*:[^/\s]+@`)
})

func mayHoldLogin(text string) bool {
	return strings.Contains(text, "@") && remote.HasScheme(text)
}

// MaskLogins hides the user and password of each URL in a text, whether they are
// known or not.
func MaskLogins(text string) string {
	if !mayHoldLogin(text) {
		return text
	}
	return userInfo().ReplaceAllString(text, "$1$2"+Stars+"@")
}

// loginsIn returns the logins of the URLs in a text, such as a list of proxies.
func loginsIn(text string) (logins []remote.Login) {
	if !mayHoldLogin(text) {
		return nil
	}
	for _, word := range strings.FieldsFunc(text, func(r rune) bool { return r <= ' ' || strings.ContainsRune(`,|'"`, r) }) {
		// Git's settings have URLs inside names, as in url.https://host/.insteadOf.
		if at := strings.Index(word, "http"); at >= 0 && at < strings.Index(word, "://") {
			word = word[at:]
		}
		if _, login, err := remote.CutLogin(word); err == nil && login.Exists() {
			logins = append(logins, login)
		}
	}
	return logins
}

func (s *set) addLogin(login remote.Login, v Value) {
	if login.UserIsToken {
		s.addValue(login.User, v)
	}
	if !isOrdinary(login.Password, v.Variable) {
		_, asWritten, _ := strings.Cut(login.AsWritten, ":")
		s.add(append(spellingsOf(login.Password), asWritten), v)
	}
}

// AddLogin makes a remote's password a secret.
func AddLogin(login remote.Login) {
	if !login.Exists() {
		return
	}
	v := Value{Origin: "the password of a remote"}
	known().addLogin(login, v)
	// A password that is too plain to be found alone still shows as part of the URL.
	if !login.UserIsToken && isOrdinary(login.Password, "") {
		known().add([]string{"//" + login.AsWritten + "@"}, v)
	}
}

// AddLoginsIn is [AddLogin] for each URL in one of git's settings.
func AddLoginsIn(setting string) {
	for _, login := range loginsIn(setting) {
		AddLogin(login)
	}
}
