package testfleet

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// Exec runs a command on a host as root, without SSH, and returns all that it prints.
func (f *Fleet) Exec(host string, argv ...string) (string, error) {
	pid := strconv.Itoa(f.host(host).first.Process.Pid)
	cmd := exec.Command(f.programs.nsenter, append([]string{"--target", pid, "--net", "--mount", "--uts", "--"}, argv...)...)
	cmd.Env = []string{"PATH=" + f.programs.path(), "HOME=" + f.HomeOf(host, Root)}
	out, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%q on %s: %w: %s", argv, host, err, out)
	}
	return string(out), err
}

// Path returns where this machine sees a living host's file.
func (f *Fleet) Path(host, path string) string {
	return fmt.Sprintf("/proc/%d/root%s", f.host(host).first.Process.Pid, path)
}

// Processes returns what runs on a host, apart from the host itself and its SSH server.
func (f *Fleet) Processes(host string) (pids []int) {
	h := f.host(host)
	for _, p := range members(h.namespace) {
		if name, err := p.Comm(); err == nil && p.PID != h.first.Process.Pid && !strings.HasPrefix(name, "sshd") {
			pids = append(pids, p.PID)
		}
	}
	return pids
}

// Leftovers describes each process on the hosts, and each file in their homes and /tmp.
func (f *Fleet) Leftovers() (found []string) {
	for _, place := range layout {
		h := f.host(place.name)
		for _, pid := range f.Processes(h.name) {
			command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
			found = append(found, fmt.Sprintf("%s: process %d: %s", h.name, pid, strings.ReplaceAll(string(command), "\x00", " ")))
		}
		for _, pattern := range []string{"home/*/*", "tmp/*"} {
			files, _ := filepath.Glob(h.path(pattern)) // the pattern is well formed
			for _, file := range files {
				// A checkout in /tmp has a mount point there.
				if file = strings.TrimPrefix(file, h.dir); !strings.HasPrefix(f.programs.checkout+"/", file+"/") {
					found = append(found, h.name+": file "+file)
				}
			}
		}
	}
	return found
}
