// Talks as spin.c does. Its function added is the one that frame pointers alone would lose.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define IS(name) (strcmp(mode, name) == 0)

void calls_hidden(void);

// As OpenSSL's assembly does, it overwrites the frame pointer, aligns its stack, and says so in an expression.
void realigned(void);
__asm__(".text; .type realigned, @function; realigned: .cfi_startproc\n"
	"mov %rsp, %rax; .cfi_def_cfa_register %rax; push %rbp; .cfi_offset %rbp, -16\n"
	"sub $64, %rsp; and $-64, %rsp; mov %rax, 8(%rsp); .cfi_escape 0x0f, 5, 0x77, 8, 0x06, 0x23, 8\n"
	"mov $100000, %ebp; 1: dec %ebp; jnz 1b\n"
	"mov -8(%rax), %rbp; .cfi_restore %rbp; mov %rax, %rsp; .cfi_def_cfa %rsp, 8; ret\n"
	".cfi_endproc; .size realigned, . - realigned");

// Its table finds the caller through a scratch register, even during a call.
void scratch(void);
__asm__(".text; .type scratch, @function; scratch: .cfi_startproc\n"
	"mov %rsp, %r11; .cfi_def_cfa_register %r11; and $-64, %rsp; call realigned\n"
	"mov %r11, %rsp; .cfi_def_cfa_register %rsp; ret; .cfi_endproc; .size scratch, . - scratch");

static char text[1 << 16];

__attribute__((noipa)) void added(const char *mode) {
	struct timespec t;
	for (clock_t end = clock() + CLOCKS_PER_SEC / 5; clock() < end;) {
		if (IS("library")) calls_hidden();
		if (IS("assembly")) realigned();
		if (IS("scratch")) scratch();
		if (IS("libc")) for (int i = 0; i < 1000; i++) memset(text, i, sizeof text);
		if (IS("kernel")) for (int i = 0; i < 1000; i++) getppid();
		if (IS("vdso")) for (int i = 0; i < 1000; i++) clock_gettime(CLOCK_MONOTONIC, &t);
	}
}

// It puts a kilobyte on the stack for each level.
__attribute__((noipa)) void nest(int levels, const char *mode) {
	char room[1024];
	if (levels == 0) added(mode); else nest(levels - 1, mode);
	__asm__ volatile("" : : "r"(room) : "memory");
}

int main(int argc, char **argv) {
	printf("%d\n", getpid());
	fflush(stdout);
	if (getchar() == EOF) return 0;
	nest(strcmp(argv[2], "deep") == 0 ? 40 : 0, argv[1]);
	puts("done");
	fflush(stdout);
	while (getchar() != EOF) {}
}
