package version

import (
	"runtime/debug"
	"testing"
)

func TestCommitSaysWhenTheCheckoutHadChanges(t *testing.T) {
	for _, c := range []struct{ revision, modified, want string }{
		{"33ae508", "false", "33ae508"}, {"33ae508", "true", "33ae508-dirty"}, {"", "true", ""},
	} {
		if got := commitOf([]debug.BuildSetting{{Key: "vcs.modified", Value: c.modified}, {Key: "vcs.revision", Value: c.revision}}); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
