package forge

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"
)

type reply struct {
	status int
	header string // "Name: value" for each, between bars
	body   string
}

// script answers with its replies and then with success. It makes no connection.
type script struct {
	replies  []reply
	requests []string
	waits    []time.Duration
	notices  []string
	shards   int
}

const serverTime = "Date: Thu, 01 Jan 2015 00:00:00 GMT|" // 1420070400

func (s *script) RoundTrip(req *http.Request) (*http.Response, error) {
	body, _ := io.ReadAll(req.Body)
	s.requests = append(s.requests, strings.TrimSpace(req.URL.String()+" "+req.Header.Get("Authorization")+" "+string(body)))
	next := reply{status: http.StatusOK}
	if len(s.replies) > 0 {
		next, s.replies = s.replies[0], s.replies[1:]
	}
	w := httptest.NewRecorder()
	for field := range strings.SplitSeq(next.header, "|") {
		name, value, _ := strings.Cut(field, ": ")
		w.Header().Set(name, value)
	}
	w.WriteHeader(next.status)
	_, _ = w.WriteString(next.body)
	return w.Result(), nil
}

func (s *script) client(api string) *http.Client {
	d := &Descriptor{IsCloud: func(host string) bool { return host == "api.git.test" }, CloudWriteGap: time.Second}
	srv := &server{Descriptor: d, api: api, web: parseAddress(api), variable: "TOKEN", token: "secret"}
	return newHTTPClient(srv, &Config{Transport: s, Shards: s.shards, Notice: func(m string) { s.notices = append(s.notices, m) },
		After: func(d time.Duration) <-chan time.Time { s.waits = append(s.waits, d); return time.After(0) }})
}

func (s *script) send(ctx context.Context, method string) error {
	const api = "https://git.test/api/v3/"
	req, _ := http.NewRequestWithContext(ctx, method, api+"x", strings.NewReader("body"))
	resp, err := s.client(api).Do(req)
	if err == nil {
		resp.Body.Close()
	}
	return err
}

func TestRateLimitsAreWaitedFor(t *testing.T) {
	for want, limit := range map[string]reply{
		"1m7s":  {429, "Retry-After: 67", ""},
		"2m0s":  {503, serverTime + "Retry-After: Thu, 01 Jan 2015 00:02:00 GMT", ""},
		"10m1s": {403, serverTime + "X-RateLimit-Remaining: 0|X-RateLimit-Reset: 1420071000", ""},
		"5m1s":  {429, serverTime + "RateLimit-Remaining: 0|RateLimit-Reset: 1420070700", "Retry later"},
		"3m1s":  {200, serverTime + "X-RateLimit-Remaining: 0|X-RateLimit-Reset: 1420070580", `{"errors":[{"type":"RATE_LIMITED"}]}`},
		"1m0s":  {403, "X-RateLimit-Remaining: 9|X-RateLimit-Reset: 1", `{"message":"You have exceeded a secondary rate limit"}`},
	} {
		s := &script{replies: []reply{limit}}
		err := s.send(t.Context(), http.MethodPost)
		longest, _ := time.ParseDuration(want)
		if err != nil || !slices.Equal(s.notices, []string{"git.test: rate limit reached; waiting " + want}) ||
			len(s.waits) != 1 || s.waits[0] > longest || s.waits[0] < longest/2 ||
			len(s.requests) != 2 || s.requests[1] != "https://git.test/api/v3/x Bearer secret body" {
			t.Errorf("%s: %v, %+v", want, err, s)
		}
	}
}

func TestWhatIsTriedAgain(t *testing.T) {
	for _, c := range []struct {
		method   string
		reply    reply
		requests int
		message  string
	}{
		{"GET", reply{502, "", "<html>"}, attempts, "Bad Gateway"},
		{"POST", reply{502, "", "<html>"}, 1, "Bad Gateway"},
		{"GET", reply{403, "", `{"message":"Forbidden","error_description":"scope"}`}, 1, "Forbidden: scope"},
		{"POST", reply{422, "", `{"message":"Failed","errors":[{"message":"no commits"},{"field":"base","code":"invalid"}]}`}, 1, "Failed: no commits, code invalid, field base"},
		{"POST", reply{400, "", `{"message":{"title":["is empty"]}}`}, 1, "title is empty"},
		{"POST", reply{422, "", `{"errors":[{"message":"was submitted too quickly"}]}`}, rateLimitWaits + 1, "run the same command again then"},
		{"GET", reply{429, "Retry-After: 86400", ""}, 1, "another 24h0m0s; run the same command again then"},
		{"POST", reply{401, "", ""}, 2, "run the same command again, which goes on from here"},
		{"POST", reply{301, "Location: /api/v3/y", ""}, 1, "use its new address"},
		{"GET", reply{307, "Location: https://sub.git.test/x", ""}, 1, "name it with --forge-url"},
		{"GET", reply{307, "Location: http://git.test/x", ""}, 1, "name it with --forge-url"},
		{"GET", reply{307, "Location: https://git.test:444/x", ""}, 1, "name it with --forge-url"},
	} {
		s := &script{replies: slices.Repeat([]reply{c.reply}, 20)}
		if err := s.send(t.Context(), c.method); err == nil || !strings.HasSuffix(err.Error(), c.message) || len(s.requests) != c.requests {
			t.Errorf("%v: %v after %d requests", c, err, len(s.requests))
		}
	}
}

func TestARedirectOnTheForgeKeepsTheToken(t *testing.T) {
	s := &script{replies: []reply{{301, "Location: /api/v3/y", ""}}}
	if err := s.send(t.Context(), http.MethodGet); err != nil || s.requests[1] != "https://git.test/api/v3/y Bearer secret" {
		t.Errorf("%v, %q", err, s.requests)
	}
}

func TestWritesToACloudAreSpacedOut(t *testing.T) {
	for _, c := range []struct {
		root     string
		shards   int
		isQuery  bool
		lastWait time.Duration
	}{
		{"https://api.git.test/", 0, false, time.Hour},
		{"https://api.git.test/", 4, false, 4 * time.Hour},
		{"https://api.git.test/", 0, true, 0},
		{"https://git.test/api/v3/", 0, false, 0},
	} {
		s := &script{shards: c.shards}
		api := &API{Root: c.root, http: s.client(c.root)}
		for range 3601 {
			var err error
			if c.isQuery {
				err = api.Query(t.Context(), "x", nil, nil)
			} else {
				err = api.Send(t.Context(), http.MethodPost, "x", nil, nil)
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		if got := slices.Max(append(s.waits, 0)).Round(10 * time.Minute); got != c.lastWait {
			t.Errorf("%+v: the last write waits %s", c, got)
		}
	}
}

func TestAMergeIsNotSentAfterALongWait(t *testing.T) {
	s := &script{replies: []reply{{429, "Retry-After: 600", ""}}}
	if err := s.send(perishable(t.Context()), http.MethodPut); !isTransient(err) || len(s.requests) != 1 {
		t.Errorf("%v after %q", err, s.requests)
	}
}

func TestAWaitCanBeInterrupted(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	config := &Config{After: func(time.Duration) <-chan time.Time { cancel(); return nil }}
	if err := config.sleep(ctx, time.Hour); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
