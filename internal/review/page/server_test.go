package page

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"wvbatch/internal/report"
	"wvbatch/internal/report/reporttest"
	"wvbatch/internal/review"
	"wvbatch/internal/review/decision"
	"wvbatch/internal/review/reviewtest"
)

func TestOnlyThePageItselfIsServed(t *testing.T) {
	name := filepath.Join(t.TempDir(), "review.jsonl")
	server, _ := serve(t, decision.NewStore(name), runOf([]*report.Result{applied("api", common("api"))}))
	origin, home := server.guard.origin(), server.Address()
	const turnDown = `[{"decision":"turned_down","repository":"r","digest":"d"}]`
	for _, c := range []struct {
		want                           int
		method, address, header, value string
	}{
		{200, "GET", home, "Sec-Fetch-Site", "none"},
		{200, "GET", strings.TrimSuffix(home, "/"), "Accept", "*/*"},
		{200, "POST", home + "views", "Origin", origin},
		{200, "GET", home + "views/1/file/0/0", "Accept", "*/*"},
		{404, "GET", home + "views/1/file/0/1", "Accept", "*/*"},
		{404, "GET", home + "views/1/file/-1/0", "Accept", "*/*"},
		{409, "GET", home + "views/2/file/0/0", "Accept", "*/*"},
		{200, "GET", server.AddressForOnce(), "Accept", "*/*"},
		{403, "GET", server.AddressForOnce(), "Accept", "*/*"},
		{403, "GET", origin + "/", "Accept", "*/*"},
		{403, "GET", origin + "/views/1/file/0/0", "Accept", "*/*"},
		{403, "GET", home[:len(home)-2] + "/", "Accept", "*/*"},
		{403, "GET", home, "Host", "rebound.example" + origin[strings.LastIndex(origin, ":"):]},
		{403, "GET", home, "Sec-Fetch-Site", "cross-site"},
		{403, "POST", home + "views/1/decisions", "Sec-Fetch-Site", "same-site"},
		{403, "POST", home + "views/1/decisions", "Origin", "http://127.0.0.1:1"},
		{403, "POST", home + "views/1/decisions", "Origin", "null"},
	} {
		request := must(http.NewRequest(c.method, c.address, strings.NewReader(turnDown)))
		request.Header.Set(c.header, c.value)
		if c.header == "Host" {
			request.Host = c.value
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		if response.StatusCode != c.want {
			t.Errorf("%+v gets %s", c, response.Status)
		}
	}
	if _, err := os.Stat(name); err == nil {
		t.Error("a request that was refused has made a decision")
	}
}

// heapWatcher measures the heap at each write.
type heapWatcher struct{ most int64 }

func (h *heapWatcher) Write(p []byte) (int, error) {
	if bytes.Contains(p, []byte(`class="pack"`)) {
		h.most = max(h.most, reporttest.RetainedHeap())
	}
	return len(p), nil
}

func TestTheDiffsDoNotStayInMemory(t *testing.T) {
	var stored bytes.Buffer
	printer := report.NewJSON(&stored)
	for i := range 128 {
		root := fmt.Sprint("r", i)
		must(0, printer.Result(applied(root, edit(root+"/long", "a\n", "a\n"+strings.Repeat(root+" ", 256<<10/len(root+" "))+"\n"))))
	}
	results := must(report.Read(&stored))[0].Results
	stored = bytes.Buffer{}
	before := reporttest.RetainedHeap()
	var watcher heapWatcher
	must(0, Write(&watcher, review.OfReport(reviewtest.Report(results...)), nil))
	if grown := watcher.most - before; watcher.most == 0 || grown > 8<<20 {
		t.Errorf("32 MiB of diffs left %d bytes in memory", grown)
	}
}
