package commit

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"testing"

	"wvbatch/internal/fs/simfs"
	"wvbatch/internal/fs/vfs"
	"wvbatch/plan"
	"wvbatch/validate"
)

// scenario is a plan with the trees before and after it. The new tree comes from
// a model that shares no code with the engine.
type scenario struct {
	name     string
	plan     *validate.Plan
	old, new simfs.Tree
	targets  []string
}

var processOwner = vfs.Owner{UID: max(os.Geteuid(), 0), GID: max(os.Getegid(), 0)}

// newScenario takes operations as words: "modify a", "create a", "delete a",
// "rename a b", "move-and-edit a b", and "keep a" for a file outside the plan.
// "chmod", "patch" and "replace" take one path or two, and change the mode, some
// bytes or all. A verb that ends in "-link" is about a symbolic link.
func newScenario(t testing.TB, name string, operations ...string) *scenario {
	t.Helper()
	s := &scenario{name: name, old: simfs.Tree{}, new: simfs.Tree{}}
	p := &plan.Plan{Operation: name}
	for i, operation := range operations {
		words := strings.Fields(operation)
		from, to := words[1], words[len(words)-1]
		verb, link := strings.CutSuffix(words[0], "-link")
		// Modes, owners and attributes differ between files, so that a mix-up shows.
		file := simfs.Entry{Mode: []fs.FileMode{0o644, 0o755, 0o600}[i%3], Owner: vfs.Owner{UID: 7000 + i, GID: 8000}, Data: "old " + from + "\n"}
		if link {
			file.Mode, file.Data = fs.ModeSymlink|0o777, "../old/"+from
		} else if verb == "patch" {
			file.Data = "\xe9" + file.Data
		}
		if i%2 == 0 && !link && verb != "create" {
			file.Attributes = fmt.Sprint("user.tag=", i)
		}
		if verb != "create" {
			s.old[from] = file
		}
		change := plan.Rename{From: from, To: to, SHA256: plan.Hash([]byte(file.Data)), Symlink: link}
		switch verb {
		case "modify", "move-and-edit":
			change.Edits = []plan.Edit{{StartLine: 1, EndLine: 1, EndChar: 3, Before: "old", After: "new", Provenance: plan.LexicalExact}}
			file.Data = "new " + from + "\n"
		case "patch":
			change.ByteEdits = []plan.ByteEdit{{Offset: 1, Before: "old", After: "\xff"}}
			file.Data = "\xe9\xff " + from + "\n"
		case "replace":
			file.Data = "other/" + to
			change.Contents = new(file.Data)
		case "chmod":
			file.Mode = map[fs.FileMode]fs.FileMode{0o644: 0o755, 0o755: 0o644, 0o600: 0o700}[file.Mode]
			change.Executable = new(file.Mode&0o100 != 0)
		}
		switch {
		case verb == "keep":
		case verb == "delete":
			p.Operations = append(p.Operations, plan.Delete{Path: from, SHA256: change.SHA256, Symlink: link})
		case verb == "create":
			file.Owner, file.Data = processOwner, "created "+to
			if !link {
				file.Mode = 0o755
			}
			p.Operations = append(p.Operations, plan.Create{Path: to, Contents: file.Data, Executable: !link, Symlink: link})
		case from == to:
			p.Operations = append(p.Operations, plan.Modify{
				Path: from, SHA256: change.SHA256, Symlink: link,
				Edits: change.Edits, ByteEdits: change.ByteEdits, Contents: change.Contents, Executable: change.Executable,
			})
		default:
			p.Operations = append(p.Operations, change)
		}
		if verb != "delete" {
			s.new[to] = file
		}
		if verb != "keep" {
			s.targets = append(s.targets, from, to)
		}
	}
	slices.Sort(s.targets)
	s.targets = slices.Compact(s.targets)

	addDirectories(s.old, nil, simfs.Entry{Mode: fs.ModeDir | 0o771, Owner: vfs.Owner{UID: 7999, GID: 8001}, Attributes: "user.tag=directory"})
	addDirectories(s.new, s.old, simfs.Entry{Mode: fs.ModeDir | 0o750, Owner: processOwner})
	var err error
	s.plan, err = validate.Struct(p, validate.Options{})
	if err != nil {
		p.Extended = true
		s.plan, err = validate.Struct(p, validate.Options{})
	}
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return s
}

