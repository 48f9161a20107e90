//go:build linux

package sampler

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

// programVariable names the target, for a test that has been started again as nobody.
const programVariable = "BENCH_TEST_PROGRAM"

func rerunAsNobody(t *testing.T) {
	t.Helper()
	const nobody = 65534
	program := compile(t, "spin")
	tests := filepath.Join(filepath.Dir(program), "tests")
	check(t, os.WriteFile(tests, read(t, "/proc/self/exe"), 0o755))
	cmd := exec.Command(tests, "-test.run=^"+t.Name()+"$")
	cmd.Dir, cmd.Env = "/", append(os.Environ(), programVariable+"="+program)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("as nobody: %v\n%s", err, out)
	}
}

func TestWithoutPrivileges(t *testing.T) {
	program := os.Getenv(programVariable)
	if program == "" {
		rerunAsNobody(t)
		return
	}
	_, err := Start([]int{os.Getppid()}, []int{0})
	if err == nil {
		t.Fatal("sampled root's process")
	}
	wantWords(t, err.Error(), "kernel.perf_event_paranoid is "+paranoia(), "CAP_PERFMON", "another user")
	level, _ := strconv.Atoi(paranoia())
	if level > 2 {
		return // and that is all that this host allows
	}

	check(t, unix.Setrlimit(unix.RLIMIT_MEMLOCK, &unix.Rlimit{}))
	running := launch(t, exec.Command(program, "threads"))
	running.start(t) // as the other side of a pair does
	got := running.sample(t)
	got.want(t, "spin:in_old_thread", 0.5)
	if runtime.GOARCH == "amd64" {
		got.want(t, "spin:in_old_thread libc.so.6:", 0.5)
	}
	// Rings that cannot be locked are made smaller.
	greedy, err := newEvents(nil)
	check(t, err)
	greedy.ringSize = largestRing
	check(t, greedy.attach(running.pid))
	if greedy.ringSize == largestRing || len(greedy.rings) != len(greedy.cpus) {
		t.Errorf("got %d rings of %d bytes", len(greedy.rings), greedy.ringSize)
	}
	check(t, greedy.close())
	if level == 2 {
		got.wantGap(t, store.NoKernel, "kernel.perf_event_paranoid=1")
	} else if got.gap(store.NoKernel) != "" {
		t.Errorf("got %v", got.Gaps)
	}
}

func TestExplainsASeccompFilter(t *testing.T) {
	testparts.Slow(t, "it needs seccomp")
	runtime.LockOSThread() // for good, so that the filter ends with the test
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS},
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: unix.SYS_PERF_EVENT_OPEN, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	check(t, unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program))); errno != 0 {
		t.Fatal(errno)
	}
	_, err := Start([]int{os.Getpid()}, nil)
	if err == nil {
		t.Fatal("sampled through the filter")
	}
	wantWords(t, err.Error(), "seccomp")
}
