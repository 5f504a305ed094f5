// Package remote takes a remote's URL apart, and says when two name one repository.
package remote

import (
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// Address is a remote without its user and password.
type Address struct {
	// Scheme is empty for a path, and "ssh" for user@host:path.
	Scheme string
	// Host is in lower case, and empty for a remote on a disk.
	Host string
	// Port is empty if it is the scheme's usual one.
	Port string
	Path string
}

var usualPorts = map[string]string{"http": "80", "https": "443", "ssh": "22", "git": "9418"}

// Parse reads anything that git can clone.
func Parse(remote string) Address {
	if IsPath(remote) {
		return Address{Path: filepath.ToSlash(remote)}
	}
	scheme, rest, isURL := cutScheme(remote)
	if !isURL {
		login, place, _ := strings.Cut(remote, ":")
		return Address{Scheme: "ssh", Host: strings.ToLower(withoutUser(login)), Path: place}
	}
	authority, place, _ := strings.Cut(rest, "/")
	if plain, err := url.PathUnescape(place); err == nil {
		place = plain
	}
	a := Address{Scheme: strings.ToLower(scheme), Path: "/" + place}
	if a.Scheme == "file" {
		return a
	}
	// A client ends the host at these, so what follows must not pass for it.
	if end := strings.IndexAny(authority, "?#"); end >= 0 {
		authority = authority[:end]
	}
	server := url.URL{Host: withoutUser(authority)}
	a.Host = strings.ToLower(server.Hostname())
	if server.Port() != usualPorts[a.Scheme] {
		a.Port = server.Port()
	}
	return a
}

// HasScheme reports whether a text is a URL such as https://host/path, and not a path or user@host:path.
func HasScheme(text string) bool {
	_, _, isURL := cutScheme(text)
	return isURL
}

func cutScheme(url string) (scheme, rest string, found bool) { return strings.Cut(url, "://") }

func withoutUser(authority string) string {
	return authority[strings.LastIndex(authority, "@")+1:]
}

// IsPath follows git: a colon before any slash makes a URL or a host's path.
func IsPath(remote string) bool {
	before, _, found := strings.Cut(remote, ":")
	return !found || strings.Contains(before, "/") || filepath.VolumeName(remote) != ""
}

// IsHTTP reports whether git reaches the address over HTTP or HTTPS.
func (a Address) IsHTTP() bool { return a.Scheme == "http" || a.Scheme == "https" }

// Server returns the host, with its port if that is not the usual one.
func (a Address) Server() string {
	if a.Port == "" {
		return a.Host
	}
	return a.Host + ":" + a.Port
}

// Origin returns the scheme, host and port as a URL has them.
func (a Address) Origin() string {
	if strings.Contains(a.Host, ":") {
		a.Host = "[" + a.Host + "]"
	}
	return a.Scheme + "://" + a.Server()
}

// Location is the same for the spellings of one remote: over HTTP or SSH, with
// or without a user, and with or without ".git".
func Location(remote string) string {
	a := Parse(remote)
	place := strings.TrimSuffix(path.Clean("/"+a.Path), "/.git")
	if a.Host == "" && place != "" && filepath.VolumeName(place[1:]) != "" {
		place = place[1:] // /C:/api
	}
	bare := strings.TrimSuffix(place, ".git")
	// On a disk, api and api.git can be two repositories. The second keeps its
	// location when someone clones it beside itself.
	liesBesideBare := a.Host == "" && place == bare && exists(bare) && exists(bare+".git")
	if liesBesideBare {
		return place + "/"
	}
	return a.Server() + bare
}

// ForgePlace is a location on a forge. It ignores case, as forges do, and the port,
// which differs between SSH and HTTP.
func ForgePlace(remote string) string {
	a := Parse(remote)
	return a.Host + strings.ToLower(strings.TrimPrefix(Location(remote), a.Server()))
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

// RepoID is what a change is for. Approvals, retries, merged reports and the
// workspace go by it, and never by a repository's short name.
type RepoID struct {
	// Location is that of the remote: see [Location].
	Location string
	// Base is the branch that the change is made on.
	Base string
}

// ID returns the identity of a branch of a remote.
func ID(remote, base string) RepoID { return RepoID{Location(remote), base} }
