//go:build !purego

#include "go_asm.h"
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

// BITS gathers in out a bit for each byte of Y0:Y1 that equals Y's.
#define BITS(Y, out) \
	VPCMPEQB  Y, Y0, Y2 \
	VPCMPEQB  Y, Y1, Y3 \
	VPMOVMSKB Y2, out   \
	VPMOVMSKB Y3, AX    \
	SHLQ      $32, AX   \
	ORQ       AX, out

// func extentAVX2(e *Extent, data []byte) (end int)
//
// This is Extent.block for each block, with the fields of e in R8, R9 and R10.
TEXT ·extentAVX2(SB), NOSPLIT, $0-40
	MOVQ     e+0(FP), DI
	MOVQ     data_base+8(FP), SI
	MOVQ     data_len+16(FP), R13
	ADDQ     SI, R13
	MOVQ     Extent_depth(DI), R8
	MOVQ     Extent_inString(DI), R9
	MOVQ     Extent_escaped(DI), R10
	MOVQ     $0x5555555555555555, R12
	SPLAT(0x22, X4, Y4) // "
	SPLAT(0x5c, X5, Y5) // backslash
	SPLAT(0x7b, X6, Y6) // {
	SPLAT(0x7d, X7, Y7) // }
	SPLAT(0x20, X8, Y8) // makes [ and ] into { and }
	VPCMPEQB X9, X9, X9
	MOVQ     $-1, end+32(FP)

block:
	VMOVDQU (SI), Y0
	VMOVDQU 32(SI), Y1
	BITS(Y4, BX)
	BITS(Y5, CX)
	MOVQ    CX, AX
	ORQ     R10, AX
	JNZ     escapes

strings:
	// Multiplying by all ones, without carries, is prefixXor.
	VMOVQ      BX, X2
	VPCLMULQDQ $0, X9, X2, X2
	VMOVQ      X2, BX
	XORQ       R9, BX
	MOVQ       BX, R9
	SARQ       $63, R9
	VPOR       Y8, Y0, Y0
	VPOR       Y8, Y1, Y1
	BITS(Y6, CX)
	BITS(Y7, DX)
	ANDNQ      CX, BX, CX
	ANDNQ      DX, BX, DX
	POPCNTQ    DX, AX
	CMPQ       AX, R8
	JGE        brackets
	SUBQ       AX, R8
	POPCNTQ    CX, CX
	ADDQ       CX, R8

next:
	ADDQ $64, SI
	CMPQ SI, R13
	JCS  block

done:
	MOVQ R8, Extent_depth(DI)
	MOVQ R9, Extent_inString(DI)
	MOVQ R10, Extent_escaped(DI)
	VZEROUPPER
	RET

escapes:
	// As in escapedBytes: DX becomes the runs that start at even positions, and
	// then the backslashes that escape.
	ANDNQ CX, R10, CX
	LEAQ  (CX)(CX*1), DX
	ANDNQ CX, DX, DX
	ANDQ  R12, DX
	ADDQ  CX, DX
	ANDNQ CX, DX, DX
	XORQ  R12, DX
	ANDNQ CX, DX, DX
	LEAQ  (R10)(DX*2), AX
	ANDNQ BX, AX, BX
	SHRQ  $63, DX
	MOVQ  DX, R10
	JMP   strings

brackets:
	ORQ CX, DX

bracket:
	TZCNTQ DX, BX
	JCS    next
	BLSRQ  DX, DX
	BTQ    BX, CX
	SBBQ   AX, AX
	ORQ    $1, AX // -1 for an opener
	SUBQ   AX, R8
	JNZ    bracket
	LEAQ   1(SI)(BX*1), AX
	SUBQ   data_base+8(FP), AX
	MOVQ   AX, end+32(FP)
	JMP    done

