package remote

import "testing"

func TestLocation(t *testing.T) {
	for want, spellings := range map[string][]string{
		"h/o/r": {
			"https://h/o/r", "HTTP://H:80/o/r.git/", "https://me:p%40ss@h/o/r.git", "https://***@h/o/r",
			"git@h:o/r.git", "h:/o/r", "ssh://git@h:22/o/r", "git://h/o//r",
		},
		"h/o/R":        {"https://h/o/R"},
		"h:3000/o/r":   {"http://h:3000/o/r"},
		"::1:3/o/r":    {"http://[::1]:3/o/r"},
		"evil/o/r":     {"https://h@evil/o/r", "https://evil#@h/o/r", "https://evil?@h/o/r"},
		"/no/such/a b": {"/no/such/a b.git", "/no/such/a b/.git", "file:///no/such/a%20b"},
	} {
		for _, spelling := range spellings {
			if got := Location(spelling); got != want {
				t.Errorf("%s: got %q, want %q", spelling, got, want)
			}
		}
	}
}
