package forgetest

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// network holds the objects of a repository and its forks, as on the real forges.
type network struct {
	t       testing.TB
	dir     string
	answers map[string]string // of the commands that depend only on their arguments
}

func newNetwork(t testing.TB, dir string) *network {
	n := &network{t: t, dir: dir, answers: map[string]string{}}
	n.report(initBare(dir))
	return n
}

// report fails the test without stopping it, which a server's goroutine may not do.
func (n *network) report(err error) {
	if err != nil {
		n.t.Errorf("forgetest: %v", err)
	}
}

// bareConfig also keeps refs unpacked, so that they can be read and written as files.
const bareConfig = `[core]
bare = true
fsync = none
[gc]
auto = 0
[receive]
autogc = false
hideRefs = refs/pull
hideRefs = refs/merge-requests
[uploadpack]
allowFilter = true
allowAnySHA1InWant = true
`

// initBare is git init without the process.
func initBare(dir string) error {
	return errors.Join(
		os.MkdirAll(filepath.Join(dir, "refs", "heads"), 0o755),
		os.MkdirAll(filepath.Join(dir, "objects"), 0o755),
		os.WriteFile(filepath.Join(dir, "HEAD"), []byte("ref: refs/heads/"+mainBranch+"\n"), 0o644),
		os.WriteFile(filepath.Join(dir, "config"), []byte(bareConfig), 0o644),
	)
}

func readBranches(dir string) (map[string]string, error) {
	branches := map[string]string{}
	heads := os.DirFS(filepath.Join(dir, "refs", "heads"))
	err := fs.WalkDir(heads, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasSuffix(name, ".lock") {
			var commit []byte
			commit, err = fs.ReadFile(heads, name)
			if err == nil {
				branches[name] = strings.TrimSpace(string(commit))
			}
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil // a push is deleting it
		}
		return err
	})
	return branches, err
}

// writeRef points a ref at commit, or deletes it if that is empty.
func writeRef(dir, ref, commit string) error {
	path := filepath.Join(dir, filepath.FromSlash(ref))
	if commit == "" {
		return os.Remove(path)
	}
	return errors.Join(
		os.MkdirAll(filepath.Dir(path), 0o755),
		os.WriteFile(path+".lock", []byte(commit+"\n"), 0o644),
		os.Rename(path+".lock", path),
	)
}

// environment keeps out the settings of the user and of the test.
func (n *network) environment() []string {
	return []string{
		"PATH=" + os.Getenv("PATH"),
		"GIT_CONFIG_NOSYSTEM=1",
		"GIT_CONFIG_GLOBAL=" + os.DevNull,
		"GIT_OBJECT_DIRECTORY=" + filepath.Join(n.dir, "objects"),
		"GIT_AUTHOR_NAME=Forge",
		"GIT_AUTHOR_EMAIL=forge@example.com",
		"GIT_COMMITTER_NAME=Forge",
		"GIT_COMMITTER_EMAIL=forge@example.com",
	}
}

func (n *network) command(args ...string) *exec.Cmd {
	cmd := exec.Command("git", args...)
	cmd.Env = append(n.environment(), "GIT_DIR="+n.dir)
	return cmd
}

// output is empty if git exits with 1, which is how it says no.
func (n *network) output(cmd *exec.Cmd) string {
	output, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		if exit.ExitCode() == 1 {
			return ""
		}
		err = fmt.Errorf("%s: %w: %s", cmd, err, exit.Stderr)
	}
	n.report(err)
	return strings.TrimSpace(string(output))
}

// ask runs a command at most once.
func (n *network) ask(args ...string) string {
	key := strings.Join(args, " ")
	if _, known := n.answers[key]; !known {
		n.answers[key] = n.output(n.command(args...))
	}
	return n.answers[key]
}

// commitFiles returns a commit that writes files on top of parent, which may be empty.
func (n *network) commitFiles(parent string, files map[string]string) string {
	var script strings.Builder
	script.WriteString("commit refs/import\nmark :1\ncommitter Forge <forge@example.com> now\ndata 10\nAdd files\n")
	if parent != "" {
		fmt.Fprintf(&script, "from %s\n", parent)
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(&script, "M 100644 inline %s\ndata %d\n%s\n", path, len(files[path]), files[path])
	}
	script.WriteString("\nget-mark :1\n")
	cmd := n.command("-c", "fastimport.unpackLimit=0", "fast-import", "--quiet", "--date-format=now")
	cmd.Stdin = strings.NewReader(script.String())
	return n.output(cmd)
}

func (n *network) commitTree(tree, message string, parents ...string) *exec.Cmd {
	args := []string{"commit-tree", tree, "-m", message}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	return n.command(args...)
}

// parents reports false for a commit that does not exist.
func (n *network) parents(commit string) ([]string, bool) {
	line := strings.Fields(n.output(n.command("rev-list", "--ignore-missing", "--parents", "-1", commit, "--")))
	if len(line) == 0 {
		return nil, false
	}
	return line[1:], true
}

// commitsBetween lists what head adds to base, oldest first.
func (n *network) commitsBetween(base, head string) []string {
	return strings.Fields(n.ask("rev-list", "--reverse", "--topo-order", base+".."+head))
}

func (n *network) contains(commit, ancestor string) bool {
	return len(n.commitsBetween(commit, ancestor)) == 0
}

// mergedTree is empty if the commits conflict.
func (n *network) mergedTree(ours, theirs string) string {
	return n.ask("merge-tree", "--write-tree", "--allow-unrelated-histories", ours, theirs)
}

// combine returns what base becomes when it takes in head, or nothing if they conflict.
func (n *network) combine(style, base, head, message string) string {
	tree := n.mergedTree(base, head)
	if tree == "" {
		return ""
	}
	switch style {
	case "merge":
		return n.output(n.commitTree(tree, message, base, head))
	case "squash":
		return n.output(n.commitTree(tree, message, base))
	case "rebase":
		return n.rebase(base, head)
	case "fast-forward":
		if n.contains(head, base) {
			return head
		}
		return n.rebase(base, head)
	}
	n.report(fmt.Errorf("no style of merge is called %q", style))
	return ""
}

// rebase copies the commits of head, other than merges, onto base.
func (n *network) rebase(base, head string) string {
	tip := base
	for commit := range strings.FieldsSeq(n.ask("rev-list", "--reverse", "--topo-order", "--no-merges", base+".."+head)) {
		// A stand-in for the tip that shares the commit's parent turns a merge into a cherry-pick.
		standIn := n.output(n.commitTree(tip+"^{tree}", "Stand in", commit+"^"))
		tree := n.mergedTree(standIn, commit)
		if tree == "" {
			return ""
		}
		original := strings.SplitN(n.ask("log", "-1", "--format=%an%n%ae%n%aI%n%B", commit), "\n", 4)
		cmd := n.commitTree(tree, original[3], tip)
		cmd.Env = append(cmd.Env, "GIT_AUTHOR_NAME="+original[0], "GIT_AUTHOR_EMAIL="+original[1], "GIT_AUTHOR_DATE="+original[2])
		tip = n.output(cmd)
	}
	return tip
}
