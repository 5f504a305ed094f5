// Package page shows a review in a browser: as one file that needs no server, or from a
// server on loopback.
//
// Both have the same script, from script/. It draws a screenful at a time, and puts a
// repository's text into the document as text nodes alone. The page's security policy
// allows no other script, and no request to anyone else.
package page

import (
	"embed"
	"encoding/base64"
	"io/fs"
	"strings"

	"wvbatch/internal/digest"
)

//go:embed script/*.js script/page.css script/page.html
var assets embed.FS

// modules are in the order in which they run.
var modules = []string{
	"text", "paging", "switches", "search", "served", "packed", "source", "decisions", "approval", "controls",
	"diff", "repositories", "groups", "failures", "header", "footer", "lists", "keys", "main",
}

// pageAround returns the page before its data, and after it. It may connect to mayReach.
func pageAround(mayReach string) (before, after string) {
	// The modules become one, in which each can see the others' exports.
	var script strings.Builder
	for _, name := range modules {
		for line := range strings.Lines(asset(name + ".js")) {
			if !strings.HasPrefix(line, "import ") {
				script.WriteString(line)
			}
		}
	}
	style := asset("page.css")
	blanks := strings.NewReplacer(
		"{{script}}", script.String(), "{{scriptHash}}", integrity(script.String()),
		"{{style}}", style, "{{styleHash}}", integrity(style),
		"{{mayReach}}", mayReach,
	)
	before, after, _ = strings.Cut(asset("page.html"), "{{data}}")
	return blanks.Replace(before), blanks.Replace(after)
}

// asset has the line ends that a browser hashes, whatever the checkout had.
func asset(name string) string {
	text, _ := fs.ReadFile(assets, "script/"+name) // it is embedded
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

// integrity spells a SHA-256 as a security policy does.
func integrity(text string) string {
	sum := digest.Sum([]byte(text))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}
