package host

import (
	"os"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

func TestPinReachesThreadsThatStartMeanwhile(t *testing.T) {
	all, err := AllowedCPUs()
	must(t, err)
	want := all[len(all)-1:]
	var set unix.CPUSet
	set.Set(want[0])
	for name, pin := range map[string]func() error{
		"PinSelf":       func() error { return PinSelf(want) },
		"pinEachThread": func() error { return pinEachThread(&set) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() { must(t, PinSelf(all)) }()
			release := make(chan struct{})
			defer close(release)
			var started sync.WaitGroup
			for range 50 {
				started.Add(1)
				go func() {
					runtime.LockOSThread()
					defer runtime.UnlockOSThread()
					started.Done()
					<-release
				}()
			}
			must(t, pin())
			started.Wait()
			threads, err := procfs.AllThreads(os.Getpid())
			must(t, err)
			for _, thread := range threads {
				if got, err := ThreadCPUs(thread.PID); err != nil || !slices.Equal(got, want) {
					t.Errorf("thread %d may run on %v (%v), want %v", thread.PID, got, err, want)
				}
			}
		})
	}
}

func TestPinSelfRefusesMissingCores(t *testing.T) {
	for _, cpus := range [][]int{nil, {-1}, {1023}, {1 << 20}} {
		if PinSelf(cpus) == nil {
			t.Errorf("pinned to %v", cpus)
		}
	}
}
