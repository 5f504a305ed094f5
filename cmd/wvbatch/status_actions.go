package main

import (
	"github.com/spf13/pflag"

	"wvbatch/internal/fleet/track"
	"wvbatch/internal/forge"
)

// actionFlags say what status does. None is a key, since the file alone never acts.
type actionFlags struct {
	reopen, ready, merge, autoMerge, close bool
	comment                                string
	yes                                    bool
}

func (f *actionFlags) registerActions(flags *pflag.FlagSet) {
	flags.BoolVar(&f.reopen, "reopen", false, "reopen the pull requests that someone has closed, with their branches")
	flags.BoolVar(&f.ready, "ready", false, "turn drafts into pull requests that are ready for review")
	flags.BoolVar(&f.merge, "merge", false, "merge the pull requests that are ready, and delete their branches")
	flags.BoolVar(&f.autoMerge, "auto-merge", false, "like --merge, and have the forge merge those that wait for checks or approvals once they have them")
	flags.StringVar(&f.comment, "comment", "", "add this `TEXT` as a comment to each open pull request that lacks it")
	flags.BoolVar(&f.close, "close", false, "close the pull requests that hold no other work, and delete their branches")
	flags.BoolVarP(&f.yes, "yes", "y", false, "act without asking")
}

func (o *statusOptions) checkActions() error {
	merges := o.merge || o.autoMerge
	acts := len(o.actions()) > 0
	switch {
	case o.merge && o.close:
		return usageErrorf("give --merge or --close, not both")
	case o.close && (o.autoMerge || o.reopen):
		return usageErrorf("--close does not go with --auto-merge or --reopen")
	case o.isTyped("comment") && isBlank(o.comment):
		return usageErrorf("--comment is empty; give a text, or leave the flag out")
	case o.publication.Pace < 0:
		return usageErrorf("--pace cannot be negative")
	case o.isTyped("merge-method") && o.mergeMethod != "default" && !merges:
		return usageErrorf("--merge-method needs --merge or --auto-merge")
	case o.isTyped("max-open") && !o.reopen:
		return usageErrorf("--max-open needs --reopen")
	case !acts && o.publication.Pace > 0:
		return o.refuseWithout("--merge or another action", "pace")
	case acts && !o.yes && !stdinIsTerminal():
		return usageErrorf("there is no terminal to ask on; add --yes to act without asking")
	}
	return aboutFlag("--comment", track.CheckComment(o.comment))
}

// actions returns none if the pull requests are only to be shown.
func (o *statusOptions) actions() (actions []track.Action) {
	method := forge.MergeMethod(o.mergeMethod)
	if o.mergeMethod == "default" {
		method = ""
	}
	for _, wanted := range []struct {
		isGiven bool
		action  track.Action
	}{
		{o.reopen, track.Reopen(o.quota)},
		{o.ready, track.MarkReady()},
		{o.merge && !o.autoMerge, track.Merge(method)},
		{o.autoMerge, track.AutoMerge(method)},
		{o.isTyped("comment"), track.Comment(o.comment)},
		{o.close, track.Close()},
	} {
		if wanted.isGiven {
			actions = append(actions, wanted.action)
		}
	}
	return actions
}
