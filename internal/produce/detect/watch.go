package detect

// The baseline of a checkout that wvbatch has written itself, and so need not read.

import (
	"context"
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"maps"

	"wvbatch/internal/git"
	"wvbatch/internal/produce"
	"wvbatch/internal/text/gitbinary"
)

// Witness has written a checkout. It may always answer that it is not sure.
type Witness interface {
	// Verbatim returns the modes of regular files that hold just what git's index names.
	Verbatim(ctx context.Context) (map[string]fs.FileMode, error)
	// Survey is called after the commands. hasNothingNew says that they have left .git
	// alone, and that no path is there which the checkout was written without.
	Survey() (isUntouched func(name string) bool, hasNothingNew bool)
}

// Watch takes the baseline of a checkout in which the commands will run.
func Watch(ctx context.Context, tree *produce.Tree, runner git.Runner, originals Originals, witness Witness) (*Baseline, error) {
	listing, err := list(ctx, tree, ".", runner)
	if err != nil {
		return nil, err
	}
	if err := listing.findLFSPointers(ctx); err != nil {
		return nil, err
	}
	b := &Baseline{
		Top: tree.Dir(), Root: ".", Options: tree.Options(), Git: runner, Telltales: []string{tree.Dir()},
		Listing: listing, Signatures: make([]Signature, len(listing.Files)), Modes: make([]fs.FileMode, len(listing.Files)), Originals: originals,
		reserved: map[string]Signature{}, witness: witness,
	}
	for _, name := range listing.reserved {
		b.reserved[name] = b.reservedSignature(name)
	}
	b.verbatim, err = witness.Verbatim(ctx)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(b.verbatim, func(name string, _ fs.FileMode) bool { return len(listing.index[name].object) != 2*sha1.Size })
	return b, produce.Each(ctx, len(listing.Files), func(i int) (err error) {
		name := listing.Files[i]
		if mode, isVerbatim := b.verbatim[name]; isVerbatim {
			b.Signatures[i] = signObject(mode, listing.index[name].object)
			b.Modes[i] = mode
			return nil
		}
		b.Signatures[i], b.Modes[i], err = signatureAt(tree, name)
		if err != nil {
			return fmt.Errorf("cannot read %q: %w", name, err)
		}
		return nil
	})
}

func signObject(mode fs.FileMode, object string) Signature {
	signer := NewSigner(mode)
	signer.WriteString(object)
	return signer.Signature()
}

// signatureNow is of the same kind as the file's signature in the baseline.
func (b *Baseline) signatureNow(tree *produce.Tree, name string) (Signature, error) {
	if _, isVerbatim := b.verbatim[name]; !isVerbatim {
		signature, _, err := signatureAt(tree, name)
		return signature, err
	}
	var mode fs.FileMode
	object := sha1.New()
	err := tree.Copy(name, func(info fs.FileInfo) (io.Writer, error) {
		mode = info.Mode()
		gitbinary.StartName(object, info.Size())
		return object, nil
	})
	if IsAbsent(err) {
		return 0, nil
	}
	return signObject(mode, hex.EncodeToString(object.Sum(nil))), err
}
