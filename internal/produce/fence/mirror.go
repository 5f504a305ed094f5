package fence

import (
	"context"
	"errors"
	"hash/maphash"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wvbatch/internal/fs/tempdir"
	"wvbatch/internal/fs/vfs"
)

// The limits on all that is copied for one fence.
const (
	mostEntries = 10_000
	mostBytes   = 256 << 20
)

// ErrTooLarge is why a link is cut.
var ErrTooLarge = errors.New("the link leads out of the root, to more than the 10,000 files or 256 MiB that are copied, so it led nowhere")

// mirror is a temporary directory with copies of what lies outside a place, each
// below its whole path.
type mirror struct {
	// Place gets a Mirror when that is first needed, unless it came with one.
	Place
	remove func() // nil unless the directory is its own

	isCut   map[string]bool // for each path that was asked for
	entries int
	bytes   int64
}

func (m *mirror) close() {
	if m.remove != nil {
		m.remove()
	}
}

// standIn returns the target to use in place of a link's own. The link is named by
// its real path, and need not exist.
func (m *mirror) standIn(ctx context.Context, link, target string) (to string, isCut bool, err error) {
	way := target
	if !filepath.IsAbs(way) {
		way = filepath.Dir(link) + string(filepath.Separator) + way // Join would skip a link before a ".."
	}
	end, err := vfs.OS.RealPath(way)
	isResolved := err == nil
	if !isResolved {
		end = filepath.Clean(way)
	}
	if rel, inside := within(end, m.Original); inside {
		return filepath.Join(m.Top, rel), false, nil
	}
	if info, err := os.Stat(end); err == nil && info.Mode()&fs.ModeCharDevice != 0 {
		return target, false, nil // such as /dev/null
	}
	isRealWay := filepath.IsAbs(target) || m.Top == m.Original
	if _, err := os.Stat(filepath.Dir(end)); isRealWay && isResolved && errors.Is(err, fs.ErrNotExist) {
		return target, false, nil // nothing can be written there
	}
	if m.Mirror == "" {
		m.Mirror, m.remove, err = tempdir.New("wvbatch-outside-")
		if err != nil {
			return "", false, err
		}
	}
	if isCut, wasAsked := m.isCut[end]; wasAsked {
		return m.copyOf(end), isCut, nil
	}
	isCut = !m.admits(end)
	m.isCut[end] = isCut
	return m.copyOf(end), isCut, m.copyTree(ctx, end)
}

// PlaceIn returns where a mirror has its copy of an absolute path.
func PlaceIn(mirror, path string) string {
	return filepath.Join(mirror, strings.Replace(path, ":", "", len(filepath.VolumeName(path))))
}

func (m *mirror) copyOf(path string) string { return PlaceIn(m.Mirror, path) }

// walk visits what can be read below a path, but for the place and the mirror themselves.
func (m *mirror) walk(top string, visit func(path string, info fs.FileInfo) error) error {
	return filepath.Walk(top, func(path string, info fs.FileInfo, err error) error {
		switch {
		case err != nil:
			return nil //nolint:nilerr // A command could not read it either.
		case path == m.Mirror || path == m.Top || path == m.Original:
			return fs.SkipDir
		}
		return visit(path, info)
	})
}

// admits counts a tree against the limits, unless it would pass them.
func (m *mirror) admits(top string) bool {
	entries, bytes := m.entries, m.bytes
	err := m.walk(top, func(_ string, info fs.FileInfo) error {
		entries++
		bytes += info.Size()
		if entries > mostEntries || bytes > mostBytes {
			return ErrTooLarge
		}
		return nil
	})
	if err == nil {
		m.entries, m.bytes = entries, bytes
	}
	return err == nil
}

func (m *mirror) copyTree(ctx context.Context, top string) error {
	// Where there is a file in the way, the link leads nowhere, as the real one does.
	if os.MkdirAll(filepath.Dir(m.copyOf(top)), 0o777) != nil || m.isCut[top] {
		return nil //nolint:nilerr // See above.
	}
	var links []string
	err := m.walk(top, func(path string, info fs.FileInfo) error {
		switch {
		case info.IsDir():
			return errors.Join(ctx.Err(), os.MkdirAll(m.copyOf(path), 0o777))
		case info.Mode().IsRegular():
			return copyFile(path, m.copyOf(path), info)
		case info.Mode()&fs.ModeSymlink != 0:
			links = append(links, path)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if _, holdsPlace := within(m.Original, top); holdsPlace {
		err = makeLink(m.Top, m.copyOf(m.Original))
	}
	for _, link := range links {
		target, unreadable := os.Readlink(link)
		if unreadable != nil || err != nil {
			continue
		}
		target, _, err = m.standIn(ctx, link, target)
		if err == nil {
			err = makeLink(target, m.copyOf(link))
		}
	}
	return err
}

// makeLink accepts that trees which lie in each other are copied twice.
func makeLink(target, name string) error {
	if err := os.Symlink(target, name); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func copyFile(from, to string, info fs.FileInfo) error {
	source, err := os.Open(from)
	if err != nil {
		return nil //nolint:nilerr // A command could not read it either.
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	// Some files of the system never end, and claim to be empty.
	_, err = io.Copy(target, io.LimitReader(source, info.Size()))
	return errors.Join(err, target.Close())
}

// contents holds a hash for each file and link of the mirror.
type contents map[string]uint64

var seed = maphash.MakeSeed()

func (m *mirror) contents() contents {
	all := contents{}
	if m.Mirror == "" {
		return all
	}
	// What cannot be read counts as changed, unless it never could.
	_ = filepath.Walk(m.Mirror, func(path string, info fs.FileInfo, err error) error {
		if path == m.Top {
			return fs.SkipDir
		}
		if err != nil || info.IsDir() {
			return nil //nolint:nilerr // See above.
		}
		var hash maphash.Hash
		hash.SetSeed(seed)
		maphash.WriteComparable(&hash, info.Mode()&(fs.ModeType|0o100))
		if target, err := os.Readlink(path); err == nil {
			hash.WriteString(target)
		} else if info.Mode().IsRegular() {
			data, _ := os.ReadFile(path)
			hash.Write(data)
		}
		all[path] = hash.Sum64()
		return nil
	})
	return all
}

// differences returns the paths that are not the same in both, in order.
func (c contents) differences(other contents) []string {
	all := maps.Clone(c)
	maps.Copy(all, other)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(path string) bool { return c[path] == other[path] })
}
