package page

// Keeping out other users of the machine, and other pages in the browser.

import (
	"crypto/rand"
	"crypto/subtle"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
)

// guard passes on the requests that start with the key, without that.
type guard struct {
	host, key string
	// ticket leads to the key once. A browser is started with it, since other users can read a command's arguments.
	ticket       string
	isTicketUsed atomic.Bool
	next         http.Handler
}

func newGuard(host string, next http.Handler) *guard {
	return &guard{host: host, key: rand.Text(), ticket: rand.Text(), next: next}
}

func (g *guard) origin() string { return "http://" + g.host }

func (g *guard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Cache-Control", "no-store")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Content-Security-Policy", "frame-ancestors 'none'")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Referrer-Policy", "same-origin")

	isForeign := !slices.Contains([]string{"", g.origin()}, r.Header.Get("Origin")) ||
		!slices.Contains([]string{"", "none", "same-origin"}, r.Header.Get("Sec-Fetch-Site"))
	first, _, hasSlash := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	switch {
	case r.Host != g.host || isForeign:
		refuse(w)
	case isSecret(first, g.key) && hasSlash:
		http.StripPrefix("/"+g.key, g.next).ServeHTTP(w, r)
	case isSecret(first, g.key), isSecret(first, g.ticket) && !g.isTicketUsed.Swap(true):
		http.Redirect(w, r, "/"+g.key+"/", http.StatusSeeOther)
	default:
		refuse(w)
	}
}

func isSecret(given, secret string) bool {
	return subtle.ConstantTimeCompare([]byte(given), []byte(secret)) == 1
}

func refuse(w http.ResponseWriter) {
	http.Error(w, "Paste the whole address that wvbatch review has printed into the browser's address bar.", http.StatusForbidden)
}
