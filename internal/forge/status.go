package forge

import (
	"context"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
)

// RemoteOf returns the repository's address that a pull request's URL begins
// with, or "" if it is no such URL.
func RemoteOf(pullRequestURL string) string {
	rest, number := path.Split(pullRequestURL)
	if _, err := strconv.Atoi(number); err != nil {
		return ""
	}
	for _, section := range []string{"/-/merge_requests/", "/merge_requests/", "/pulls/", "/pull/"} {
		if remote, ok := strings.CutSuffix(rest, section); ok {
			return remote
		}
	}
	return ""
}

// BatchSize is how many pull requests a [Client] is asked for at once. GitHub ends
// a query after ten seconds, and looks for the conflicts of each meanwhile.
const BatchSize = 20

// Reading is a pull request's status, or why it could not be read.
type Reading struct {
	Status *Status
	Err    error
}

// ReadEach is [Client.Statuses] for a forge that is asked for one pull request at a time.
func ReadEach(ctx context.Context, refs []Ref, read func(context.Context, Ref) (*Status, error)) []Reading {
	readings := make([]Reading, len(refs))
	InParallel(len(refs), func(i int) {
		readings[i].Status, readings[i].Err = read(ctx, refs[i])
	})
	return readings
}

// Watched is a pull request of a repository.
type Watched struct {
	Repo   *Repo
	Number int
}

// ReadAll reads pull requests as they are now, and calls done for each.
//
// A forge looks for conflicts when it is asked, and answers before it knows. So those
// are asked for again, all after one wait.
func ReadAll(ctx context.Context, watched []Watched, done func(index int, reading Reading)) {
	byServer := map[*server][]int{}
	for i, w := range watched {
		byServer[w.Repo.server] = append(byServer[w.Repo.server], i)
	}
	for _, unread := range byServer {
		config := watched[unread[0]].Repo.config
		for _, wait := range []time.Duration{time.Second, 2 * time.Second, 0} {
			var unsure []int
			for batch := range slices.Chunk(unread, BatchSize) {
				for i, reading := range readBatch(ctx, watched, batch) {
					if wait > 0 && reading.Err == nil && reading.Status.isUnsure() {
						unsure = append(unsure, batch[i])
					} else {
						done(batch[i], reading)
					}
				}
			}
			unread = unsure
			if len(unread) == 0 {
				break
			}
			_ = config.sleep(ctx, wait) // the next readings tell of an interruption
		}
	}
}

func readBatch(ctx context.Context, watched []Watched, batch []int) []Reading {
	refs := make([]Ref, len(batch))
	for i, index := range batch {
		refs[i] = Ref{watched[index].Repo.path, watched[index].Number}
	}
	readings := watched[batch[0]].Repo.client.Statuses(ctx, refs)
	for i, index := range batch {
		readings[i].Err = watched[index].Repo.explain("read the pull request", readings[i].Err)
	}
	return readings
}

// Status is [ReadAll] for one pull request.
func (r *Repo) Status(ctx context.Context, number int) (status *Status, err error) {
	ReadAll(ctx, []Watched{{r, number}}, func(_ int, reading Reading) { status, err = reading.Status, reading.Err })
	return status, err
}
