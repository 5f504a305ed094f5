package decode

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"wvbatch/internal/planformat/canon"
	"wvbatch/internal/planformat/scan"
	"wvbatch/internal/ui/words"
	"wvbatch/plan"
)

// Envelope is a decoded record. It has a Plan or an Err. Root is "." if the
// record names none, and "" if it is too broken to tell.
type Envelope struct {
	Root, ID string
	Plan     *Plan
	Err      *plan.Error

	// The fingerprint that a job expects, if expectedAt is not 0.
	expected   string
	expectedAt int
	// note is the message for a record that says why it has no plan.
	note string
}

// read reads all of the record but its plan, and returns the outline of that.
func (e *Envelope) read(in *parser) (body object, found bool) {
	if in.Peek() != '{' {
		in.failf(plan.ErrInvalidPlan, in.Pos, "a record must be an object, found %s; give one plan or job for each line", in.typeAt(in.Pos))
		return body, false
	}
	top := in.outline(&body)
	in.End()
	if top.find("schemaVersion") != nil {
		e.Root = "."
		return top, true
	}
	refuseReply(in, top)
	if root := top.find("root"); root != nil {
		e.Root = jobText(in, root, plan.MaxPathBytes)
		if e.Root == "" {
			in.failf(plan.ErrInvalidPlan, root.Start, `"root" is empty; name a directory, or leave the member out`)
		}
	}
	if id := in.present(top, "id"); id != nil {
		e.ID = jobText(in, id, plan.MaxLabelBytes)
	}
	checkJobMembers(in, top)
	if in.Err != nil {
		return body, false
	}
	if e.Root == "" {
		e.Root = "."
	}
	if failure := top.find("error"); failure != nil {
		e.readFailure(in, failure, in.present(top, "code"))
	} else if note := top.find("unchanged"); note != nil {
		e.note = "the producer found nothing to change, so the record holds no plan"
		in.failf(plan.ErrNothingToChange, note.NameOffset, "%s", e.note)
	} else if stated := top.find("fingerprint"); stated != nil {
		e.expectedAt = stated.Start
	}
	return body, in.Err == nil && in.expect(plan.ErrInvalidPlan, `"plan"`, top.find("plan").Start, '{')
}

func checkJobMembers(in *parser, top object) {
	failed := top.find("error") != nil
	note := top.find("unchanged")
	if top.find("plan") == nil && !failed && note == nil {
		in.failf(plan.ErrSchemaMismatch, top.start, `the record has neither "schemaVersion" nor "plan"; a plan says "schemaVersion":%q`, plan.Schema)
	}
	for _, member := range top.members {
		switch name := string(member.Name); {
		case name == "id", name == "root", name == "error":
		case failed: // whatever else it says, the failure must come through
		case name == "unchanged" && string(in.Data[member.Start:member.End]) != "true":
			in.failf(plan.ErrInvalidPlan, member.Start, `"unchanged" can only be true; leave the member out of a job`)
		case name == "unchanged":
		case name != "plan" && name != "fingerprint":
			in.failf(plan.ErrInvalidPlan, member.NameOffset, "a job has no member %s; it may have root, id, fingerprint and plan", words.Quote(name))
		case note != nil:
			in.failf(plan.ErrInvalidPlan, member.NameOffset, `the record says "unchanged", and also has %q; remove one of them`, name)
		}
	}
}

// readFailure fails with what a producer wrote in place of a plan.
func (e *Envelope) readFailure(in *parser, message, named *canon.Member) {
	text := jobText(in, message, plan.MaxEvidenceBytes)
	code := plan.ErrProducerFailed
	if named != nil && in.Data[named.Start] == '"' {
		// A code from a later release is still a failure, and no code makes it a success.
		if stated := plan.Code(jobText(in, named, plan.MaxCodeBytes)); stated.Meaning() != "" && stated != plan.ErrNothingToChange {
			code = stated
		}
	}
	// Further lines are a command's output, which a report escapes and shows as a block.
	cause, _, _ := strings.Cut(text, "\n")
	if in.Err == nil {
		e.note = "no plan was made: " + words.Line(cause) + text[len(cause):]
		in.failf(code, message.NameOffset, "%s", e.note).RecoveryRequired = code == plan.ErrRecoveryRequired
	}
}

