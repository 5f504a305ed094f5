//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// The labels of a head, 16 bytes each, and which of those bytes count.
DATA labels<>+0(SB)/16, $"{\"startLine\":   "
DATA labels<>+16(SB)/16, $",\"startChar\":   "
DATA labels<>+32(SB)/16, $",\"endLine\":     "
DATA labels<>+48(SB)/16, $",\"endChar\":     "
GLOBL labels<>(SB), RODATA|NOPTR, $64

#define START_LABEL 13
#define END_LABEL 11
#define START_BYTES 0x1fff1fff
#define END_BYTES 0x07ff07ff

// SPLAT fills a vector with four bytes.
#define SPLAT(value, X, Y) \
	MOVL         $value, AX \
	VMOVD        AX, X      \
	VPBROADCASTD X, Y

// DIGITS turns the digits of Y into their values, and marks them in marks.
#define DIGITS(Y, marks) \
	VPXOR    Y8, Y, Y     \
	VPMINUB  Y9, Y, marks \
	VPCMPEQB Y, marks, marks

// MASK gathers a bit for each byte of two vectors.
#define MASK(low, high, out) \
	VPMOVMSKB low, out \
	VPMOVMSKB high, AX \
	SHLQ      $32, AX  \
	ORQ       AX, out

// LABELS leaves unless the two labels in Y0 are those in want.
#define LABELS(want, bytes) \
	VPCMPEQB  want, Y0, Y0 \
	VPMOVMSKB Y0, AX       \
	NOTL      AX           \
	TESTL     $bytes, AX   \
	JNZ       done

// func readRunAVX2(data []byte, pos int, rest []byte, change int32, edits []edit) (whole, end int)
//
// SI is the edit's text, DI its struct, and R8 to R11 are the ends of its numbers.
TEXT ·readRunAVX2(SB), NOSPLIT, $0-104
	MOVQ    data_base+0(FP), SI
	MOVQ    data_len+8(FP), R12
	ADDQ    SI, R12
	MOVQ    pos+24(FP), AX
	MOVQ    AX, end+96(FP)
	ADDQ    AX, SI
	MOVQ    edits_base+64(FP), DI
	XORL    R13, R13
	SPLAT(0x30303030, X8, Y8)   // '0'
	SPLAT(0x09090909, X9, Y9)
	SPLAT(0x010a010a, X10, Y10) // weights for pairs of digits,
	SPLAT(0x00010064, X11, Y11) // of pairs,
	SPLAT(0x00012710, X12, Y12) // and of fours
	VMOVDQU labels<>+0(SB), Y13
	VMOVDQU labels<>+32(SB), Y14

edit:
	LEAQ const_headRoom(SI), AX
	CMPQ AX, R12
	JHI  done

	// BX marks the digits, and DX the zeros.
	VMOVDQU  (SI), Y0
	VMOVDQU  32(SI), Y1
	VPCMPEQB Y8, Y0, Y2
	VPCMPEQB Y8, Y1, Y3
	MASK(Y2, Y3, DX)
	DIGITS(Y0, Y2)
	DIGITS(Y1, Y3)
	MASK(Y2, Y3, BX)

	// A number ends at the first byte after a digit that is none.
	LEAQ   (BX)(BX*1), CX
	ANDNQ  CX, BX, AX
	TZCNTQ AX, R8
	BLSRQ  AX, AX
	TZCNTQ AX, R9
	BLSRQ  AX, AX
	TZCNTQ AX, R10
	BLSRQ  AX, AX
	TZCNTQ AX, R11
	JCS    done

	// No number may start with a zero and go on.
	BZHIQ R11, BX, BX
	ANDNQ DX, CX, DX
	ADDQ  DX, DX
	TESTQ DX, BX
	JNZ   done

	// The labels follow the numbers, and all else in the head is digits.
	POPCNTQ     BX, BX
	ADDQ        $(2*START_LABEL+2*END_LABEL), BX
	CMPQ        BX, R11
	JNE         done
	VMOVDQU     (SI), X0
	VINSERTI128 $1, (SI)(R8*1), Y0, Y0
	LABELS(Y13, START_BYTES)
	VMOVDQU     (SI)(R9*1), X0
	VINSERTI128 $1, (SI)(R10*1), Y0, Y0
	LABELS(Y14, END_BYTES)

	// Convert the last eight bytes of all four, of which the first must be no
	// digit. A position has its character below its line.
	VMOVQ       -8(SI)(R9*1), X0
	VPINSRQ     $1, -8(SI)(R8*1), X0, X0
	VMOVQ       -8(SI)(R11*1), X1
	VPINSRQ     $1, -8(SI)(R10*1), X1, X1
	VINSERTI128 $1, X1, Y0, Y0
	DIGITS(Y0, Y2)
	VPMOVMSKB   Y2, AX
	TESTL       $0x01010101, AX
	JNZ         done
	VPAND       Y2, Y0, Y0
	VPMADDUBSW  Y10, Y0, Y0
	VPMADDWD    Y11, Y0, Y0
	VPACKUSDW   Y0, Y0, Y0
	VPMADDWD    Y12, Y0, Y0
	VPERMQ      $0x08, Y0, Y0

	VMOVDQU X0, edit_start(DI) // and edit_end
	MOVQ    SI, AX
	SUBQ    data_base+0(FP), AX
	MOVQ    AX, edit_offset(DI)
	MOVL    change+56(FP), AX
	MOVL    AX, edit_change(DI)
	MOVB    R8, (edit_ends+0)(DI)
	MOVB    R9, (edit_ends+1)(DI)
	MOVB    R10, (edit_ends+2)(DI)
	MOVB    R11, (edit_ends+3)(DI)

	// Compare the rest from its end. The last step may overlap the one before.
	ADDQ R11, SI
	MOVQ rest_base+32(FP), DX
	MOVQ rest_len+40(FP), CX
	LEAQ (SI)(CX*1), BX
	CMPQ BX, R12
	JCC  done
	SUBQ $32, CX
	JLT  done
	VMOVDQU (DX), Y1
	VPXOR   (SI), Y1, Y1

