package page

// The single file, which has every piece of data that the server would give.

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"io"

	"wvbatch/internal/report"
	"wvbatch/internal/review"
	"wvbatch/internal/review/decision"
)

// contents is the last piece, from which the script finds the others.
type contents struct {
	Overview *review.Overview `json:"overview"`
	Standing review.Standing  `json:"standing"`
	PackOf   map[string]int   `json:"packOf"`
	// ID keeps the decisions about different runs apart in a browser's storage.
	ID string `json:"id"`

	ReportSchema string         `json:"reportSchema"`
	ReviewSchema string         `json:"reviewSchema"`
	Command      string         `json:"command"`
	Saved        []review.Saved `json:"saved"`
}

// Write writes the page as one file. It starts from the earlier decisions, unless they are nil.
func Write(w io.Writer, run *review.Run, earlier *decision.Set) error {
	before, after := pageAround("'none'")
	out := bufio.NewWriter(w)
	_, _ = out.WriteString(before) // Flush returns the first error
	packs := packer{out: out, packOf: map[string]int{}}
	if err := run.DiffPieces(packs.add); err != nil {
		return err
	}
	catalog := review.NewCatalog(run)
	view := catalog.View(earlier)
	for name, piece := range view.GroupPieces() {
		packs.add(name, piece)
	}
	packs.end()
	packs.add("contents", contents{
		Overview: view.Overview(), Standing: catalog.Locate(earlier), PackOf: packs.packOf, ID: catalog.ID(),
		ReportSchema: report.Schema, ReviewSchema: decision.Schema, Command: run.Command, Saved: catalog.Saved(),
	})
	packs.end()
	if packs.err != nil {
		return packs.err
	}
	_, _ = out.WriteString(after)
	return out.Flush()
}

// A pack is a JSON object of pieces, which the script reads only when it needs one of them.
// A full one is gzip in base64, which makes a large page fit in a mail. A small page
// stays readable by other tools.
const packSize = 1 << 20

type packer struct {
	out     *bufio.Writer
	pending bytes.Buffer
	count   int
	packOf  map[string]int
	err     error
}

func (p *packer) add(name string, piece any) {
	if p.err != nil {
		return
	}
	// This escapes "<", so that no text can end the page's element.
	member, err := json.Marshal(map[string]any{name: piece})
	if err != nil {
		p.err = err
		return
	}
	if p.pending.Len() > 0 {
		member[0] = ','
	}
	p.pending.Write(member[:len(member)-1])
	p.packOf[name] = p.count
	if p.pending.Len() >= packSize {
		p.end()
	}
}

func (p *packer) end() {
	if p.pending.Len() == 0 || p.err != nil {
		return
	}
	p.pending.WriteByte('}')
	_, _ = p.out.WriteString(`<script class="pack" type="text/plain">`)
	if p.pending.Len() < packSize {
		_, p.err = p.pending.WriteTo(p.out)
	} else {
		encoder := base64.NewEncoder(base64.StdEncoding, p.out)
		zipper := gzip.NewWriter(encoder)
		_, err := p.pending.WriteTo(zipper)
		p.err = cmp.Or(err, zipper.Close(), encoder.Close())
	}
	_, _ = p.out.WriteString("</script>\n")
	p.count++
}
