#include "textflag.h"

TEXT ·frameless(SB), NOSPLIT, $0-8
	MOVQ n+0(FP), AX
loop:
	DECQ AX
	JNZ  loop
	RET
