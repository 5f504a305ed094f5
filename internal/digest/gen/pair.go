package main

import (
	avo "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// shaLane is one message's registers for the SHA instructions.
type shaLane struct {
	state [2]reg.VecPhysical // the variables as stateWords orders them
	words [4]reg.VecPhysical // the last sixteen message words
	data  operand.Mem
	saved operand.Mem // the state before the block
}

// stateWords names the variables in each register, lowest element first: FEBA and HGDC.
var stateWords = [2][4]int{{5, 4, 1, 0}, {7, 6, 3, 2}}

// pairKernel hashes two messages in turns. Each round waits for the one before,
// so a single message leaves the processor's SHA unit idle half of the time.
func pairKernel(name string, constants, swap operand.Mem) {
	state, data, blocks := declare(name)
	lanes := []*shaLane{
		{state: [2]reg.VecPhysical{reg.X1, reg.X2}, words: [4]reg.VecPhysical{reg.X3, reg.X4, reg.X5, reg.X6}},
		{state: [2]reg.VecPhysical{reg.X7, reg.X8}, words: [4]reg.VecPhysical{reg.X9, reg.X10, reg.X11, reg.X12}},
	}
	eachVariable := func(do func(element operand.U8, r reg.VecPhysical, place operand.Mem)) {
		for i, lane := range lanes {
			for half, r := range lane.state {
				for element, word := range stateWords[half] {
					do(operand.U8(element), r, state.Offset(word*stateRow+4*i))
				}
			}
		}
	}
	eachVariable(func(element operand.U8, r reg.VecPhysical, place operand.Mem) { avo.VPINSRD(element, place, r, r) })
	for i, lane := range lanes {
		lane.data = operand.Mem{Base: avo.GP64()}
		lane.saved = avo.AllocLocal(32)
		avo.MOVQ(data.Offset(8*i), lane.data.Base)
	}

	avo.Label("block")
	for _, lane := range lanes {
		for half, r := range lane.state {
			avo.VMOVDQU(r, lane.saved.Offset(16*half))
		}
	}
	for group := range 16 {
		avo.Commentf("Rounds %d to %d", 4*group, 4*group+3)
		for _, lane := range lanes {
			lane.fourRounds(group, constants, swap)
		}
	}
	for _, lane := range lanes {
		for half, r := range lane.state {
			avo.VPADDD(lane.saved.Offset(16*half), r, r)
		}
		avo.ADDQ(operand.U8(blockSize), lane.data.Base)
	}
	avo.DECQ(blocks)
	avo.JNZ(operand.LabelRef("block"))

	eachVariable(func(element operand.U8, r reg.VecPhysical, place operand.Mem) { avo.VPEXTRD(element, r, place) })
	avo.RET()
}

func (l *shaLane) fourRounds(group int, constants, swap operand.Mem) {
	ago := func(groups int) reg.VecPhysical { return l.words[(group+4-groups)%4] }
	words, scratch, summands := ago(4), reg.X13, reg.X0 // SHA256RNDS2 reads only X0
	if group < 4 {
		avo.VMOVDQU(l.data.Offset(16*group), words)
		avo.VPSHUFB(swap, words, words)
	} else {
		avo.SHA256MSG1(ago(3), words)
		avo.VPALIGNR(operand.U8(4), ago(2), ago(1), scratch)
		avo.VPADDD(scratch, words, words)
		avo.SHA256MSG2(ago(1), words)
	}
	avo.VPADDD(constants.Offset(16*group), words, summands)
	avo.SHA256RNDS2(summands, l.state[0], l.state[1])
	avo.VPSHUFD(operand.U8(0x0e), summands, summands)
	avo.SHA256RNDS2(summands, l.state[1], l.state[0])
}
