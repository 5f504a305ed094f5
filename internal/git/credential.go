package git

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"wvbatch/internal/git/remote"
)

// Credential is what git answers when one server asks who is there. It travels in
// git's environment, so it is in no URL, argument list or file.
type Credential struct {
	// Origin is the server's scheme, host and port.
	Origin         string
	User, Password string
	// IsFallback lets the user's own credential helpers answer first.
	IsFallback bool
}

// CredentialOf returns a URL's login for its server, or nil if there is none.
func CredentialOf(plainURL string, login remote.Login) *Credential {
	if !login.Exists() {
		return nil
	}
	user := cmp.Or(login.User, "git") // git sends no password without one
	return &Credential{Origin: remote.Parse(plainURL).Origin(), User: user, Password: login.Password}
}

// These two take a URL from git's settings, and leave a bad one for git to refuse.

func credentialIn(url string) *Credential {
	plain, login, _ := remote.CutLogin(url)
	return CredentialOf(plain, login)
}

func withoutPassword(url string) string {
	plain, _, _ := remote.CutLogin(url)
	return cmp.Or(plain, url)
}

const (
	userVariable     = "WVBATCH_GIT_USER"
	passwordVariable = "WVBATCH_GIT_PASSWORD"
)

// settings set up a credential helper that is bound to the origin, so git offers
// the password to no other, whatever redirects or insteadOf say.
//
// That helper takes the place of the user's, and asks them itself. As one among
// them it would not do: git hands a password that worked to all, to be stored.
func (c *Credential) settings() Settings {
	answer := fmt.Sprintf(`printf 'username=%%s\npassword=%%s\n' "$%s" "$%s"`, userVariable, passwordVariable)
	if c.IsFallback {
		answer = fmt.Sprintf(`%s= GIT_CONFIG_COUNT=%d GIT_TERMINAL_PROMPT=0 GIT_ASKPASS= GCM_INTERACTIVE=never git credential fill 2>/dev/null || %s`,
			passwordVariable, inheritedSettings(), answer)
	}
	section := "credential." + c.Origin
	return Settings{
		{Name: section + ".helper"}, // clears the list
		{Name: section + ".helper", Value: `!f() { test "$1" = get || return 0; ` + answer + `; }; f`},
	}
}

// urlFor returns the URL by which git is sure to use the credential in place of the
// login that a URL has, or the same URL if that is another. c may be nil.
func (c *Credential) urlFor(url string) string {
	if c == nil || c.IsFallback {
		return url
	}
	if own := credentialIn(url); own != nil && *own != *c {
		return url
	}
	plain := withoutPassword(url)
	address := remote.Parse(plain)
	if address.Origin() != c.Origin || plain != remote.WithoutUser(plain) || !netrcNames(address.Host) {
		return plain
	}
	// Curl would log in as the user of ~/.netrc, before git is asked, unless the URL has one.
	return remote.WithUser(plain, "git")
}

func netrcNames(host string) bool {
	home, _ := os.UserHomeDir()
	text, _ := os.ReadFile(filepath.Join(home, ".netrc")) // most have none
	return slices.ContainsFunc(strings.Fields(string(text)), func(word string) bool { return word == "default" || strings.EqualFold(word, host) })
}

// confidentialEnv gives git a credential, which may be nil, and some settings that
// may hold a password.
func confidentialEnv(c *Credential, settings Settings) (env []string) {
	if c != nil {
		env = []string{userVariable + "=" + c.User, passwordVariable + "=" + c.Password}
		settings = append(c.settings(), settings...)
	}
	if len(settings) == 0 {
		return nil
	}
	return append(env, settings.environment(inheritedSettings())...)
}

// inheritedSettings returns how many settings our own environment has.
func inheritedSettings() int {
	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT")) // git refuses anything but a number
	return count
}
