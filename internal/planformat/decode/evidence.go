package decode

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"wvbatch/internal/planformat/canon"
	"wvbatch/internal/ui/words"
	"wvbatch/plan"
)

// evidence checks and writes the members that say how a plan came about.
type evidence struct {
	*parser
	out        *output
	extensions *extensionReader
	format     *format

	entries, bytes           int64
	claim                    plan.Completeness
	uncertainties, omissions int
	// The highest operationIndex and its offset, kept until the number of
	// operations is known.
	highestIndex   uint64
	highestIndexAt int
	spellings      map[string]string // by portable key, of the paths in one array
}

var (
	planEvidence = []field{
		{"completeness", readCompleteness, dropNull},
		{"completenessProof", readProof, dropNull},
		{"followUp", readText, dropNull},
		{"graphRevision", readRevision, dropNothing},
		{"notModified", func(e *evidence, name []byte, level int) { e.omissions = e.list(name, level, readOmission) }, dropNull},
		{"syntaxCheck", readCode, dropNull},
		{"uncertainReferences", func(e *evidence, name []byte, level int) { e.uncertainties = e.list(name, level, readUncertainty) }, dropNull},
		{"warnings", func(e *evidence, name []byte, level int) { e.list(name, level, readCode) }, dropNull},
	}
	proofFields = []field{{"planner", readPlanner, mandatory}, {"scope", readScope, mandatory}}
	scopeFields = []field{
		{"kind", readCode, mandatory},
		{"languages", func(e *evidence, name []byte, level int) { e.list(name, level, readText) }, dropEmpty},
		{"roots", func(e *evidence, name []byte, level int) { e.list(name, level, readPath) }, dropEmpty},
		{"value", readText, mandatory},
	}
	plannerFields     = []field{{"backend", readText, mandatory}, {"backendVersion", readText, dropNull}, {"name", readText, mandatory}, {"version", readText, mandatory}}
	subjectFields     = []field{{"kind", readCode, mandatory}, {"value", readText, mandatory}}
	uncertaintyFields = []field{
		{"file", readPath, dropNull}, {"kind", readCode, dropNull}, {"path", readPath, dropNull}, {"reason", readText, dropNull}, {"subject", readSubject, dropNull},
	}
	omissionFields = []field{
		{"operationIndex", readOperationIndex, dropNull}, {"path", readPath, dropNull}, {"reason", readText, dropNull}, {"subject", readSubject, dropNull},
	}
)

func readProof(e *evidence, _ []byte, level int) {
	e.object(`"completenessProof"`, proofFields, level+1)
}
func readScope(e *evidence, _ []byte, level int)   { e.object(`"scope"`, scopeFields, level+1) }
func readPlanner(e *evidence, _ []byte, level int) { e.object(`"planner"`, plannerFields, level+1) }
func readSubject(e *evidence, _ []byte, level int) { e.object(`"subject"`, subjectFields, level+1) }

func readCompleteness(e *evidence, name []byte, _ int) {
	text := e.nonEmpty(name)
	e.claim = plan.Completeness(text.Value(e.Data))
	if e.claim != plan.Complete && e.claim != plan.Partial {
		e.failf(plan.ErrEvidenceInvalid, text.Start-1, `"completeness" must be %s or %s, found %s`, plan.Complete, plan.Partial, words.Quote(string(e.claim)))
	}
	e.out.text(text)
}

func readRevision(e *evidence, name []byte, level int) {
	if e.Literal("null") {
		e.out.Literal("null")
		return
	}
	readText(e, name, level)
}

func readUncertainty(e *evidence, _ []byte, level int) {
	o := e.object("an uncertain reference", uncertaintyFields, level+1)
	e.requirePlaceAndCause(o, "the uncertain reference", []string{"path", "file", "subject"}, []string{"kind", "reason"})
}

func readOmission(e *evidence, _ []byte, level int) {
	o := e.object("an omission", omissionFields, level+1)
	e.requirePlaceAndCause(o, "the omission", []string{"path", "subject", "operationIndex"}, []string{"reason"})
}

// requirePlaceAndCause asks nothing of a legacy plan, whose entries only describe.
func (e *evidence) requirePlaceAndCause(o object, owner string, places, causes []string) {
	for _, names := range [...][]string{places, causes} {
		if !e.format.legacy() && !slices.ContainsFunc(names, func(name string) bool { return e.present(o, name) != nil }) {
			e.failf(plan.ErrEvidenceInvalid, o.start, `%s needs "%s"`, owner, strings.Join(names, `" or "`))
		}
	}
}

func readOperationIndex(e *evidence, name []byte, _ int) {
	start := e.Pos
	index := e.integer(plan.ErrEvidenceMalformed, name, maxPosition)
	if index >= e.highestIndex {
		e.highestIndex, e.highestIndexAt = index, start
	}
	e.out.Buf = strconv.AppendUint(e.out.Buf, index, 10)
}

// createdAt checks the one member that the fingerprint leaves out.
func (e *evidence) createdAt(w *objectWriter, member *canon.Member, keep bool) {
	if e.isNull(member) {
		return
	}
	text := e.nonEmpty(member.Name)
	if value := text.Value(e.Data); !isTimestamp(string(value)) {
		e.failf(plan.ErrEvidenceInvalid, member.Start, `"createdAt" must be an RFC 3339 time such as 2026-01-02T03:04:05Z, found %s`, words.Quote(value))
	}
	if keep && e.Err == nil {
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

// conclude holds the members of the evidence against each other, and sums them up in p.
func (e *evidence) conclude(o object, p *Plan) {
	if e.options.Planner {
		for _, name := range []string{"completeness", "createdAt", "graphRevision", "completenessProof", "uncertainReferences", "notModified", "warnings", "followUp"} {
			if e.present(o, name) == nil && (name != "graphRevision" || o.find(name) == nil) {
				e.failf(plan.ErrEvidenceMissing, o.start, "the planner profile needs the member %q; add it, or validate with another profile", name)
			}
		}
	}
	if e.highestIndex >= uint64(len(p.Operations)) {
		e.failf(plan.ErrEvidenceInvalid, e.highestIndexAt, "an omission names operation %d, but the last one is %d", e.highestIndex, len(p.Operations)-1)
	}
	p.Completeness = e.claim
	p.Uncertainties = e.uncertainties
	p.Omissions = e.omissions
	p.Unproven = e.claim == plan.Complete && e.present(o, "completenessProof") == nil
	switch gaps := e.uncertainties + e.omissions; {
	case p.Unproven && !e.format.legacy():
		e.failClaim(o, `a COMPLETE plan needs a "completenessProof"; add one, or drop the claim`)
	case e.claim == plan.Complete && gaps > 0:
		e.failClaim(o, "a COMPLETE plan cannot list uncertain references or omissions; call it PARTIAL")
	case e.claim == plan.Partial && gaps == 0 && e.options.Planner:
		e.failClaim(o, `a planner's PARTIAL plan must say what is left; add to "uncertainReferences" or "notModified"`)
	}
}

func (e *evidence) failClaim(o object, message string) {
	e.failf(plan.ErrEvidenceInvalid, o.find("completeness").Start, "%s", message)
}
