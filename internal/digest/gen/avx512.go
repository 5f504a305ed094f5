package main

import (
	avo "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// avx512 keeps everything in registers: the variables in Z0 to Z7, scratch
// values in Z8 to Z11, and the message words in Z16 to Z31.
type avx512 struct{}

// Truth tables for VPTERNLOGD.
const (
	parity   = operand.U8(0x96)
	choose   = operand.U8(0xca)
	majority = operand.U8(0xe8)
)

var (
	zScratch = []reg.VecPhysical{reg.Z8, reg.Z9, reg.Z10, reg.Z11}
	zWords   = []reg.VecPhysical{
		reg.Z16, reg.Z17, reg.Z18, reg.Z19, reg.Z20, reg.Z21, reg.Z22, reg.Z23,
		reg.Z24, reg.Z25, reg.Z26, reg.Z27, reg.Z28, reg.Z29, reg.Z30, reg.Z31,
	}
)

func (avx512) begin() working {
	return working{reg.Z0, reg.Z1, reg.Z2, reg.Z3, reg.Z4, reg.Z5, reg.Z6, reg.Z7}
}

func (avx512) move(from, to operand.Op) { avo.VMOVDQU32(from, to) }

func (avx512) load(quarter int, source func(int) operand.Mem, swap operand.Mem) {
	rows := zWords[4*quarter:][:4]
	for i, row := range rows {
		avo.VMOVDQU32(source(i), row.AsX())
		for part := 1; part < 4; part++ {
			avo.VINSERTI32X4(operand.U8(part), source(4*part+i), row, row)
		}
	}
	transpose(rows, zScratch, swap)
}

func (s avx512) round(v working, i int, constant operand.Mem) {
	a, b, c, d, e, f, g, h := v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7]
	avo.VPADDD_BCST(constant, h, h)
	avo.VPADDD(zWords[i], h, h)
	s.addLogic(h, choose, e, f, g)
	s.addSigma(h, e, 6, 11, 25, avo.VPRORD)
	avo.VPADDD(h, d, d)
	s.addLogic(h, majority, a, b, c)
	s.addSigma(h, a, 2, 13, 22, avo.VPRORD)
}

func (s avx512) schedule(i int) {
	w := zWords[i]
	s.addSigma(w, zWords[(i+1)%16], 7, 18, 3, avo.VPSRLD)
	avo.VPADDD(zWords[(i+9)%16], w, w)
	s.addSigma(w, zWords[(i+14)%16], 17, 19, 10, avo.VPSRLD)
}

func (avx512) addLogic(sum reg.VecPhysical, table operand.U8, x, y, z reg.VecPhysical) {
	t := zScratch[3]
	avo.VMOVDQA32(x, t)
	avo.VPTERNLOGD(table, z, y, t)
	avo.VPADDD(t, sum, sum)
}

// addSigma adds the parity of x rotated twice, and rotated or shifted by last.
func (avx512) addSigma(sum, x reg.VecPhysical, first, second, third operand.U8, last func(...operand.Op)) {
	t := zScratch
	avo.VPRORD(first, x, t[0])
	avo.VPRORD(second, x, t[1])
	last(third, x, t[2])
	avo.VPTERNLOGD(parity, t[2], t[1], t[0])
	avo.VPADDD(t[0], sum, sum)
}