// refuseReply explains the reply of a Weavatrix planner. It is not run, because
// it may name work beside the plan, such as the move that the plan's edits are for.
func refuseReply(in *parser, top object) {
	code := plan.ErrInvalidPlan
	filter := ".plan"
	wrapper := top
	if result := top.find("result"); result != nil && top.find("plan") == nil && in.Data[result.Start] == '{' {
		in.Seek(result.Start)
		code = plan.ErrSchemaMismatch
		filter = ".result.plan"
		wrapper = in.outline(nil)
	} else if top.find("status") == nil {
		return
	}
	inner := in.present(wrapper, "plan")
	if inner == nil {
		return
	}
	var beside []string
	for _, member := range wrapper.members {
		if !slices.Contains([]string{"plan", "status"}, string(member.Name)) && len(beside) < 8 {
			beside = append(beside, words.Quote(member.Name))
		}
	}
	check := "Check first that the plan does all that you asked for"
	if len(beside) > 0 {
		check = "Check first that the plan does all that the reply says in " + strings.Join(beside, ", ")
	}
	in.failf(code, inner.NameOffset, "this is a planner's reply with a plan inside; take the plan out with `jq %s`. %s: "+
		"the plan for a file move may hold only the edits to imports, and not the move", filter, check)
}

func jobText(in *parser, member *canon.Member, limit plan.Limit) string {
	in.Seek(member.Start)
	text := in.text(plan.ErrInvalidPlan, member.Name)
	in.within(limit, in.size(text, limit), plan.ErrPlanTooLarge, member.Start, "the text is too long")
	if in.Err != nil {
		return ""
	}
	return string(text.Value(in.Data))
}

func (e *Envelope) readExpectation(in *parser) {
	if e.expectedAt > 0 {
		e.expected = jobText(in, &canon.Member{Name: []byte("fingerprint"), Start: e.expectedAt}, plan.MaxLabelBytes)
	}
}

// checkExpectation needs the fingerprint, which may come long after the plan was read.
func (e *Envelope) checkExpectation() {
	if e.Err != nil || e.expectedAt == 0 || e.expected == e.Plan.Fingerprint {
		return
	}
	message := fmt.Sprintf("the job expects the fingerprint %s, but its plan's is %s; the plan was changed, so review it again", words.Quote(e.expected), e.Plan.Fingerprint)
	e.fail(e.Plan.record.Locate(&plan.Error{Code: plan.ErrFingerprintMismatch, Message: message}, e.expectedAt))
}

func (e *Envelope) fail(err *plan.Error) {
	e.Plan, e.Err = nil, err
	if fault, ok := errors.AsType[*scan.Error](err.Err); ok && fault.Fault <= scan.Truncated {
		*e = Envelope{Err: err} // where the syntax is broken, no member can be trusted
	} else if e.note != "" && err.Err == nil {
		err.Message = e.note // the record is sound, so a place in it would mislead
	}
}

// A plan that is cut from its job would run in the wrong root. These functions
// let package stream see that danger in text that is not validated yet.

// StopsBeforePlan reports whether a line ends where a job's plan would begin.
func StopsBeforePlan(line []byte) bool {
	label, open := bytes.CutSuffix(line, []byte(":"))
	return open && bytes.HasSuffix(bytes.TrimRight(label, " \t"), []byte(`"plan"`))
}

// IsJob reports whether text is a job, or a note in place of one, and if so
// whether it names a root. release is as in [scan.Scanner].
func IsJob(text []byte, release func()) (isJob, hasRoot bool) {
	s := scan.Scanner{Data: text, GrammarOnly: true, Release: release}
	for more := s.Peek() == '{' && s.Open('}'); more; more = s.Next('}') {
		switch name, _ := s.Name(); string(name) {
		case "schemaVersion":
			return false, false
		case "plan", "error", "unchanged":
			isJob = true
		case "root":
			hasRoot = true
		}
		s.Skip()
	}
	return isJob, hasRoot
}
