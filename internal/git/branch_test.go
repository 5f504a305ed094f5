package git

import (
	"os/exec"
	"testing"

	"wvbatch/internal/testutil"
)

func TestValidBranchAgreesWithGit(t *testing.T) {
	for _, name := range []string{"main", "a/b", "é", "a@b", "", "-x", "HEAD", "a..b", "a/", "/a", "a//b", ".a", "a/.b", "a.", "a.lock/b", "a b", "a:b", "a@{1}", "a*", `a\b`} {
		cmd := exec.Command(testutil.Need(t, "git"), "check-ref-format", "--branch", name)
		cmd.Dir = t.TempDir()
		if want := cmd.Run() == nil; ValidBranch(name) != want {
			t.Errorf("%q: git says %v", name, want)
		}
	}
}
