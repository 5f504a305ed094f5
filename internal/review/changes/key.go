package changes

import (
	"encoding/binary"
	"encoding/hex"
	"strings"

	"wvbatch/internal/digest"
)

// Key stands for a group or a variant. It is 160 bits of a SHA-256, because a change
// with the key of another would be approved unseen.
type Key string

const keySize = 20

// IsValid reports whether it is spelled as a key is.
func (k Key) IsValid() bool {
	return len(k) == 2*keySize && strings.Trim(string(k), "0123456789abcdef") == ""
}

func keyOf(texts ...string) Key {
	var joined []byte
	for _, text := range texts {
		joined = binary.AppendUvarint(joined, uint64(len(text)))
		joined = append(joined, text...)
	}
	sum := digest.Sum(joined)
	return Sum(sum[:keySize]).Key()
}

// Sum is the bytes of a key. Millions of them take a third of the memory, and hold no pointer.
type Sum [keySize]byte

// Sum is zero for a key that is not valid.
func (k Key) Sum() (sum Sum) {
	if k.IsValid() {
		_, _ = hex.Decode(sum[:], []byte(k))
	}
	return sum
}

// Key spells it.
func (s Sum) Key() Key { return Key(hex.EncodeToString(s[:])) }
