package forge

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	requestTimeout = 2 * time.Minute
	largestReply   = 64 << 20
	// attempts bounds the tries of a request that fails for no stated reason.
	attempts = 4
	// rateLimitWaits and longestWait bound the patience with a rate limit.
	// GitHub's longest window is an hour, which the waits outlast together.
	rateLimitWaits = 12
	longestWait    = 65 * time.Minute
)

// transport is the one way to a forge's API. It adds the token, waits for rate
// limits, and repeats requests that are safe to repeat.
type transport struct {
	server *server
	config *Config
	origin string

	mu        sync.Mutex
	resume    time.Time // no request starts before it
	nextWrite time.Time
}

func newHTTPClient(srv *server, config *Config) *http.Client {
	return &http.Client{
		Transport: &transport{server: srv, config: config, origin: parseAddress(srv.api).origin()},
		CheckRedirect: func(req *http.Request, via []*http.Request) error {
			// After a 301, net/http turns a write into a read, which would seem to succeed.
			if req.Method != via[0].Method || len(via) >= 10 {
				return &APIError{Status: req.Response.StatusCode, Message: "the repository has moved; use its new address"}
			}
			return nil
		},
	}
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	var body []byte
	if req.Body != nil {
		var err error
		body, err = io.ReadAll(req.Body)
		if err := errors.Join(err, req.Body.Close()); err != nil {
			return nil, err
		}
	}
	if origin := parseAddress(req.URL.String()).origin(); origin != t.origin {
		return nil, &APIError{Status: http.StatusMisdirectedRequest,
			Message: fmt.Sprintf("redirected to %s, which does not get the token; if the forge is there, name it with --forge-url", origin)}
	}
	for failures, waits := 0, 0; ; {
		if err := t.awaitTurn(req); err != nil {
			return nil, err
		}
		resp, reply, err := t.send(req, body)
		if wait, limited := rateLimit(resp, reply, waits); limited {
			wait = max(wait, time.Second<<waits) // as both forges ask of a client that is turned away again
			waits++
			if waits > rateLimitWaits || wait > longestWait {
				return nil, t.stop("the rate limit lasts at least another %s; run the same command again then", wait)
			}
			t.pause(wait)
			continue
		}
		if err == nil && resp.StatusCode < http.StatusBadRequest {
			return resp, nil
		}
		if err == nil {
			err = parseRefusal(resp.StatusCode, reply)
		}
		failures++
		// GitHub may not know a new token everywhere yet, so one refusal proves nothing.
		if HasStatus(err, http.StatusUnauthorized) && failures > 1 {
			return nil, t.stop("the token in %s is wrong or has expired; set a valid one and run the same command again, which goes on from here", t.server.variable)
		}
		mayRepeat := HasStatus(err, http.StatusUnauthorized) || isTransient(err) && onlyReads(req)
		if !mayRepeat || failures == attempts || req.Context().Err() != nil {
			return nil, err
		}
		if err := t.config.backOff(req.Context(), t.server, failures); err != nil {
			return nil, err
		}
	}
}

// stop fails this request and all later ones, with one notice for all.
func (t *transport) stop(format string, args ...any) error {
	stop := &stoppedError{t.server.web.host + ": " + fmt.Sprintf(format, args...)}
	if t.server.stop.CompareAndSwap(nil, stop) {
		t.config.Notice(stop.message)
	}
	return t.server.stopped()
}

func (t *transport) awaitTurn(req *http.Request) error {
	if err := t.server.stopped(); err != nil {
		return err
	}
	const freshFor = 30 * time.Second
	wait := t.reserveTurn(req)
	if err := t.config.sleep(req.Context(), wait); err != nil {
		return err
	}
	if wait > freshFor && isPerishable(req) {
		return &APIError{Message: "the rate limit has held it up", IsTooEarly: true}
	}
	return nil
}

