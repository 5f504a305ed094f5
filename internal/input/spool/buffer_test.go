package spool

import (
	"bytes"
	"io"
	"math/rand/v2"
	"testing"
)

func TestBufferGivesBackEverySection(t *testing.T) {
	source := rand.NewChaCha8([32]byte{})
	random := rand.New(source)
	var buffer Buffer
	defer buffer.Close()
	var want []byte
	for len(want) < 3*mostInMemory {
		piece := make([]byte, random.IntN(mostInMemory/8))
		_, _ = source.Read(piece)
		if _, err := buffer.Write(piece); err != nil {
			t.Fatal(err)
		}
		want = append(want, piece...)
		if hasFile := buffer.file != nil; hasFile != (len(want) > mostInMemory) {
			t.Fatalf("with %d bytes, it has a file: %v", len(want), hasFile)
		}
		start := random.IntN(len(want) + 1)
		end := start + random.IntN(len(want)-start+1)
		for _, span := range [][2]int{{start, end}, {start, len(want)}, {end, end}, {0, int(buffer.Size())}} {
			got, err := io.ReadAll(buffer.Section(int64(span[0]), int64(span[1]-span[0])))
			if err != nil || !bytes.Equal(got, want[span[0]:span[1]]) {
				t.Fatalf("%v of %d bytes differs: %v", span, len(want), err)
			}
		}
	}
}
