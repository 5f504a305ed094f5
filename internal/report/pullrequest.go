package report

import (
	"strings"

	"github.com/dustin/go-humanize"
)

// PullRequest is the pull request of a repository.
type PullRequest struct {
	URL    string `json:"url"`
	Number int    `json:"number"`
	State  string `json:"state"` // open, closed or merged
	// Obstacle is a code for why an open one is not to be merged.
	Obstacle string `json:"obstacle,omitempty"`

	// The rest comes only from status.

	Draft        bool    `json:"draft,omitempty"`
	Checks       string  `json:"checks,omitempty"`
	FailedChecks []Check `json:"failedChecks,omitempty"`
	Reviews      string  `json:"reviews,omitempty"`
	Conflicts    string  `json:"conflicts,omitempty"`
	// AutoMerge says that the forge is known to merge it once its rules are met.
	AutoMerge bool `json:"autoMerge,omitempty"`
	// Ready says whether --merge would merge it.
	Ready *bool `json:"ready,omitempty"`
}

// Check is a check of a pull request's commit.
type Check struct {
	Name string `json:"name"`
	URL  string `json:"url,omitempty"`
}

// Action is what a command did to a repository's pull request or, without one, its branch.
type Action string

// The actions.
const (
	Created   Action = "created"
	Updated   Action = "updated"
	Untouched Action = "untouched"
	Closed    Action = "closed"
)

// IsDeclined reports whether a change is held back because a person has closed its pull request.
func (r *Result) IsDeclined() bool {
	return r.Status == Unchanged && r.Action != Closed && r.PullRequest != nil && r.PullRequest.State == "closed"
}

func (s *Summary) addPullRequest(r *Result) {
	switch {
	case r.IsDeclined():
		s.Declined++
	case r.PullRequest != nil && r.Action != "":
		s.Actions[r.Action]++
	}
}

// pullRequestLine is as in "pull requests: 2 created, 1 closed by someone", or empty.
func (s *Summary) pullRequestLine() string {
	var parts []string
	add := func(n int, what string) {
		if n > 0 {
			parts = append(parts, humanize.Comma(int64(n))+" "+what)
		}
	}
	for _, action := range []Action{Created, Updated, Untouched, Closed} {
		add(s.Actions[action], string(action))
	}
	add(s.Declined, "closed by someone")
	if len(parts) == 0 {
		return ""
	}
	return "pull requests: " + strings.Join(parts, ", ")
}
