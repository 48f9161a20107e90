package testfleet

import "os"

// Whatever uses a test fleet, and every program that it starts, leaves the
// developer's own ssh configuration, keys and ssh-agent alone.
func init() {
	_ = os.Setenv("BENCH_SSH_CONFIG", "none") // the names are valid
	_ = os.Unsetenv("SSH_AUTH_SOCK")
}
