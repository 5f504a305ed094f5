package produce

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"time"

	"wvbatch/internal/planformat/claim"
	"wvbatch/internal/ui/version"
	"wvbatch/plan"
	"wvbatch/validate"
)

// ErrNothingToChange is why a draft without changes or notes has no plan.
var ErrNothingToChange = errors.New("nothing to change")

// Origin says where a plan's changes came from.
type Origin struct {
	// Operation labels the plan, such as "replace_text".
	Operation  string
	Provenance plan.Provenance
	// Scope is what was searched or converted.
	Scope plan.Scope
	// Backend found the changes. Its version is optional.
	Backend, BackendVersion string
	// Revision is the commit that the plan was made against, if one is known.
	Revision string
	// FollowUp replaces the usual advice on what to do after applying.
	FollowUp string
	// SyntaxCheck says how the result was checked, if it was.
	SyntaxCheck string
	Warnings    []string
}

// Draft collects fixes for one plan. Of two that conflict, the earlier wins. A
// Draft is for one goroutine.
type Draft struct {
	Origin Origin

	options   Options
	tree      *Tree // nil if what the disk holds is no obstacle
	accepted  accepted
	landmarks landmarks

	refusals, omissions, doubts []Note
}

// NewDraft starts a plan. New paths must be vacant in tree, unless it is nil.
func NewDraft(tree *Tree, origin Origin) *Draft {
	var options Options
	if tree != nil {
		options = tree.options
	}
	draft := NewDetachedDraft(options, origin)
	draft.tree = tree
	return draft
}

// NewDetachedDraft starts a plan for a tree that is not on the disk.
func NewDetachedDraft(options Options, origin Origin) *Draft {
	rules := claim.Extended
	if options.WeavatrixOnly {
		rules = claim.Portable
	}
	return &Draft{Origin: origin, options: options, accepted: newAccepted(rules), landmarks: landmarks{}}
}

// Seal is [Modify] and [Change.AsBytes] for a file's only edits. The change
// keeps no hold on the file's contents, so their memory can serve the next file.
// Unlike the other methods, several goroutines may call it at once.
func (d *Draft) Seal(file *File, edits []Edit) Change {
	own := *file
	change := Modify(&own, edits...).AsBytes()
	if change.tidy(d.options.WeavatrixOnly) != nil || change.involvesSecret() {
		own.Data = bytes.Clone(own.Data) // to say later what is wrong, and where
		return change
	}
	if !change.idle() {
		change.sealed = change.operation(d.Origin.Provenance)
	}
	own.Data = nil
	return change
}

// Add accepts a fix, or sets it aside and returns why. The reason is already
// noted, so a caller may ignore it.
func (d *Draft) Add(fix Fix) (setAside *Note) {
	changes := append([]Change(nil), fix.Changes...)
	culprit, err := d.accept(changes)
	d.accepted.end(err == nil)
	if err == nil {
		return nil
	}
	record := d.Omit
	if fix.Required {
		record = d.Refuse
	}
	lead := ""
	if fix.Name != "" {
		lead = fix.Name + ": "
	}
	setAside = new(d.landmarks.note(culprit, lead+err.Error()))
	record(*setAside)
	for i := range changes {
		if change := &changes[i]; change.path() != culprit.path() && !change.idle() {
			record(d.landmarks.note(change, fmt.Sprintf("%sit belongs with the change to %q, which was left out", lead, culprit.path())))
		}
	}
	return setAside
}

func (d *Draft) accept(changes []Change) (culprit *Change, err error) {
	for i := range changes {
		change := &changes[i]
		if err := change.tidy(d.options.WeavatrixOnly); err != nil {
			return change, err
		}
		if err := d.accepted.add(*change); err != nil {
			return change, err
		}
	}
	for i := range changes {
		change := &changes[i]
		if d.tree != nil && (change.creates() || change.moves()) {
			if err := d.tree.vacant(change.target, d.accepted.removals); err != nil {
				return change, fmt.Errorf("%q cannot be made: %w", change.target, err)
			}
		}
	}
	return nil, nil
}

