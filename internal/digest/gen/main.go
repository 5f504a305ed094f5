// Command gen writes the assembly of package digest: SHA-256's compression
// function over 16 messages at once with AVX-512, over 8 with AVX2, and over 2
// with SHA instructions.
//
// In the first two a vector holds the same word of every message, so the rounds are
// those of FIPS 180-4, section 6.2.2, with each operation done in all lanes. It is
// a module of its own so that wvbatch does not depend on avo.
package main

import (
	"math"
	"math/big"

	avo "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	blockSize = 64
	// stateRow is the distance between two words of a lane's state. All kernels
	// share one layout, of which the narrower ones use the first lanes.
	stateRow = 16 * 4
)

// working is the working variables a to h.
type working [8]reg.VecPhysical

// An instructionSet emits the parts in which the kernels differ. Registers are
// chosen by hand: an allocator could give the AVX2 kernel one that only AVX-512 has.
type instructionSet interface {
	// begin returns the registers of the working variables.
	begin() working
	// move copies a whole vector.
	move(from, to operand.Op)
	// load reads the message words 4*quarter to 4*quarter+3 of every lane.
	load(quarter int, source func(lane int) operand.Mem, swap operand.Mem)
	// round does one round with word i, and leaves the new a in h and the new e in d.
	round(v working, i int, constant operand.Mem)
	// schedule replaces word i with the word that is needed 16 rounds later.
	schedule(i int)
}

func main() {
	avo.ConstraintExpr("!purego")
	constants := roundConstants()
	swap := byteSwap()
	kernel("compressAVX512", avx512{}, constants, swap)
	kernel("compressAVX2", &avx2{}, constants, swap)
	pairKernel("compressPair", constants, swap)
	avo.Generate()
}

// declare begins a kernel, and loads its arguments.
func declare(name string) (state, data operand.Mem, blocks reg.Register) {
	avo.TEXT(name, 0, "func(state *[8][16]uint32, data *[16]*byte, blocks int)")
	avo.Pragma("noescape")
	state = operand.Mem{Base: avo.Load(avo.Param("state"), avo.GP64())}
	data = operand.Mem{Base: avo.Load(avo.Param("data"), avo.GP64())}
	return state, data, avo.Load(avo.Param("blocks"), avo.GP64())
}

func kernel(name string, set instructionSet, constants, swap operand.Mem) {
	state, data, blocks := declare(name)
	v := set.begin()
	for i, r := range v {
		set.move(state.Offset(i*stateRow), r)
	}
	offset := avo.GP64()
	avo.XORQ(offset, offset)

	avo.Label("block")
	for quarter := range 4 {
		avo.Commentf("Load words %d to %d", 4*quarter, 4*quarter+3)
		set.load(quarter, func(lane int) operand.Mem {
			start := avo.GP64()
			avo.MOVQ(data.Offset(8*lane), start)
			return operand.Mem{Base: start, Index: offset, Scale: 1, Disp: 16 * quarter}
		}, swap)
	}

	// Sixteen rounds bring every variable and word back to its own register. A
	// loop over them fits the processor's cache of decoded instructions.
	k := operand.Mem{Base: avo.GP64()}
	passes := avo.GP64()
	sixteenRounds := func(schedule bool) {
		for i := range 16 {
			avo.Commentf("Round %d of 16", i+1)
			set.round(v, i, k.Offset(4*i))
			v = working{v[7], v[0], v[1], v[2], v[3], v[4], v[5], v[6]}
			if schedule {
				set.schedule(i)
			}
		}
	}
	avo.LEAQ(constants, k.Base)
	avo.MOVQ(operand.U32(3), passes)
	avo.Label("rounds")
	sixteenRounds(true)
	avo.ADDQ(operand.U8(16*4), k.Base)
	avo.DECQ(passes)
	avo.JNZ(operand.LabelRef("rounds"))
	sixteenRounds(false)

	avo.Comment("Add the result to the state")
	for i, r := range v {
		avo.VPADDD(state.Offset(i*stateRow), r, r)
		set.move(r, state.Offset(i*stateRow))
	}
	avo.ADDQ(operand.U8(blockSize), offset)
	avo.DECQ(blocks)
	avo.JNZ(operand.LabelRef("block"))
	avo.VZEROUPPER()
	avo.RET()
}

// transpose turns four words of one lane into one word of four lanes, in each
// 128 bits of the rows, and puts the bytes of each word in the processor's order.
func transpose(rows, scratch []reg.VecPhysical, swap operand.Mem) {
	avo.VPUNPCKLDQ(rows[1], rows[0], scratch[0])
	avo.VPUNPCKHDQ(rows[1], rows[0], scratch[1])
	avo.VPUNPCKLDQ(rows[3], rows[2], scratch[2])
	avo.VPUNPCKHDQ(rows[3], rows[2], scratch[3])
	avo.VPUNPCKLQDQ(scratch[2], scratch[0], rows[0])
	avo.VPUNPCKHQDQ(scratch[2], scratch[0], rows[1])
	avo.VPUNPCKLQDQ(scratch[3], scratch[1], rows[2])
	avo.VPUNPCKHQDQ(scratch[3], scratch[1], rows[3])
	for _, row := range rows {
		avo.VPSHUFB(swap, row, row)
	}
}

// roundConstants are the first 32 bits of the fractions of the cube roots of the first 64 primes.
func roundConstants() operand.Mem {
	table := avo.GLOBL("roundConstants", avo.RODATA|avo.NOPTR)
	for i, n := 0, int64(2); i < 64; n++ {
		if big.NewInt(n).ProbablyPrime(0) {
			_, fraction := math.Modf(math.Cbrt(float64(n)))
			avo.DATA(4*i, operand.U32(fraction*(1<<32)))
			i++
		}
	}
	return table
}

// byteSwap is the shuffle that reverses the bytes of each word.
func byteSwap() operand.Mem {
	table := avo.GLOBL("byteSwap", avo.RODATA|avo.NOPTR)
	for i := range 16 {
		avo.DATA(4*i, operand.U32(0x00010203+0x04040404*(i%4)))
	}
	return table
}
