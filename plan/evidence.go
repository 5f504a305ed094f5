package plan

// Completeness is a plan's claim about the places that it had to change.
type Completeness string

// The claims. Complete needs a [Proof], and no uncertainty or omission.
const (
	Complete Completeness = "COMPLETE"
	Partial  Completeness = "PARTIAL"
)

// Revision names the state of the code that a planner saw. The zero Revision
// is written as null, which says that the planner had none.
type Revision struct {
	ID string
}

// Proof says what was searched, and by what.
type Proof struct {
	Scope      Scope
	Planner    Planner
	Extensions Extensions
}

// Scope is the part of a repository that a planner searched.
type Scope struct {
	Kind, Value string
	Roots       []string
	Languages   []string
	Extensions  Extensions
}

// Planner identifies the program that made a plan.
type Planner struct {
	Name, Version           string
	Backend, BackendVersion string
	Extensions              Extensions
}

// Subject is a place that is not a file, such as a symbol.
type Subject struct {
	Kind, Value string
	Extensions  Extensions
}

// Uncertainty is a place that may need the change. It has a Path or a Subject,
// and a Kind or a Reason.
type Uncertainty struct {
	Path         string
	Subject      *Subject
	Kind, Reason string
	Extensions   Extensions
}

// Omission is a place that was left alone. It has a Path, a Subject or an
// OperationIndex, and a Reason.
type Omission struct {
	Path           string
	Subject        *Subject
	OperationIndex *int
	Reason         string
	Extensions     Extensions
}
