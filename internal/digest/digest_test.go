package digest

import (
	"crypto/sha256"
	"encoding"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"unsafe"
)

// portable is the kernels' twin: it takes one lane after another through crypto/sha256.
func portable(lanes int) kernel {
	compress := func(state *[8][maxLanes]uint32, data *[maxLanes]*byte, blocks int) {
		for i := range lanes {
			saved := []byte("sha\x03")
			for word := range state {
				saved = binary.BigEndian.AppendUint32(saved, state[word][i])
			}
			h := sha256.New()
			if err := h.(encoding.BinaryUnmarshaler).UnmarshalBinary(append(saved, make([]byte, blockSize+8)...)); err != nil {
				panic(err)
			}
			h.Write(unsafe.Slice(data[i], blocks*blockSize))
			saved, _ = h.(encoding.BinaryMarshaler).MarshalBinary()
			for word := range state {
				state[word][i] = binary.BigEndian.Uint32(saved[4+4*word:])
			}
		}
	}
	return kernel{name: fmt.Sprint("portable-", lanes), lanes: lanes, fewest: 1, compress: compress}
}

func everyKernel() []kernel {
	return append(kernels(processor().sha), portable(16), portable(3), fastest(nil))
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // It cannot fail.
	return data
}

func check(t *testing.T, sumEach func([][Size]byte, [][]byte), messages [][]byte) {
	t.Helper()
	sums := make([][Size]byte, len(messages))
	sumEach(sums, messages)
	for i, message := range messages {
		if want := sha256.Sum256(message); sums[i] != want {
			t.Fatalf("message %d of %d, of %d bytes: got %x, want %x", i, len(messages), len(message), sums[i], want)
		}
	}
}

func TestEveryLengthAroundThePadding(t *testing.T) {
	data := noise(1000)
	messages := [][]byte{nil}
	for size := range 5 * blockSize {
		messages = append(messages, data[size:][:size])
	}
	for _, k := range everyKernel() {
		t.Run(k.name, func(t *testing.T) {
			k.fewest = 1
			check(t, k.sumEach, messages)
			// A neighbour that ends first hands each length over at each of its blocks.
			k.fewest = 2
			for _, message := range messages {
				for blocks := range 6 {
					check(t, k.sumEach, [][]byte{message, data[:blocks*blockSize]})
				}
			}
		})
	}
}

func TestRandomBatches(t *testing.T) {
	data := noise(4 * longestStep)
	for _, k := range everyKernel() {
		t.Run(k.name, func(t *testing.T) {
			random := rand.New(rand.NewPCG(1, 2))
			for range 200 {
				k.fewest = 1 + random.IntN(k.lanes)
				messages := make([][]byte, random.IntN(3*maxLanes))
				for i := range messages {
					size := random.IntN(len(data) >> random.IntN(12))
					messages[i] = data[random.IntN(len(data)-size):][:size]
				}
				check(t, k.sumEach, messages)
			}
		})
	}
}

func TestQueueHoldsFewMessagesAndTakesMoreFromItsCallback(t *testing.T) {
	data := noise(2 * longestStep)
	for _, k := range everyKernel() {
		random := rand.New(rand.NewPCG(3, 4))
		var q *Queue[[]byte]
		added, hashed := 0, 0
		add := func() {
			message := data[:random.IntN(len(data)>>random.IntN(10))]
			added++
			q.Add(message, message)
			if added-hashed >= k.lanes {
				t.Fatalf("%s: %d messages are held", k.name, added-hashed)
			}
		}
		q = newQueue(&k, func(message []byte, sum [Size]byte) {
			hashed++
			if sum != sha256.Sum256(message) {
				t.Fatalf("%s: wrong digest of %d bytes", k.name, len(message))
			}
			if random.IntN(3) == 0 {
				add()
			}
		})
		for range 20 {
			for range random.IntN(60) {
				add()
			}
			q.Flush()
			if hashed != added {
				t.Fatalf("%s: %d of %d messages were hashed", k.name, hashed, added)
			}
		}
	}
}

// The cost of a batch is counted in steps, so that the test does not depend on time.
func TestLanesAreKeptBusy(t *testing.T) {
	blocks := func(count, each int) []int { return slices.Repeat([]int{each}, count) }
	for name, c := range map[string]struct {
		blocks []int
		steps  int
	}{
		"too few for the kernel":        {blocks(3, 100), 0},
		"one long among short ones":     {append(blocks(15, 2), 1000), 2},
		"refilled as messages end":      {append(blocks(8, 40), blocks(32, 10)...), 40},
		"the longest comes last":        {append(blocks(150, 10), 100), 100},
		"a remainder below the minimum": {blocks(19, 10), 10},
	} {
		k, steps := portable(16), 0
		compress := k.compress
		k.fewest, k.compress = 4, func(state *[8][maxLanes]uint32, data *[maxLanes]*byte, blocks int) {
			steps += blocks
			compress(state, data, blocks)
		}
		var messages [][]byte
		for _, n := range c.blocks {
			messages = append(messages, noise(n*blockSize-9))
		}
		check(t, k.sumEach, messages)
		if steps != c.steps {
			t.Errorf("%s: %d steps, want %d", name, steps, c.steps)
		}
	}
}

func TestSHAInstructionsRuleOutTheNarrowKernel(t *testing.T) {
	for _, k := range kernels(true) {
		if chosen := fastest([]kernel{k}).lanes > 1; chosen != (k.name != "AVX2") {
			t.Errorf("%s: chosen is %v", k.name, chosen)
		}
	}
}

func TestGODEBUGForcesEachPath(t *testing.T) {
	if os.Getenv("DIGEST_TEST_CHILD") != "" {
		check(t, SumEach, slices.Collect(slices.Chunk(noise(10000), 300)))
		batch, sha := Path()
		fmt.Printf("<%s, %v>\n", batch, sha)
		return
	}
	settings := "cpu.sha=off,cpu.sha2=off"
	for _, k := range append(kernels(false), fastest(nil)) {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "DIGEST_TEST_CHILD=1", "GODEBUG="+settings)
		output, err := child.CombinedOutput()
		if want := "<" + k.name + ", false>"; err != nil || !strings.Contains(string(output), want) {
			t.Errorf("GODEBUG=%s: want %s, got %v\n%s", settings, want, err, output)
		}
		settings += map[string]string{"AVX-512": ",cpu.avx512f=off", "AVX2": ",cpu.avx2=off"}[k.name]
	}
}

// BenchmarkBusyLanes shows from how many busy lanes each kernel beats single streams.
func BenchmarkBusyLanes(b *testing.B) {
	for _, k := range append(kernels(processor().sha), fastest(nil)) {
		k.fewest = 1
		for _, size := range []int{40, 16 << 10} {
			for _, busy := range []int{1, 2, 3, 4, 8, 9, 16} {
				if busy > k.lanes {
					break
				}
				b.Run(fmt.Sprintf("%s/%dB/%d", k.name, size, busy), func(b *testing.B) {
					messages, sums := slices.Collect(slices.Chunk(noise(busy*size), size)), make([][Size]byte, busy)
					b.SetBytes(int64(busy * size))
					for b.Loop() {
						k.sumEach(sums, messages)
					}
				})
			}
		}
	}
}
