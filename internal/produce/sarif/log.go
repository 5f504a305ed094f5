package sarif

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"wvbatch/internal/produce"
)

// The parts of a SARIF 2.1 log that bear on its fixes.
type (
	log struct {
		Version string
		Runs    *[]run
	}
	run struct {
		Tool struct {
			Driver struct{ Name, Version, SemanticVersion string }
		}
		Invocations        []invocation
		ColumnKind         Unit
		NewlineSequences   []string
		OriginalURIBaseIDs map[string]artifactLocation
		Artifacts          []artifact
		Results            *[]result

		// What interpret adds.
		dialect dialect
		units   []Unit            // all that its columns may count
		hashes  map[string]string // by path
	}
	invocation struct{ ExecutionSuccessful *bool }
	artifact   struct {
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

func (r *result) location() physicalLocation {
	if len(r.Locations) == 0 {
		return physicalLocation{}
	}
	return r.Locations[0].PhysicalLocation
}

// changes returns those of the first fix. Several fixes are alternatives.
func (r *result) changes() []artifactChange {
	if len(r.Fixes) == 0 {
		return nil
	}
	return r.Fixes[0].ArtifactChanges
}

// hasColumnsOf reports whether another region, which may be nil, names the same
// lines and columns.
func (r *region) hasColumnsOf(other *region) bool {
	columns := func(r *region) [4]int {
		return [4]int{r.StartLine, r.StartColumn, cmp.Or(r.EndLine, r.StartLine), r.EndColumn}
	}
	return other != nil && r.StartLine > 0 && columns(r) == columns(other)
}

func (r *run) tool() string { return cmp.Or(r.Tool.Driver.Name, "sarif") }

func (r *run) version() string { return cmp.Or(r.Tool.Driver.Version, r.Tool.Driver.SemanticVersion) }

func (r *run) failed() bool {
	return slices.ContainsFunc(r.Invocations, func(i invocation) bool { return i.ExecutionSuccessful != nil && !*i.ExecutionSuccessful })
}

// interpret checks a run, and fills in what it leaves unsaid.
func (r *run) interpret(base produce.Location, given Unit) error {
	if r.ColumnKind != "" && r.ColumnKind != UTF16 && r.ColumnKind != CodePoints {
		return fmt.Errorf("the columnKind %q is neither %s nor %s", r.ColumnKind, UTF16, CodePoints)
	}
	if r.Results == nil {
		return fmt.Errorf("%s left no results, not even an empty list, so it did not finish", r.tool())
	}
	r.dialect = dialectOf(r.tool())
	r.dialect.converted = r.version() == ""
	// A program that rewrites logs may add a columnKind that the tool did not use.
	r.units = slices.DeleteFunc(slices.Compact([]Unit{r.ColumnKind, r.dialect.unit}), func(u Unit) bool { return u == "" })
	switch {
	case given != "" && (r.ColumnKind == "" || len(r.units) > 1):
		r.units = []Unit{given}
	case len(r.units) == 0:
		r.units = []Unit{UTF16, CodePoints, Bytes}
	}
	if len(r.NewlineSequences) == 0 {
		r.NewlineSequences = []string{"\r\n", "\n"}
		if r.dialect.loneCR {
			r.NewlineSequences = append(r.NewlineSequences, "\r")
		}
	}
	r.hashes = map[string]string{}
	for _, artifact := range r.Artifacts {
		if path, err := r.path(base, artifact.Location); err == nil {
			r.hashes[path] = cmp.Or(artifact.Hashes["sha-256"], r.hashes[path])
		}
	}
	return nil
}

// path returns the file that a location names, from base.
func (r *run) path(base produce.Location, location artifactLocation) (string, error) {
	name, err := r.hostPath(location)
	if err != nil {
		return "", err
	}
	return base.Rel(name)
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
	if r.dialect.plainPaths && !strings.HasPrefix(location.URI, "file://") {
		location.URI = (&url.URL{Path: filepath.ToSlash(location.URI)}).String()
	}
	path := ""
	for range len(r.OriginalURIBaseIDs) + 2 {
		uri, err := url.Parse(location.URI)
		if err != nil {
			return "", fmt.Errorf("%q is no URI: %w", location.URI, errors.Unwrap(err))
		}
		if uri.Scheme != "" && uri.Scheme != "file" || uri.Host != "" && uri.Host != "localhost" || uri.Opaque+uri.RawQuery+uri.Fragment != "" {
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
