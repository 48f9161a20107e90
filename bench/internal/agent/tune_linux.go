package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"
)

const (
	portRange  = "ipv4/ip_local_port_range"
	maxBacklog = "core/somaxconn"
	// tunedFiles is the kernel's default ceiling on open files.
	tunedFiles = 1 << 20
)

// tuned holds the values that a fleet may ask for. All belong to one network
// namespace, and the range of ports stays above those that targets listen on.
var tuned = map[string][]int{
	portRange:                  {lowestPort + portCount, 65535},
	maxBacklog:                 {65535},
	"ipv4/tcp_max_syn_backlog": {65535},
}

func readSysctl(name string) ([]int, error) {
	text, err := os.ReadFile("/proc/sys/net/" + name)
	var values []int
	for field := range strings.FieldsSeq(string(text)) {
		value, parseErr := strconv.Atoi(field)
		values, err = append(values, value), errors.Join(err, parseErr)
	}
	if err == nil && len(values) == 0 {
		err = fmt.Errorf("sysctl %s is empty", name)
	}
	return values, err
}

func writeSysctl(name string, values []int) error {
	return os.WriteFile("/proc/sys/net/"+name, []byte(strings.Trim(fmt.Sprint(values), "[]")), 0)
}

// journalPath is where the values from before are kept, so that the next agent
// restores them if this one is killed. A restart clears both it and the sysctls.
func journalPath() (string, error) {
	namespace, err := networkNamespace()
	return "/run/bench-sysctls-" + namespace + ".json", err
}

// openFileLimit is the most open files that this process can give a program.
func openFileLimit() int {
	var files syscall.Rlimit
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files) // it fails only for an unknown resource
	return int(min(files.Max, 1<<30))
}

func (h *hostService) tune(context.Context, none) (none, error) {
	// This needs a capability that even root can lack. Preflight says if the limit is then too low.
	if openFileLimit() < tunedFiles {
		_ = syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: tunedFiles, Max: tunedFiles})
	}
	if h.claimed.Load() == nil {
		return none{}, nil
	}
	h.onCleanUp(restoreSysctls)
	if err := raiseSysctls(); err != nil {
		return none{}, fmt.Errorf("the fleet sets tune, and changing the kernel's settings needs root or sudo. Allow that, or remove tune: %w", err)
	}
	return none{}, nil
}

func raiseSysctls() error {
	before := map[string][]int{}
	for name, want := range tuned {
		have, err := readSysctl(name)
		if err != nil {
			return err
		}
		if room(have) < room(want) {
			before[name] = have
		}
	}
	path, pathErr := journalPath()
	journal, err := json.Marshal(before)
	if err = errors.Join(pathErr, err); err == nil {
		err = renameio.WriteFile(path, journal, 0o644, renameio.WithTempDir("/run"))
	}
	for name := range before {
		if err == nil {
			err = writeSysctl(name, tuned[name])
		}
	}
	return err
}

// room is a limit's value, or the width of a range.
func room(values []int) int {
	if len(values) == 1 {
		return values[0]
	}
	return slices.Max(values) - slices.Min(values)
}

func restoreSysctls() error {
	path, err := journalPath()
	if err != nil {
		return err
	}
	journal, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var before map[string][]int
	if err == nil {
		err = json.Unmarshal(journal, &before)
	}
	for name, values := range before {
		err = errors.Join(err, writeSysctl(name, values))
	}
	if err != nil {
		return fmt.Errorf("restore the kernel's settings: %w", err)
	}
	return os.Remove(path)
}
