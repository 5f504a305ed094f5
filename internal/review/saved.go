package review

// The file that the single page saves: a report for --approved, whose summary also has the decisions.

import (
	"bytes"
	"encoding/json"
	"slices"

	"wvbatch/internal/report"
	"wvbatch/internal/review/decision"
)

// Saved is what the page needs to write a repository into that file.
type Saved struct {
	// Results is empty for a repository that has failed.
	Results []savedResult `json:"results"`
	Seen    []string      `json:"seen,omitempty"`
}

type savedResult struct {
	Type string `json:"type"`
	report.Result
}

// Saved has an element for each repository.
func (c *Catalog) Saved() []Saved {
	all := make([]Saved, len(c.subjects))
	for i, repo := range c.run.Repositories {
		all[i].Results = []savedResult{}
		if repo.failure() != nil {
			continue
		}
		for _, r := range repo.Results {
			all[i].Results = append(all[i].Results, savedResult{"result", report.Result{
				Index: r.Index, Root: r.Root, Status: statusIfApproved(r), Fingerprint: r.Fingerprint,
				Remote: r.Remote, Base: r.Base, BaseCommit: r.BaseCommit, Variables: r.Variables,
				DefaultBase: r.DefaultBase, Recipe: r.Recipe, ChangeDigest: r.ChangeDigest,
			}})
		}
		if c.isDecidable(i) {
			all[i].Seen = decision.SeenIn(repo.Index)
		}
	}
	return all
}

// ParseDecisions takes a review's own file, one that a page has saved, or any other that --approved takes.
func ParseDecisions(text []byte) (*decision.Set, error) {
	var first struct{ Type string }
	_ = json.NewDecoder(bytes.NewReader(text)).Decode(&first) // the parser says what is wrong
	if first.Type == "" {
		return decision.Parse(bytes.Lines(text))
	}
	reports, err := report.SkimApproving(bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	var all *decision.Set
	for _, r := range reports {
		set, err := decisionsIn(r)
		if err != nil {
			return nil, err
		}
		all = all.Join(set)
	}
	return all, nil
}

func decisionsIn(r *report.Report) (*decision.Set, error) {
	repositories := repositoriesOf(r.Results)
	if r.Summary == nil || r.Summary.Review == nil {
		return decisionsShownBy(repositories), nil
	}
	set, err := decision.Parse(func(yield func([]byte) bool) {
		for _, line := range r.Summary.Review {
			if !yield(line) {
				return
			}
		}
	})
	if err != nil {
		return nil, err
	}
	// As with --approved, someone may have deleted a result, or changed it to turned down.
	isListed := map[decision.Subject]bool{}
	isDownByHand := map[decision.Subject]bool{}
	for _, repo := range repositories {
		subject := repo.subject()
		isListed[subject] = true
		if subject.Digest != "" && repo.isTurnedDown() && set.Judge(subject, nil).WhyTurnedDown == "" {
			isDownByHand[subject] = true
		}
	}
	kept := slices.DeleteFunc(set.All(), func(d decision.Decision) bool {
		return d.Kind == decision.Approved && !isListed[d.Subject] || d.TakenBack && isDownByHand[d.Subject]
	})
	for subject := range isDownByHand {
		kept = append(kept, decision.Decision{Kind: decision.TurnedDown, Subject: subject})
	}
	return new(decision.Set).With(kept...), nil
}

// decisionsShownBy gives them no time, since a report does not tell it.
func decisionsShownBy(repositories []*Repository) *decision.Set {
	var decisions []decision.Decision
	for _, repo := range repositories {
		switch subject := repo.subject(); {
		case subject == decision.Subject{}, slices.ContainsFunc(repo.Results, awaitsApproval):
		case repo.isTurnedDown():
			decisions = append(decisions, decision.Decision{Kind: decision.TurnedDown, Subject: subject})
		default:
			decisions = append(decisions, decision.Decision{Kind: decision.Approved, Subject: subject})
		}
	}
	return new(decision.Set).With(decisions...)
}

func (r *Repository) isTurnedDown() bool {
	return slices.ContainsFunc(r.Results, func(result *report.Result) bool { return result.Status == report.TurnedDown })
}

// Decisions returns those that the results show, or nil if no review has held any back.
func (r *Run) Decisions() *decision.Set {
	for _, repo := range r.Repositories {
		if slices.ContainsFunc(repo.Results, awaitsApproval) || repo.isTurnedDown() {
			return decisionsShownBy(r.Repositories)
		}
	}
	return nil
}
