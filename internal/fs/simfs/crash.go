package simfs

import (
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
)

// What becomes of something that is not durable. Only data can be cut or zeroed.
const (
	lost = iota
	kept
	cut
	zeroed
)

// A chooser settles one doubt, by picking one of the first so many fates.
type chooser func(fates int) int

// PowerLosses yields states that a power loss now could leave, each a new
// filesystem on which everything is durable. If there are at most samples of
// them it yields all. Otherwise it yields the two extremes, each state that is
// one doubt away from either, and samples random ones. States may repeat.
func (f *FS) PowerLosses(random *rand.Rand, samples int) iter.Seq[*FS] {
	f = f.Kill()
	return func(yield func(*FS) bool) {
		var doubts []int
		reachable := f.reachable()
		f.reboot(reachable, func(fates int) int {
			doubts = append(doubts, fates)
			return lost
		})
		for choices := range combinations(doubts, random, samples) {
			next := 0
			if !yield(f.reboot(reachable, func(int) int { next++; return choices[next-1] })) {
				return
			}
		}
	}
}

// combinations yields a fate for each doubt.
func combinations(doubts []int, random *rand.Rand, samples int) iter.Seq[[]int] {
	total := 1
	for _, fates := range doubts {
		total = min(total*fates, samples+1)
	}
	var all [][]int
	add := func(choose func(doubt, fates int) int) {
		choices := make([]int, len(doubts))
		for doubt, fates := range doubts {
			choices[doubt] = choose(doubt, fates)
		}
		all = append(all, choices)
	}

	if total <= samples {
		for digits := range total {
			add(func(_, fates int) int {
				fate := digits % fates
				digits /= fates
				return fate
			})
		}
		return slices.Values(all)
	}
	for _, usual := range []int{lost, kept} {
		add(func(int, int) int { return usual })
		for odd, fates := range doubts {
			for fate := range fates {
				if fate != usual {
					add(func(int, int) int { return usual })
					all[len(all)-1][odd] = fate
				}
			}
		}
	}
	for range samples {
		bias := random.Float64()
		add(func(_, fates int) int {
			if random.Float64() < bias {
				return kept
			}
			return random.IntN(fates)
		})
	}
	return slices.Values(all)
}

// reboot builds the filesystem that is found after a power loss. It raises the
// same doubts in the same order whatever is chosen.
func (f *FS) reboot(reachable []bool, choose chooser) *FS {
	next := &FS{options: f.options, clock: f.clock, inodes: make([]*inode, len(f.inodes))}
	moves := map[int64]int{}
	for _, move := range f.durableMoves {
		moves[move] = kept
	}
	survivors := make([]inode, len(f.inodes))
	for _, n := range f.inodes[top:] {
		survivor := &survivors[n.number]
		survivor.number = n.number
		survivor.modTime = n.modTime
		survivor.changeTime = n.changeTime
		if reachable[n.number] {
			survivor.live = n.survivingState(choose)
			survivor.entries = f.survivingEntries(n, choose, moves)
		}
		next.inodes[n.number] = survivor
	}
	next.repair(next.inodes[top])
	return next
}

// reachable marks the inodes that could have a name after a power loss.
func (f *FS) reachable() []bool {
	marks := make([]bool, len(f.inodes))
	var mark func(number)
	mark = func(from number) {
		if from == 0 || marks[from] {
			return
		}
		marks[from] = true
		n := f.inodes[from]
		for _, child := range n.durableEntries() {
			mark(child.inode)
		}
		for _, c := range n.changes[n.disk.changes:] {
			mark(c.inode)
		}
	}
	mark(top)
	return marks
}

func (n *inode) survivingState(choose chooser) state {
	s := state{mode: n.disk.mode, owner: n.disk.owner, attributes: n.disk.attributes, data: slices.Clip(n.disk.data)}
	if n.live.mode != s.mode && choose(2) == kept {
		s.mode = n.live.mode
	}
	if n.live.owner != s.owner && choose(2) == kept {
		s.owner = n.live.owner
	}
	if n.live.attributes != s.attributes && choose(2) == kept {
		s.attributes = n.live.attributes
	}
	if unsynced := n.live.data[len(s.data):]; len(unsynced) > 0 {
		switch choose(4) {
		case kept:
			s.data = slices.Clip(n.live.data)
		case cut:
			s.data = append(s.data, unsynced[:len(unsynced)/2]...)
		case zeroed:
			s.data = append(s.data, make([]byte, len(unsynced))...)
		}
	}
	return s
}

func (n *inode) durableEntries() map[string]entry {
	if n.disk.changes == len(n.changes) {
		return maps.Clone(n.entries)
	}
	entries := make(map[string]entry, len(n.entries))
	for _, c := range n.changes[:n.disk.changes] {
		c.applyTo(entries)
	}
	return entries
}

// survivingEntries gives both halves of a move the fate that moves remembers.
func (f *FS) survivingEntries(n *inode, choose chooser, moves map[int64]int) map[string]entry {
	entries := n.durableEntries()
	for _, c := range n.changes[n.disk.changes:] {
		fate, decided := moves[c.move]
		if !decided {
			fate = choose(2)
			if c.move != 0 {
				moves[c.move] = fate
			}
		}
		if fate == lost {
			continue
		}
		if c.inode != 0 && f.inodes[c.inode].live.mode.IsDir() {
			// Of two renames of a directory, the second overtakes the first.
			maps.DeleteFunc(entries, func(_ string, child entry) bool { return child.inode == c.inode })
		}
		c.applyTo(entries)
	}
	return entries
}

// repair counts the links, drops a directory's second name, and makes the
// result durable.
func (f *FS) repair(n *inode) {
	n.links++
	n.changes = make([]change, 0, len(n.entries))
	for _, key := range n.keys() {
		child := f.inodes[n.entries[key].inode]
		if child.live.mode.IsDir() && child.links > 0 {
			delete(n.entries, key)
			continue
		}
		n.changes = append(n.changes, change{bind: key, entry: n.entries[key]})
		f.repair(child)
	}
	n.live.changes = len(n.changes)
	n.persist()
}
