package host

import (
	"fmt"
	"testing"
	"testing/fstest"
)

func TestPhysicalCores(t *testing.T) {
	sysfs := fstest.MapFS{}
	for cpu, list := range []string{"0-1", "0-1", "2,4", "3,5", "2,4", "3,5", "6"} {
		sysfs[fmt.Sprintf("devices/system/cpu/cpu%d/topology/thread_siblings_list", cpu)] = &fstest.MapFile{Data: []byte(list + "\n")}
	}
	// CPU 5 is not allowed, and the topology of 7 is hidden.
	cores, threads := PhysicalCores(sysfs, []int{0, 1, 2, 3, 4, 6, 7})
	if got, want := fmt.Sprint(cores, threads), "[[0 1] [2 4] [3] [6] [7]] [[0 1] [2 4] [3 5] [6] [7]]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
