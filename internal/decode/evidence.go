package decode

import (
	"regexp"
	"strings"
	"sync"
	"time"

	"wvbatch/internal/canon"
	"wvbatch/internal/safetext"
	"wvbatch/plan"
)

var (
	planEvidence = fields{
		"completeness":        {read: readCompleteness, dropNull: true},
		"graphRevision":       {read: readRevision},
		"completenessProof":   {read: objectOf(proofFields), dropNull: true},
		"uncertainReferences": {read: listOf(readUncertainty, func(p *Plan) *int { return &p.Uncertainties }), dropNull: true},
		"notModified":         {read: listOf(readOmission, func(p *Plan) *int { return &p.Omissions }), dropNull: true},
		"warnings":            {read: listOf(readCode, nil), dropNull: true},
		"followUp":            {read: readText, dropNull: true},
		"syntaxCheck":         {read: readCode, dropNull: true},
	}
	proofFields = fields{
		"scope": {required: true, read: objectOf(fields{
			"kind":      {read: readCode, required: true},
			"value":     {read: readText, required: true},
			"roots":     {read: listOf(readPath, nil), dropEmpty: true},
			"languages": {read: listOf(readText, nil), dropEmpty: true},
		})},
		"planner": {required: true, read: objectOf(fields{
			"name":           {read: readText, required: true},
			"version":        {read: readText, required: true},
			"backend":        {read: readText, required: true},
			"backendVersion": {read: readText, dropNull: true},
		})},
	}
	subjectField = field{dropNull: true, read: objectOf(fields{
		"kind":  {read: readCode, required: true},
		"value": {read: readText, required: true},
	})}
	uncertaintyFields = fields{
		"path":    {read: readPath, dropNull: true},
		"file":    {read: readPath, dropNull: true},
		"subject": subjectField,
		"kind":    {read: readCode, dropNull: true},
		"reason":  {read: readText, dropNull: true},
	}
	omissionFields = fields{
		"path":           {read: readPath, dropNull: true},
		"subject":        subjectField,
		"operationIndex": {read: readOperationIndex, dropNull: true},
		"reason":         {read: readText, dropNull: true},
	}
)

// omittedOperation is an omission's operationIndex, kept until the number of
// operations is known. The offset is 0 if there is none.
type omittedOperation struct {
	index  uint32
	offset int
}

func readCompleteness(d *decoder, name []byte, _ int) {
	text := d.evidenceText(name)
	d.plan.Completeness = plan.Completeness(text.Value(d.Data))
	if claim := d.plan.Completeness; claim != plan.Complete && claim != plan.Partial {
		d.failf(plan.ErrEvidenceInvalid, text.Start-1, `"completeness" must be %s or %s, found %s`, plan.Complete, plan.Partial, safetext.Quote(string(claim)))
	}
	d.writeText(text)
}

func readRevision(d *decoder, name []byte, level int) {
	if d.Literal("null") {
		d.out.Literal("null")
		return
	}
	readText(d, name, level)
}

func readUncertainty(d *decoder, _ []byte, level int) {
	o := d.evidenceObject("an uncertain reference", uncertaintyFields, level+1)
	d.requireAny(o, "the uncertain reference", "path", "file", "subject")
	d.requireAny(o, "the uncertain reference", "kind", "reason")
}

func readOmission(d *decoder, _ []byte, level int) {
	o := d.evidenceObject("an omission", omissionFields, level+1)
	d.requireAny(o, "the omission", "path", "subject", "operationIndex")
	d.requireAny(o, "the omission", "reason")
}

func (d *decoder) requireAny(o object, owner string, names ...string) {
	for _, name := range names {
		if d.present(o, name) != nil {
			return
		}
	}
	d.failf(plan.ErrEvidenceInvalid, o.start, `%s needs "%s"`, owner, strings.Join(names, `" or "`))
}

func readOperationIndex(d *decoder, name []byte, _ int) {
	start := d.Pos
	index := d.integer(plan.ErrEvidenceMalformed, name)
	if index >= d.highestOmitted.index {
		d.highestOmitted = omittedOperation{index, start}
	}
	d.out.Buf = appendInteger(d.out.Buf, index)
}

// createdAt checks the one member that the fingerprint leaves out.
func (d *decoder) createdAt(w *objectWriter, member *canon.Member, keep bool) {
	if d.isNull(member) {
		return
	}
	text := d.evidenceText(member.Name)
	if value := text.Value(d.Data); !isTimestamp(string(value)) {
		d.failf(plan.ErrEvidenceInvalid, member.Start, `"createdAt" must be an RFC 3339 time such as 2026-01-02T03:04:05Z, found %s`, safetext.Quote(value))
	}
	if keep && d.Err == nil {
		w.text("createdAt", text)
	}
}

// time.Parse alone takes forms that RFC 3339 does not, and refuses leap seconds.
var timestamp = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\d{4}-\d\d-\d\d[Tt]([01]\d|2[0-3]):[0-5]\d:([0-5]\d|60)(\.\d+)?([Zz]|[+-]([01]\d|2[0-3]):[0-5]\d)$`)
})

func isTimestamp(text string) bool {
	if !timestamp().MatchString(text) {
		return false
	}
	_, err := time.Parse(time.DateOnly, text[:len(time.DateOnly)])
	return err == nil
}

// checkEvidence holds the members of the evidence against each other.
func (d *decoder) checkEvidence(o object) {
	p := d.plan
	if d.options.Planner {
		for _, name := range []string{"completeness", "createdAt", "graphRevision", "completenessProof", "uncertainReferences", "notModified", "warnings", "followUp"} {
			if d.present(o, name) == nil && (name != "graphRevision" || o.find(name) == nil) {
				d.failf(plan.ErrEvidenceMissing, o.start, "the planner profile needs the member %q; add it, or validate with another profile", name)
			}
		}
	}
	if omitted := d.highestOmitted; int64(omitted.index) >= int64(len(p.Operations)) {
		d.failf(plan.ErrEvidenceInvalid, omitted.offset, "an omission names operation %d, but the last one is %d", omitted.index, len(p.Operations)-1)
	}
	claim, gaps := o.find("completeness"), p.Uncertainties+p.Omissions
	switch {
	case p.Completeness == plan.Complete && d.present(o, "completenessProof") == nil:
		d.failf(plan.ErrEvidenceInvalid, claim.Start, `a COMPLETE plan needs a "completenessProof"; add one, or drop the claim`)
	case p.Completeness == plan.Complete && gaps > 0:
		d.failf(plan.ErrEvidenceInvalid, claim.Start, "a COMPLETE plan cannot list uncertain references or omissions; call it PARTIAL")
	case p.Completeness == plan.Partial && gaps == 0 && d.options.Planner:
		d.failf(plan.ErrEvidenceInvalid, claim.Start, `a planner's PARTIAL plan must say what is left; add to "uncertainReferences" or "notModified"`)
	}
}
