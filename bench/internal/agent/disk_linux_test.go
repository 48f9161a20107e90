package agent

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
)

func TestWorkGoesToADisk(t *testing.T) {
	memory, disk := testparts.Tmpfs(t, 1<<20), testparts.DiskDir(t)
	below, noexec := filepath.Join(memory, "below"), t.TempDir()
	check(t, os.Mkdir(below, 0o755))
	testparts.Mount(t, disk, noexec)
	check(t, unix.Mount("", noexec, "", unix.MS_REMOUNT|unix.MS_BIND|unix.MS_NOEXEC, ""))
	for name, c := range map[string]struct{ temp, disk, want string }{
		"it is on a disk":        {disk, diskTemp, disk},
		"it is in memory":        {below, disk, disk},
		"shared memory":          {"/dev/shm", disk, disk},
		"the user mounted it":    {memory, disk, memory},
		"both are in memory":     {below, memory, below},
		"there is no other":      {below, filepath.Join(disk, "absent"), below},
		"the other runs nothing": {below, noexec, below},
	} {
		if got := preferDisk(c.temp, c.disk); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
