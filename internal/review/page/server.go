package page

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"wvbatch/internal/review"
	"wvbatch/internal/review/decision"
	"wvbatch/internal/secret"
)

// Source is what a server shows, and where it keeps what is decided.
type Source interface {
	// Run returns the latest. It is called for each page that is opened, one at a time.
	Run(context.Context) (*review.Run, error)
	// Decisions returns the same value for as long as nothing has changed, and nil if there is no review.
	Decisions(context.Context) (*decision.Set, error)
	// Decide returns once the decisions are durable.
	Decide(context.Context, []decision.Decision) error
	// Name tells people where they are kept.
	Name() string
}

// Server serves the page on loopback.
type Server struct {
	source   Source
	listener net.Listener
	guard    *guard

	// asking is held while the source gives a run, or saves.
	asking sync.Mutex
	latest *review.Catalog
	// freshUntil lets the first page, which a browser opens at once, do without a second look.
	freshUntil time.Time

	mu       sync.Mutex
	views    map[int]*review.View // by the number of their page
	lastView int
	// revision counts the changes to decided.
	revision int
	decided  *decision.Set
}

// Listen takes a port, or zero for any, and the catalog of the source's latest run.
func Listen(port int, source Source, latest *review.Catalog) (*Server, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		return nil, err
	}
	s := &Server{source: source, listener: listener, latest: latest, freshUntil: time.Now().Add(3 * time.Second), views: map[int]*review.View{}}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /{$}", servePage)
	routes.Handle("POST /views", answer(s.open))
	routes.HandleFunc("DELETE /views/{view}", s.forget)
	routes.Handle("GET /views/{view}/decisions", s.inView(s.standing))
	routes.Handle("POST /views/{view}/decisions", s.inView(s.decide))
	routes.Handle("GET /views/{view}/search", s.inView(func(r *http.Request, view *review.View) (any, error) {
		return view.Search(r.Context(), r.FormValue("for"))
	}))
	routes.Handle("GET /views/{view}/{piece...}", s.inView(func(r *http.Request, view *review.View) (any, error) {
		return view.Piece(r.PathValue("piece"))
	}))
	s.guard = newGuard(listener.Addr().String(), routes)
	return s, nil
}

// Address has the key.
func (s *Server) Address() string { return s.guard.origin() + "/" + s.guard.key + "/" }

// AddressForOnce is for starting a browser.
func (s *Server) AddressForOnce() string { return s.guard.origin() + "/" + s.guard.ticket }

// Serve returns when ctx ends, with the catalog that was shown last.
func (s *Server) Serve(ctx context.Context) (*review.Catalog, error) {
	server := &http.Server{
		Handler: s.guard, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0),
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	stop := context.AfterFunc(ctx, func() { server.Close() })
	defer stop()
	if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return nil, err
	}
	s.asking.Lock() // and so a decision that is being saved comes to its end
	defer s.asking.Unlock()
	return s.latest, nil
}

func servePage(w http.ResponseWriter, _ *http.Request) {
	before, after := pageAround("'self'")
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	fmt.Fprint(w, before, after)
}

var errBadRequest = errors.New("the request is not one of this page")

// answer sends a value as JSON, or an error as text.
type answer func(*http.Request) (any, error)

func (a answer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	value, err := a(r)
	switch {
	case errors.Is(err, review.ErrNoPiece):
		http.Error(w, err.Error(), http.StatusNotFound)
	case errors.Is(err, errBadRequest):
		http.Error(w, err.Error(), http.StatusBadRequest)
	case err != nil:
		http.Error(w, secret.Mask(err.Error()), http.StatusConflict)
	default:
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(value) // the page has gone
	}
}

func (s *Server) inView(handle func(*http.Request, *review.View) (any, error)) answer {
	return func(r *http.Request) (any, error) {
		s.mu.Lock()
		view := s.views[viewNumber(r)]
		s.mu.Unlock()
		if view == nil {
			return nil, errors.New("this page is out of date, so reload it")
		}
		return handle(r, view)
	}
}

type opened struct {
	View     int              `json:"view"`
	Overview *review.Overview `json:"overview"`
	KeptIn   string           `json:"keptIn"`
}

// open starts a page on the latest run.
func (s *Server) open(r *http.Request) (any, error) {
	s.asking.Lock()
	defer s.asking.Unlock()
	if time.Now().After(s.freshUntil) {
		run, err := s.source.Run(r.Context())
		if err != nil {
			return nil, err
		}
		s.latest = review.NewCatalog(run)
	}
	s.freshUntil = time.Time{}
	decisions, err := s.source.Decisions(r.Context())
	if err != nil {
		return nil, err
	}
	view := s.latest.View(decisions)
	return opened{s.keep(view), view.Overview(), s.source.Name()}, nil
}

// keep returns the number of a new page.
func (s *Server) keep(view *review.View) int {
	const mostPages = 16
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.views) == mostPages {
		delete(s.views, slices.Min(slices.Collect(maps.Keys(s.views))))
	}
	s.lastView++
	s.views[s.lastView] = view
	return s.lastView
}

func (s *Server) forget(_ http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.views, viewNumber(r))
}

func viewNumber(r *http.Request) int {
	number, _ := strconv.Atoi(r.PathValue("view")) // none has the number 0
	return number
}

type revised struct {
	Revision int `json:"revision"`
	// Standing is left out if the page has this revision.
	Standing *review.Standing `json:"standing,omitempty"`
}

func (s *Server) standing(r *http.Request, view *review.View) (any, error) {
	s.mu.Lock()
	decisions, err := s.source.Decisions(r.Context())
	if err == nil && decisions != s.decided {
		s.decided, s.revision = decisions, s.revision+1
	}
	now := revised{Revision: s.revision}
	s.mu.Unlock()
	if err == nil && r.URL.Query().Get("after") != strconv.Itoa(now.Revision) {
		now.Standing = new(view.Brief(decisions))
	}
	return now, err
}

func (s *Server) decide(r *http.Request, view *review.View) (any, error) {
	var decisions []decision.Decision
	if err := json.NewDecoder(http.MaxBytesReader(nil, r.Body, 64<<20)).Decode(&decisions); err != nil || len(decisions) == 0 {
		return nil, errBadRequest
	}
	for _, d := range decisions {
		if err := d.Check(); err != nil {
			return nil, fmt.Errorf("%w: %w", errBadRequest, err)
		}
	}
	view.AddSeen(decisions)
	if err := s.save(context.WithoutCancel(r.Context()), view, decisions); err != nil {
		return nil, err
	}
	return s.standing(r, view)
}

func (s *Server) save(ctx context.Context, view *review.View, decisions []decision.Decision) error {
	s.asking.Lock()
	defer s.asking.Unlock()
	earlier, err := s.source.Decisions(ctx)
	if err != nil {
		return err
	}
	if approvals := earlier.Contradicted(decisions, view.AsOpened); len(approvals) > 0 {
		return fmt.Errorf("someone has since approved another change of %s, so reload the page", approvals[0].Repository)
	}
	return s.source.Decide(ctx, decisions)
}
