package plan

import "testing"

func TestACopyOfLimitsIsIndependent(t *testing.T) {
	for _, original := range []Limits{{}, ReferenceLimits()} {
		before, changed := original.Get(MaxPaths), original
		if err := changed.Set(MaxPaths, 7); err != nil {
			t.Fatal(err)
		}
		if original.Get(MaxPaths) != before || changed.Get(MaxPaths) != 7 || changed.Get(MaxOperations) != original.Get(MaxOperations) {
			t.Errorf("the original has %v, and its copy %v", original.values, changed.values)
		}
	}
}
