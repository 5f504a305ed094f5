// Package audit finds out whether a change adds a secret.
package audit

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"

	"wvbatch/internal/secret"
	"wvbatch/plan"
)

// Audit is that of one change. It is safe for concurrent use.
type Audit struct {
	mu sync.Mutex
	// added holds the first path of each secret, until the base shows it too.
	added map[*secret.Value]string
}

// New returns nil if the process knows no secret, so that no file need be read.
func New() *Audit {
	if secret.Longest() == 0 {
		return nil
	}
	return &Audit{added: map[*secret.Value]string{}}
}

// File notes a path that the change writes, and returns the writer for its contents,
// which never fails.
func (a *Audit) File(path string) io.Writer {
	s := a.newScanner(func(v *secret.Value) {
		if first, found := a.added[v]; !found || path < first {
			a.added[v] = path
		}
	})
	s.scan([]byte(path))
	return s
}

// FoundAny reports whether a file holds a secret that the base has not shown.
func (a *Audit) FoundAny() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return len(a.added) > 0
}

// Base writes names and contents that were there before a change.
type Base func(io.Writer) error

// Verdict returns a [plan.ErrSecretAdded] if a file holds a secret that no part of
// the base has. It reads the parts in order, and only while that is in doubt.
func (a *Audit) Verdict(parts ...Base) error {
	for _, part := range parts {
		if !a.FoundAny() {
			return nil
		}
		if err := part(a.newScanner(func(v *secret.Value) { delete(a.added, v) })); err != nil {
			return err
		}
	}
	if !a.FoundAny() {
		return nil
	}
	first := slices.MinFunc(slices.Collect(maps.Keys(a.added)), func(x, y *secret.Value) int {
		return cmp.Or(cmp.Compare(a.added[x], a.added[y]), cmp.Compare(x.Origin, y.Origin))
	})
	path := secret.MaskValues(a.added[first])
	message := fmt.Sprintf("the change adds %s to %q; keep it out of that file", first.Origin, path)
	if first.Variable != "" {
		message += ", or, if it is no secret, run wvbatch without that variable"
	}
	return &plan.Error{Code: plan.ErrSecretAdded, Phase: plan.PhasePrepare, Path: path, Message: message}
}

// scanner finds secrets in what is written to it, however that is divided.
type scanner struct {
	audit   *Audit
	found   func(*secret.Value) // is called with the audit locked
	overlap int
	tail    []byte
}

func (a *Audit) newScanner(found func(*secret.Value)) *scanner {
	return &scanner{audit: a, found: found, overlap: secret.Longest() - 1}
}

func (s *scanner) Write(p []byte) (int, error) {
	s.scan(p)
	s.tail = append(s.tail, p[:min(len(p), s.overlap)]...)
	s.scan(s.tail)
	last := s.tail
	if len(p) > s.overlap {
		last = p
	}
	s.tail = append(s.tail[:0], last[max(0, len(last)-s.overlap):]...)
	return len(p), nil
}

func (s *scanner) scan(text []byte) {
	for _, v := range secret.Find(text) {
		s.audit.mu.Lock()
		s.found(v)
		s.audit.mu.Unlock()
	}
}
