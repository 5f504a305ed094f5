package main

// The rows that open pull requests on a real Gitea, beside multi-gitter.

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"wvbatch/bench/internal/workload"
	"wvbatch/internal/forge/forgetest/giteaserver"
)

const (
	organisation = "acme"
	atOnce       = "4"
)

// codemod is the script that both tools run.
const codemod = "#!/bin/sh\ngrep -rlwZ --include='*.go' " + workload.OldWord + ` . | xargs -0 sed -i "s/\b` + workload.OldWord + `\b/$1/g"` + "\n"

func forgeTrials(in inputs) []trial {
	hosted := realRemotes("hosted", max(in.of(10), 2))
	ours := func(word string) string {
		return `exec "$0" run --forge gitea --forge-url "$FORGE" --org ` + organisation + ` --root work --branch "$BRANCH" --message Change --pull-request ` +
			`--connections ` + atOnce + ` --workers ` + atOnce + ` --exec "$STAGED/codemod.sh ` + word + `"`
	}
	theirs := func(word string) string {
		return `exec multi-gitter run "$STAGED/codemod.sh ` + word + `" --platform gitea --base-url "$FORGE" --org ` + organisation +
			` --branch "$BRANCH" --commit-message Change --concurrent ` + atOnce + ` --conflict-strategy replace --author-name Bench --author-email bench@example.com`
	}
	against := func(id string, target float64, way func(label string, script func(word string) string) push) row {
		r := cost(id, hosted.onForge(way("wvbatch run --pull-request", ours)), hosted.onForge(way("multi-gitter run", theirs)), target)
		r.optional = true
		return r
	}
	return []trial{{"forge", "From remotes to pull requests", slow, []row{
		against("first", 0.85, func(label string, script func(string) string) push {
			return push{label: label, script: script(workload.NewWord)}
		}),
		against("corrected", 0.65, func(label string, script func(string) string) push {
			return push{label: label, script: script(workload.NewWord), earlier: script(wrongWord)}
		}),
	}}}
}

// onForge takes each sample with a branch of its own.
func (r remotes) onForge(way push) *contender {
	return &contender{way.label, r.input, func(ctx context.Context, l *lab, in *staged) (sampler, error) {
		if err := need("multi-gitter", "gitea", "sh", "grep", "xargs", "sed"); err != nil {
			return nil, err
		}
		program, err := l.build(ctx, wvbatchPackage)
		if err == nil && in.forge == nil {
			err = r.host(ctx, l, in)
		}
		return func() (sample, error) {
			f := in.forge
			f.branches++
			branch := fmt.Sprint("change-", f.branches)
			s, err := way.take(ctx, l, in, program, "FORGE=http://"+f.address, "BRANCH="+branch, "GITEA_TOKEN="+f.token())
			if err == nil {
				err = f.collectPullRequests(ctx, l, in, branch)
			}
			if err == nil {
				err = checkPushed(ctx, l, in, branch)
			}
			return s, errors.Join(err, os.RemoveAll(filepath.Join(in.dir, "work")))
		}, err
	}}
}

// A forge has a copy of each remote of an input.
type forge struct {
	server   *giteaserver.Server
	address  string
	branches int // that have been used
}

func (r remotes) host(ctx context.Context, l *lab, in *staged) (err error) {
	f := &forge{}
	program, _ := exec.LookPath("gitea")
	f.address, err = giteaserver.FreeAddress()
	if err != nil {
		return err
	}
	f.server, err = giteaserver.Start(giteaserver.Config{Program: program, Address: f.address, PublicURL: "http://" + f.address})
	if err != nil {
		return err
	}
	in.forge = f
	in.release = func() error { f.server.Stop(); return nil }
	err = errors.Join(r.create(ctx, l, in), os.WriteFile(filepath.Join(in.dir, "codemod.sh"), []byte(codemod), 0o755),
		f.call("POST /orgs", map[string]any{"username": organisation}, nil))
	for job := range in.Jobs {
		if err == nil {
			err = f.call("POST /orgs/"+organisation+"/repos", map[string]any{"name": job.Root, "private": true, "default_branch": "main"}, nil)
		}
		if err == nil {
			_, err = l.gitIn(ctx, remoteOf(in, job), nil, "push", "--quiet", f.urlOf(job), "main")
		}
	}
	return err
}

func (f *forge) token() string { return f.server.Token(giteaserver.Administrator) }

func (f *forge) call(request string, body, reply any) error {
	return f.server.API(giteaserver.Administrator, request, body, reply)
}

func (f *forge) urlOf(job workload.Job) string {
	return fmt.Sprintf("http://bench:%s@%s/%s/%s.git", f.token(), f.address, organisation, job.Root)
}

// settle does nothing for an input without a forge.
func (f *forge) settle() error {
	if f == nil {
		return nil
	}
	return f.server.Settle()
}

// collectPullRequests requires one open pull request from the branch in each repository. It copies what
// that would merge to the local remote, and removes it from the forge.
func (f *forge) collectPullRequests(ctx context.Context, l *lab, in *staged, branch string) error {
	if err := f.settle(); err != nil {
		return err
	}
	for job := range in.Jobs {
		repository := "/repos/" + organisation + "/" + job.Root
		var open []struct {
			Number     int
			Head, Base struct{ Ref string }
		}
		if err := f.call("GET "+repository+"/pulls?state=open", nil, &open); err != nil {
			return err
		}
		if len(open) != 1 || open[0].Head.Ref != branch || open[0].Base.Ref != "main" {
			return fmt.Errorf("%s has the open pull requests %+v", job.Root, open)
		}
		_, err := l.gitIn(ctx, remoteOf(in, job), nil, "fetch", "--quiet", f.urlOf(job), fmt.Sprintf("refs/pull/%d/head:refs/heads/%s", open[0].Number, branch))
		err = errors.Join(err, f.call(fmt.Sprintf("DELETE %s/issues/%d", repository, open[0].Number), nil, nil), f.call("DELETE "+repository+"/branches/"+branch, nil, nil))
		if err != nil {
			return err
		}
	}
	return nil
}
