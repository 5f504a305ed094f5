package census

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"wvbatch/internal/fleet/roster"
	"wvbatch/internal/forge"
	"wvbatch/internal/git/remote"
	"wvbatch/internal/report"
)

// Room hands out the places that --max-open leaves for new pull requests. It counts
// the open ones when the first place is asked for. It is safe for concurrent use.
type Room struct {
	query  Query
	roster *roster.Roster
	shard  *report.Shard
	limit  int

	count sync.Once
	err   error
	free  chan struct{}
	// full is closed once all places are used for good.
	full chan struct{}

	mu     sync.Mutex
	unused int
	why    string
}

// NewRoom makes no connection. shard may be nil.
func NewRoom(limit int, q Query, r *roster.Roster, shard *report.Shard) *Room {
	return &Room{query: q, roster: r, shard: shard, limit: limit, full: make(chan struct{})}
}

// Reserve reports whether there is a place, which must then be released. It waits
// for those who hold the last ones, since they may fail.
func (r *Room) Reserve(ctx context.Context) (bool, error) {
	if r.count.Do(func() { r.err = r.measure(ctx) }); r.err != nil {
		return false, r.err
	}
	select {
	case <-r.free:
		return true, nil
	case <-r.full:
		return false, nil
	case <-ctx.Done():
		return false, ctx.Err()
	}
}

// Release ends a reservation. The place is free again unless it was used.
func (r *Room) Release(wasUsed bool) {
	if !wasUsed {
		r.free <- struct{}{}
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.unused--; r.unused == 0 {
		close(r.full)
	}
}

// WhyFull is for a repository that has got no place.
func (r *Room) WhyFull() string { return r.why }

func (r *Room) measure(ctx context.Context) error {
	shards, isCounted := map[int]*load{}, map[string]bool{}
	for i, e := range r.query.Take(ctx, r.roster.All()) {
		if e.Err != nil && e.Repo != nil && !errors.Is(e.Err, forge.ErrNotFound) {
			return fmt.Errorf("--max-open: cannot count the open pull requests: %w", e.Err)
		}
		index := r.shardOf(e.URL)
		if shards[index] == nil {
			shards[index] = new(load)
		}
		switch isChosen := i < len(r.roster.Chosen); {
		case e.IsOpen && isCounted[e.Pull.URL]: // under another name
		case e.IsOpen && !e.IsArchived: // nobody can close one in an archived repository
			shards[index].open++
			isCounted[e.Pull.URL] = true
		case !isChosen:
		case e.Pull == nil && e.Err == nil, e.Pull != nil && e.Pull.IsWithdrawn():
			shards[index].likely++
		default:
			shards[index].possible++
		}
	}
	free := r.limit - len(isCounted)
	places := share(free, shards)
	r.unused, r.why = places[r.ownShard()], fmt.Sprintf("--max-open %d is reached", r.limit)
	if r.shard != nil && r.unused < free {
		r.why = fmt.Sprintf("this shard has used its part of --max-open %d", r.limit)
	}
	r.free = make(chan struct{}, r.unused)
	for range r.unused {
		r.free <- struct{}{}
	}
	if r.unused == 0 {
		close(r.full)
	}
	return nil
}

func (r *Room) shardOf(url string) int {
	if r.shard == nil {
		return 1
	}
	return r.shard.OwnerOf(remote.Location(url))
}

func (r *Room) ownShard() int {
	if r.shard == nil {
		return 1
	}
	return r.shard.Index
}

// load counts one shard's repositories: those with an open pull request, those that
// have not had one, and the others, which need one only if their change comes back.
type load struct{ open, likely, possible int }

// share gives each free place to the shard that has the fewest open, among those that
// can use it.
//
// Shards cannot talk to each other, and each counts at another moment. This rule serves
// because its result stays the same while they fill their places: a shard that counts
// later gets no more than it would have got at first.
func share(free int, shards map[int]*load) map[int]int {
	places, indexes := map[int]int{}, slices.Sorted(maps.Keys(shards))
	for _, need := range []func(*load) int{
		func(l *load) int { return l.likely },
		func(l *load) int { return l.likely + l.possible },
	} {
		for ; free > 0; free-- {
			lowest := 0
			for _, i := range indexes {
				isLower := lowest == 0 || shards[i].open+places[i] < shards[lowest].open+places[lowest]
				if isLower && places[i] < need(shards[i]) {
					lowest = i
				}
			}
			if lowest == 0 {
				break
			}
			places[lowest]++
		}
	}
	return places
}
