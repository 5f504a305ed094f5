// Package known lists the forges that wvbatch works with.
package known

import (
	"wvbatch/internal/forge"
	"wvbatch/internal/forge/gitea"
	"wvbatch/internal/forge/github"
	"wvbatch/internal/forge/gitlab"
)

// Forges returns each of them.
func Forges() []*forge.Descriptor {
	return []*forge.Descriptor{github.Descriptor(), gitlab.Descriptor(), gitea.Descriptor()}
}
