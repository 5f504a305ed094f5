package sarif

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
)

// The parts of a SARIF 2.1 log that bear on its fixes.
type (
	log struct {
		Version string
		Runs    []run
	}
	run struct {
		Tool struct {
			Driver struct{ Name, Version, SemanticVersion string }
		}
		Invocations        []struct{ ExecutionSuccessful *bool }
		ColumnKind         Unit
		NewlineSequences   []string
		OriginalURIBaseIDs map[string]artifactLocation
		Artifacts          []artifact
		Results            *[]result
	}
	artifact struct {
		Location artifactLocation
		Hashes   map[string]string
	}
	artifactLocation struct {
		URI, URIBaseID string
		Index          *int
	}
	result struct {
		RuleID, Kind, BaselineState string
		Suppressions                []suppression
		Locations                   []struct{ PhysicalLocation physicalLocation }
		Fixes                       []fix
	}
	suppression      struct{ Status string }
	physicalLocation struct {
		ArtifactLocation      artifactLocation
		Region, ContextRegion *region
	}
	fix struct {
		ArtifactChanges []artifactChange
	}
	artifactChange struct {
		ArtifactLocation artifactLocation
		Replacements     []replacement
	}
	replacement struct {
		DeletedRegion   region
		InsertedContent content
	}
	region struct {
		StartLine, StartColumn, EndLine, EndColumn int
		CharOffset, ByteOffset                     *int
		CharLength, ByteLength                     int
		Snippet                                    content
	}
	content struct {
		Text   *string
		Binary []byte
	}
)

// open reports whether a result asks for a change.
func (r *result) open() bool {
	suppressed := len(r.Suppressions) > 0 &&
		!slices.ContainsFunc(r.Suppressions, func(s suppression) bool { return s.Status == "underReview" || s.Status == "rejected" })
	return !suppressed && r.BaselineState != "absent" && r.Kind != "pass" && r.Kind != "notApplicable"
}

// hostPath returns the file that a location names. A base that the log leaves
// open stands for the root.
func (r *run) hostPath(location artifactLocation) (string, error) {
	if i := location.Index; location.URI == "" && i != nil && 0 <= *i && *i < len(r.Artifacts) {
		location = r.Artifacts[*i].Location
	}
	if location.URI == "" {
		return "", errors.New("a location has no uri")
	}
	path := ""
	for range len(r.OriginalURIBaseIDs) + 2 {
		uri, err := url.Parse(location.URI)
		if err != nil {
			return "", fmt.Errorf("%q is no URI: %w", location.URI, errors.Unwrap(err))
		} else if uri.Scheme != "" && uri.Scheme != "file" || uri.Host != "" && uri.Host != "localhost" || uri.Opaque+uri.RawQuery+uri.Fragment != "" {
			return "", fmt.Errorf("%q is not the URI of a local file", location.URI)
		}
		if path != "" && uri.Path != "" {
			path = "/" + path
		}
		path = uri.Path + path
		if rest, absolute := strings.CutPrefix(path, "/"); absolute && filepath.VolumeName(rest) != "" {
			return filepath.FromSlash(rest), nil
		} else if absolute || location.URIBaseID == "" {
			return filepath.FromSlash(path), nil
		}
		location = r.OriginalURIBaseIDs[location.URIBaseID]
	}
	return "", errors.New("originalUriBaseIds has a cycle")
}
