package remote

import (
	"errors"
	"strings"
	"testing"
)

func TestCutLogin(t *testing.T) {
	for url, want := range map[string]string{ // the URL, the user and the password
		"https://me:pw@h/x":                              "https://h/x me pw",
		"HTTP://me:p@ss@h:81/a@b":                        "HTTP://h:81/a@b me p@ss",
		"https://me:pa/ss@h/x":                           "https://h/x me pa/ss",
		"https://me:/pass/@h/x":                          "https://h/x me /pass/",
		"https://me:12/34@git.test/x":                    "https://git.test/x me 12/34",
		"https://me:p@s/s%@127.0.0.1:81/x":               "https://127.0.0.1:81/x me p@s/s%",
		"https://me:p@s/s@[::1]:81/x":                    "https://[::1]:81/x me p@s/s",
		"https://me:pw@git.test/a@b/x":                   "https://git.test/a@b/x me pw",
		"https://me@mail.test:a?b#c@h/x":                 "https://h/x me@mail.test a?b#c",
		"https://me%40mail.test:100%%2f%zz@h/x":          "https://h/x me@mail.test 100%/%zz",
		"https://0123456789abcdef0123@h/x":               "https://h/x 0123456789abcdef0123",
		"https://0123456789abcdef0123:x-oauth-basic@h/x": "https://h/x 0123456789abcdef0123 x-oauth-basic",
		"ssh://git:pw@h/x":                               "ssh://git@h/x git pw",

		"https://me@h/x": "",
		"https://contosoplatform01team@h/contosoplatform01team": "",
		"https://jenkins-deploy-bot-prod-01@h/x":                "",
		"https://h/@scope/x":                                    "",
		"https://git.test:81/a@b/x":                             "",
		"ssh://APKA0123456789ABCDEF@h/x":                        "",
		"git@h:a/b@c":                                           "",
		"file:///a:b@c/d":                                       "",
		"/srv/a:b@c/d":                                          "",
	} {
		plain, login, err := CutLogin(url)
		got := strings.TrimSpace(plain + " " + login.User + " " + login.Password)
		if want == "" && (got != url || login.Exists()) || want != "" && got != want || err != nil {
			t.Errorf("%s: got %s, %v; want %s", url, got, err, want)
		}
	}
}

func TestCutLoginDoesNotGuess(t *testing.T) {
	for url, want := range map[string]error{
		"https://me:a@b.c/d@git.test/x": errUnclearLogin,
		"https://me:a@b/c@h/x":          errUnclearLogin,
		"https://me:a/b@h":              errUnclearLogin,
		"https://me:a%0Ab@h/x":          errLineInLogin,
		"me:pw@git.test/x":              errNoScheme,
		"me:pw@git.test:x":              errNoScheme,
	} {
		if plain, _, err := CutLogin(url); !errors.Is(err, want) {
			t.Errorf("%s: got %s, %v", url, plain, err)
		}
	}
}
