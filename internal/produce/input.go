package produce

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

// Unwrap undoes what storing a tool's output may have added: gzip, a byte
// order mark, or the UTF-16 of a PowerShell redirect.
func Unwrap(data []byte) ([]byte, error) {
	if bytes.HasPrefix(data, []byte{0x1f, 0x8b}) {
		unzipped, err := gzip.NewReader(bytes.NewReader(data))
		if err == nil {
			data, err = io.ReadAll(unzipped)
		}
		if err != nil {
			return nil, fmt.Errorf("the input is damaged gzip: %w", err)
		}
	}
	if text, ok := FromUTF16(data); ok {
		return text, nil
	}
	return bytes.TrimPrefix(data, []byte("\ufeff")), nil
}

// FromUTF16 decodes data if it starts with the byte order mark of UTF-16.
func FromUTF16(data []byte) (text []byte, ok bool) {
	if !startsAsUTF16(data) {
		return nil, false
	}
	text, err := unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder().Bytes(data)
	return text, err == nil
}

func startsAsUTF16(data []byte) bool {
	return bytes.HasPrefix(data, []byte{0xff, 0xfe}) || bytes.HasPrefix(data, []byte{0xfe, 0xff})
}

// DecodeAll reads JSON objects that follow one another or stand in arrays.
// Errors name the line.
func DecodeAll[T any](data []byte) ([]T, error) {
	lineOf := func(offset int) int { return 1 + bytes.Count(data[:min(offset, len(data))], []byte("\n")) }
	// The decoder would put U+FFFD in place of such bytes, and so into the code.
	if !utf8.Valid(data) {
		for offset, r := range string(data) {
			if r == utf8.RuneError && !bytes.HasPrefix(data[offset:], []byte("\ufffd")) {
				return nil, fmt.Errorf("line %d is not UTF-8", lineOf(offset))
			}
		}
	}
	var all []T
	decoder := json.NewDecoder(bytes.NewReader(data))
	for {
		start := int(decoder.InputOffset())
		rest := bytes.TrimLeft(data[start:], " \t\r\n")
		if len(rest) == 0 {
			return all, nil
		}
		values := make([]T, 1)
		var into any = &values[0]
		if rest[0] == '[' {
			into = &values
		}
		if err := decoder.Decode(into); err != nil {
			offset := len(data) - len(rest)
			if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
				offset = max(offset, int(syntax.Offset)-1)
			} else if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
				offset = max(offset, start+int(mismatch.Offset)-1)
				err = fmt.Errorf("unexpected %s at %q", mismatch.Value, "."+mismatch.Field)
			}
			return nil, fmt.Errorf("line %d: %w", lineOf(offset), err)
		}
		all = append(all, values...)
	}
}
