package journal

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"

	"wvbatch/internal/fs/portable"
	"wvbatch/internal/fs/tree"
	"wvbatch/internal/fs/vfs"
	"wvbatch/internal/ui/words"
)

// ErrNewer says that a journal has a version that this build does not know.
var ErrNewer = errors.New("it was written by a newer wvbatch")

// CheckVersion returns [ErrNewer] if head, the start of a journal that may be
// torn, names an unknown version.
func CheckVersion(head []byte) error {
	line, _, whole := bytes.Cut(head, []byte("\n"))
	version, ours := bytes.CutPrefix(line, []byte(schemaFamily))
	if number, err := strconv.Atoi(string(version)); whole && ours && err == nil && number > 3 {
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
	j := &Journal{first: bytes.HasPrefix(data, []byte(firstSchema+"\n"))}
	number := 0
	for line := range strings.Lines(string(body)) {
		number++
		if number == 1 {
			continue
		}
		if err := j.decodeLine(strings.Split(strings.TrimSuffix(line, "\n"), "\t")); err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
	}
	// One spelling for each journal leaves no member missing, repeated or loose.
	if len(j.Files) == 0 || !bytes.Equal(j.Encode(), data) {
		return nil, errors.New("it is not in the form of a journal")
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
	case kind == "folders" && n == 1:
		folders, _ := strconv.ParseUint(fields[1], 10, 8)
		j.Folders = int(folders)
	case kind == "swaps" && n == 0:
		j.Swaps = true
	case kind == "respells" && n == 0:
		j.Respells = true
	case kind == "stored" && n == 1:
		j.Stored, _ = strconv.ParseInt(fields[1], 10, 62)
	case kind == "file" && n == 3 && (fields[1] != "-" || fields[2] != "-"):
		j.Files = append(j.Files, tree.Transition{Path: j.decodePath(fields[3]), Before: decodeState(fields[1]), After: decodeState(fields[2])})
	case kind == "made" && n == 1:
		j.Made = append(j.Made, j.decodePath(fields[1]))
	case kind == "emptied" && n == 4:
		uid, _ := strconv.Atoi(fields[2])
		gid, _ := strconv.Atoi(fields[3])
		j.Emptied = append(j.Emptied, tree.Directory{Path: j.decodePath(fields[4]), Mode: decodeMode(fields[1]) &^ fs.ModeSymlink, Owner: vfs.Owner{UID: uid, GID: gid}})
	case kind == "attributes" && n%2 == 0 && len(j.Emptied) > 0:
		j.Emptied[len(j.Emptied)-1].Attributes = decodeAttributes(fields[1:])
	default:
		return fmt.Errorf("the line %s is unknown or malformed", words.Quote(kind))
	}
	return nil
}

func (j *Journal) decodePath(text string) string {
	if !j.first && strings.HasPrefix(text, `"`) {
		text, _ = strconv.Unquote(text)
	}
	return text
}

func decodeAttributes(fields []string) vfs.Attributes {
	attributes := vfs.Attributes{}
	for pair := range slices.Chunk(fields, 2) {
		name, _ := strconv.Unquote(pair[0])
		value, _ := hex.DecodeString(pair[1])
		attributes[name] = string(value)
	}
	return attributes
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
	if text == "120777" {
		return tree.LinkMode
	}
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
	var previous, previousKey string
	oldParents := map[string]bool{}
	newParents := map[string]bool{}
	for _, file := range j.Files {
		err := cmp.Or(portable.CheckExtended(file.Path), portable.CheckHere(file.Path))
		if err == nil && j.first {
			err = portable.Check(file.Path)
		}
		if err != nil {
			return fmt.Errorf("it names the unsafe path %s: %w", words.Quote(file.Path), err)
		}
		key := portable.Key(file.Path)
		if key < previousKey || key == previousKey && (file.Path <= previous || !j.Respells) {
			return fmt.Errorf("it names %s twice or out of order", words.Quote(file.Path))
		}
		previous, previousKey = file.Path, key
		if file.Before != nil {
			tree.AddParents(oldParents, file.Path)
		}
		if file.After != nil {
			tree.AddParents(newParents, file.Path)
		}
	}
	stray := func(path string) error {
		return fmt.Errorf("it names the directory %s, which holds none of its files", words.Quote(path))
	}
	for _, path := range j.Made {
		if !newParents[path] {
			return stray(path)
		}
	}
	for _, dir := range j.Emptied {
		if !oldParents[dir.Path] {
			return stray(dir.Path)
		}
	}
	for _, file := range j.Files {
		if file.Before != nil && oldParents[file.Path] || file.After != nil && newParents[file.Path] {
			return fmt.Errorf("it names %s as a file and as a directory", words.Quote(file.Path))
		}
	}
	return nil
}
