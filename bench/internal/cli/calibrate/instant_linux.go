package calibrate

import (
	"net/netip"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/audit"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/engine"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/origin"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/proof"
)

// startInstantServer points cfg at an embedded origin, with proofs checked as in a turn.
func startInstantServer(cfg *engine.Config) (stop func() error, err error) {
	cfg.Audit = &audit.Fairness{Length: 1024, Key: make([]byte, proof.KeySize)}
	pool, err := origin.Start(origin.Config{
		Protocol: cfg.Protocol, Address: netip.MustParseAddr("127.0.0.1"), Count: 1, Bodies: map[string]int64{"/": cfg.Audit.Length}, Key: cfg.Audit.Key,
	})
	if err != nil {
		return nil, err
	}
	cfg.URL = "http://" + pool.Addresses()[0].String()
	return pool.Close, nil
}
