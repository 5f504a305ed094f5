package decision

// The stored form: JSON Lines, of which the first names the format, and each other is a decision.

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"wvbatch/internal/ui/words"
)

// Schema names the format.
const Schema = "wvbatch.review.v1"

type heading struct {
	Schema string `json:"schemaVersion"`
}

func (s *Set) marshal() ([]byte, error) {
	var text bytes.Buffer
	lines := json.NewEncoder(&text)
	lines.SetEscapeHTML(false)
	err := lines.Encode(heading{Schema})
	for _, d := range s.All() {
		err = errors.Join(err, lines.Encode(d))
	}
	return text.Bytes(), err
}

const restore = "restore the file, or delete it to start the review anew"

// Parse takes repeated lines and any order, which a merge of two files gives.
func Parse(lines iter.Seq[[]byte]) (*Set, error) {
	var decisions []Decision
	number, hasHeading := 0, false
	for line := range lines {
		number++
		var entry struct {
			heading
			Decision
		}
		line = bytes.TrimSpace(line)
		switch {
		case len(line) == 0:
			continue
		case bytes.HasPrefix(line, []byte("<<<<<<<")):
			return nil, fmt.Errorf("line %d starts a merge conflict; keep the lines of both sides, and delete the markers", number)
		}
		if err := decodeStrictly(line, &entry); err != nil {
			return nil, fmt.Errorf("line %d is no decision: %w; %s", number, err, restore)
		}
		if entry.Schema != "" {
			if err := checkSchema(entry.Schema); err != nil {
				return nil, fmt.Errorf("line %d: %w", number, err)
			}
			hasHeading = true
			continue
		}
		if err := entry.Check(); err != nil {
			return nil, fmt.Errorf("line %d: %w; %s", number, err, restore)
		}
		decisions = append(decisions, entry.Decision)
	}
	if !hasHeading {
		return nil, fmt.Errorf("no line names the format %s; %s", Schema, restore)
	}
	return new(Set).With(decisions...), nil
}

// decodeStrictly refuses a misspelt member, but lets the heading of a later format speak first.
func decodeStrictly(line []byte, into any) error {
	if !json.Valid(line) {
		return errors.New("it is not one JSON value")
	}
	decoder := json.NewDecoder(bytes.NewReader(line))
	if !bytes.Contains(line, []byte(`"schemaVersion"`)) {
		decoder.DisallowUnknownFields()
	}
	return decoder.Decode(into)
}

func checkSchema(schema string) error {
	switch {
	case schema == Schema:
		return nil
	case strings.HasPrefix(schema, "wvbatch.review."):
		return fmt.Errorf("the format is %s, and this wvbatch reads %s; use the version that wrote it", words.Quote(schema), Schema)
	}
	return fmt.Errorf("the format is %s, not %s; %s", words.Quote(schema), Schema, restore)
}

// Check refuses a decision that would silently apply to nothing.
func (d *Decision) Check() error {
	namesRepository := d.Repository != "" && d.Digest != ""
	turnsChangeDown := d.Change.IsValid() && d.Kind == TurnedDown && d.Subject == Subject{}
	switch {
	case !slices.Contains([]Kind{Approved, TurnedDown, TurnedDownWithAll, LetThrough}, d.Kind):
		return fmt.Errorf("the decision %s is not known", words.Quote(string(d.Kind)))
	case d.Change == "" && !namesRepository:
		return errors.New("the decision names neither a change, nor a repository and a digest")
	case d.Change != "" && !turnsChangeDown:
		return errors.New("a decision about a change needs its key, is turned_down, and names no repository")
	}
	return nil
}
