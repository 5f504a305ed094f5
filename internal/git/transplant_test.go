//go:build unix

package git

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"wvbatch/internal/testutil"
)

func TestTransplantGivesWhatGitMerges(t *testing.T) {
	testutil.Need(t, "git")
	t.Setenv("GIT_CONFIG_GLOBAL", "/dev/null")
	dir := t.TempDir()
	shell := func(script string) string {
		cmd := exec.Command("sh", "-ec", `commit() { git add -A; git commit -q --allow-empty -m "$1"; git tag -f "$1" > /dev/null; }`+"\n"+script)
		cmd.Dir = dir
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("%s: %v", script, err)
		}
		return strings.TrimSpace(string(out))
	}
	shell(`git init -q; git config user.name T; git config user.email t@example.com
		seq 20 > a; seq 100 130 > b; printf '\0a' > binary; ln -s a link; commit from`)
	repo, err := OpenCheckout(t.Context(), dir, Access{})
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	edit := func(side string) string {
		line := fmt.Sprintf("sed -i.bak %ds/$/%s/ a; rm a.bak", 1+random.IntN(6), side)
		edits := []string{line, line, line, line + "; chmod +x a", "rm a", "chmod +x a", "echo same > new", "echo " + side + " > new", "mkdir new; echo 1 > new/x",
			"echo " + side + " >> binary", "ln -sf " + side + " link", "echo " + side + " >> b", "mv b " + side, "mv a " + side, "mv b same"}
		return edits[random.IntN(len(edits))]
	}
	clean := 0
	for range 60 {
		ours, theirs := edit("ours"), edit("theirs")
		want := shell(`git reset -q --hard from; ` + ours + `; commit to; git reset -q --hard from; ` + theirs + `; commit onto
			if git merge -q --no-edit to > /dev/null; then git rev-parse HEAD^{tree}; fi`)
		got, err := repo.Transplant(t.Context(), "from", "to", "onto")
		if err != nil || got != want {
			t.Errorf("%q onto %q gives %q, %v; want %q", ours, theirs, got, err, want)
		}
		if got != "" {
			clean++
		}
	}
	if clean < 30 || clean == 60 {
		t.Errorf("%d of the merges were clean", clean)
	}
}
