package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// maxHops ends a chain of ProxyJump settings that goes round in a circle.
const maxHops = 8

// newRoute returns the logins that lead to a host, with the host's own last.
// It works backwards, since each host's settings name the one before it.
func newRoute(ctx context.Context, cfg Config) ([]*hop, error) {
	pending, what := []spec.Login{cfg.Login}, "its bastion"
	if cfg.Bastion.Address != "" {
		pending = []spec.Login{cfg.Bastion, cfg.Login}
	}
	var route []*hop
	for len(pending) > 0 {
		if len(route) == maxHops {
			return nil, fmt.Errorf("ProxyJump leads through more than %d hosts. Look for a loop in ssh's configuration", maxHops)
		}
		login, h := pending[len(pending)-1], new(hop)
		pending = pending[:len(pending)-1]
		if len(route) > 0 {
			h.what = what
		}
		if login.Address == "" {
			return nil, h.blame(errors.New("it has no address"))
		}
		config, err := readConfig(ctx, login, len(pending) > 0 || cfg.Direct)
		if err == nil {
			err = h.load(ctx, login, config, cfg.Keys)
		}
		if err != nil {
			return nil, h.blame(err)
		}
		route = append(route, h)
		if jumps := config.get("proxyjump"); jumps != "" {
			pending, what = parseJumps(config.expand(token, jumps)), "its jump host (ProxyJump)"
		}
	}
	slices.Reverse(route)
	return route, nil
}

// parseJumps reads a list of [ssh://][user@]host[:port].
func parseJumps(list string) (logins []spec.Login) {
	for jump := range strings.SplitSeq(list, ",") {
		login := spec.Login{Address: strings.TrimPrefix(jump, "ssh://")}
		if at := strings.LastIndex(login.Address, "@"); at >= 0 {
			login.User, login.Address = login.Address[:at], login.Address[at+1:]
		}
		logins = append(logins, login)
	}
	return logins
}
