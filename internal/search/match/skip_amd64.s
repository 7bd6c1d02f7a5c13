#include "go_asm.h"
#include "textflag.h"

// LOAD points reg at the first byte that probe n tests, and fills two vectors
// with its want and its mask.
#define LOAD(n, reg, want, mask) \
	MOVQ         (n*probe__size+probe_offset)(DI), reg; \
	ADDQ         SI, reg;                               \
	VPBROADCASTB (n*probe__size+probe_want)(DI), want;  \
	VPBROADCASTB (n*probe__size+probe_mask)(DI), mask

// FITS sets each byte of out whose place, of the 32 from AX, fits a probe.
#define FITS(reg, want, mask, out) \
	VPOR     (reg)(AX*1), mask, out; \
	VPCMPEQB want, out, out

// func skipAVX2(text []byte, places int, probes *[3]probe) int
TEXT ·skipAVX2(SB), NOSPLIT, $0-48
	MOVQ text_base+0(FP), SI
	MOVQ places+24(FP), CX
	MOVQ probes+32(FP), DI
	LOAD(0, R8, Y0, Y1)
	LOAD(1, R9, Y2, Y3)
	LOAD(2, R10, Y4, Y5)
	SUBQ $32, CX
	XORQ AX, AX

loop:
	FITS(R8, Y0, Y1, Y6)
	FITS(R9, Y2, Y3, Y7)
	FITS(R10, Y4, Y5, Y8)
	VPAND     Y6, Y7, Y7
	VPAND     Y7, Y8, Y8
	VPMOVMSKB Y8, DX
	TESTL     DX, DX
	JNZ       found
	ADDQ      $32, AX
	CMPQ      AX, CX
	JLE       loop
	JMP       done

found:
	BSFL DX, DX
	ADDQ DX, AX

done:
	VZEROUPPER
	MOVQ AX, ret+40(FP)
	RET
