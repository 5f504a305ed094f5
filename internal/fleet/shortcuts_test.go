//go:build unix

package fleet

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"unicode"

	pt "wvbatch/internal/produce/producetest"
)

// An attribute that converts nothing here, and a touch of git's index, leave no shortcut open.
func TestShortcutsMakeTheSameChange(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `git init -q --bare remotes/api.git; git init -q --bare remotes/general/api.git`)
	changed := 0
	for i := range *propertyCases / 2 {
		d := &drawer{world: w, Rand: rand.New(rand.NewPCG(*propertySeed, uint64(i))), named: map[string]bool{}}
		files := pt.Files{"anchor": "stays\n", ".gitignore": strings.Join(d.some(drawnIgnores, 2), "\n")}
		for _, name := range d.some(drawnPaths, 2) {
			files[name] = d.file()
		}
		w.shell(`rm -rf src; git init -q src`)
		pt.Write(t, w.path("src"), files)
		w.shell(`cd src; git add -Af; git commit -qm files; git push -qf ../remotes/api.git main
			echo '* working-tree-encoding=UTF-8' > .gitattributes; git add -f .gitattributes; git commit -qm attributes; git push -qf ../remotes/general/api.git main`)
		var quick, general []Step
		for range 1 + d.IntN(2) {
			lines := []string{d.one([]string{"true", "find . -name '*.txt' -exec touch -c {} +", "test ! -f d/c.txt || test -h d/c.txt || echo more >> d/c.txt"}), d.command()}
			t.Logf("case %d: %q on %q", i, lines, files)
			quick, general = append(quick, w.commands(lines...)), append(general, w.commands(append(lines, "touch .git/index")...))
		}
		got, want := w.run("quick", w.spec("api", quick...)).Results[0], w.run("general", w.spec("general/api", general...)).Results[0]
		if verdict(got) != verdict(want) || got.ChangeDigest != want.ChangeDigest || got.Diff != want.Diff || !slices.Equal(got.Ignored, want.Ignored) {
			t.Fatalf("case %d:\n got %+v %v\nwant %+v %v", i, got, got.Error, want, want.Error)
		}
		if got.ChangeDigest != "" {
			changed++
		}
	}
	if changed < *propertyCases/4 {
		t.Errorf("only %d cases had a change", changed)
	}
}

// Processes and connections are most of a run's time, and counting them needs no quiet machine.
func TestGitIsStartedNoMoreOftenThanNeeded(t *testing.T) {
	w := newWorld(t, `remote first; remote api 'echo old > a; mkdir d; echo 1 > d/b'
		mkdir bin; cat > bin/git <<-END
		#!/bin/sh
		case \$PWD in $PWD/work/*|*/wvbatch-*) for word; do case \$word in -c|*=*) ;; *) echo \$word >> $PWD/started; break;; esac; done;; esac
		exec $(command -v git) "\$@"
		END
		chmod +x bin/git`)
	t.Setenv("PATH", w.path("bin")+":"+os.Getenv("PATH"))
	const (
		fetch   = "config ls-remote fetch for-each-ref "
		kept    = "config ls-remote for-each-ref "
		command = "read-tree ls-files checkout-index fast-import diff-tree "
		replace = "read-tree ls-files fast-import diff-tree "
	)
	for _, c := range []struct {
		workspace string
		step      Step
		want      string
	}{
		{"commands", w.commands("echo wrong > a"), fetch + command + "commit-tree push"},
		{"commands", w.commands("echo new > a"), kept + command + "ls-remote cat-file commit-tree push"},
		{"replacement", w.rename(), fetch + replace + "commit-tree push"},
		{"replacement", w.rename(), kept + "diff-tree cat-file cat-file var"},
	} {
		workspace := "work/" + c.workspace
		w.expect(w.run(workspace, w.spec("first", w.rename())), "applied")
		w.shell(`: > started`)
		w.expect(w.run(workspace, w.spec("api", c.step).pushing(c.workspace)), "published")
		w.prints(`cat started`, c.want)
	}
}

// On tmpfs, a write through mapped memory leaves a file's times as they were.
func TestAnEditThatLeavesNoTimeIsUndoneToo(t *testing.T) {
	t.Parallel()
	memory, err := os.MkdirTemp("/dev/shm", "wvbatch-test-")
	if err != nil {
		t.Skip("there is no tmpfs:", err)
	}
	defer func() { _ = os.RemoveAll(memory) }()
	w := newWorld(t, fmt.Sprintf(`remote api; ln -s %s work`, memory))
	w.expect(w.run("work", w.spec("api", w.commands("sleep 1"))), "unchanged")
	w.expect(w.run("work", w.spec("api", w.commands("true"))), "unchanged")

	file, err := os.OpenFile(filepath.Join(memory, "api", "a"), os.O_RDWR, 0)
	pt.Must(t, err)
	defer file.Close()
	mapped, err := syscall.Mmap(int(file.Fd()), 0, len("old"), syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED)
	pt.Must(t, err)
	copy(mapped, strings.Replace(string(mapped), "old", "new", 1))
	pt.Must(t, syscall.Munmap(mapped))

	w.expect(w.run("work", w.spec("api", w.commands("grep -q old a"))), "unchanged")
}

func TestAnOddTreeIsNotPushedAgainForANewBase(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `remote api; cd src/api
		tree=$(printf '100664 blob %s\todd\n100644 blob %s\ta\n040000 tree %s\tempty\n' $(echo | git hash-object -w --stdin) $(git rev-parse HEAD:a) $(git mktree </dev/null) | git mktree)
		git push -q origin $(git commit-tree -p HEAD -m odd $tree):main`)
	first := w.expect(w.run("work", w.spec("api", w.rename()).pushing("change")), "published")[0]
	w.shell(`cd remotes/api.git; git update-ref refs/heads/main $(git commit-tree -p main -m later main^{tree})`)
	if again := w.expect(w.run("work", w.spec("api", w.rename()).pushing("change")), "published")[0]; again.Commit != first.Commit {
		t.Errorf("the branch is %s", again.Action)
	}
}

func TestEveryCharacterOfANameReachesTheCommit(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `remote api`)
	files := pt.Files{}
	for c := ' '; c <= '~'; c++ {
		if !strings.ContainsRune(`/\:`, c) && !unicode.IsUpper(c) {
			files[fmt.Sprintf("%cedited%[1]c.txt", c)], files[fmt.Sprintf("%cgone%[1]c.txt", c)] = "old\n", "gone\n"
		}
	}
	pt.Write(t, w.path("src/api"), files)
	w.shell(`advance api :`)
	spec := w.spec("api", w.rename(), w.commands(`find . -name '*gone*' -delete`)).pushing("change")
	w.asShown(w.expect(w.run("work", spec), "published")[0])
	w.expect(w.run("work", w.spec("api", w.commands(`find . -name '*gone*' -delete`), w.rename()).pushing("reversed")), "published")
	w.prints(`on api diff --name-status main change | cut -f1 | sort | uniq -c; on api diff change reversed`, fmt.Sprint(len(files)/2, " D ", len(files)/2+1, " M"))
}