// Omit notes a place that needs the change and does not get it.
func (d *Draft) Omit(note Note) { d.omissions = append(d.omissions, note) }

// Refuse notes a change that a plan cannot express.
func (d *Draft) Refuse(note Note) { d.refusals = append(d.refusals, note) }

// Doubt notes a place that may need the change.
func (d *Draft) Doubt(note Note) { d.doubts = append(d.doubts, note) }

// Result is a plan, with its notes in order for people to read.
type Result struct {
	Plan              *plan.Plan
	JSON              []byte // the plan, on one line
	Edits             int
	Omissions, Doubts []Note
}

// Finish returns the plan. With allowPartial, refusals become omissions. A
// draft with no accepted change is an error: [ErrNothingToChange] if it has no
// notes either.
func (d *Draft) Finish(allowPartial bool) (*Result, error) {
	if d.tree != nil && d.tree.Unsettled() != nil {
		return nil, d.tree.Unsettled()
	}
	if len(d.refusals) > 0 && !allowPartial {
		return nil, errors.New("a plan cannot hold these changes; --allow-partial leaves them out:" + List(sorted(d.refusals)))
	}
	changes := d.accepted.changes()
	if err := d.admitAll(changes); err != nil {
		return nil, err
	}
	result := &Result{Omissions: sorted(d.omissions, d.refusals), Doubts: sorted(d.doubts)}
	operations, edits := operations(changes, d.Origin.Provenance)
	partial := len(result.Omissions)+len(result.Doubts) > 0
	switch {
	case len(operations) > 0:
	case len(result.Omissions) > 0:
		return nil, errors.New("no plan, because every change was left out:" + List(sorted(result.Omissions, result.Doubts)))
	case partial:
		return nil, errors.New("no change was found, but these places are uncertain:" + List(result.Doubts))
	default:
		return nil, ErrNothingToChange
	}

	completeness := plan.Complete
	followUp := "Build and test the result."
	if partial {
		completeness = plan.Partial
		followUp = "Review notModified and uncertainReferences, then build and test the result."
	}
	result.Edits = edits
	result.Plan = &plan.Plan{
		Operation:     d.Origin.Operation,
		Operations:    operations,
		Completeness:  completeness,
		CreatedAt:     time.Now().UTC().Format(time.RFC3339),
		GraphRevision: &plan.Revision{ID: d.Origin.Revision},
		CompletenessProof: &plan.Proof{
			Scope:   d.Origin.Scope,
			Planner: plan.Planner{Name: "wvbatch", Version: cmp.Or(d.options.PlannerVersion, version.Number), Backend: d.Origin.Backend, BackendVersion: d.Origin.BackendVersion},
		},
		UncertainReferences: uncertainties(result.Doubts),
		NotModified:         omissions(result.Omissions),
		Warnings:            append([]string{}, d.Origin.Warnings...),
		SyntaxCheck:         d.Origin.SyntaxCheck,
		FollowUp:            cmp.Or(d.Origin.FollowUp, followUp),
	}
	result.Plan.Extended = result.Plan.NeedsExtended()
	var err error
	result.JSON, err = result.Plan.MarshalJSON()
	if err == nil {
		err = d.check(result.JSON)
	}
	if err != nil {
		return nil, fmt.Errorf("the changes make no valid plan: %w", err)
	}
	return result, nil
}

// check holds a plan to the planner profile.
func (d *Draft) check(encoded []byte) error {
	options := validate.Options{Profile: validate.Planner}
	for _, limit := range plan.AllLimits() {
		if err := options.Limits.Set(limit, d.Limit(limit)); err != nil {
			return err
		}
	}
	_, err := validate.Bytes(encoded, options)
	return err
}
