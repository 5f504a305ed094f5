package html

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"wvbatch/internal/report"
	"wvbatch/internal/report/reporttest"
)

// pageData is what the page's script gets.
type pageData struct {
	review
	Repos []struct {
		repository
		Files []file
	}
	Blocks []block
	Groups []struct {
		Swaps    []swap
		Variants []variant
		spread
	}
}

var dataElement = regexp.MustCompile(`<script id="data" type="text/plain" data-hash="([^"]*)">`)

func dataOf(t *testing.T, results ...*report.Result) *pageData {
	t.Helper()
	html := string(page(t, results...))
	at := dataElement.FindStringSubmatchIndex(html)
	text, _, _ := strings.Cut(html[at[1]:], "</script>")
	reporttest.Expect(t, html[at[2]:at[3]], hash(text))
	var in io.Reader = strings.NewReader(text)
	if text[0] != '{' {
		unzipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, in))
		if err != nil {
			t.Fatal(err)
		}
		in = unzipped
	}
	data := &pageData{}
	if err := json.NewDecoder(in).Decode(data); err != nil {
		t.Fatal(err)
	}
	return data
}

// largeResults have 256 KiB of diff each, all different, as Read returns them.
func largeResults(t *testing.T, count int) []*report.Result {
	var stored bytes.Buffer
	printer := report.NewJSON(&stored)
	for i := range count {
		root := fmt.Sprint("r", i)
		long := strings.Repeat(root+" ", 256<<10/len(root+" ")) + "\n"
		result := applied(root, edit(root+"/long", "a\n", "a\n"+long)+edit(root+"/short", "old\n", "new\n"))
		result.Index = i
		if err := printer.Result(result); err != nil {
			t.Fatal(err)
		}
	}
	reports, err := report.Read(&stored)
	if err != nil {
		t.Fatal(err)
	}
	return reports[0].Results
}

func TestALargePageHasEveryChange(t *testing.T) {
	const count = 48
	data := dataOf(t, largeResults(t, count)...)
	if len(data.Repos) != count || len(data.Groups) != count+1 {
		t.Fatalf("%d repositories and %d groups", len(data.Repos), len(data.Groups))
	}
	for i, g := range data.Groups[:count] {
		added := data.Blocks[g.Variants[0].Block].Added[0]
		if !strings.HasPrefix(added, data.Repos[i].Name+" ") || len(added) < 255<<10 {
			t.Errorf("group %d adds %.20q, %d bytes", i, added, len(added))
		}
	}
	common := data.Groups[count]
	reporttest.Expect(t, fmt.Sprint(common.Swaps, common.Places), "[[old new ]] 48")
}

// heapWatcher measures the heap when the blocks begin, by when every diff was read.
type heapWatcher struct{ retained int64 }

func (h *heapWatcher) Write(p []byte) (int, error) {
	if string(p) == `],"blocks":[` {
		h.retained = reporttest.RetainedHeap()
	}
	return len(p), nil
}

func TestTheDiffsDoNotStayInMemory(t *testing.T) {
	v := newReview(reportOf(largeResults(t, 128)...))
	before := reporttest.RetainedHeap()
	var watcher heapWatcher
	if err := v.write(&watcher); err != nil || watcher.retained == 0 {
		t.Fatal("not measured:", err)
	}
	if grown := watcher.retained - before; grown > 6<<20 {
		t.Errorf("32 MiB of diffs left %d bytes in memory", grown)
	}
}

func TestNoPageWithoutRoomForItsData(t *testing.T) {
	large := reportOf(largeResults(t, 16)...)
	reporttest.SetTempDir(t, filepath.Join(t.TempDir(), "missing"))
	var out bytes.Buffer
	err := Write(&out, large)
	if err == nil || !strings.Contains(err.Error(), "TMPDIR") || out.Len() > 0 {
		t.Errorf("wrote %d bytes, and returned %v", out.Len(), err)
	}
	page(t, applied("small", edit("small/x", "1\n", "2\n")))
}

func TestARootsResultsMayLieApart(t *testing.T) {
	change := func(root string) *report.Result { return applied(root, edit(root+"/x", "old\n", "new\n")) }
	data := dataOf(t, change("a"), change("b"), change("a"), applied("a", edit("a/y", "1\n", "2\n")))
	equal(t, outline(data), `[["1" "2" ""]]: 1 places, 1 variants, in [0]`, `[["old" "new" ""]]: 3 places, 1 variants, in [0 1]`)
	reporttest.Expect(t, fmt.Sprint(data.Groups[0].Variants[0].First, data.Repos[0].Added), "[0 2 0 0] 3")
}
