//go:build linux

package process

import (
	"fmt"
	"os"
	"syscall"
)

// The helpers' names, given as their argv[0].
const (
	supervisorName = "bench-supervisor"
	launcherName   = "bench-launcher"
)

// executable stays valid when the binary is replaced or deleted.
const executable = "/proc/self/exe"

// The descriptors that the helpers inherit, after the standard three.
const (
	launcherFD = 3 // both: a socket that carries the launch one way, and a failure back
	reportFD   = 4 // the supervisor: a pipe for the program's PID, and later its wait status
)

// init runs on the main thread, which the helpers rely on: the parent-death
// signal is tied to the thread that forks, and is kept by the one that execs.
func init() {
	if len(os.Args) == 0 {
		return
	}
	var err error
	switch os.Args[0] {
	case supervisorName:
		err = supervise(os.Args[1:])
	case launcherName:
		err = runLauncher()
	default:
		return
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", os.Args[0], err)
		syscall.Exit(1)
	}
	// os.Exit would linger for a second under the race detector.
	syscall.Exit(0)
}
