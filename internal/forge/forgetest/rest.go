package forgetest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// answer is a status, and a body to send as JSON.
type answer struct {
	status int
	body   any
}

func success(body any) answer { return answer{http.StatusOK, body} }

func created(body any) answer { return answer{http.StatusCreated, body} }

func refusal(status int, message any) answer { return answer{status, object{"message": message}} }

func (a answer) write(w http.ResponseWriter) {
	if a.body == nil {
		w.WriteHeader(a.status)
		return
	}
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(a.status)
	_ = json.NewEncoder(w).Encode(a.body)
}

// call is one request to the API.
type call struct {
	*http.Request
	arguments
	user        string
	replyHeader http.Header
}

type handler func(*call) answer

// arguments are the values that came with a request or a GraphQL field.
type arguments map[string]any

func (a arguments) has(name string) bool { return a[name] != nil }

func (a arguments) text(name string) string { return spell(a[name]) }

func (a arguments) flag(name string) bool { return a.text(name) == "true" }

func (a arguments) number(name string) int {
	n, _ := strconv.Atoi(a.text(name))
	return n
}

// list takes a single value for a list of one.
func (a arguments) list(name string) []string {
	items, isList := a[name].([]any)
	if !isList && a.has(name) {
		items = []any{a[name]}
	}
	var texts []string
	for _, item := range items {
		texts = append(texts, spell(item))
	}
	return texts
}

func (a arguments) input(name string) arguments {
	members, _ := a[name].(object)
	return members
}

func spell(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	return fmt.Sprint(value)
}

// parameter says what a route accepts under some name.
type parameter struct {
	accepts  func(value any) bool
	required bool
}

type parameters map[string]parameter

var (
	aString  = ofType[string]()
	aBoolean = ofType[bool]()
	anObject = ofType[object]()
	aNumber  = parameter{accepts: func(value any) bool {
		_, err := strconv.Atoi(spell(value))
		return err == nil
	}}
	aList = parameter{accepts: func(value any) bool {
		items, ok := value.([]any)
		return ok && len(filter(items, aString.accepts)) == len(items)
	}}
	anything = parameter{accepts: func(any) bool { return true }}
)

func ofType[T any]() parameter {
	return parameter{accepts: func(value any) bool {
		_, ok := value.(T)
		return ok
	}}
}

func oneOf(values ...string) parameter {
	return parameter{accepts: func(value any) bool { return slices.Contains(values, spell(value)) }}
}

func required(p parameter) parameter {
	p.required = true
	return p
}

// paged adds the parameters of a list.
func paged(others parameters) parameters {
	all := parameters{"page": aNumber, "per_page": aNumber}
	maps.Copy(all, others)
	return all
}

// route adds a handler, which runs with the model locked and its arguments checked.
func (m *imitation) route(pattern string, accepted parameters, handle handler) {
	m.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		m.dispatch(&call{Request: r, replyHeader: w.Header()}, accepted, handle).write(w)
	})
}

func (m *imitation) dispatch(c *call, accepted parameters, handle handler) answer {
	token, bearer := strings.CutPrefix(c.Header.Get("Authorization"), "Bearer ")
	user, known := accountOf(token)
	if !bearer || !known {
		return m.dialect.unauthorized
	}
	c.user = user
	if !m.readArguments(c) {
		return m.dialect.malformed
	}
	for name := range c.arguments {
		if _, ok := accepted[name]; !ok {
			// The forge may ignore it, which would hide a misspelling.
			m.t.Errorf("forgetest: %s %s: the parameter %q is unknown, or not imitated", c.Method, c.URL.Path, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(accepted)) {
		if !c.has(name) && accepted[name].required {
			return m.dialect.missing(name)
		}
		if c.has(name) && !accepted[name].accepts(c.arguments[name]) {
			return m.dialect.invalid(name)
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	defer m.autoMerge()
	return handle(c)
}

func (m *imitation) readArguments(c *call) bool {
	body, err := io.ReadAll(c.Body)
	if err != nil {
		return false
	}
	if len(body) > 0 {
		declared := strings.HasPrefix(c.Header.Get("Content-Type"), "application/json")
		isReadAsJSON := declared || m.dialect.bodyOnly
		if !isReadAsJSON || json.Unmarshal(body, &c.arguments) != nil {
			return false
		}
	}
	if c.arguments == nil {
		c.arguments = arguments{}
	}
	if c.Method != http.MethodGet && m.dialect.bodyOnly {
		return true
	}
	for name, values := range c.URL.Query() {
		if list, ok := strings.CutSuffix(name, "[]"); ok {
			c.arguments[list] = each(values, strings.Clone)
		} else {
			c.arguments[name] = values[len(values)-1]
		}
	}
	return true
}

// maxPageSize is small, so that few items make a client turn pages.
const maxPageSize = 3

// page is the part of a list that a call asks for.
type page struct {
	items              []any
	number, last, size int
}

func (c *call) page(all []any) page {
	p := page{
		number: max(c.number("page"), 1),
		size:   min(cmp.Or(max(c.number("per_page"), 0), maxPageSize), maxPageSize),
	}
	p.last = max((len(all)+p.size-1)/p.size, 1)
	start := min((p.number-1)*p.size, len(all))
	p.items = all[start:min(start+p.size, len(all))]
	return p
}

// link is one part of a Link header.
func (c *call) link(address, relation string, page int) string {
	query := c.URL.Query()
	query.Set("page", strconv.Itoa(page))
	return fmt.Sprintf("<%s?%s>; rel=%q", address, query.Encode(), relation)
}
