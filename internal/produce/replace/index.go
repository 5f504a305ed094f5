package replace

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"strings"
)

// indexOf is bytes.Index, made faster for a word that starts with a common letter.
// bytes.Index stops at each first byte that it meets. This looks at eight places
// at once, and stops only where the last byte is right too.
func indexOf(text, word []byte) int {
	const longest = 32 // bounds the cost of each near miss
	if len(word) < 2 || len(word) > longest || strings.IndexByte(" \tetaoinsrlcdupfm", word[0]) < 0 {
		return bytes.Index(text, word)
	}
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	last := len(word) - 1
	firsts := ones * uint64(word[0])
	lasts := ones * uint64(word[last])
	at := 0
	for ; at+last+8 <= len(text); at += 8 {
		// A zero byte marks a place at which both agree.
		differ := (binary.LittleEndian.Uint64(text[at:]) ^ firsts) | (binary.LittleEndian.Uint64(text[at+last:]) ^ lasts)
		for zeros := (differ - ones) &^ differ & highs; zeros != 0; zeros &= zeros - 1 {
			if start := at + bits.TrailingZeros64(zeros)/8; bytes.HasPrefix(text[start:], word) {
				return start
			}
		}
	}
	if i := bytes.Index(text[at:], word); i >= 0 {
		return at + i
	}
	return -1
}
