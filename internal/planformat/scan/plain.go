package scan

// LongestPlain bounds the length of a string that [PlainScalar] takes.
const LongestPlain = 128

// PlainScalar returns the end of a short string, number or word at i that is
// sound, safe and canonical as it stands, or 0 if it is not sure of that. At
// least one byte follows the end.
func PlainScalar(data []byte, i int) int {
	if len(data)-i <= len("false") {
		return 0
	}
	switch next := (*[5]byte)(data[i:]); {
	case next[0] == '"':
		if end := plainText(data, i+1); end > 0 {
			return end + 1
		}
		return 0
	case string(next[:4]) == "true", string(next[:4]) == "null":
		return i + 4
	case string(next[:]) == "false":
		return i + 5
	}
	return plainNumber(data, i)
}

func plainNumber(data []byte, start int) int {
	digitsFrom := func(i int) int {
		for i < len(data) && data[i]-'0' < 10 {
			i++
		}
		return i
	}
	first := start
	if data[first] == '-' {
		first++
	}
	whole := digitsFrom(first)
	if whole == first || data[first] == '0' && whole > first+1 {
		return 0
	}
	end := whole
	if end < len(data) && data[end] == '.' {
		end = digitsFrom(end + 1)
	}
	if end == whole+1 || end == len(data) || data[end]|0x20 == 'e' || !Exact(data[start:end], end == whole) {
		return 0
	}
	return end
}
