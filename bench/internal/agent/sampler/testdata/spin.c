// Prints its PID, waits for a line, uses CPU time as its argument says, prints a line, and waits for the end of its input.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define FUNCTION __attribute__((noinline, aligned(64)))
#define SPIN(n) for (unsigned long i = 0, x = 3; i < (n); i++) { x *= x; __asm__ volatile("" : "+r"(x)); }
#define FOR(seconds) for (double end = used() + (seconds); used() < end;)

static double used(void) {
	struct timespec t;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
	return t.tv_sec + t.tv_nsec / 1e9;
}

void exported(void);
void calls_hidden(void);

FUNCTION void sixty(unsigned long n) { SPIN(6 * n) }
FUNCTION void thirty(unsigned long n) { SPIN(3 * n) }
FUNCTION void ten(unsigned long n) { SPIN(n) }

static inline __attribute__((always_inline)) void small(void) { SPIN(1000000) }
static FUNCTION void work(void) { FOR(0.2) small(); }

FUNCTION void mangled(void) __asm__("_ZN5proxy6Parser4feedEPKcm.isra.0");
FUNCTION void mangled(void) { FOR(0.2) SPIN(1000000) }

FUNCTION void *in_old_thread(void *start) { pthread_barrier_wait(start); FOR(0.003) SPIN(100000) return NULL; }
FUNCTION void *in_late_thread(void *unused) { FOR(0.2) SPIN(1000000) return NULL; }
FUNCTION void in_child(void) { FOR(0.2) SPIN(1000000) }

FUNCTION void in_kernel(void) { FOR(0.3) getppid(); }

FUNCTION void in_vdso(void) {
	struct timespec t;
	FOR(0.2) for (int i = 0; i < 10000; i++) { time(NULL); clock_gettime(CLOCK_MONOTONIC_COARSE, &t); }
}

FUNCTION void in_copied_code(void) {
	char *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	memcpy(page, ten, 128);
	__builtin___clear_cache(page, page + 128);
	FOR(0.2) ((void (*)(unsigned long))page)(1000000);
}

int main(int argc, char **argv) {
#define IS(mode) (strcmp(argv[1], mode) == 0)
	if (IS("now")) {
		work();
		return 0;
	}
	enum { MANY = 200 };
	pthread_t threads[MANY];
	pthread_barrier_t start;
	pthread_barrier_init(&start, NULL, MANY + 1);
	for (int i = 0; IS("threads") && i < MANY; i++) pthread_create(&threads[i], NULL, in_old_thread, &start);
	printf("%d\n", getpid());
	fflush(stdout);
	if (getchar() == EOF) return 0;

	if (IS("work")) work();
	if (IS("mangled")) mangled();
	if (IS("kernel")) in_kernel();
	if (IS("vdso")) in_vdso();
	if (IS("jit")) in_copied_code();
	// Rounds of random length cannot keep step with a sampler.
	if (IS("split")) FOR(4) { unsigned long n = 10000 + rand() % 20000; sixty(n); thirty(n); ten(n); }
#ifdef LIBRARY
	if (IS("library")) { FOR(0.2) exported(); FOR(0.2) calls_hidden(); work(); }
#endif
	if (IS("threads")) {
		pthread_barrier_wait(&start);
		for (int i = 0; i < MANY; i++) pthread_join(threads[i], NULL);
	}
	if (IS("family")) {
		pthread_create(&threads[0], NULL, in_late_thread, NULL);
		pthread_join(threads[0], NULL);
		if (fork() == 0) { in_child(); _exit(0); }
		if (fork() == 0) { execl(argv[2], argv[2], "now", NULL); _exit(1); }
		while (wait(NULL) > 0) {}
	}
	puts("done");
	fflush(stdout);
	while (getchar() != EOF) {}
}
