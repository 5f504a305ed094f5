package main

import (
	avo "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// avx2 has 16 registers: the variables are in Y0 to Y7, the rest is scratch,
// and the message words are on the stack.
type avx2 struct{ words operand.Mem }

const ySize = 32

var yScratch = []reg.VecPhysical{reg.Y8, reg.Y9, reg.Y10, reg.Y11, reg.Y12, reg.Y13, reg.Y14, reg.Y15}

func (s *avx2) begin() working {
	// Go aligns a frame to 8 bytes only, and a vector across two cache lines is slow.
	aligned := avo.GP64()
	avo.LEAQ(avo.AllocLocal(17*ySize).Offset(ySize-1), aligned)
	avo.ANDQ(operand.I8(-ySize), aligned)
	s.words = operand.Mem{Base: aligned}
	return working{reg.Y0, reg.Y1, reg.Y2, reg.Y3, reg.Y4, reg.Y5, reg.Y6, reg.Y7}
}

func (s *avx2) word(i int) operand.Mem { return s.words.Offset(i % 16 * ySize) }

func (*avx2) move(from, to operand.Op) { avo.VMOVDQU(from, to) }

func (s *avx2) load(quarter int, source func(int) operand.Mem, swap operand.Mem) {
	rows := yScratch[:4]
	for i, row := range rows {
		avo.VMOVDQU(source(i), row.AsX())
		avo.VINSERTI128(operand.U8(1), source(4+i), row, row)
	}
	transpose(rows, yScratch[4:], swap)
	for i, row := range rows {
		avo.VMOVDQA(row, s.word(4*quarter+i))
	}
}

func (s *avx2) round(v working, i int, constant operand.Mem) {
	a, b, c, d, e, f, g, h := v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7]
	t := yScratch[2]
	avo.VPBROADCASTD(constant, t)
	avo.VPADDD(s.word(i), t, t)
	avo.VPADDD(t, h, h)

	// Ch(e, f, g) is ((f ^ g) & e) ^ g.
	avo.VPXOR(f, g, t)
	avo.VPAND(e, t, t)
	avo.VPXOR(g, t, t)
	avo.VPADDD(t, h, h)
	s.addSigma(h, e, []int{6, 11, 25}, 0)
	avo.VPADDD(h, d, d)

	// Maj(a, b, c) is ((a ^ b) & (b ^ c)) ^ b, and b ^ c was a ^ b a round ago.
	ab, bc := yScratch[6+i%2], yScratch[7-i%2]
	if i == 0 {
		avo.VPXOR(b, c, bc)
	}
	avo.VPXOR(a, b, ab)
	avo.VPAND(ab, bc, t)
	avo.VPXOR(b, t, t)
	avo.VPADDD(t, h, h)
	s.addSigma(h, a, []int{2, 13, 22}, 0)
}

func (s *avx2) schedule(i int) {
	w, x := yScratch[3], yScratch[4]
	avo.VMOVDQA(s.word(i), w)
	avo.VPADDD(s.word(i+9), w, w)
	avo.VMOVDQA(s.word(i+1), x)
	s.addSigma(w, x, []int{7, 18}, 3)
	avo.VMOVDQA(s.word(i+14), x)
	s.addSigma(w, x, []int{17, 19}, 10)
	avo.VMOVDQA(w, s.word(i))
}

// addSigma adds the parity of x's rotations and, unless shift is 0, of x shifted.
// AVX2 cannot rotate, so each rotation is two shifts.
func (*avx2) addSigma(sum, x reg.VecPhysical, rotations []int, shift int) {
	result, t := yScratch[0], yScratch[1]
	avo.VPSRLD(operand.U8(rotations[0]), x, result)
	include := func(instruction func(...operand.Op), by int) {
		instruction(operand.U8(by), x, t)
		avo.VPXOR(t, result, result)
	}
	for i, by := range rotations {
		if i > 0 {
			include(avo.VPSRLD, by)
		}
		include(avo.VPSLLD, 32-by)
	}
	if shift > 0 {
		include(avo.VPSRLD, shift)
	}
	avo.VPADDD(result, sum, sum)
}
