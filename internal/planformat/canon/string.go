package canon

// AppendString appends text as an RFC 8785 string, quotes included. Bytes that
// are not UTF-8 pass through.
func AppendString[T string | []byte](out []byte, text T) []byte {
	out = append(out, '"')
	start := 0
	for i := range len(text) {
		if c := text[i]; needsEscape(c) {
			out = appendEscape(append(out, text[start:i]...), c)
			start = i + 1
		}
	}
	return append(append(out, text[start:]...), '"')
}

func needsEscape(c byte) bool { return c < ' ' || c == '"' || c == '\\' }

func appendEscape(out []byte, c byte) []byte {
	const hexDigits = "0123456789abcdef"
	if letter := shortEscapes[c]; letter != 0 {
		return append(out, '\\', letter)
	}
	return append(out, '\\', 'u', '0', '0', hexDigits[c>>4], hexDigits[c&0xf])
}

var shortEscapes = [256]byte{'"': '"', '\\': '\\', '\b': 'b', '\f': 'f', '\n': 'n', '\r': 'r', '\t': 't'}
