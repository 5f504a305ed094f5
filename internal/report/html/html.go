// Package html writes the review page: one file, with its data, script and
// styles inside, that needs no server.
//
// The grouping is done here. The script in page/ only draws it, a screenful at a
// time, and puts the report's text into the document as text nodes alone. The
// page's security policy allows no other script and no request.
//
// One diff is in memory at a time. The page's data waits in spools, and only a
// hash and a few numbers stay for each different block of changed lines.
package html

import (
	"embed"
	"encoding/base64"
	"io"
	"io/fs"
	"strings"

	"wvbatch/internal/digest"
	"wvbatch/internal/report"
)

//go:embed page/*.js page/page.css page/page.html
var assets embed.FS

// Write writes the review page of a report that has a summary.
func Write(w io.Writer, r *report.Report) error {
	// The data's hash comes before it in the page, so it cannot go straight to w.
	var data packer
	defer data.close()
	if err := newReview(r).write(&data); err != nil {
		return err
	}
	if err := data.finish(); err != nil {
		return err
	}
	dataHash := digest.New()
	if _, err := io.Copy(dataHash, data.reader()); err != nil {
		return err
	}
	before, after := pageAround(integrity(dataHash.Sum(nil)))
	_, err := io.Copy(w, io.MultiReader(strings.NewReader(before), data.reader(), strings.NewReader(after)))
	return err
}

// pageAround returns the page before its data, and after it.
func pageAround(dataHash string) (before, after string) {
	// The modules become one, in which each can see the others' exports.
	var script strings.Builder
	for _, name := range []string{"state", "text", "diff", "views", "main"} {
		for line := range strings.Lines(asset(name + ".js")) {
			if !strings.HasPrefix(line, "import ") {
				script.WriteString(line)
			}
		}
	}
	style := asset("page.css")
	blanks := strings.NewReplacer(
		"{{script}}", script.String(), "{{scriptHash}}", hash(script.String()),
		"{{style}}", style, "{{styleHash}}", hash(style),
		"{{dataHash}}", dataHash,
	)
	before, after, _ = strings.Cut(asset("page.html"), "{{data}}")
	return blanks.Replace(before), blanks.Replace(after)
}

// asset has the line ends that a browser hashes, whatever the checkout had.
func asset(name string) string {
	text, _ := fs.ReadFile(assets, "page/"+name) // it is embedded
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func hash(text string) string {
	sum := digest.Sum([]byte(text))
	return integrity(sum[:])
}

// integrity spells a SHA-256 as a security policy does.
func integrity(sum []byte) string { return "sha256-" + base64.StdEncoding.EncodeToString(sum) }