compare:
	VMOVDQU (DX)(CX*1), Y0
	VPXOR   (SI)(CX*1), Y0, Y0
	VPOR    Y0, Y1, Y1
	SUBQ    $32, CX
	JGT     compare
	VPTEST  Y1, Y1
	JNZ     done

	LEAQ 1(BX), SI
	SUBQ data_base+0(FP), BX
	MOVQ BX, end+96(FP)
	ADDQ $edit__size, DI
	INCQ R13
	CMPQ R13, edits_len+72(FP)
	JEQ  done
	CMPB -1(SI), $0x2c
	JEQ  edit

done:
	MOVQ R13, whole+88(FP)
	VZEROUPPER
	RET

// PIECE copies a piece of the template, and up to 32 bytes more.
#define PIECE(index, again) \
	MOVQ    (index*24)(R12), AX   \
	MOVQ    (index*24+8)(R12), CX \
	XORL    DX, DX                \
again:                          \
	VMOVDQU (AX)(DX*1), Y0        \
	VMOVDQU Y0, (DI)(DX*1)        \
	ADDQ    $32, DX               \
	CMPQ    DX, CX                \
	JLT     again                 \
	ADDQ    CX, DI

// NUMBER copies the digits between a label at from, and to.
#define NUMBER(from, label, to) \
	MOVQ label(SI)(from*1), AX \
	MOVQ AX, (DI)              \
	LEAQ -label(DI)(to*1), DI  \
	SUBQ from, DI

// func writeRunAVX2(out, data []byte, t *template, edits []edit) (written int)
TEXT ·writeRunAVX2(SB), NOSPLIT, $0-88
	MOVQ out_base+0(FP), DI
	MOVQ t+48(FP), R12
	MOVQ edits_base+56(FP), BX
	MOVQ edits_len+64(FP), R13

edit:
	MOVQ    edit_offset(BX), SI
	ADDQ    data_base+24(FP), SI
	MOVBLZX (edit_ends+0)(BX), R8
	MOVBLZX (edit_ends+1)(BX), R9
	MOVBLZX (edit_ends+2)(BX), R10
	MOVBLZX (edit_ends+3)(BX), R11
	PIECE(0, piece0)
	NUMBER(R10, END_LABEL, R11)
	PIECE(1, piece1)
	NUMBER(R9, END_LABEL, R10)
	PIECE(2, piece2)
	NUMBER(R8, START_LABEL, R9)
	PIECE(3, piece3)
	XORL    R9, R9
	NUMBER(R9, START_LABEL, R8)
	PIECE(4, piece4)
	ADDQ    $edit__size, BX
	DECQ    R13
	JNZ     edit

	SUBQ out_base+0(FP), DI
	MOVQ DI, written+80(FP)
	VZEROUPPER
	RET
