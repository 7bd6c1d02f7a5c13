#include "go_asm.h"
#include "textflag.h"

// Each pair is the byte before a class and its last one.
DATA bounds<>(SB)/8, $"@Z`z/9^_"
GLOBL bounds<>(SB), RODATA|NOPTR, $8

// STORE joins the top bits of the bytes of two vectors in a field.
#define STORE(low, high, field) \
	VPMOVMSKB low, AX;  \
	VPMOVMSKB high, BX; \
	SHLQ      $32, BX;  \
	ORQ       BX, AX;   \
	MOVQ      AX, field(DI)

// BETWEEN sets a field for the bytes of Y0 and Y1 that are within pair n of the bounds.
#define BETWEEN(n, field) \
	VPBROADCASTB bounds<>+2*n(SB), Y2;   \
	VPBROADCASTB bounds<>+2*n+1(SB), Y3; \
	VPCMPGTB     Y2, Y0, Y4;             \
	VPCMPGTB     Y3, Y0, Y5;             \
	VPANDN       Y4, Y5, Y4;             \
	VPCMPGTB     Y2, Y1, Y6;             \
	VPCMPGTB     Y3, Y1, Y7;             \
	VPANDN       Y6, Y7, Y6;             \
	STORE(Y4, Y6, field)

// NARROW keeps in groups those that have the byte at an offset, by the 32 entries in Y2
// and Y3, and sets out for the places where some are left. Y10 is zero. A byte that is
// not ASCII has no groups, which is no loss: such text takes another way.
#define NARROW(offset, groups, out) \
	VMOVDQU   offset(SI), Y4; \
	VPSHUFB   Y4, Y2, Y5;     \
	VPSHUFB   Y4, Y3, Y6;     \
	VPSLLW    $3, Y4, Y4;     \
	VPBLENDVB Y4, Y6, Y5, Y5; \
	VPAND     Y5, groups, groups; \
	VPCMPEQB  Y10, groups, out;   \
	VPCMPEQB  Y10, out, out

// PASS sets pass[n], and takes the groups that are left from pass[n-1] in Y8 and Y9.
#define PASS(n) \
	VBROADCASTI128 (sieve_letters+32*n)(DX), Y2;    \
	VBROADCASTI128 (sieve_letters+32*n+16)(DX), Y3; \
	NARROW(n, Y8, Y0);                              \
	NARROW((n+32), Y9, Y1);                         \
	STORE(Y0, Y1, (classes_pass+8*n))

// func classifyAVX2(b *block, s *sieve, c *classes)
TEXT ·classifyAVX2(SB), NOSPLIT, $0-24
	MOVQ     b+0(FP), SI
	MOVQ     s+8(FP), DX
	MOVQ     c+16(FP), DI
	VMOVDQU  (SI), Y0
	VMOVDQU  32(SI), Y1
	BETWEEN(0, classes_upper)
	BETWEEN(1, classes_lower)
	BETWEEN(2, classes_digit)
	BETWEEN(3, classes_underscore)
	STORE(Y0, Y1, classes_wide)
	VPXOR    Y10, Y10, Y10
	VPCMPEQB Y8, Y8, Y8
	VPCMPEQB Y9, Y9, Y9
	PASS(0)
	PASS(1)
	PASS(2)
	VZEROUPPER
	RET
