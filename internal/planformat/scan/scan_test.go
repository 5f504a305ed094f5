package scan

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"wvbatch/internal/testutil"
)

func awkwardBytes(random *rand.Rand, n int) []byte {
	const alphabet = "\"\"\\\\\\{}[]aaaaaaaa;=|\xdb\xfd\x00"
	data := make([]byte, n)
	for i := range data {
		data[i] = alphabet[random.IntN(len(alphabet))]
	}
	return data
}

func TestBlocksMatchPortableCode(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		data := awkwardBytes(random, (1+random.IntN(3))*blockSize)
		data[random.IntN(len(data))] = byte(random.IntN(256))
		got := Extent{depth: 1 + random.IntN(12), inString: -random.Uint64N(2), escaped: random.Uint64N(2)}
		want := got
		if end, wantEnd := got.blocks(data), want.blocksByWords(data); end != wantEnd || got != want {
			t.Fatalf("%q: got %d and %x, want %d and %x", data, end, got, wantEnd, want)
		}
	}
}

// Every pair of bytes, and the triples at the edges of UTF-8, also across the end of a vector.
func TestPlainTextTakesOnlyWhatIsPlain(t *testing.T) {
	data, taken := []byte(`"`+strings.Repeat("a", 36)+`"`+strings.Repeat("\xff", 40)), 0
	check := func(at int, piece ...byte) {
		copy(data[at:], piece)
		const near = 25 // a start from which the text is short enough for shortText
		for _, c := range [][2]int{{1, plainText(data, 1)}, {near, shortText(data, near)}} {
			general, found := Scanner{Data: data, Pos: c[0] - 1, generalOnly: true}, Text{Start: c[0], End: c[1]}
			if found.End == 0 {
				continue
			}
			taken++
			if general.Text() != found {
				t.Fatalf("%q is taken for plain at %v: %v", data, found, general.Err)
			}
		}
		copy(data[at:], "aaa"[:len(piece)])
	}
	edges := []byte{'"', 'a', 0x7f, 0x80, 0x9f, 0xa0, 0xbf, 0xc0, 0xc1, 0xc2, 0xdf, 0xe0, 0xe1, 0xed, 0xef, 0xf0, 0xff}
	for _, at := range []int{1, 30, 31, 32, 34} {
		for pair := range 1 << 16 {
			check(at, byte(pair>>8), byte(pair))
		}
		for triple := range len(edges) * len(edges) * len(edges) {
			check(at, edges[triple%len(edges)], edges[triple/len(edges)%len(edges)], edges[triple/len(edges)/len(edges)])
		}
	}
	if taken == 0 {
		t.Error("no text was plain")
	}
}

func TestExtentIsTheSameInBlocksAndInBytes(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 5000 {
		data := append([]byte("[[[[[["), awkwardBytes(random, random.IntN(1500))...)
		want := new(Extent).bytes(data)
		got, extent := -1, Extent{}
		for fed := 0; got < 0 && fed < len(data); {
			piece := data[fed:min(len(data), fed+random.IntN(400))]
			if end := extent.Feed(piece); end >= 0 {
				got = fed + end
			}
			fed += len(piece)
		}
		if got != want {
			t.Fatalf("%q ends at %d, want %d", data, got, want)
		}
	}
}

func TestTextIsTheSameWithoutFastPaths(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	common := []string{"a", "text ", "nrt", `\n`, `\t`, `\r`, `\"`, `\\`, `\\\\`}
	rare := []string{`"`, `\`, `\/`, `\b`, `\u001f`, `\u00e9`, `\x`, "é", "\xff", "\n", "\x7f"}
	for range 20_000 {
		data, plain := []byte(`"`), random.IntN(4) == 0
		for range random.IntN(1 + random.IntN(200)) {
			piece := common[random.IntN(len(common))]
			if random.IntN(60) == 0 {
				piece = rare[random.IntN(len(rare))]
			} else if plain {
				piece = "ab"
			}
			data = append(data, piece...)
		}
		data = append(data, `"`+strings.Repeat(`\n`, random.IntN(2)*40)...)
		fast, general := Scanner{Data: data}, Scanner{Data: data, generalOnly: true}
		if random.IntN(2) == 0 {
			fast.Data = bytes.Replace(data, []byte(`b"`), []byte(`b": `), 1)
			general.Data = fast.Data
			got, _ := fast.Name()
			if want, _ := general.Name(); !bytes.Equal(got, want) || fast.Pos != general.Pos {
				t.Fatalf("%q: got the name %q, want %q", fast.Data, got, want)
			}
			continue
		}
		if got, want := fast.Text(), general.Text(); got != want || fast.Pos != general.Pos || !reflect.DeepEqual(fast.Err, general.Err) {
			t.Fatalf("%q: got %v, %v; want %v, %v", data, got, fast.Err, want, general.Err)
		}
	}
}

// A prefix of valid JSON must never look broken, or the reader would give up on
// a record that has not all arrived.
func TestPrefixesAreTruncated(t *testing.T) {
	for seed := range uint64(100) {
		s := testutil.NewSpeller(seed, " \n")
		text := []byte(s.Spell([]any{s.Value(3, false), s.Value(2, false)}))
		for n := range min(len(text), 400) {
			scanner := Scanner{Data: text[:n], GrammarOnly: true}
			scanner.Value(Bounds{Depth: 10})
			if scanner.Err == nil || scanner.Err.Fault != Truncated {
				t.Fatalf("%q: got %v", text[:n], scanner.Err)
			}
		}
	}
}

func FuzzCheck(f *testing.F) {
	for seed := range uint64(20) {
		s := testutil.NewSpeller(seed, " \n")
		f.Add([]byte(s.Damage(s.Spell([]any{s.Value(3, false), s.Value(3, false)}))))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		shape, err := Check(data, 10_000, nil)
		if valid := jsontext.Value(data).IsValid(); valid != (err == nil) {
			t.Fatalf("got %v, but jsontext says valid is %v", err, valid)
		}
		if err != nil {
			Pointer(data, err.Offset, nil)
			return
		}
		s := Scanner{Data: data}
		s.Skip()
		if s.Pos != shape.End {
			t.Fatalf("Skip ends at %d, the value at %d", s.Pos, shape.End)
		}
	})
}
