package bench

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/refproxy"
)

// servesAsAgent is set once this program is known to call RunAgentIfAsked.
var servesAsAgent atomic.Bool

// RunAgentIfAsked lets this program be its own agent. Call it first thing in
// main: where Run started the process, it does that work and exits, and
// otherwise it returns at once.
func RunAgentIfAsked() {
	servesAsAgent.Store(true)
	var err error
	switch {
	case len(os.Args) > 1 && os.Args[1] == agent.Command:
		// Caught, SIGPIPE cannot end the agent before it has cleaned up after a dead controller.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		err = agent.Serve(ctx, os.Args[2:], os.Stdin, os.Stdout)
		stop()
	case len(os.Args) > 1 && os.Args[1] == refproxy.Command:
		err = refproxy.Main(os.Args[2:], os.Stdout)
	default:
		return
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}