// addDirectories gives a tree of files its directories, as they are in earlier
// or else as fresh.
func addDirectories(tree, earlier simfs.Tree, fresh simfs.Entry) {
	for _, file := range slices.Collect(maps.Keys(tree)) {
		for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
			tree[dir] = fresh
			if earlier[dir].Mode.IsDir() {
				tree[dir] = earlier[dir]
			}
		}
	}
}

// everyKind is the smallest plan with each kind of operation, and with a new and
// an emptied directory.
func everyKind(t testing.TB) *scenario {
	return newScenario(t, "every kind", "modify src/m", "create c", "delete d", "move-and-edit gone/r made/r", "keep src/k")
}

func scenarios(t testing.TB) []*scenario {
	all := []*scenario{
		everyKind(t),
		newScenario(t, "chain", "rename a b", "move-and-edit b x/c", "keep x/k"),
		newScenario(t, "cycle", "rename a x/b", "move-and-edit x/b a"),
		newScenario(t, "new directories", "create n/e/w"),
		newScenario(t, "emptied directories", "delete o/l/d", "keep k"),
	}
	if *proofLong {
		random := seeded("plans")
		for i := range 2 {
			operations := randomOperations(random)
			t.Logf("random plan %d: %q", i, operations)
			all = append(all, newScenario(t, fmt.Sprint("random ", i), operations...))
		}
	}
	return all
}

// gitScenarios have what only wvbatch's own format can say.
func gitScenarios(t testing.TB) []*scenario {
	respelled := newScenario(t, "respelled", "move-and-edit Read READ", "rename myDir/caf\u00e9 mydir/cafe\u0301")
	if runtime.GOOS == "windows" { // which refuses modes and links
		return []*scenario{newScenario(t, "file and directory swap", "rename f f/x/f", "rename d/x/f d"), respelled}
	}
	return []*scenario{
		newScenario(t, "modes and bytes", "chmod m", "patch Foo::aux.c", "replace p q"),
		newScenario(t, "links", "create-link c", "replace-link r", "rename-link l x/l"),
		newScenario(t, "file and link swap", "delete f", "create-link f", "delete-link l", "create l"),
		newScenario(t, "file and link to directory", "rename f f/x/f", "delete-link l", "create l/c"),
		newScenario(t, "directory to file and link", "rename d/x/f d", "delete e/f", "create-link e"),
		respelled,
	}
}

func randomOperations(random *rand.Rand) (operations []string) {
	files := 0
	fresh := func() string {
		files++
		return fmt.Sprint([]string{"", "p/", "p/q/", "r/", "r/s/t/"}[random.IntN(5)], "f", files)
	}
	operations = append(operations, "modify "+fresh())
	for len(operations) < 4 {
		if verb := random.IntN(6); verb < 4 {
			operations = append(operations, []string{"modify ", "create ", "delete ", "keep "}[verb]+fresh())
			continue
		}
		ring := []string{fresh(), fresh(), fresh()}
		if random.IntN(2) == 0 {
			ring[2] = ring[0]
		}
		operations = append(operations, "rename "+ring[0]+" "+ring[1], "move-and-edit "+ring[1]+" "+ring[2])
	}
	return operations
}

// treeDifference describes the first path at which two trees differ.
func treeDifference(got, want simfs.Tree) string {
	both := maps.Clone(got)
	maps.Copy(both, want)
	for _, path := range slices.Sorted(maps.Keys(both)) {
		if got[path] != want[path] {
			return fmt.Sprintf("%s is [%v], not [%v]", path, got[path], want[path])
		}
	}
	return ""
}
