package vfs

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestKernelsThatReportSyncErrors(t *testing.T) {
	for release, want := range map[string]bool{
		"4.19.0-26-amd64": false, "5.4.0": false, "5.7.19": false, "unknown": false,
		"5.8.0": true, "5.15.167.4-microsoft-standard-WSL2": true, "6.1": true, "10.0.1": true,
	} {
		if got := reportsSyncErrors(release); got != want {
			t.Errorf("%s: got %v, want %v", release, got, want)
		}
	}
}

func TestSyncAllIsTrustedOnlyOnKnownFilesystems(t *testing.T) {
	proc, err := OS.OpenRoot("/proc")
	if err != nil {
		t.Skip(err)
	}
	defer proc.Close()
	if traits := proc.Traits(); traits != (Traits{}) {
		t.Errorf("/proc has %+v", traits)
	}
}

func TestLinksAreFollowedAsTheStandardLibraryDoes(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	if err := errors.Join(os.MkdirAll("a/b", 0o777), os.Symlink("a/b", "link"), os.Symlink("gone", "a/broken")); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{".", "..", "a", "a/b", "a/b/", "a/../a", "link", "link/..", "link/../b", "a/broken", "a/missing", "a/b/.."} {
		for _, path := range []string{name, dir + "/" + name} {
			got, gotErr := followLinks(path)
			if want, wantErr := filepath.EvalSymlinks(path); got != want || (gotErr == nil) != (wantErr == nil) {
				t.Errorf("%s gives %q, %v; want %q, %v", path, got, gotErr, want, wantErr)
			}
		}
	}
}
