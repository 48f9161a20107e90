package provider_test

import "os"

// No test reads the developer's own ssh configuration.
func init() { _ = os.Setenv("BENCH_SSH_CONFIG", "none") }
