package journal

import (
	"bytes"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"time"

	"wvbatch/internal/fs/portable"
	"wvbatch/internal/fs/tree"
	"wvbatch/internal/fs/vfs"
)

// FuzzDecode puts a right checksum on its input too, or it would never get past that.
func FuzzDecode(f *testing.F) {
	state := &tree.State{SHA256: [32]byte{1}, Size: 12, Mode: 0o755 | fs.ModeSetgid}
	odd := "new/é\n"
	if portable.CheckHere(odd) != nil {
		odd = "new/é"
	}
	sound := (&Journal{
		ID: "000001-0a1b2c3d", Fingerprint: strings.Repeat("ab", 32), Created: time.Unix(1e9, 0), Label: "tab\t\"é\"\n",
		Follows: "000000-0a1b2c3d", Folders: 4, Swaps: true, Stored: 24,
		Change: tree.Change{
			Files: []tree.Transition{
				{Path: "a.git/..b", Before: state, After: state},
				{Path: odd, After: &tree.State{Size: 1, Mode: tree.LinkMode}},
				{Path: "old/f", Before: state},
			},
			Made:    []string{"new"},
			Emptied: []tree.Directory{{Path: "old", Mode: 0o750, Owner: vfs.Owner{UID: 1, GID: 2}}},
		},
	}).Encode()
	if _, err := Decode(sound); err != nil {
		f.Fatal(err)
	}
	body := sound[:len(sound)-len(seal(nil))]
	f.Add(sound)
	f.Add(body)
	for _, unsafe := range []string{".git/b", "../b", "/b"} {
		f.Add(bytes.Replace(body, []byte("a.git/..b"), []byte(unsafe), 1))
	}

	f.Fuzz(func(t *testing.T, data []byte) {
		for _, data := range [][]byte{data, append(slices.Clip(data), seal(data)...)} {
			j, err := Decode(data)
			if err != nil {
				if strings.ContainsFunc(err.Error(), func(r rune) bool { return r < ' ' || r == 0x7f }) {
					t.Fatalf("a control character in %q", err)
				}
				continue
			}
			if !bytes.Equal(j.Encode(), data) {
				t.Fatalf("accepted %q, which encodes as %q", data, j.Encode())
			}
			if j.MaxSize() < int64(len(data)) {
				t.Fatalf("%q is longer than its bound, %d", data, j.MaxSize())
			}
			paths := slices.Clone(j.Made)
			for _, dir := range j.Emptied {
				paths = append(paths, dir.Path)
			}
			for _, file := range j.Files {
				paths = append(paths, file.Path)
				if file.Before == nil && file.After == nil {
					t.Fatalf("%q has no state", file.Path)
				}
			}
			for _, path := range paths {
				for name := range strings.SplitSeq(path, "/") {
					if name == "" || name == "." || name == ".." || strings.EqualFold(name, ".git") || strings.Contains(name, "\x00") {
						t.Fatalf("accepted the path %q", path)
					}
				}
			}
		}
	})
}
