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

// Quota hands out the places that --max-open leaves for new pull requests. It counts
// the open ones when the first place is asked for. It is safe for concurrent use.
type Quota struct {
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

// NewQuota makes no connection. shard may be nil.
func NewQuota(limit int, q Query, r *roster.Roster, shard *report.Shard) *Quota {
	return &Quota{query: q, roster: r, shard: shard, limit: limit, full: make(chan struct{})}
}

// Reserve reports whether there is a place, which must then be released. It waits
// for those who hold the last ones, since they may fail.
func (q *Quota) Reserve(ctx context.Context) (bool, error) {
	q.count.Do(func() { q.err = q.countOpen(ctx) })
	if q.err != nil {
		return false, q.err
	}
	select {
	case <-q.free:
		return true, nil
	case <-q.full:
		return false, nil
	case <-ctx.Done():
		return false, ctx.Err()
	}
}

// Release ends a reservation. The place is free again unless it was used.
func (q *Quota) Release(wasUsed bool) {
	if !wasUsed {
		q.free <- struct{}{}
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.unused--
	if q.unused == 0 {
		close(q.full)
	}
}

// WhyFull is for a repository that has got no place.
func (q *Quota) WhyFull() string { return q.why }

func (q *Quota) countOpen(ctx context.Context) error {
	shards := map[int]*shardLoad{}
	isCounted := map[string]bool{}
	for i, e := range q.query.FindPullRequests(ctx, q.roster.All()) {
		if e.Err != nil && e.Repo != nil && !errors.Is(e.Err, forge.ErrNotFound) {
			return fmt.Errorf("--max-open: cannot count the open pull requests: %w", e.Err)
		}
		index := q.shardOf(e.URL)
		if shards[index] == nil {
			shards[index] = new(shardLoad)
		}
		switch isChosen := i < len(q.roster.Chosen); {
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
	free := q.limit - len(isCounted)
	places := shareAmongShards(free, shards)
	q.unused = places[q.ownShard()]
	q.why = fmt.Sprintf("--max-open %d is reached", q.limit)
	if q.shard != nil && q.unused < free {
		q.why = fmt.Sprintf("this shard has used its part of --max-open %d", q.limit)
	}
	q.free = make(chan struct{}, q.unused)
	for range q.unused {
		q.free <- struct{}{}
	}
	if q.unused == 0 {
		close(q.full)
	}
	return nil
}

func (q *Quota) shardOf(url string) int {
	if q.shard == nil {
		return 1
	}
	return q.shard.OwnerOf(remote.Location(url))
}

func (q *Quota) ownShard() int {
	if q.shard == nil {
		return 1
	}
	return q.shard.Index
}

// shardLoad counts one shard's repositories: those with an open pull request, those that
// have not had one, and the others, which need one only if their change comes back.
type shardLoad struct{ open, likely, possible int }

// shareAmongShards gives each free place to the shard that has the fewest open, among those that
// can use it.
//
// Shards cannot talk to each other, and each counts at another moment. This rule serves
// because its result stays the same while they fill their places: a shard that counts
// later gets no more than it would have got at first.
func shareAmongShards(free int, shards map[int]*shardLoad) map[int]int {
	places := map[int]int{}
	indexes := slices.Sorted(maps.Keys(shards))
	for _, need := range []func(*shardLoad) int{
		func(l *shardLoad) int { return l.likely },
		func(l *shardLoad) int { return l.likely + l.possible },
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
