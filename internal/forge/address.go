package forge

import (
	"cmp"
	"strings"

	"wvbatch/internal/git/remote"
)

// address is a remote as far as it tells where its forge is.
type address struct {
	scheme string // "http" or "https"; empty for SSH and the rest
	host   string // in lower case; empty for a local path
	port   string // of HTTP, unless it is the default
	path   string // without ".git" and outer slashes
}

func parseAddress(url string) address {
	parsed := remote.Parse(url)
	a := address{host: parsed.Host, path: strings.TrimSuffix(strings.Trim(parsed.Path, "/"), ".git")}
	if parsed.Scheme == "http" || parsed.Scheme == "https" {
		a.scheme, a.port = parsed.Scheme, parsed.Port
	}
	return a
}

// origin is the scheme, host and port of the web server at the address.
func (a address) origin() string {
	return remote.Address{Scheme: cmp.Or(a.scheme, "https"), Host: a.host, Port: a.port}.Origin()
}

// sameServer takes an SSH address to be on any web server of its host.
func (a address) sameServer(b address) bool {
	return a.host == b.host && (a.scheme == "" || b.scheme == "" || a.origin() == b.origin())
}

// public returns the kind and web address of a public forge, or no kind.
func (a address) public() (Kind, address) {
	if a.port != "" {
		return "", a
	}
	web := address{scheme: "https", host: a.host}
	switch a.host {
	case "github.com", "www.github.com", "ssh.github.com", "api.github.com":
		web.host = "github.com"
		return GitHub, web
	case "gitlab.com", "www.gitlab.com", "altssh.gitlab.com":
		web.host = "gitlab.com"
		return GitLab, web
	case "gitea.com", "codeberg.org":
		return Gitea, web
	}
	return "", a
}

// splitRepo divides the path into what leads to the forge and "owner/name".
// GitLab's groups nest, so only its own address can tell the two apart.
func (a address) splitRepo(kind Kind) (prefix, repo string) {
	parts := strings.Split(a.path, "/")
	if len(parts) <= 2 || kind == GitLab && a.host != "" {
		return "", a.path
	}
	return strings.Join(parts[:len(parts)-2], "/"), strings.Join(parts[len(parts)-2:], "/")
}

// locate returns the web address and the API's root for a URL that is either.
func locate(kind Kind, given address) (web address, api string) {
	if publicKind, public := given.public(); publicKind == kind {
		given = public
	}
	suffix := map[Kind]string{GitHub: "api/v3", GitLab: "api/v4", Gitea: "api/v1"}[kind]
	web = given
	web.path = strings.TrimSuffix(strings.TrimSuffix("/"+given.path, "/"+suffix), "/")
	web.path = strings.TrimPrefix(web.path, "/")
	// Only Enterprise Server has GitHub's API below the web address.
	if kind == GitHub && (web.host == "github.com" || strings.HasSuffix(web.host, ".ghe.com")) {
		web.host = strings.TrimPrefix(web.host, "api.")
		return web, "https://api." + web.host + "/"
	}
	return web, strings.TrimSuffix(web.origin()+"/"+web.path, "/") + "/" + suffix + "/"
}