// REPEAT defines 32 bytes of one value.
#define REPEAT(name, word) \
	DATA name+0(SB)/8, $word  \
	DATA name+8(SB)/8, $word  \
	DATA name+16(SB)/8, $word \
	DATA name+24(SB)/8, $word \
	GLOBL name(SB), RODATA|NOPTR, $32

REPEAT(quote<>, 0x2222222222222222)
REPEAT(backslash<>, 0x5c5c5c5c5c5c5c5c)
REPEAT(control<>, 0x1f1f1f1f1f1f1f1f)
REPEAT(byteC1<>, 0xc1c1c1c1c1c1c1c1)
REPEAT(byteE0<>, 0xe0e0e0e0e0e0e0e0)
REPEAT(byteED<>, 0xedededededededed)
REPEAT(byteEF<>, 0xefefefefefefefef)

// func plainTextAVX2(data []byte, i int) (end int)
//
// DI is the offset of a block of 32 bytes, and R9 marks the continuation bytes
// that it must start with.
TEXT ·plainTextAVX2(SB), NOSPLIT, $0-40
	CMPB ·vectors(SB), $0
	JEQ  words
	MOVQ data_base+0(FP), SI
	MOVQ i+24(FP), DI
	XORL R9, R9

	// R8 is the last offset that leaves room, and is not too far on.
	MOVQ    data_len+8(FP), R8
	SUBQ    $34, R8
	LEAQ    (const_LongestPlain-32)(DI), AX
	CMPQ    AX, R8
	CMOVQLT AX, R8

block:
	CMPQ      DI, R8
	JGT       none
	VMOVDQU   (SI)(DI*1), Y0
	VPCMPEQB  quote<>(SB), Y0, Y1
	VPCMPEQB  backslash<>(SB), Y0, Y2
	VPMINUB   control<>(SB), Y0, Y3
	VPCMPEQB  Y0, Y3, Y3
	VPOR      Y2, Y1, Y1
	VPOR      Y3, Y1, Y1
	VPMOVMSKB Y1, AX
	VPMOVMSKB Y0, BX
	BLSMSKL   AX, R10 // the bytes up to the first that stops the text
	ANDL      R10, BX
	MOVL      BX, CX
	ORL       R9, CX
	JNZ       runes

checked:
	TZCNTL AX, AX
	LEAQ   (DI)(AX*1), DI
	JCS    block
	CMPB   (SI)(DI*1), $0x22
	JNE    none
	MOVQ   DI, end+32(FP)
	VZEROUPPER
	RET

runes:
	// As signed numbers, the bytes from 0x80 rise. CX marks the first bytes from
	// 0xC2, and DX those of three. 0xE0, 0xED and all from 0xF0 restrict what
	// follows them, and are left to the general path.
	VPCMPGTB  byteC1<>(SB), Y0, Y1
	VPMOVMSKB Y1, CX
	ANDL      BX, CX
	VPCMPGTB  byteE0<>(SB), Y0, Y1
	VPMOVMSKB Y1, DX
	ANDL      BX, DX
	VPCMPEQB  byteE0<>(SB), Y0, Y1
	VPCMPEQB  byteED<>(SB), Y0, Y2
	VPCMPGTB  byteEF<>(SB), Y0, Y3
	VPOR      Y2, Y1, Y1
	VPOR      Y3, Y1, Y1
	VPMOVMSKB Y1, R11
	TESTL     BX, R11
	JNZ       none

	// The other bytes from 0x80 must be just those that the first bytes call for,
	// and have bit 6 clear.
	XORL      CX, BX
	VPADDB    Y0, Y0, Y1
	VPMOVMSKB Y1, R11
	TESTL     BX, R11
	JNZ       none
	ADDQ      CX, CX
	ORQ       CX, R9
	SHLQ      $2, DX
	ORQ       DX, R9
	XORL      R9, BX
	TESTL     R10, BX
	JNZ       none
	SHRQ      $32, R9
	JMP       checked

none:
	MOVQ $0, end+32(FP)
	VZEROUPPER
	RET

words:
	JMP ·shortText(SB)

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
