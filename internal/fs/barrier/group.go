package barrier

import (
	"sync"

	"wvbatch/internal/fs/tree"
	"wvbatch/internal/fs/vfs"
)

// group lets the transactions on one filesystem share its syncs, as a
// database's group commit does.
//
// The kernel reports a failed write once to each handle that was open when it
// happened. So the group has one handle, older than every member's writes, and
// a failure fails all its members: nobody can tell whose write it was.
type group struct {
	device  uint64
	handle  vfs.Dir
	members int // guarded by the Source

	mu                sync.Mutex
	finishedOne       *sync.Cond
	started, finished int
	err               error
}

// join returns the root's group, or nil if none can be opened.
func (s *Source) join(root tree.Root) *group {
	s.mu.Lock()
	defer s.mu.Unlock()
	g := s.groups[root.Info.Device]
	if g == nil || g.failed() {
		handle, err := root.OpenDir(".")
		if err != nil {
			return nil
		}
		g = &group{device: root.Info.Device, handle: handle}
		g.finishedOne = sync.NewCond(&g.mu)
		s.groups[g.device] = g
	}
	g.members++
	return g
}

func (s *Source) leave(g *group) {
	s.mu.Lock()
	defer s.mu.Unlock()
	g.members--
	if g.members > 0 {
		return
	}
	g.handle.Close()
	if s.groups[g.device] == g {
		delete(s.groups, g.device)
	}
}

func (g *group) failed() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.err != nil
}

// sync waits for a sync that starts after this call. One that is running may
// have passed the caller's writes.
func (g *group) sync() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	for want := g.started + 1; g.finished < want && g.err == nil; {
		if g.started > g.finished {
			g.finishedOne.Wait()
			continue
		}
		g.started++
		g.mu.Unlock()
		err := g.handle.SyncAll()
		g.mu.Lock()
		g.finished, g.err = g.started, err
		g.finishedOne.Broadcast()
	}
	return g.err
}
