package forgetest

import (
	"bytes"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"regexp"
	"strings"
)

var gitRoute = regexp.MustCompile(`^/(.+?)(?:\.git)?(/info/refs|/git-upload-pack|/git-receive-pack)$`)

// updateHook refuses the refs in $REFUSALS, which has a ref or a star, and a reason, on each line.
const updateHook = `#!/bin/sh
echo "$REFUSALS" | while read -r ref reason; do
	if test "$ref" = "$1" || test "$ref" = "*"; then
		echo "$reason" >&2
		exit 1
	fi
done
`

// serveGit answers git's smart protocol. The model is not locked while git runs.
func (m *imitation) serveGit(w http.ResponseWriter, r *http.Request, path, service string) {
	_, token, _ := r.BasicAuth()
	user, ok := accountOf(token)
	if !ok {
		w.Header().Set("WWW-Authenticate", `Basic realm="forge"`)
		http.Error(w, "Invalid username or token.", http.StatusUnauthorized)
		return
	}
	pushes := service == "/git-receive-pack"
	repo, refusals := m.admit(path, user)
	if repo == nil {
		http.Error(w, "Repository not found.", http.StatusNotFound)
		return
	}
	asksToWrite := pushes || r.URL.Query().Get("service") == "git-receive-pack"
	if asksToWrite && repo.roleOf(user) < writer {
		http.Error(w, "Write access to repository not granted.", http.StatusForbidden)
		return
	}

	// CGI cannot pass on a chunked body.
	body, err := io.ReadAll(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	r = r.Clone(r.Context())
	r.Body = io.NopCloser(bytes.NewReader(body))
	r.ContentLength = int64(len(body))
	r.TransferEncoding = nil
	r.URL.Path = service

	// The reply is held back, so that the model knows of a push before its author does.
	reply := httptest.NewRecorder()
	m.gitBackend(repo, user, refusals).ServeHTTP(reply, r)
	if pushes {
		m.mu.Lock()
		repo.noticePush()
		m.autoMerge()
		m.mu.Unlock()
	}
	maps.Copy(w.Header(), reply.Header())
	w.WriteHeader(reply.Code)
	_, _ = reply.Body.WriteTo(w)
}

// admit returns the repository, if it is ready, and the lines for [updateHook].
func (m *imitation) admit(path, user string) (*repository, []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	repo := m.find(path)
	if repo == nil || repo.stillCopying() {
		return nil, nil
	}
	var refusals []string
	if repo.traits.Archived {
		refusals = append(refusals, "* This repository is archived.")
	}
	if repo.rules != nil && repo.roleOf(user) < administrator {
		refusals = append(refusals, "refs/heads/"+mainBranch+" "+m.dialect.protectedRefusal)
	}
	for _, p := range repo.outgoing {
		if p.queued != nil && m.dialect.queuedRefusal != "" {
			refusals = append(refusals, "refs/heads/"+p.branch+" "+m.dialect.queuedRefusal)
		}
	}
	return repo, refusals
}

func (m *imitation) gitBackend(repo *repository, user string, refusals []string) http.Handler {
	backend := &cgi.Handler{
		Path:   m.git,
		Args:   []string{"http-backend"},
		Dir:    repo.dir,
		Env:    append(repo.network.environment(), "GIT_PROJECT_ROOT="+repo.dir, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER="+user),
		Logger: log.New(io.Discard, "", 0),
		Stderr: io.Discard,
	}
	if len(refusals) > 0 {
		backend.Args = []string{"-c", "core.hooksPath=" + m.hooks, "http-backend"}
		backend.Env = append(backend.Env, "REFUSALS="+strings.Join(refusals, "\n"))
	}
	return backend
}
