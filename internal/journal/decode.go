package journal

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"time"

	"wvbatch/internal/portable"
	"wvbatch/internal/safetext"
	"wvbatch/internal/tree"
	"wvbatch/internal/vfs"
)

// ErrNewer says that a journal has a version that this build does not know.
var ErrNewer = errors.New("it was written by a newer wvbatch")

// CheckVersion returns [ErrNewer] if head, the start of a journal that may be
// torn, names an unknown version.
func CheckVersion(head []byte) error {
	line, _, whole := bytes.Cut(head, []byte("\n"))
	version, ours := bytes.CutPrefix(line, []byte(schemaFamily))
	if number, err := strconv.Atoi(string(version)); whole && ours && err == nil && number > 1 {
		return fmt.Errorf("%w, as %s", ErrNewer, line)
	}
	return nil
}

// Decode reads a journal. It may have arrived in a clone, so its paths get the
// checks that a plan's get.
func Decode(data []byte) (*Journal, error) {
	if err := CheckVersion(data); err != nil {
		return nil, err
	}
	body := data[:max(0, len(data)-len(seal(nil)))]
	if string(data[len(body):]) != seal(body) {
		return nil, errors.New("its checksum does not match")
	}
	j := new(Journal)
	number := 0
	for line := range strings.Lines(string(body)) {
		if number++; number == 1 {
			continue
		}
		if err := j.decodeLine(strings.Split(strings.TrimSuffix(line, "\n"), "\t")); err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
	}
	// One spelling for each journal leaves no member missing, repeated or loose.
	if len(j.Files) == 0 || !bytes.Equal(j.Encode(), data) {
		return nil, errors.New("it is not in the form of " + Schema)
	}
	if err := j.checkPaths(); err != nil {
		return nil, err
	}
	return j, nil
}

// decodeLine lets a malformed field become zero: the line then no longer
// encodes to what was read.
func (j *Journal) decodeLine(fields []string) error {
	switch kind, n := fields[0], len(fields)-1; {
	case kind == "id" && n == 1:
		j.ID = fields[1]
	case kind == "fingerprint" && n == 1:
		hash := decodeHash(fields[1])
		j.Fingerprint = hex.EncodeToString(hash[:])
	case kind == "created" && n == 1:
		j.Created, _ = time.Parse(time.RFC3339, fields[1])
	case kind == "label" && n == 1:
		j.Label, _ = strconv.Unquote(fields[1])
	case kind == "follows" && n == 1:
		j.Follows = fields[1]
	case kind == "file" && n == 3 && (fields[1] != "-" || fields[2] != "-"):
		j.Files = append(j.Files, File{fields[3], decodeState(fields[1]), decodeState(fields[2])})
	case kind == "made" && n == 1:
		j.Made = append(j.Made, fields[1])
	case kind == "emptied" && n == 4:
		uid, _ := strconv.Atoi(fields[2])
		gid, _ := strconv.Atoi(fields[3])
		j.Emptied = append(j.Emptied, Directory{fields[4], decodeMode(fields[1]), vfs.Owner{UID: uid, GID: gid}})
	default:
		return fmt.Errorf("the record %s is unknown or malformed", safetext.Quote(kind))
	}
	return nil
}

func decodeState(text string) *tree.State {
	parts := strings.Split(text, ":")
	if len(parts) != 3 {
		return nil
	}
	size, _ := strconv.ParseUint(parts[1], 10, 62)
	return &tree.State{SHA256: decodeHash(parts[0]), Size: int64(size), Mode: decodeMode(parts[2])}
}

func decodeHash(text string) (hash [32]byte) {
	raw, _ := hex.DecodeString(text)
	copy(hash[:], raw)
	return hash
}

func decodeMode(text string) fs.FileMode {
	bits, _ := strconv.ParseUint(text, 8, 12)
	mode := fs.FileMode(bits).Perm()
	for _, special := range specialBits {
		if bits&special.unix != 0 {
			mode |= special.mode
		}
	}
	return mode
}

func (j *Journal) checkPaths() error {
	previous, parents := "", map[string]bool{}
	for _, file := range j.Files {
		if err := portable.Check(file.Path); err != nil {
			return fmt.Errorf("it names the unsafe path %s: %w", safetext.Quote(file.Path), err)
		}
		key := portable.Key(file.Path)
		if key <= previous {
			return fmt.Errorf("it names %s twice or out of order", safetext.Quote(file.Path))
		}
		previous = key
		AddParents(parents, file.Path)
	}
	directories := append([]string(nil), j.Made...)
	for _, dir := range j.Emptied {
		directories = append(directories, dir.Path)
	}
	for _, path := range directories {
		if !parents[path] {
			return fmt.Errorf("it names the directory %s, which holds none of its files", safetext.Quote(path))
		}
	}
	for _, file := range j.Files {
		if parents[file.Path] {
			return fmt.Errorf("it names %s as a file and as a directory", safetext.Quote(file.Path))
		}
	}
	return nil
}

// AddParents adds the directories above path to a set, the root left out.
func AddParents(set map[string]bool, path string) {
	for dir, _ := portable.Split(path); dir != "" && !set[dir]; dir, _ = portable.Split(dir) {
		set[dir] = true
	}
}
