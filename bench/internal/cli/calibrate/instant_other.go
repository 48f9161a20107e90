//go:build !linux

package calibrate

import (
	"github.com/rampbench/terraform-provider-bench/bench/internal/cli/calibrate/model"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/engine"
)

// startInstantServer points cfg at a server that answers at once. The embedded origin needs Linux.
func startInstantServer(cfg *engine.Config) (stop func() error, err error) {
	server, err := serve(model.Delay(0))
	if err != nil {
		return nil, err
	}
	cfg.URL = server.url
	return func() error { server.close(); return nil }, nil
}
