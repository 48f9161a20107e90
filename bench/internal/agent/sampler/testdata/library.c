#define SPIN for (unsigned long i = 0; i < 1000000; i++) __asm__ volatile("");

void exported(void) { SPIN }

// It follows an exported function, whose name it must not get.
static __attribute__((noinline)) void hidden(void) { SPIN }

void calls_hidden(void) { hidden(); }
