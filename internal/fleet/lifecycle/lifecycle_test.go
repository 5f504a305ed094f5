package lifecycle

import "testing"

func TestDecide(t *testing.T) {
	for name, c := range map[string]struct {
		facts   Facts
		branch  BranchAction
		request RequestAction
		hold    Hold
	}{
		"a first run":                  {Facts{Branch: NoBranch, Request: NoRequest}, Push, Create, Outdated},
		"no room":                      {Facts{Branch: SameChange, Request: Withdrawn, IsOverQuota: true}, Wait, Ignore, ""},
		"no room, and open already":    {Facts{Branch: OtherChange, Request: Open, IsOverQuota: true}, Push, Refresh, Outdated},
		"a first push":                 {Facts{Branch: NoBranch, Request: NotAsked}, Push, Ignore, Outdated},
		"pushed, and then killed":      {Facts{Branch: SameChange, Request: NoRequest}, Accept, Create, ""},
		"the same change":              {Facts{Branch: SameChange, Request: Open}, Accept, Refresh, ""},
		"a base that must be followed": {Facts{Branch: SameChange, Request: Open, NeedsNewBase: true}, Push, Refresh, Outdated},
		"another message":              {Facts{Branch: SameChange, Request: Open, HasOtherMessage: true}, Push, Refresh, Outdated},
		"another change":               {Facts{Branch: OtherChange, Request: Open}, Push, Refresh, Outdated},
		"a later run's change":         {Facts{Branch: OtherChange, Request: Open, IsNewerThanRun: true}, Refuse, Mention, Outdated},
		"a rebase has emptied it":      {Facts{Branch: Emptied, Request: Open}, Push, Refresh, Outdated},
		"the change comes back":        {Facts{Branch: NoBranch, Request: Withdrawn}, Push, Create, Outdated},
		"the merge was reverted":       {Facts{Branch: AllMerged, Request: Merged}, Push, Create, Outdated},
		"a person has closed it":       {Facts{Branch: OtherChange, Request: Declined}, Leave, Mention, Outdated},
		"and deleted the branch":       {Facts{Branch: NoBranch, Request: Declined}, Leave, Mention, Outdated},
		"someone has added work":       {Facts{Branch: AddedWork, Request: Open}, Refuse, Mention, OtherWork},
		"someone else's branch":        {Facts{Branch: Foreign, Request: Open}, Refuse, Ignore, OtherWork},
		"ours for another base":        {Facts{Branch: OtherBase, Request: NoRequest}, Refuse, Ignore, OtherWork},
		"someone has changed the base": {Facts{Branch: SameChange, Request: Retargeted}, Refuse, Mention, BaseChanged},
		"a backport, the same change":  {Facts{Branch: SameChange, Request: NoRequest, IsShared: true}, Accept, Create, ""},
		"a backport, another change":   {Facts{Branch: OtherChange, Request: Open, IsShared: true}, Refuse, Mention, Outdated},

		"no change any more":          {Facts{Finding: NoChange, Branch: OtherChange, Request: Open}, Delete, Withdraw, Outdated},
		"no change, and emptied":      {Facts{Finding: NoChange, Branch: Emptied, Request: Open}, Delete, Withdraw, Outdated},
		"no change, for another base": {Facts{Finding: NoChange, Branch: OtherBase, Request: NoRequest}, Leave, Ignore, OtherWork},
		"withdrawn, then killed":      {Facts{Finding: NoChange, Branch: OtherChange, Request: Withdrawn}, Delete, Withdraw, Outdated},
		"no change, never proposed":   {Facts{Finding: NoChange, Branch: OtherChange, Request: NoRequest}, Delete, Ignore, ""},
		"no change, only pushing":     {Facts{Finding: NoChange, Branch: OtherChange, Request: NotAsked}, Leave, Ignore, Outdated},
		"no change, added work":       {Facts{Finding: NoChange, Branch: AddedWork, Request: Open}, Leave, Mention, Outdated},
		"no change, someone else's":   {Facts{Finding: NoChange, Branch: Foreign, Request: Open}, Leave, Ignore, OtherWork},
		"no change, closed":           {Facts{Finding: NoChange, Branch: OtherChange, Request: Declined}, Leave, Ignore, OtherWork},
		"no change, another base":     {Facts{Finding: NoChange, Branch: OtherChange, Request: Retargeted}, Leave, Mention, BaseChanged},
		"no change, an old report":    {Facts{Finding: NoChange, Branch: OtherChange, Request: Open, IsNewerThanRun: true}, Leave, Ignore, Outdated},
		"merged":                      {Facts{Finding: NoChange, Branch: AllMerged, Request: Merged}, Delete, Mention, ""},
		"merged, and worked on":       {Facts{Finding: NoChange, Branch: AddedWork, Request: Merged}, Leave, Ignore, OtherWork},
		"someone else's was merged":   {Facts{Finding: NoChange, Branch: AllMerged, Request: NoRequest}, Leave, Ignore, OtherWork},

		"a failure":                 {Facts{Finding: Unsure, Branch: OtherChange, Request: Open}, Leave, Mention, Outdated},
		"a failure, added work":     {Facts{Finding: Unsure, Branch: AddedWork, Request: Open}, Leave, Mention, Outdated},
		"a failure, someone else's": {Facts{Finding: Unsure, Branch: Foreign, Request: Open}, Leave, Ignore, OtherWork},
		"a failure after the merge": {Facts{Finding: Unsure, Branch: AllMerged, Request: Merged}, Leave, Ignore, OtherWork},
	} {
		if got := Decide(c.facts); got.OnBranch != c.branch || got.OnRequest != c.request || got.Hold != c.hold {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestWhatHoldsForAllFacts(t *testing.T) {
	for finding := range Unsure + 1 {
		for branch := range AllMerged + 1 {
			for request := range Merged + 1 {
				for flags := range 32 {
					f := Facts{finding, branch, request, flags&1 != 0, flags&2 != 0, flags&4 != 0, flags&8 != 0, flags&16 != 0}
					if broken := brokenPromise(f, Decide(f)); broken != "" {
						t.Errorf("%s: %+v gives %+v", broken, f, Decide(f))
					}
				}
			}
		}
	}
}

func brokenPromise(f Facts, d Decision) string {
	writes := d.OnBranch == Push || d.OnBranch == Delete || d.OnRequest == Create || d.OnRequest == Refresh || d.OnRequest == Withdraw
	isTheirs := f.Branch == AddedWork || f.Branch == Foreign || f.Branch == OtherBase || f.Request == Retargeted || f.Request == Declined
	switch {
	case writes && isTheirs:
		return "people's work is touched"
	case writes && f.Finding == Unsure:
		return "a failure writes"
	case d.OnBranch == Push && (f.Finding != Change || f.IsShared):
		return "something is pushed that should not be"
	case f.Request == Open && f.Branch != NoBranch && d.Hold == "" && (f.Finding != Change || f.Branch != SameChange):
		return "something may be merged that was not reviewed"
	case f.IsOverQuota && d.OnRequest == Create:
		return "too many are opened"
	case f.Request == NotAsked && d.OnBranch == Delete:
		return "a branch is deleted without a look at its pull request"
	}
	return ""
}
