package forgetest

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

type interceptor func(w http.ResponseWriter, r *http.Request, next http.Handler)

// front is the address of a forge, where tests may step in.
type front struct {
	url string

	mu           sync.Mutex
	interceptors []*interceptor
}

// openFront serves forge until the test ends.
func openFront(t testing.TB, forge http.Handler) *front {
	f := &front{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.wrap(forge).ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	f.url = server.URL
	return f
}

// URL implements [Forge].
func (f *front) URL() string { return f.url }

// Intercept implements [Forge]. The latest handler is the first to get a request.
func (f *front) Intercept(t testing.TB, handle func(w http.ResponseWriter, r *http.Request, next http.Handler)) {
	added := interceptor(handle)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.interceptors = append(f.interceptors, &added)
	t.Cleanup(func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.interceptors = slices.DeleteFunc(f.interceptors, func(other *interceptor) bool { return other == &added })
	})
}

func (f *front) wrap(handler http.Handler) http.Handler {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, handle := range f.interceptors {
		next := handler
		handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*handle)(w, r, next) })
	}
	return handler
}
