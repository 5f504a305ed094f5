package git

import (
	"bufio"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"wvbatch/internal/fs/tempdir"
)

// HistoryWatch notices a command's git asking for a commit that a shallow clone has
// not fetched. Its exit status would not tell: a pipeline hides that, and git blame
// goes on with a wrong answer. So each git is made to trace its errors to a file.
type HistoryWatch struct {
	missing map[string]bool
	trace   string // "" if nothing is missing
	remove  func()
}

// WatchHistory starts a watch. Close it after use.
func (r *Repo) WatchHistory(ctx context.Context) (*HistoryWatch, error) {
	w := &HistoryWatch{missing: map[string]bool{}, remove: func() {}}
	oldest, err := os.ReadFile(r.path("shallow"))
	if errors.Is(err, fs.ErrNotExist) {
		return w, nil
	}
	if err != nil {
		return nil, err
	}
	err = r.ReadBlobs(ctx, strings.Fields(string(oldest)), func(_ int, commit []byte) {
		for parent := range strings.FieldsSeq(ParseCommit(string(commit)).Parents) {
			w.missing[parent] = true
		}
	})
	if err != nil {
		return nil, err
	}
	dir, remove, err := tempdir.New("wvbatch-trace-")
	w.trace = filepath.Join(dir, "trace")
	w.remove = remove
	return w, err
}

// Env returns what to add to the command's environment.
func (w *HistoryWatch) Env() []string {
	if w.trace == "" {
		return nil
	}
	return []string{"GIT_TRACE2=" + w.trace, "GIT_TRACE2_BRIEF=1"}
}

// WasExceeded reports whether an error has named a missing commit, in any language.
func (w *HistoryWatch) WasExceeded() bool {
	trace, err := os.Open(w.trace)
	if err != nil {
		return false // no git has run
	}
	defer trace.Close()
	objectID := regexp.MustCompile(`[0-9a-f]{40,}`)
	for lines := bufio.NewReader(trace); err == nil; {
		var line string
		line, err = lines.ReadString('\n')
		if !strings.HasPrefix(line, "error ") {
			continue
		}
		for _, id := range objectID.FindAllString(line, -1) {
			if w.missing[id] {
				return true
			}
		}
	}
	return false
}

// Close removes the trace.
func (w *HistoryWatch) Close() { w.remove() }
