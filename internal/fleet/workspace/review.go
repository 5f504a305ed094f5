package workspace

// Where the decisions of a review lie. A command without the migration file, or with another,
// must find those beside it too, or it would publish what they turn down.

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"wvbatch/internal/review/decision"
)

const (
	ownReview = "review.jsonl"
	// reviewLink holds the name of the review beside the migration file that was used last.
	reviewLink = "review-elsewhere"
)

// ErrReviewGone says that there was a review, whose file is no longer there.
var ErrReviewGone = errors.New("is gone")

// Review takes the name of the one beside the migration file, or "" for a command without
// that. With [ErrReviewGone] it returns the store too.
func (w *Workspace) Review(besideFile string) (*decision.Store, error) {
	link := w.own(reviewLink)
	text, err := os.ReadFile(link)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	own := w.own(ownReview)
	linked := string(text)
	switch {
	case besideFile != "" && exists(besideFile):
		return decision.NewStore(besideFile, own), w.ExpectReview(besideFile)
	case linked == "":
		return decision.NewStore(cmp.Or(besideFile, own), own), nil
	case exists(linked): // the migration file may be a copy of that one
		return decision.NewStore(cmp.Or(besideFile, linked), linked, own), nil
	}
	return decision.NewStore(cmp.Or(besideFile, linked), own),
		fmt.Errorf("the review %s %w; restore it, review the changes anew, or delete %s to publish without a review", linked, ErrReviewGone, link)
}

// ExpectReview comes before the first decision is written beside a migration file.
func (w *Workspace) ExpectReview(besideFile string) error {
	if linked, _ := os.ReadFile(w.own(reviewLink)); string(linked) == besideFile {
		return nil
	}
	return decision.Replace(w.own(reviewLink), []byte(besideFile))
}
