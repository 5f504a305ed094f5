package census

import (
	"maps"
	"testing"

	"pgregory.net/rapid"
)

func totalOpen(shards map[int]*shardLoad) (n int) {
	for _, l := range shards {
		n += l.open
	}
	return n
}

// Each shard counts at some moment, and then opens its pull requests one at a time,
// while the others do the same and people merge.
func TestShardsNeverOpenTooMany(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		some, shards := rapid.IntRange(0, 6), map[int]*shardLoad{}
		count := rapid.IntRange(1, 4).Draw(t, "shards")
		for i := range count {
			shards[i+1] = &shardLoad{some.Draw(t, "open") / 2, some.Draw(t, "likely"), some.Draw(t, "possible")}
		}
		limit := rapid.IntRange(0, 14).Draw(t, "limit")
		most, places := max(limit, totalOpen(shards)), map[int]int{}
		for _, i := range rapid.SliceOfN(rapid.IntRange(1, count), 0, 40).Draw(t, "turns") {
			left, hasCounted := places[i]
			switch l, event := shards[i], rapid.IntRange(0, 5).Draw(t, "event"); {
			case !hasCounted:
				places[i] = shareAmongShards(limit-totalOpen(shards), shards)[i]
			case event == 0 && l.open > 0:
				l.open, l.possible = l.open-1, l.possible+1
			case left > 0 && l.likely > 0 && event != 1:
				l.open, l.likely, places[i] = l.open+1, l.likely-1, left-1
			case left > 0 && l.possible > 0:
				l.open, l.possible, places[i] = l.open+1, l.possible-1, left-1
			}
			if totalOpen(shards) > most {
				t.Fatalf("%d are open, with a limit of %d", totalOpen(shards), limit)
			}
		}
	})
}

func TestPlacesGoWhereTheyAreNeeded(t *testing.T) {
	shards := map[int]*shardLoad{1: {open: 3, likely: 9}, 2: {possible: 9}, 3: {likely: 1}, 4: {open: 1, likely: 9}}
	for free, want := range map[int]map[int]int{-1: {}, 2: {3: 1, 4: 1}, 5: {1: 1, 3: 1, 4: 3}, 21: {1: 9, 2: 2, 3: 1, 4: 9}} {
		if got := shareAmongShards(free, shards); !maps.Equal(got, want) {
			t.Errorf("%d free: got %v, want %v", free, got, want)
		}
	}
}
