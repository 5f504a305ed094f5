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
	"net/url"
	"slices"
	"strings"

	"wvbatch/internal/secret"
)

// APIError is a forge's refusal.
type APIError struct {
	Status  int // of HTTP
	Message string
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

// refusal takes the reason from an error reply. One that is not JSON is some
// proxy's page, and says no more than its status.
func refusal(status int, reply []byte) *APIError {
	var body map[string]any
	_ = json.Unmarshal(reply, &body)
	return &APIError{status, describe([]any{body["message"], body["error"], body["error_description"], body["errors"]}, ": ")}
}

// describe flattens a reason. GitHub lists objects under "errors", and GitLab's
// "message" may be a text, a list, or lists by attribute.
func describe(reason any, separator string) string {
	var parts []string
	switch reason := reason.(type) {
	case string:
		return reason
	case []any:
		for _, item := range reason {
			parts = append(parts, describe(item, ", "))
		}
	case map[string]any:
		if message, ok := reason["message"].(string); ok {
			return message
		}
		for _, name := range slices.Sorted(maps.Keys(reason)) {
			parts = append(parts, name+" "+describe(reason[name], ", "))
		}
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// mayBeLost reports whether err leaves open what the forge did, so that another
// try could go better.
func mayBeLost(err error) bool {
	if refusal, ok := errors.AsType[*APIError](err); ok {
		return refusal.Status >= http.StatusInternalServerError
	}
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return !dns.IsNotFound
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return err != nil && !untrusted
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
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	cause := fmt.Sprintf("%.1000s", secret.Mask(err.Error()))
	if refusal, ok := errors.AsType[*APIError](err); ok && refusal.Status != 0 {
		cause += fmt.Sprintf(" (HTTP %d)", refusal.Status)
		switch token := tokenNames(r.server.kind); refusal.Status {
		case http.StatusUnauthorized:
			cause += "; check that " + token + " is a valid token for this host"
		case http.StatusForbidden, http.StatusNotFound:
			cause += "; check that " + token + " has access to " + r.path
			if refusal.Status == http.StatusNotFound && r.server.kind == r.config.Kind {
				cause += ", and that " + r.server.api + " is the forge's API"
			}
		}
	}
	if _, ok := errors.AsType[*json.SyntaxError](err); ok {
		cause = fmt.Sprintf("%s does not answer like the API of %s; check --forge and --forge-url", r.server.api, r.server.kind)
	}
	return fmt.Errorf("%s: cannot %s: %s", r.server.web.host, action, cause)
}
