package agent

import (
	"crypto/rand"
	"fmt"
	"net/netip"
	"path/filepath"

	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/origin"
)

func (a *agent) StartOrigins(order OriginOrder, addresses *[]netip.AddrPort) error {
	return a.locked(func() (err error) {
		pool := a.post.Profile.Origins
		if pool.Process.Source == "" {
			a.origins, err = origin.Start(origin.Config{
				Address: a.post.Address, Count: order.Count, Bodies: pool.Bodies, Key: order.Key, Threads: len(a.post.CPUs),
			})
			if err != nil {
				return err
			}
			*addresses, a.cleanups = a.origins.Addresses(), append(a.cleanups, a.origins.Close)
			return nil
		}
		for range order.Count {
			p, err := a.startOriginProgram()
			if err != nil {
				return fmt.Errorf("start an origin of pool %q: %w", pool.Name, err)
			}
			*addresses = append(*addresses, p.listen)
		}
		return nil
	})
}

func (a *agent) startOriginProgram() (*program, error) {
	p, err := a.prepare()
	if err != nil {
		return nil, err
	}
	for path, length := range a.post.Profile.Origins.Bodies {
		body := make([]byte, length)
		_, _ = rand.Read(body) // never fails
		// Cleaning a rooted path drops any ".." that would lead out of the folder.
		if err := writeFile(filepath.Join(p.scope.Workdir, "bodies"), filepath.Clean("/"+path), body, 0o644); err != nil {
			return nil, err
		}
	}
	if err := a.startProcess(p, a.post.Profile.Origins.Process, nil); err != nil && p.instance != nil {
		return nil, fmt.Errorf("%w: %s", err, p.publicOutput())
	} else if err != nil {
		return nil, err
	}
	return p, nil
}

func (a *agent) OriginCounts(_ None, counts *[]store.OriginCounts) error {
	return a.locked(func() error {
		if a.origins != nil {
			*counts = a.origins.Counts()
		}
		return nil
	})
}
