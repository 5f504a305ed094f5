package workspace

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"wvbatch/internal/fs/tree"
)

// mostSparsePaths bounds a sparse checkout, since git tries each pattern on each file.
const mostSparsePaths = 1000

// FitsSparse reports whether a change to just these paths can do with a checkout
// of a few files.
func FitsSparse(paths []string) bool {
	hasLineEnd := func(name string) bool { return strings.ContainsAny(name, "\r\n") }
	return len(paths) > 0 && len(paths) <= mostSparsePaths && !slices.ContainsFunc(paths, hasLineEnd)
}

// sparsePatterns matches the paths, any file or link that stands where one of
// their directories would, and the files that say how git converts them.
func sparsePatterns(paths []string) string {
	if len(paths) == 0 {
		return ""
	}
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `).Replace
	directories := map[string]bool{}
	for _, name := range paths {
		tree.AddParents(directories, name)
	}
	var patterns strings.Builder
	patterns.WriteString("/.gitattributes\n/.lfsconfig\n")
	for _, dir := range slices.Sorted(maps.Keys(directories)) {
		fmt.Fprintf(&patterns, "/%[1]s\n!/%[1]s/\n/%[1]s/.gitattributes\n", escape(dir))
	}
	for _, name := range paths {
		patterns.WriteString("/" + escape(name) + "\n")
	}
	return patterns.String()
}
