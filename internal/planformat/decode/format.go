package decode

import (
	"wvbatch/internal/fs/portable"
	"wvbatch/internal/planformat/claim"
	"wvbatch/plan"
)

// format is all that differs between the formats of a plan.
type format struct {
	schema    string
	canonical string // the schema that the canonical form names
	algorithm string
	list      string // the member that holds the operations
	forms     *[4]form
	checkPath func(string) error
	rules     claim.Rules
}

var (
	refactorFormat = format{plan.Schema, plan.Schema, plan.FingerprintAlgorithm, "operations", &portableForms, portable.Check, claim.Portable}
	legacyFormat   = format{plan.LegacySchema, plan.Schema, plan.FingerprintAlgorithm, "files", &portableForms, portable.Check, claim.Portable}
	extendedFormat = format{plan.ExtendedSchema, plan.ExtendedSchema, plan.ExtendedFingerprintAlgorithm, "operations", &extendedForms, portable.CheckExtended, claim.Extended}

	formats = [...]*format{&refactorFormat, &legacyFormat, &extendedFormat}
)

func (f *format) legacy() bool { return f == &legacyFormat }

// role is the meaning of a member of an operation's value.
type role uint8

// The strings come first.
const (
	source role = iota
	target
	sourceHash
	contents
	contentsBase64
	textCount

	edits role = iota
	byteEdits
	permissions
	symlink
)

// form lists the members that one kind of value has, in canonical order.
type form struct {
	kind    plan.Kind
	members []knownMember
}

type knownMember struct {
	name     string
	role     role
	required bool
}

// The indexes of the forms.
const (
	modifyForm = iota
	createForm
	deleteForm
	renameForm
)

const required, optional = true, false

var portableForms = [4]form{
	modifyForm: {plan.KindModify, []knownMember{{"edits", edits, required}, {"path", source, required}, {"sha256", sourceHash, required}}},
	createForm: {plan.KindCreate, []knownMember{{"contents", contents, required}, {"path", target, required}, {"permissions", permissions, optional}}},
	deleteForm: {plan.KindDelete, []knownMember{{"expectedSha256", sourceHash, required}, {"path", source, required}}},
	renameForm: {plan.KindRename, []knownMember{
		{"edits", edits, optional}, {"expectedSourceSha256", sourceHash, required}, {"from", source, required}, {"to", target, required},
	}},
}

var extendedForms = [4]form{
	modifyForm: {plan.KindModify, []knownMember{
		{"byteEdits", byteEdits, optional}, {"contents", contents, optional}, {"contentsBase64", contentsBase64, optional}, {"edits", edits, optional},
		{"path", source, required}, {"permissions", permissions, optional}, {"sha256", sourceHash, required}, {"symlink", symlink, optional},
	}},
	createForm: {plan.KindCreate, []knownMember{
		{"contents", contents, optional}, {"contentsBase64", contentsBase64, optional},
		{"path", target, required}, {"permissions", permissions, optional}, {"symlink", symlink, optional},
	}},
	deleteForm: {plan.KindDelete, []knownMember{{"expectedSha256", sourceHash, required}, {"path", source, required}, {"symlink", symlink, optional}}},
	renameForm: {plan.KindRename, []knownMember{
		{"byteEdits", byteEdits, optional}, {"contents", contents, optional}, {"contentsBase64", contentsBase64, optional}, {"edits", edits, optional},
		{"expectedSourceSha256", sourceHash, required}, {"from", source, required},
		{"permissions", permissions, optional}, {"symlink", symlink, optional}, {"to", target, required},
	}},
}

// find returns the member with a name, or nil.
func (f *form) find(name []byte) *knownMember {
	for i := range f.members {
		if known := f.members[i].name; len(known) == len(name) && known[0] == name[0] && known == string(name) {
			return &f.members[i]
		}
	}
	return nil
}
