//go:build !purego

#include "textflag.h"

// SPLAT fills a vector with one byte.
#define SPLAT(c, X, Y) \
	MOVL         $c, AX \
	VMOVD        AX, X  \
	VPBROADCASTB X, Y

// STORE puts the top bit of each byte of Y2:Y3 at an offset from DI.
#define STORE(offset) \
	VPMOVMSKB Y2, AX         \
	VPMOVMSKB Y3, BX         \
	MOVL      AX, offset(DI) \
	MOVL      BX, (offset+4)(DI)

// MATCH stores a bit for each byte of Y0:Y1 that equals Y's.
#define MATCH(Y, offset) \
	VPCMPEQB Y, Y0, Y2 \
	VPCMPEQB Y, Y1, Y3 \
	STORE(offset)

// LETTERS marks in out the bytes of in that equal those of Y7, Y8 or Y9.
#define LETTERS(in, out) \
	VPCMPEQB Y7, in, out   \
	VPCMPEQB Y8, in, Y10   \
	VPOR     Y10, out, out \
	VPCMPEQB Y9, in, Y10   \
	VPOR     Y10, out, out

// func classifyAVX2(data *byte, masks *blockMasks, blocks int)
TEXT ·classifyAVX2(SB), NOSPLIT, $0-24
	MOVQ data+0(FP), SI
	MOVQ masks+8(FP), DI
	MOVQ blocks+16(FP), CX
	SPLAT(0x22, X4, Y4) // "
	SPLAT(0x5c, X5, Y5) // backslash
	SPLAT(0x7b, X6, Y6) // {
	SPLAT(0x7d, X7, Y7) // }
	SPLAT(0x20, X8, Y8) // makes [ and ] into { and }

block:
	VMOVDQU (SI), Y0
	VMOVDQU 32(SI), Y1
	MATCH(Y4, 0)
	MATCH(Y5, 8)
	VPOR    Y8, Y0, Y0
	VPOR    Y8, Y1, Y1
	MATCH(Y6, 16)
	MATCH(Y7, 24)
	ADDQ    $64, SI
	ADDQ    $32, DI
	DECQ    CX
	JNZ     block
	VZEROUPPER
	RET

// func classifyTextAVX2(data *byte, masks *textMasks, blocks int)
TEXT ·classifyTextAVX2(SB), NOSPLIT, $0-24
	MOVQ data+0(FP), SI
	MOVQ masks+8(FP), DI
	MOVQ blocks+16(FP), CX
	SPLAT(0x22, X4, Y4) // "
	SPLAT(0x5c, X5, Y5) // backslash
	SPLAT(0x20, X6, Y6) // space
	SPLAT(0x6e, X7, Y7) // n
	SPLAT(0x72, X8, Y8) // r
	SPLAT(0x74, X9, Y9) // t

block:
	VMOVDQU  (SI), Y0
	VMOVDQU  32(SI), Y1
	MATCH(Y4, 0)
	MATCH(Y5, 8)
	VPCMPGTB Y0, Y6, Y2 // signed, so bytes from 0x80 are below a space too
	VPCMPGTB Y1, Y6, Y3
	STORE(16)
	LETTERS(Y0, Y2)
	LETTERS(Y1, Y3)
	STORE(24)
	ADDQ     $64, SI
	ADDQ     $32, DI
	DECQ     CX
	JNZ      block
	VZEROUPPER
	RET
