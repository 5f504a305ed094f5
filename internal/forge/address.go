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
	if parsed.IsHTTP() {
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

// publicAddress returns the web address of a public forge.
func (d *Descriptor) publicAddress(a address) (web address, isPublic bool) {
	host, isPublic := d.PublicHosts[a.host]
	return address{scheme: "https", host: host}, isPublic && a.port == ""
}

func (d *Descriptor) isCloud(host string) bool { return d.IsCloud != nil && d.IsCloud(host) }

// splitRepo divides the path into what leads to the forge and "owner/name".
// Where groups nest, only the forge's own address can tell the two apart.
func (a address) splitRepo(nestsGroups bool) (prefix, repo string) {
	parts := strings.Split(a.path, "/")
	mayBeAllGroups := nestsGroups && a.host != ""
	if len(parts) <= 2 || mayBeAllGroups {
		return "", a.path
	}
	return strings.Join(parts[:len(parts)-2], "/"), strings.Join(parts[len(parts)-2:], "/")
}

// webAndAPIAddress returns the web address and the API's root for a URL that is either.
func (d *Descriptor) webAndAPIAddress(given address) (web address, api string) {
	web = given
	if public, isPublic := d.publicAddress(given); isPublic {
		web = public
	}
	web.path = strings.Trim(strings.TrimSuffix("/"+web.path, "/"+d.APIPath), "/")
	if d.isCloud(web.host) {
		web.host = strings.TrimPrefix(web.host, "api.")
		return web, "https://api." + web.host + "/"
	}
	return web, strings.TrimSuffix(web.origin()+"/"+web.path, "/") + "/" + d.APIPath + "/"
}
