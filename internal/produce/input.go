package produce

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/bytedance/sonic"
)

const jsonSpace = " \t\r\n"

// DecodeAll reads JSON objects that follow one another or stand in arrays.
// Errors name the line.
func DecodeAll[T any](data []byte) ([]T, error) {
	if err := checkUnicode(data); err != nil {
		return nil, err
	}
	// sonic is several times as fast, once it has spent a while on the type.
	const worthCompiling = 256 << 10
	if len(data) >= worthCompiling {
		if values, into := targetFor[T](data); sonic.ConfigStd.Unmarshal(data, into) == nil {
			return *values, nil
		}
	}
	return decodeEach[T](data)
}

// targetFor returns where to decode the value that data starts with.
func targetFor[T any](data []byte) (values *[]T, into any) {
	values = new([]T)
	if bytes.HasPrefix(bytes.TrimLeft(data, jsonSpace), []byte("[")) {
		return values, values
	}
	*values = make([]T, 1)
	return values, &(*values)[0]
}

func decodeEach[T any](data []byte) (all []T, err error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	for {
		start := int(decoder.InputOffset())
		rest := bytes.TrimLeft(data[start:], jsonSpace)
		if len(rest) == 0 {
			return all, nil
		}
		values, into := targetFor[T](rest)
		if err := decoder.Decode(into); err != nil {
			offset := len(data) - len(rest)
			if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
				offset = max(offset, int(syntax.Offset)-1)
				// The decoder would show the first byte of such a character as Latin-1.
				if r, size := utf8.DecodeRune(data[min(offset, len(data)):]); size > 1 {
					err = fmt.Errorf("invalid character %#U outside a string", r)
				}
			} else if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
				offset = max(offset, start+int(mismatch.Offset)-1)
				err = fmt.Errorf("unexpected %s at %q", mismatch.Value, "."+mismatch.Field)
			}
			return nil, fmt.Errorf("line %d: %w", lineOf(data, offset), err)
		}
		all = append(all, *values...)
	}
}

func lineOf(data []byte, offset int) int {
	return 1 + bytes.Count(data[:min(offset, len(data))], []byte("\n"))
}

// checkUnicode refuses what a decoder would turn into U+FFFD, and so put into
// the code.
func checkUnicode(data []byte) error {
	if !utf8.Valid(data) {
		for offset, r := range string(data) {
			if r == utf8.RuneError && !bytes.HasPrefix(data[offset:], []byte("\ufffd")) {
				return fmt.Errorf("line %d is not UTF-8", lineOf(data, offset))
			}
		}
	}
	const escapeSize = len(`\u0000`)
	unitAt := func(offset int) rune {
		if offset+escapeSize > len(data) || data[offset] != '\\' || data[offset+1] != 'u' {
			return 0
		}
		unit, _ := strconv.ParseUint(string(data[offset+2:offset+escapeSize]), 16, 16) // the decoder reports other digits
		return rune(unit)
	}
	for offset := 0; offset < len(data); offset += 2 {
		i := bytes.IndexByte(data[offset:], '\\')
		if i < 0 {
			break
		}
		offset += i
		if utf16.IsSurrogate(unitAt(offset)) {
			if utf16.DecodeRune(unitAt(offset), unitAt(offset+escapeSize)) == utf8.RuneError {
				return fmt.Errorf("line %d has %s, which is half of a character", lineOf(data, offset), data[offset:offset+escapeSize])
			}
			offset += escapeSize
		}
	}
	return nil
}
