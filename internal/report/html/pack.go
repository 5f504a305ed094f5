package html

import (
	"compress/gzip"
	"encoding/base64"
	"errors"
	"io"

	"wvbatch/internal/input/spool"
)

// largestPlainData keeps a small page readable by other tools. A large one is
// packed, which makes it fit in a mail, and a browser inflates data much faster
// than it reads the same amount as part of a document.
const largestPlainData = 1 << 20

// packer stores the page's data: as it is, or as gzip in base64 once it is large.
type packer struct {
	stored spool.Buffer
	plain  []byte // waits until it is known to be all, or too much

	zipper  *gzip.Writer // writes to encoder
	encoder io.WriteCloser
}

func (p *packer) Write(data []byte) (int, error) {
	if p.zipper != nil {
		return p.zipper.Write(data)
	}
	p.plain = append(p.plain, data...)
	if len(p.plain) <= largestPlainData {
		return len(data), nil
	}
	p.encoder = base64.NewEncoder(base64.StdEncoding, &p.stored)
	p.zipper = gzip.NewWriter(p.encoder)
	_, err := p.zipper.Write(p.plain)
	p.plain = nil
	return len(data), err
}

// finish comes after the last Write, and before reader.
func (p *packer) finish() error {
	if p.zipper != nil {
		return errors.Join(p.zipper.Close(), p.encoder.Close())
	}
	_, err := p.stored.Write(p.plain)
	return err
}

func (p *packer) reader() io.Reader { return p.stored.Section(0, p.stored.Size()) }

func (p *packer) close() { p.stored.Close() }
