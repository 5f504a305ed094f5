// Package sarif drafts plans from the fixes in SARIF 2.1 logs.
//
// Tools read the standard in different ways, and a wrong reading would write
// wrong code under a valid hash. What is known of each is in its dialect. A fix
// that can still be read in two ways is refused.
package sarif

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"wvbatch/internal/produce"
	"wvbatch/plan"
)

// Log is the open results of one or more logs.
type Log struct {
	runs []*run
	// byFolder has the results at any depth below each folder, in the logs' order.
	byFolder map[string][]*finding
}

// finding is an open result. Its paths start from the folder that the tool ran in.
type finding struct {
	*result
	run     *run
	place   string   // in the log, for messages
	path    string   // of its location, or "" if that is no file below the folder
	changed []string // of its first fix
}

// Read reads logs that follow one another or stand in an array. base is where
// the tool ran. The unit, which may be empty, serves the runs whose own is not
// certain.
func Read(base produce.Location, input []byte, unit Unit) (*Log, error) {
	logs, err := produce.DecodeAll[log](input)
	if err != nil {
		return nil, fmt.Errorf("the input is not a SARIF log: %w", err)
	}
	if len(logs) == 0 {
		return nil, errors.New("the input is empty, so the tool that was to write it has probably failed")
	}
	l := &Log{byFolder: map[string][]*finding{}}
	for _, log := range logs {
		if !strings.HasPrefix(log.Version, "2.1.") {
			return nil, fmt.Errorf("the input is not a SARIF 2.1 log: its version is %q", log.Version)
		}
		if log.Runs == nil {
			return nil, errors.New("the log has no runs, not even an empty list, so the tool did not finish")
		}
		for i := range *log.Runs {
			if err := l.addRun(base, &(*log.Runs)[i], fmt.Sprintf("runs[%d]", i), unit); err != nil {
				return nil, err
			}
		}
	}
	return l, nil
}

func (l *Log) addRun(base produce.Location, r *run, place string, unit Unit) error {
	if err := r.interpret(base, unit); err != nil {
		return fmt.Errorf("%s: %w", place, err)
	}
	l.runs = append(l.runs, r)
	for i := range *r.Results {
		f := &finding{result: &(*r.Results)[i], run: r, place: fmt.Sprintf("%s: results[%d]", place, i)}
		if !f.open() {
			continue
		}
		f.path, _ = r.path(base, f.location().ArtifactLocation)
		home := f.path
		for _, change := range f.changes() {
			changed, err := r.path(base, change.ArtifactLocation)
			if err != nil {
				return fmt.Errorf("%s: %w", f.place, err)
			}
			f.changed = append(f.changed, changed)
			home = f.changed[0]
		}
		for home = path.Dir(home); home != "."; home = path.Dir(home) {
			l.byFolder[home] = append(l.byFolder[home], f)
		}
		l.byFolder["."] = append(l.byFolder["."], f)
	}
	return nil
}

// Count returns how many open results lie below a folder.
func (l *Log) Count(folder string) int { return len(l.byFolder[folder]) }

// Files returns the files that the fixes change, with repeats.
func (l *Log) Files() (files []string) {
	for _, f := range l.byFolder["."] {
		files = append(files, f.changed...)
	}
	return files
}

// Draft converts the first fix of each result below a folder, which is the tree.
func (l *Log) Draft(ctx context.Context, folder string, tree *produce.Tree) (*produce.Draft, error) {
	// The tool read the disk, and nothing says whether before the interruption or after.
	if err := tree.RequireSettled(); err != nil {
		return nil, fmt.Errorf("%w; then run the tool again", err)
	}
	c := converter{tree: tree, folder: folder, texts: map[textKey]*text{}, interplays: map[string]*interplay{}}
	c.draft = produce.NewDraft(tree, produce.Origin{
		Operation: "apply_fixes", Provenance: plan.LexicalExact,
		Scope: plan.Scope{Kind: "TOOL_OUTPUT", Value: "every open result of a SARIF log"},
	})
	var tools, versions []string
	for _, r := range l.runs {
		tools = append(tools, r.tool())
		versions = append(versions, r.version())
		if r.failed() {
			c.draft.Doubt(produce.Note{Path: ".", Kind: "TOOL_FAILED", Reason: r.tool() + " says that its run failed, so results may be missing"})
		}
	}
	slices.Sort(tools)
	tools = slices.Compact(tools)
	c.draft.Origin.Backend = strings.Join(tools, ", ")
	if len(tools) == 1 && len(slices.Compact(versions)) == 1 {
		c.draft.Origin.BackendVersion = versions[0]
	}
	for _, f := range l.byFolder[folder] {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if err := c.add(f); err != nil {
			return nil, fmt.Errorf("%s: %w", f.place, err)
		}
	}
	return c.draft, nil
}
