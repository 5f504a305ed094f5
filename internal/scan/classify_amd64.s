//go:build !purego

#include "textflag.h"

// SPLAT fills a vector with one byte.
#define SPLAT(c, X, Y) \
	MOVL         $c, AX \
	VMOVD        AX, X  \
	VPBROADCASTB X, Y

// MATCH stores, at an offset from DI, a bit for each byte of Y0:Y1 that equals Y's.
#define MATCH(Y, offset) \
	VPCMPEQB  Y, Y0, Y2      \
	VPCMPEQB  Y, Y1, Y3      \
	VPMOVMSKB Y2, AX         \
	VPMOVMSKB Y3, BX         \
	SHLQ      $32, BX        \
	ORQ       BX, AX         \
	MOVQ      AX, offset(DI)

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
