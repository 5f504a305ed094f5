// Package plan is the vocabulary of wvbatch: the types of a Weavatrix refactor
// plan, the limits on one, and the one error type with its codes.
//
// # Plans
//
// A [Plan] lists operations on the files below one directory, its root. They
// happen at once: each reads the tree as it was before the plan, so renames may
// form chains and cycles. A file that is read is guarded by its SHA-256.
//
// The types here hold any values. Package validate decides whether they make a
// plan that may run.
//
// # Formats
//
// A plan is written in Weavatrix's format, which holds changes to UTF-8 text
// under portable names. With [Plan.Extended] it is written in wvbatch's own,
// which holds any change that git can record to a file or a symbolic link.
//
// # Positions
//
// Lines count from 1 and end only at LF. Characters count UTF-16 code units
// from 0. The end of a range is exclusive, and nothing is clamped.
package plan

import (
	"encoding/hex"
	"encoding/json"

	"wvbatch/internal/digest"
	"wvbatch/internal/planformat/claim"
)

// The names of the formats.
const (
	Schema               = "weavatrix.refactor-plan.v1"
	LegacySchema         = "weavatrix.edit-plan.v1"
	FingerprintAlgorithm = "weavatrix.refactor-plan.jcs-sha256.v1"

	ExtendedSchema               = "wvbatch.plan.v1"
	ExtendedFingerprintAlgorithm = "wvbatch.plan.jcs-sha256.v1"
)

// Plan is a refactor plan. An empty string, nil pointer or nil slice leaves an
// optional member out; an empty slice that is not nil is written as [].
type Plan struct {
	// Operation labels the migration, such as "rename_symbol".
	Operation  string
	Operations []Operation
	// Extended selects [ExtendedSchema]. Set it to [Plan.NeedsExtended], so that
	// other programs can read every plan that does not need it.
	Extended bool

	Completeness        Completeness
	CreatedAt           string // RFC 3339; not part of the fingerprint
	GraphRevision       *Revision
	CompletenessProof   *Proof
	UncertainReferences []Uncertainty
	NotModified         []Omission
	Warnings            []string
	FollowUp            string
	SyntaxCheck         string

	Extensions Extensions
}

// Extensions are the members that the format does not define. They are kept
// and fingerprinted, and never change what a plan does.
type Extensions map[string]json.RawMessage

// Kind names a kind of operation.
type Kind string

// The kinds of operation.
const (
	KindModify Kind = "modify"
	KindCreate Kind = "create"
	KindDelete Kind = "delete"
	KindRename Kind = "rename"
)

// Kinds lists the kinds of operation.
func Kinds() []Kind { return []Kind{KindModify, KindCreate, KindDelete, KindRename} }

// Operation is a [Modify], [Create], [Delete] or [Rename].
type Operation interface {
	Kind() Kind
	encode(*encoder)
	// paths returns what the operation reads and writes.
	paths() claim.Operation
	// portable reports whether Weavatrix's format has members for all that is set.
	portable() bool
}

// Modify changes a file in place.
type Modify struct {
	Path       string
	SHA256     string // see [Hash]
	Edits      []Edit
	Extensions Extensions

	// The rest needs [Plan.Extended]. At most one of Edits, ByteEdits and
	// Contents may be set, and with Executable none need be.
	ByteEdits  []ByteEdit
	Contents   *string // all of the new contents, which may be any bytes
	Executable *bool   // what the file becomes; it must be the opposite before
	// Symlink says that the entry is a symbolic link. Its contents are its target,
	// and only Contents can change them.
	Symlink bool
}

// Create adds a file where there is none.
type Create struct {
	Path       string
	Contents   string // needs [Plan.Extended] unless it is UTF-8
	Executable bool
	Extensions Extensions

	Symlink bool // make a link to Contents; needs [Plan.Extended]
}

// Delete removes a file.
type Delete struct {
	Path       string
	SHA256     string
	Extensions Extensions

	Symlink bool // as in [Modify]
}

// Rename moves a file, and may change it on the way.
type Rename struct {
	From, To   string
	SHA256     string // of the file at From
	Edits      []Edit // positions refer to the file at From
	Extensions Extensions

	// The rest is as in [Modify].
	ByteEdits  []ByteEdit
	Contents   *string
	Executable *bool
	Symlink    bool
}

// Kind returns [KindModify].
func (Modify) Kind() Kind { return KindModify }

// Kind returns [KindCreate].
func (Create) Kind() Kind { return KindCreate }

// Kind returns [KindDelete].
func (Delete) Kind() Kind { return KindDelete }

// Kind returns [KindRename].
func (Rename) Kind() Kind { return KindRename }

// Edit replaces the text of a range, which must equal Before, with After.
type Edit struct {
	StartLine, StartChar uint32
	EndLine, EndChar     uint32
	Before, After        string
	Provenance           Provenance
	Extensions           Extensions
}

// ByteEdit replaces the bytes at an offset, which must equal Before, with After.
// It is for files that are not UTF-8.
type ByteEdit struct {
	Offset        int64
	Before, After string
	Extensions    Extensions
}

// Provenance says how the range of an edit was found.
type Provenance string

// The provenances that may be applied.
const (
	ExactLSP     Provenance = "EXACT_LSP"     // by a language server
	Resolved     Provenance = "RESOLVED"      // by resolving names
	Extracted    Provenance = "EXTRACTED"     // from a syntax tree
	LexicalExact Provenance = "LEXICAL_EXACT" // by matching text
)

// Hash returns the SHA-256 of a file's contents as a plan spells it.
func Hash(contents []byte) string {
	sum := digest.Sum(contents)
	return hex.EncodeToString(sum[:])
}
