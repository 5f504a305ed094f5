// Package browsertest drives the review page in Chromium, for tests.
package browsertest

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"wvbatch/internal/review/browsertest/chromium"
	"wvbatch/internal/testutil"
)

// Tab is one tab of a browser.
type Tab struct {
	t   testing.TB
	ctx context.Context
	// Downloads is where the browser saves files.
	Downloads string

	mayFail *atomic.Bool
}

// Start runs a browser until the test ends. The test is skipped under -short or
// without chromium, and fails if the page logs an error or breaks its policy.
func Start(t testing.TB) *Tab {
	t.Helper()
	if testing.Short() {
		t.Skip("starts Chromium")
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromium.Allocate(ctx, testutil.Need(t, "chromium"))
	t.Cleanup(cancel)
	tab := newTab(ctx, t, t.TempDir())
	_, err := chromedp.CallBrowser(tab.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: tab.Downloads})
	tab.must(err)
	return tab
}

// In returns the same tab for a subtest.
func (tab *Tab) In(t testing.TB) *Tab {
	same := *tab
	same.t = t
	return &same
}

// Another opens a second tab in the same browser.
func (tab *Tab) Another() *Tab { return newTab(tab.ctx, tab.t, tab.Downloads) }

func newTab(ctx context.Context, t testing.TB, downloads string) *Tab {
	tab := &Tab{t: t, Downloads: downloads, mayFail: new(atomic.Bool)}
	var cancel context.CancelFunc
	tab.ctx, cancel = chromedp.NewContext(ctx)
	tab.Do(chromedp.Navigate("about:blank"))
	messages := chromedp.Console(tab.ctx)
	done := make(chan struct{})
	t.Cleanup(func() { cancel(); <-done })
	go func() {
		defer close(done)
		for message, err := range messages {
			if err == nil && !tab.mayFail.Load() {
				t.Errorf("the page logged %+v", message)
			}
		}
	}()
	return tab
}

// ExpectErrors lets the page log some from now on, as it does for a request that fails.
func (tab *Tab) ExpectErrors() { tab.mayFail.Store(true) }

// OpenFile shows a page from a file, as its reader would.
func (tab *Tab) OpenFile(page []byte) (address string) {
	tab.t.Helper()
	name := filepath.Join(tab.t.TempDir(), "review.html")
	tab.must(os.WriteFile(name, page, 0o600))
	address = (&url.URL{Scheme: "file", Path: filepath.ToSlash(name)}).String()
	tab.Open(address)
	return address
}

// Open returns once the page is drawn.
func (tab *Tab) Open(address string) {
	tab.t.Helper()
	tab.Front()
	tab.Do(chromedp.Navigate(address), chromium.AwaitRest())
}

// Leave closes the page, which would otherwise miss its server.
func (tab *Tab) Leave() { tab.Do(chromedp.Navigate("about:blank")) }

// Front turns to the tab.
func (tab *Tab) Front() {
	tab.t.Helper()
	_, err := chromedp.Call(tab.ctx, page.BringToFront, struct{}{})
	tab.must(err)
}

// Emulate sets the size of the screen, and its colours to light or dark.
func (tab *Tab) Emulate(width, height int64, colors string) {
	tab.t.Helper()
	tab.Do(chromedp.EmulateViewport(width, height))
	_, err := chromedp.Call(tab.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: colors}},
	})
	tab.must(err)
}

// Click presses the first element that a selector matches.
func (tab *Tab) Click(selector string) {
	tab.t.Helper()
	if len(tab.Texts(selector)) == 0 {
		tab.t.Fatalf("the page has no %s", selector)
	}
	Evaluate[bool](tab, "document.querySelector("+strconv.Quote(selector)+").scrollIntoView({block: 'center'}), true")
	tab.Do(chromedp.Click(chromedp.CSS(selector)), chromium.AwaitRest())
}

// Do runs actions.
func (tab *Tab) Do(actions ...chromedp.Action[chromedp.Void]) {
	tab.t.Helper()
	tab.must(chromedp.Do(tab.ctx, actions...))
}

// Type presses keys, one after another. chromedp.KeyEvent would send a key's
// character even if the page has cancelled the key, which no keyboard does.
func (tab *Tab) Type(keys string) {
	tab.t.Helper()
	for _, r := range keys {
		key := kb.Keys[r]
		for _, event := range []input.DispatchKeyEventParams{{Type: "keyDown", Text: key.Text}, {Type: "keyUp"}} {
			event.Key = key.Key
			event.Code = key.Code
			event.WindowsVirtualKeyCode = key.Windows
			_, err := chromedp.Call(tab.ctx, input.DispatchKeyEvent, event)
			tab.must(err)
		}
		if !strings.HasPrefix(keys, "/") {
			tab.Do(chromium.AwaitRest())
		}
	}
	tab.Do(chromium.AwaitRest())
}

// Evaluate returns the value of an expression in the page.
func Evaluate[Value any](tab *Tab, expression string) Value {
	tab.t.Helper()
	value, err := chromedp.Run(tab.ctx, chromedp.Evaluate[Value](expression))
	tab.must(err)
	return value
}

// Texts returns the text of each element that a selector matches.
func (tab *Tab) Texts(selector string) []string {
	tab.t.Helper()
	return Evaluate[[]string](tab, "[...document.querySelectorAll("+strconv.Quote(selector)+")].map(e => e.textContent)")
}

// Shows fails the test unless the elements that a selector matches come to have these texts.
func (tab *Tab) Shows(selector string, want ...string) {
	tab.t.Helper()
	for start := time.Now(); !slices.Equal(tab.Texts(selector), want); time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > 20*time.Second {
			tab.t.Fatalf("%s:\n got %.400q\nwant %.400q\nproblem: %q", selector, tab.Texts(selector), want, tab.Texts("#problem"))
		}
	}
}

// Save presses the key that saves the approval, and returns the file that the page then names.
func (tab *Tab) Save() []byte {
	tab.t.Helper()
	tab.Type("s")
	_, name, _ := strings.Cut(strings.Join(tab.Texts(".command"), ""), "~/Downloads/")
	name, _, _ = strings.Cut(name, " ")
	for ; ; time.Sleep(20 * time.Millisecond) {
		if saved, _ := os.ReadFile(filepath.Join(tab.Downloads, name)); len(saved) > 0 { // it is written under another name
			return saved
		}
		tab.must(tab.ctx.Err())
	}
}

func (tab *Tab) must(err error) {
	tab.t.Helper()
	if err != nil {
		tab.t.Fatal(err)
	}
}
