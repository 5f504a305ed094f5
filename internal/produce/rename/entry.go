package rename

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"sync"

	"wvbatch/internal/produce"
	"wvbatch/internal/ui/words"
	"wvbatch/jcs"
)

// Entry renames the symbol At a place, or moves the file or folder From.
type Entry struct {
	// At is PATH:LINE:COL. Both numbers count from 1, the column in characters.
	At   string `json:"at"`
	From string `json:"from"`
	To   string `json:"to"`
}

// Check returns why an entry makes no sense in any tree, or nil.
func (e Entry) Check() error {
	switch {
	case (e.At == "") == (e.From == ""):
		return errors.New(`it needs either "at", to rename a symbol, or "from", to move a file`)
	case e.To == "":
		return errors.New(`it needs "to"`)
	case e.From != "":
		return nil
	case wordEnd([]byte(e.To), 0) < len(e.To) || '0' <= e.To[0] && e.To[0] <= '9':
		return fmt.Errorf("the new name %s is not an identifier", words.Quote(e.To))
	}
	_, _, _, err := e.place()
	return err
}

var placePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(.+):([1-9]\d{0,8}):([1-9]\d{0,8})$`) })

func (e Entry) place() (path string, line, column int, err error) {
	parts := placePattern().FindStringSubmatch(e.At)
	if parts == nil {
		return "", 0, 0, fmt.Errorf("%s is not PATH:LINE:COL, with line and column from 1", words.Quote(e.At))
	}
	line, _ = strconv.Atoi(parts[2])
	column, _ = strconv.Atoi(parts[3])
	return parts[1], line, column, nil
}

// ReadEntries reads JSON objects, one after another or in an array.
func ReadEntries(data []byte) ([]Entry, error) {
	values, err := produce.DecodeAll[json.RawMessage](data)
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, entryForms)
	}
	if len(values) == 0 {
		return nil, errors.New("there is no entry; " + entryForms)
	}
	entries := make([]Entry, len(values))
	for i, value := range values {
		decoder := json.NewDecoder(bytes.NewReader(value))
		decoder.DisallowUnknownFields()
		// The decoder alone would take the last of two members with one name.
		if err := cmp.Or(decoder.Decode(&entries[i]), jcs.Write(io.Discard, value)); err != nil {
			return nil, fmt.Errorf("entry %d: %w; %s", i+1, err, entryForms)
		}
		if err := entries[i].Check(); err != nil {
			return nil, fmt.Errorf("entry %d: %w", i+1, err)
		}
	}
	return entries, nil
}

const entryForms = `write {"at":"PATH:LINE:COL","to":"NAME"} or {"from":"PATH","to":"PATH"}`
