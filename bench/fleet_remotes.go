package main

import (
	"bytes"
	"context"
	"crypto/sha1"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"wvbatch/bench/internal/workload"
)

// remotes are an input whose jobs each get a remote.
type remotes struct {
	*input
	// others are the files of a remote that stay as they are.
	others func(c *workload.Corpus, index int) iter.Seq[workload.File]
	// delay, unless it is zero, puts them behind a server that waits before each answer.
	delay time.Duration
}

// realRemotes have the word in 8 of their 440 files.
func realRemotes(name string, count int) remotes {
	const size, every = 440, 55
	pick := func(c *workload.Corpus, index int, changed bool) iter.Seq[workload.File] {
		var files []workload.File
		for i, file := range slices.Collect(c.Group(index, size)) {
			switch hasWord := i%every == 0; {
			case hasWord && changed:
				files = append(files, file)
			case !hasWord && !changed:
				files = append(files, file.WithoutMatch())
			}
		}
		return slices.Values(files)
	}
	return remotes{
		input: &input{name: name, workload: func(c *workload.Corpus) workload.Workload {
			return workload.Fleet(count, func(i int) iter.Seq[workload.File] { return pick(c, i, true) })
		}},
		others: func(c *workload.Corpus, i int) iter.Seq[workload.File] { return pick(c, i, false) },
	}
}

// madeUpRemotes have so many other files beside those that change.
func madeUpRemotes(name string, count, others int, changed func(index int) iter.Seq[workload.File]) remotes {
	return remotes{
		input:  &input{name: name, workload: func(*workload.Corpus) workload.Workload { return workload.Fleet(count, changed) }},
		others: func(*workload.Corpus, int) iter.Seq[workload.File] { return workload.MadeUp(2, others, 3) },
	}
}

func smallRemotes(count int) remotes {
	return madeUpRemotes(fmt.Sprintf("remotes-%d", count), count, 8, func(int) iter.Seq[workload.File] { return workload.MadeUp(0, 2, 3) })
}

func largeRemote(fileBytes int) remotes {
	return madeUpRemotes("large-file", 1, 0, func(int) iter.Seq[workload.File] { return workload.Table(fileBytes) })
}

var gitIdentity = []string{"GIT_AUTHOR_NAME=Bench", "GIT_AUTHOR_EMAIL=bench@example.com", "GIT_COMMITTER_NAME=Bench", "GIT_COMMITTER_EMAIL=bench@example.com"}

func remoteOf(in *staged, job workload.Job) string { return filepath.Join(in.dir, "remotes", job.Root) }

func (l *lab) gitIn(ctx context.Context, repository string, stdin []byte, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", append([]string{"--git-dir", repository}, args...)...)
	cmd.Env = l.environ()
	cmd.Stdin = bytes.NewReader(stdin)
	return output(cmd)
}

// create makes the remotes and their list, unless another contender has.
func (r remotes) create(ctx context.Context, l *lab, in *staged) error {
	list := filepath.Join(in.dir, "repos.txt")
	if _, err := os.Stat(list); err == nil {
		return nil
	}
	if err := errors.Join(os.MkdirAll(filepath.Join(in.dir, "remotes"), 0o755), os.MkdirAll(filepath.Join(in.dir, "changed"), 0o755)); err != nil {
		return err
	}
	var urls bytes.Buffer
	for i, job := range slices.Collect(in.Jobs) {
		var changed bytes.Buffer
		for file := range job.Files {
			fmt.Fprintln(&changed, file.Path)
		}
		if err := os.WriteFile(filepath.Join(in.dir, "changed", job.Root), changed.Bytes(), 0o644); err != nil {
			return err
		}
		if err := l.createRemote(ctx, remoteOf(in, job), job.Files, r.others(l.corpus, i)); err != nil {
			return err
		}
		fmt.Fprintln(&urls, "file://"+filepath.ToSlash(remoteOf(in, job)))
	}
	return os.WriteFile(list, urls.Bytes(), 0o644)
}

// serve returns the name of a list of the remotes, which holds until stop is called.
func (r remotes) serve(l *lab, in *staged) (list string, stop func(), err error) {
	if r.delay == 0 {
		return "repos.txt", func() {}, nil
	}
	git, err := exec.LookPath("git")
	if err != nil {
		return "", nil, err
	}
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: append(l.environ(),
		"GIT_PROJECT_ROOT="+filepath.Join(in.dir, "remotes"), "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=bench")}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		time.Sleep(r.delay)
		backend.ServeHTTP(w, request)
	}))
	var urls bytes.Buffer
	for job := range in.Jobs {
		fmt.Fprintln(&urls, server.URL+"/"+job.Root)
	}
	if err := os.WriteFile(filepath.Join(in.dir, "far.txt"), urls.Bytes(), 0o644); err != nil {
		server.Close()
		return "", nil, err
	}
	return "far.txt", server.Close, nil
}

// createRemote makes a bare repository with one commit, in a pack. Like the forges, it serves partial clones.
func (l *lab) createRemote(ctx context.Context, dir string, parts ...iter.Seq[workload.File]) error {
	commit := bytes.NewBufferString("commit refs/heads/main\ncommitter Bench <bench@example.com> 0 +0000\ndata 0\n")
	for _, files := range parts {
		for file := range files {
			fmt.Fprintf(commit, "M 644 inline %s\ndata %d\n%s\n", file.Path, len(file.Text), file.Text)
		}
	}
	if _, err := l.gitIn(ctx, dir, nil, "init", "--quiet", "--bare", "--template=", "--initial-branch=main"); err != nil {
		return err
	}
	if _, err := l.gitIn(ctx, dir, nil, "config", "uploadpack.allowFilter", "true"); err != nil {
		return err
	}
	_, err := l.gitIn(ctx, dir, commit.Bytes(), "-c", "fastimport.unpackLimit=0", "-c", "core.fsync=none", "fast-import", "--quiet")
	return err
}

// checkPushed requires of each remote one new commit, with exactly the expected files.
func checkPushed(ctx context.Context, l *lab, in *staged, branch string) error {
	for job := range in.Jobs {
		want := []string{"commit"}
		for path, text := range workload.OnePlan(job.Files).After() {
			want = append(want, fmt.Sprintf("%x M\t%s", sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(text), text)), path))
		}
		log, err := l.gitIn(ctx, remoteOf(in, job), nil, "log", "--format=format:commit", "--raw", "--no-abbrev", "main.."+branch)
		if err != nil {
			return err
		}
		var got []string
		for line := range strings.SplitSeq(log, "\n") {
			fields := strings.SplitN(line, " ", 4) // two modes and the old object, then the rest
			got = append(got, fields[len(fields)-1])
		}
		slices.Sort(got)
		slices.Sort(want)
		if !slices.Equal(got, want) {
			return fmt.Errorf("%s was pushed %.400q instead of %.400q", job.Root, got, want)
		}
	}
	return nil
}

// forgetPushes removes each branch and its objects. A small push is stored unpacked.
func forgetPushes(in *staged) (err error) {
	for job := range in.Jobs {
		pushed, _ := filepath.Glob(filepath.Join(remoteOf(in, job), "objects", "??"))
		for _, name := range append(pushed, filepath.Join(remoteOf(in, job), "refs", "heads", "change")) {
			err = errors.Join(err, os.RemoveAll(name))
		}
	}
	return err
}
