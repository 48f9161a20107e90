package host

import (
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

func TestSumCores(t *testing.T) {
	core := procfs.CPUStat{User: 1, Nice: 2, System: 3, IRQ: 4, SoftIRQ: 0.07, Idle: 5, Iowait: 6, Steal: 7, Guest: 1}
	stat := procfs.Stat{CPU: map[int64]procfs.CPUStat{0: core, 1: {User: 99}, 2: core}}
	got, err := sumCores(stat, []int{0, 2})
	must(t, err)
	if want := (store.CoreTimes{Busy: 20140 * time.Millisecond, Idle: 22 * time.Second, Steal: 14 * time.Second, Interrupts: 8140 * time.Millisecond}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if _, err := sumCores(stat, []int{3}); err == nil {
		t.Error("read a core that is not online")
	}
}

func TestMachineCounters(t *testing.T) {
	cpus, err := AllowedCPUs()
	must(t, err)
	if times, err := CoreTimes(cpus); err != nil || times.Busy == 0 {
		t.Errorf("core times are %+v (%v)", times, err)
	}
	links, err := Links()
	must(t, err)
	for _, link := range links {
		if link.Name == "lo" || link.Speed < 0 {
			t.Errorf("listed %+v", link)
		}
	}
}

func TestSelfUsage(t *testing.T) {
	const size = 32 << 20
	before, err := SelfUsage()
	must(t, err)
	pages, err := unix.Mmap(-1, 0, size, unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_POPULATE)
	must(t, err)
	after, err := SelfUsage()
	must(t, err)
	must(t, unix.Munmap(pages))
	if after.CPU <= before.CPU || after.Memory-before.Memory < size/2 {
		t.Errorf("usage went from %+v to %+v", before, after)
	}
}

// BenchmarkSample is the cost of one sample to the generator's core.
func BenchmarkSample(b *testing.B) {
	for b.Loop() {
		_, err := SelfUsage()
		must(b, err)
		_, err = CoreTimes([]int{0})
		must(b, err)
		_, err = Links()
		must(b, err)
	}
}
