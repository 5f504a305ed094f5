package roster

import (
	"fmt"
	"path"
	"strings"
	"unicode"

	"wvbatch/internal/fleet/workspace"
	"wvbatch/internal/git/remote"
)

// giveNames tells the bases of one remote apart as in api@release-1.
func giveNames(repositories []Repository, forgePrefix string) {
	bases := map[string]int{}
	for _, r := range repositories {
		bases[remote.Location(r.URL)]++
	}
	places := make([][]string, len(repositories))
	for i, r := range repositories {
		places[i] = partsOf(r.URL)
		if r.Base != "" && bases[remote.Location(r.URL)] > 1 {
			places[i][len(places[i])-1] += "@" + fitForDirectory(strings.ReplaceAll(r.Base, "/", "-"))
		}
	}
	for i, name := range namesFor(places) {
		repositories[i].Name = name
		repositories[i].Path = PathOf(repositories[i].URL, forgePrefix)
	}
}

// PathOf returns "owner/name" for a remote. On a disk, the owner is the folder that it lies in.
// forgePrefix is the path below which the forge is installed.
func PathOf(url, forgePrefix string) string {
	address := remote.Parse(url)
	place := barePath(address)
	if address.Host == "" {
		return strings.Trim(path.Join(path.Base(path.Dir(place)), path.Base(place)), "/")
	}
	if strings.HasPrefix(address.Scheme, "http") {
		place = strings.TrimPrefix(place, "/"+forgePrefix+"/")
	}
	return strings.TrimPrefix(place, "/")
}

func barePath(address remote.Address) string {
	return strings.TrimSuffix(strings.TrimSuffix(path.Clean("/"+address.Path), "/.git"), ".git")
}

func fitForDirectory(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || strings.ContainsRune(`<>:"\|?*`, r) {
			return '_'
		}
		return r
	}, name)
}

// partsOf returns the parts that a remote's name can be made of, each fit to be
// the name of a directory.
func partsOf(url string) []string {
	address := remote.Parse(url)
	parts := strings.FieldsFunc(address.Server()+barePath(address), func(r rune) bool { return r == '/' })
	for i, part := range parts {
		parts[i] = fitForDirectory(part)
		switch strings.ToLower(strings.TrimRight(part, ". ")) {
		case "", ".git", ".weavatrix", workspace.OwnDirectory:
			parts[i] = "_" + strings.ReplaceAll(parts[i], ".", "_")
		}
	}
	if len(parts) == 0 {
		return []string{"_"}
	}
	return parts
}

// namesFor gives each place the fewest last parts that tell it from the others.
// Names also differ by more than case, and none is a directory of another, since
// each becomes a checkout's path on any filesystem.
func namesFor(places [][]string) []string {
	names, taken := make([]string, len(places)), make([]int, len(places))
	for grown := true; grown; {
		uses := map[string]int{}
		for i, parts := range places {
			names[i] = path.Join(parts[len(parts)-1-taken[i]:]...)
			for name := strings.ToLower(names[i]); name != "."; name = path.Dir(name) {
				uses[name]++
			}
		}
		grown = false
		for i, name := range names {
			if uses[strings.ToLower(name)] > 1 && taken[i] < len(places[i])-1 {
				taken[i], grown = taken[i]+1, true
			}
		}
		if !grown {
			numberTheRest(names, uses)
		}
	}
	return names
}

// numberTheRest tells apart the names that still clash with all their parts.
func numberTheRest(names []string, uses map[string]int) {
	for i, name := range names {
		if uses[strings.ToLower(name)] == 1 {
			continue
		}
		for n := 1; uses[strings.ToLower(names[i])] > 0; n++ {
			names[i] = fmt.Sprintf("%s-%d", name, n)
		}
		uses[strings.ToLower(names[i])] = 1
	}
}
