// Package chromium starts the browser for the tests and the benchmark of the review page.
package chromium

import (
	"context"
	"os"
	"slices"

	"github.com/chromedp/chromedp"
)

// Allocate returns a context in which chromedp starts that program. It reaches nothing but loopback.
func Allocate(ctx context.Context, program string) (context.Context, context.CancelFunc) {
	return chromedp.NewExecAllocator(ctx, slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.WindowSize(1200, 800),
		chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-sync", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // it does not start as root otherwise
	})...)
}

// AwaitRest waits until the page has drawn all that it was asked for.
func AwaitRest() chromedp.Action[chromedp.Void] {
	return chromedp.WaitReady(chromedp.CSS(`body[aria-busy="false"]`))
}
