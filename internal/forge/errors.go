package forge

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"

	"wvbatch/internal/secret"
)

// APIError is a forge's refusal.
type APIError struct {
	Status  int // of HTTP
	Message string
	// IsTooEarly says that the forge was not ready for the request yet, and soon will be.
	IsTooEarly bool
}

func (e *APIError) Error() string {
	if e.Message == "" {
		return http.StatusText(e.Status)
	}
	return e.Message
}

// HasStatus reports whether err is a refusal with this HTTP status.
func HasStatus(err error, status int) bool {
	refusal, ok := errors.AsType[*APIError](err)
	return ok && refusal.Status == status
}

// IsHidden reports whether something does not exist, or the token may not see it.
func IsHidden(err error) bool {
	return HasStatus(err, http.StatusNotFound) || HasStatus(err, http.StatusForbidden)
}

// MarkTooEarlyIf marks a refusal with this status and phrase as one that passes.
func MarkTooEarlyIf(err error, status int, phrase string) error {
	if refusal, ok := errors.AsType[*APIError](err); ok && refusal.Status == status && strings.Contains(refusal.Message, phrase) {
		refusal.IsTooEarly = true
	}
	return err
}

// stoppedError says that no further request to a forge can succeed in this run.
type stoppedError struct{ message string }

func (e *stoppedError) Error() string { return e.message }

func isStopped(err error) bool {
	_, ok := errors.AsType[*stoppedError](err)
	return ok
}

func (s *server) stopped() error {
	if stop := s.stop.Load(); stop != nil {
		return stop
	}
	return nil
}

// parseRefusal takes the reason from an error reply. One that is not JSON is some
// proxy's page, and says no more than its status.
func parseRefusal(status int, reply []byte) *APIError {
	var body map[string]any
	_ = json.Unmarshal(reply, &body)
	return &APIError{Status: status, Message: flattenReason([]any{body["message"], body["error"], body["error_description"], body["errors"]}, ": ")}
}

// flattenReason flattens a reason. GitHub lists objects under "errors", and GitLab's
// "message" may be a text, a list, or lists by attribute.
func flattenReason(reason any, separator string) string {
	var parts []string
	switch reason := reason.(type) {
	case string:
		return reason
	case []any:
		for _, item := range reason {
			parts = append(parts, flattenReason(item, ", "))
		}
	case map[string]any:
		if message, ok := reason["message"].(string); ok {
			return message
		}
		for _, name := range slices.Sorted(maps.Keys(reason)) {
			parts = append(parts, name+" "+flattenReason(reason[name], ", "))
		}
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// isTransient reports whether another try could go better. The forge may then have done
// what it was asked, and only its reply been lost.
func isTransient(err error) bool {
	if isStopped(err) {
		return false
	}
	if refusal, ok := errors.AsType[*APIError](err); ok {
		return refusal.IsTooEarly || refusal.Status >= http.StatusInternalServerError
	}
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return !dns.IsNotFound
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return err != nil && !untrusted
}

// attemptsAfter allows about a minute for a forge that says it is not ready yet.
func attemptsAfter(err error) int {
	if refusal, ok := errors.AsType[*APIError](err); ok && refusal.IsTooEarly {
		return attempts + 3
	}
	return attempts
}

// Refusal returns an error for what a client finds impossible by itself.
func Refusal(format string, args ...any) error {
	return &APIError{Message: fmt.Sprintf(format, args...)}
}

// explain words a client's error for the user. It returns nil for nil.
func (r *Repo) explain(action string, err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	if isStopped(err) {
		return r.Stopped()
	}
	cause := fmt.Sprintf("%.1000s", secret.Mask(strings.ReplaceAll(err.Error(), "\n", "; ")))
	if refusal, ok := errors.AsType[*APIError](err); ok && refusal.Status != 0 {
		cause += fmt.Sprintf(" (HTTP %d)", refusal.Status)
		if IsHidden(err) {
			cause += "; check that " + r.server.variable + " has access to " + r.path
		}
		if refusal.Status == http.StatusNotFound && r.server.Kind == r.config.Kind {
			cause += ", and that " + r.server.api + " is the forge's API"
		}
	}
	explained := fmt.Errorf("%s: cannot %s: %s", r.server.web.host, action, cause)
	if HasStatus(err, http.StatusNotFound) {
		return notFoundError{explained}
	}
	return explained
}

// ErrNotFound matches the error of a [Repo] that does not exist, as far as the token can see.
var ErrNotFound = errors.New("not found")

type notFoundError struct{ error }

func (notFoundError) Is(target error) bool { return target == ErrNotFound }