// send reads the whole reply, so that one that breaks off counts as lost.
func (t *transport) send(req *http.Request, body []byte) (*http.Response, []byte, error) {
	ctx, cancel := context.WithTimeout(req.Context(), requestTimeout)
	defer cancel()
	req = req.Clone(ctx)
	req.Body = http.NoBody
	req.ContentLength = int64(len(body))
	if len(body) > 0 {
		req.Body = io.NopCloser(bytes.NewReader(body))
	}
	req.Header.Set("Authorization", "Bearer "+t.server.token)
	resp, err := t.config.Transport.RoundTrip(req)
	if err != nil {
		return nil, nil, err
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(http.MaxBytesReader(nil, resp.Body, largestReply))
	if err != nil {
		return nil, nil, err
	}
	resp.Body = io.NopCloser(bytes.NewReader(reply))
	return resp, reply, nil
}

// reserveTurn returns how long a request must wait.
func (t *transport) reserveTurn(req *http.Request) time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	start := time.Now()
	if t.resume.After(start) {
		start = t.resume
	}
	// Another server has no limits unless its owner sets them, and then it says so.
	if t.server.isCloud(t.server.web.host) && !onlyReads(req) {
		if t.nextWrite.After(start) {
			start = t.nextWrite
		}
		t.nextWrite = start.Add(t.server.CloudWriteGap * time.Duration(max(t.config.Shards, 1)))
	}
	return time.Until(start)
}

// pause holds back every request to the server, with one notice for all.
func (t *transport) pause(wait time.Duration) {
	t.mu.Lock()
	resume := time.Now().Add(wait)
	isNews := resume.Sub(t.resume) > wait/2
	if resume.After(t.resume) {
		t.resume = resume
	}
	t.mu.Unlock()
	if isNews {
		t.config.Notice(fmt.Sprintf("%s: rate limit reached; waiting %s", t.server.web.host, wait))
	}
}

// rateLimit reports whether a request was turned away unprocessed, and for how
// long. Times are compared on the server's clock, since ours may be wrong.
func rateLimit(resp *http.Response, reply []byte, earlierWaits int) (wait time.Duration, limited bool) {
	if resp == nil {
		return 0, false
	}
	header, status := resp.Header, resp.StatusCode
	// GitHub's limit on new pull requests can also come as a failed validation.
	if status == http.StatusUnprocessableEntity && bytes.Contains(reply, []byte("was submitted too quickly")) {
		status = http.StatusTooManyRequests
	}
	// Its GraphQL API reports a limit in the body alone.
	if status == http.StatusOK && isGraphQLLimit(reply) {
		status = http.StatusTooManyRequests
	}
	mayBeLimit := status == http.StatusTooManyRequests || status == http.StatusForbidden || status == http.StatusServiceUnavailable
	if !mayBeLimit {
		return 0, false
	}
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	until := func(then time.Time) time.Duration { return max(then.Sub(now), time.Second).Round(time.Second) }
	if seconds, err := strconv.ParseInt(header.Get("Retry-After"), 10, 32); err == nil {
		return until(now.Add(time.Duration(seconds) * time.Second)), true
	}
	if then, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return until(then), true
	}
	for _, prefix := range []string{"X-RateLimit-", "RateLimit-"} { // GitHub's, GitLab's
		if reset, err := strconv.ParseInt(header.Get(prefix+"Reset"), 10, 64); err == nil && header.Get(prefix+"Remaining") == "0" {
			return until(time.Unix(reset+1, 0)), true
		}
	}
	// GitHub's secondary limits may name no time. It asks for a minute, then longer.
	limited = status == http.StatusTooManyRequests || status == http.StatusForbidden && bytes.Contains(reply, []byte("rate limit"))
	return time.Minute << min(earlierWaits, 4), limited
}

func isGraphQLLimit(reply []byte) bool {
	const errorType = "RATE_LIMIT" // with or without ED
	if !bytes.Contains(reply, []byte(errorType)) {
		return false
	}
	var body struct{ Errors []struct{ Type string } }
	return json.Unmarshal(reply, &body) == nil && len(body.Errors) > 0 && strings.HasPrefix(body.Errors[0].Type, errorType)
}

func (c *Config) backOff(ctx context.Context, srv *server, failures int) error {
	wait := time.Second << (failures - 1)
	c.Notice(fmt.Sprintf("%s: no proper reply; trying again in %s", srv.web.host, wait))
	return c.sleep(ctx, wait)
}

func (c *Config) sleep(ctx context.Context, wait time.Duration) error {
	if wait > 0 {
		select {
		case <-ctx.Done():
		case <-c.After(wait):
		}
	}
	return ctx.Err()
}
