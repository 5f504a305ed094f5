package giteaserver

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"
)

func (s *Server) url(path string) string { return "http://" + s.config.Address + path }

// AddAccount makes one with a token. Call it before anything else uses the server.
func (s *Server) AddAccount(user string) error {
	account := map[string]any{"username": user, "password": password, "email": user + "@example.com", "must_change_password": false}
	if err := s.API(Administrator, "POST /admin/users", account, nil); err != nil {
		return err
	}
	return s.signIn(user)
}

func (s *Server) signIn(user string) error {
	var made struct{ SHA1 string }
	err := s.API(user, "POST /users/"+user+"/tokens", map[string]any{"name": "test", "scopes": []string{"all"}}, &made)
	s.tokens[user] = made.SHA1
	return err
}

// Token returns an account's token.
func (s *Server) Token(user string) string { return s.tokens[user] }

// API sends a request such as "GET /repos/owner/api/pulls" as user, with body and reply
// as JSON unless they are nil.
func (s *Server) API(user, request string, body, reply any) error {
	method, path, _ := strings.Cut(request, " ")
	sent, err := json.Marshal(body)
	if err != nil {
		return err
	}
	req, err := http.NewRequest(method, s.url("/api/v1"+path), bytes.NewReader(sent))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	if token, ok := s.tokens[user]; ok {
		req.Header.Set("Authorization", "token "+token)
	} else {
		req.SetBasicAuth(user, password)
	}
	received, err := send(req)
	if err != nil || reply == nil {
		return err
	}
	return json.Unmarshal(received, reply)
}

// send returns the reply to a request that must succeed.
func send(req *http.Request) ([]byte, error) {
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	received, err := io.ReadAll(resp.Body)
	if err == nil && resp.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s %s: %s: %s", req.Method, req.URL.Path, resp.Status, received)
	}
	return received, err
}

// pushWork names the functions that follow a push, each of which starts the next.
var pushWork = []string{
	"services/repository.pushUpdates",
	"services/pull.AddTestPullRequestTask",
	"services/pull.checkPullRequestMergeable",
	"services/automerge.handlePullRequestAutoMerge",
}

// Settle waits until the server has done all that follows a push. The API cannot tell a
// conflict from a check that is under way, nor say that one is yet to start, so this
// watches the program's goroutines.
func (s *Server) Settle() error {
	const quietLooks = 3 // one might fall between two functions
	deadline := time.Now().Add(patience)
	for quiet := 0; quiet < quietLooks; quiet++ {
		time.Sleep(20 * time.Millisecond)
		switch isBusy, err := s.isBusy(); {
		case err != nil:
			return err
		case time.Now().After(deadline):
			return errors.New("gitea did not settle")
		case isBusy:
			quiet = -1
		}
	}
	return nil
}

func (s *Server) isBusy() (bool, error) {
	req, err := http.NewRequest(http.MethodGet, s.url("/api/internal/manager/processes?stacktraces=true&flat=true"), nil)
	if err != nil {
		return false, err
	}
	req.Header.Set("X-Gitea-Internal-Auth", "Bearer "+internalToken)
	stacks, err := send(req)
	return slices.ContainsFunc(pushWork, func(name string) bool { return bytes.Contains(stacks, []byte(name)) }), err
}
