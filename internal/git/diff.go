package git

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"wvbatch/internal/fs/pool"
)

// Git's modes.
const (
	ModeFile       = "100644"
	ModeExecutable = "100755"
	ModeLink       = "120000"
	ModeSubmodule  = "160000"
)

// Blob is a file as a tree has it. The zero Blob is no file.
type Blob struct{ Path, Mode, ID string }

// Exists reports whether there is a file.
func (b Blob) Exists() bool { return b.ID != "" }

func (b Blob) isRegular() bool { return b.Mode == ModeFile || b.Mode == ModeExecutable }

// FileMode returns the mode that the file has on a disk.
func (b Blob) FileMode() fs.FileMode {
	switch b.Mode {
	case ModeLink:
		return fs.ModeSymlink
	case ModeExecutable:
		return 0o755
	}
	return 0o644
}

// Difference is one file of two trees. The paths differ if it seems to have moved.
type Difference struct{ Old, New Blob }

// SidesOf returns the old and the new files, by path.
func SidesOf(differences []Difference) (before, after map[string]Blob) {
	before = map[string]Blob{}
	after = map[string]Blob{}
	for _, d := range differences {
		if d.Old.Exists() {
			before[d.Old.Path] = d.Old
		}
		if d.New.Exists() {
			after[d.New.Path] = d.New
		}
	}
	return before, after
}

// PathsOf returns all the paths that differ, in order.
func PathsOf(differences []Difference) []string {
	all, after := SidesOf(differences)
	maps.Copy(all, after)
	return slices.Sorted(maps.Keys(all))
}

// Diff compares two trees, or commits, and guesses at moves.
func (r *Repo) Diff(ctx context.Context, from, to string) ([]Difference, error) {
	return r.diff(ctx, from, to, "--find-renames", "-l1000")
}

// DiffPaths is like Diff, but sees no moves, and so needs no file's contents.
func (r *Repo) DiffPaths(ctx context.Context, from, to string) ([]Difference, error) {
	return r.diff(ctx, from, to, "--no-renames")
}

func (r *Repo) diff(ctx context.Context, from, to string, options ...string) ([]Difference, error) {
	args := append([]string{"diff-tree", "-r", "-z", "--raw", "--no-abbrev", "--ignore-submodules=none"}, options...)
	fields, err := r.git.List(ctx, "", append(args, "--end-of-options", from, to, "--")...)
	if err != nil {
		return nil, err
	}
	var differences []Difference
	for len(fields) > 0 {
		// ":oldMode newMode oldID newID status", then the path, and for a move the new one.
		words := strings.Fields(strings.TrimPrefix(fields[0], ":"))
		paths := 1
		if len(words) == 5 && words[4][0] == 'R' {
			paths = 2
		}
		if len(words) != 5 || len(fields) <= paths {
			return nil, fmt.Errorf("git diff-tree printed %q", fields[0])
		}
		differences = append(differences, Difference{side(fields[1], words[0], words[2]), side(fields[paths], words[1], words[3])})
		fields = fields[1+paths:]
	}
	return differences, nil
}

func side(path, mode, id string) Blob {
	if mode == "000000" {
		return Blob{}
	}
	return Blob{path, mode, id}
}

// Has reports whether a tree has a file or a directory at a path.
func (r *Repo) Has(ctx context.Context, tree, path string) (bool, error) {
	_, err := r.git.Run(ctx, "", "rev-parse", "--verify", "--quiet", tree+":"+path)
	if Declined(err) {
		return false, nil
	}
	return err == nil, err
}

// ReadBlobs calls use with the contents of each object in turn.
func (r *Repo) ReadBlobs(ctx context.Context, ids []string, use func(index int, data []byte)) error {
	if len(ids) == 0 {
		return nil
	}
	output, input := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		err := r.git.Stream(ctx, strings.NewReader(strings.Join(ids, "\n")+"\n"), input, "cat-file", "--batch", "--buffer")
		input.Close()
		ended <- err
	}()
	err := readBatch(bufio.NewReader(output), len(ids), use)
	output.Close()
	return errors.Join(err, <-ended)
}

// WriteContents writes all the names and files of a commit or tree to w, with other
// text between them. It leaves out the files that a user's partial clone lacks.
func (r *Repo) WriteContents(ctx context.Context, tree string, w io.Writer) error {
	listing, err := r.git.Run(ctx, "", "rev-list", "--objects", "--no-object-names", "--missing=print", "--end-of-options", tree+"^{tree}", "--")
	if err != nil {
		return err
	}
	var ids, missing []string
	for _, id := range strings.Fields(listing) {
		if id, isMissing := strings.CutPrefix(id, "?"); isMissing {
			missing = append(missing, id)
		} else {
			ids = append(ids, id)
		}
	}
	if r.extent.Partial {
		// Git would connect once for each.
		for some := range slices.Chunk(missing, 500) {
			asGitDoes := *r
			asGitDoes.git = r.git.withConfig("fetch.negotiationAlgorithm=noop")
			if err := asGitDoes.download(ctx, r.Origin, 0, []string{"--filter=blob:none"}, some...); err != nil {
				return err
			}
		}
		ids = append(ids, missing...)
	}
	return r.git.Stream(ctx, strings.NewReader(strings.Join(ids, "\n")+"\n"), w, "cat-file", "--batch", "--buffer")
}

func readBatch(in *bufio.Reader, count int, use func(int, []byte)) error {
	for i := range count {
		header, _ := in.ReadString('\n') // one that is cut short fails below
		var id, kind string
		var size int64
		if _, err := fmt.Sscan(header, &id, &kind, &size); err != nil {
			return fmt.Errorf("git cat-file printed %q", header)
		}
		data := pool.Buffer(size + 1)[:size+1] // and a line feed
		if _, err := io.ReadFull(in, data); err != nil {
			return fmt.Errorf("git cat-file cut %s short: %w", id, err)
		}
		use(i, data[:size])
	}
	return nil
}
