package journal

import (
	"reflect"
	"strings"
	"testing"

	"wvbatch/internal/fs/vfs"
)

func TestVersion3StaysReadable(t *testing.T) {
	hash := strings.Repeat("ab", 32)
	body := "wvbatch.journal.v3\nid\t000001-00000000\nfingerprint\t" + hash + "\ncreated\t2026-01-02T03:04:05Z\nlabel\t\"x\"\n" +
		"file\t" + hash + ":1:644\t-\ta/b/c/f\n" +
		"emptied\t750\t1\t2\ta\nattributes\t\"user.a\\tb\"\t00ff\t\"user.empty\"\t\n" +
		"emptied\t750\t1\t2\ta/b\nattributes\n" +
		"emptied\t750\t1\t2\ta/b/c\n"
	j, err := Decode([]byte(body + seal([]byte(body))))
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []vfs.Attributes{{"user.a\tb": "\x00\xff", "user.empty": ""}, {}, nil} {
		if got := j.Emptied[i].Attributes; !reflect.DeepEqual(got, want) {
			t.Errorf("%s has %#v, want %#v", j.Emptied[i].Path, got, want)
		}
	}
	older := strings.Replace(body, ".v3", ".v2", 1)
	if _, err := Decode([]byte(older + seal([]byte(older)))); err == nil {
		t.Error("version 2 was read with attributes")
	}
}
