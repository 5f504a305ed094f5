package forge

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"wvbatch/internal/ui/version"
)

// API sends a [Client]'s requests. It adds the token, waits for rate limits, and
// turns every refusal into an [*APIError], so that a client has only to pass errors on.
type API struct {
	// Root ends in a slash.
	Root string
	http *http.Client
}

// Get reads a path below the root into reply.
func (a *API) Get(ctx context.Context, path string, reply any) error {
	return a.Send(ctx, http.MethodGet, path, nil, reply)
}

// Send sends body as JSON. Both body and reply may be nil.
func (a *API) Send(ctx context.Context, method, path string, body, reply any) error {
	_, err := a.send(ctx, method, path, body, reply)
	return err
}

type onlyReadsKey struct{}

// Query posts a body that changes nothing, so it may be repeated and need not wait for its turn.
func (a *API) Query(ctx context.Context, path string, body, reply any) error {
	return a.Send(context.WithValue(ctx, onlyReadsKey{}, true), http.MethodPost, path, body, reply)
}

func onlyReads(req *http.Request) bool {
	return req.Method == http.MethodGet || req.Context().Value(onlyReadsKey{}) != nil
}

type perishableKey struct{}

// perishable marks writes whose reason may not outlast a wait for a rate limit. They
// fail after the wait, as [APIError.IsTooEarly].
func perishable(ctx context.Context) context.Context {
	return context.WithValue(ctx, perishableKey{}, true)
}

func isPerishable(req *http.Request) bool { return req.Context().Value(perishableKey{}) != nil }

func (a *API) send(ctx context.Context, method, path string, body, reply any) (http.Header, error) {
	root, err := url.Parse(a.Root)
	if err != nil {
		return nil, err
	}
	target, err := root.Parse(path)
	if err != nil {
		return nil, err
	}
	var content io.Reader
	if body != nil {
		text, err := json.Marshal(body)
		if err != nil {
			return nil, err
		}
		content = bytes.NewReader(text)
	}
	req, err := http.NewRequestWithContext(ctx, method, target.String(), content)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Accept", "application/json")
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "wvbatch/"+version.Number)
	resp, err := a.http.Do(req)
	if err != nil {
		return nil, errors.Unwrap(err) // without the method and the URL
	}
	defer resp.Body.Close()
	if reply != nil {
		if err := json.NewDecoder(resp.Body).Decode(reply); err != nil {
			return nil, Refusal("%s does not answer like the forge's API; check --forge and --forge-url", a.Root)
		}
	}
	return resp.Header, nil
}

// Pages goes through a list, whose path must have a query.
func Pages[T any](ctx context.Context, a *API, path string) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for page, seen := 1, 0; ; page++ {
			var items []T
			header, err := a.send(ctx, http.MethodGet, fmt.Sprintf("%s&page=%d", path, page), nil, &items)
			if err != nil {
				yield(*new(T), err)
				return
			}
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
			seen += len(items)
			if len(items) == 0 || !hasMore(header, seen) {
				return
			}
		}
	}
}

func hasMore(header http.Header, seen int) bool {
	// Not every list of Gitea's has links.
	if total, err := strconv.Atoi(header.Get("X-Total-Count")); err == nil {
		return seen < total
	}
	return strings.Contains(header.Get("Link"), `rel="next"`)
}

// List returns all the pages of a list.
func List[T any](ctx context.Context, a *API, path string) ([]T, error) {
	var all []T
	for item, err := range Pages[T](ctx, a, path) {
		if err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, nil
}

// EscapePath escapes a path for a URL, and keeps its slashes.
func EscapePath(path string) string { return strings.ReplaceAll(url.PathEscape(path), "%2F", "/") }

// Names returns one text of each item.
func Names[T any](items []T, name func(T) string) []string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = name(item)
	}
	return names
}
