package agent

import (
	"context"
	"net/netip"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/generator"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/preflight"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

func order[Args any](ctx context.Context, c *Client, method string, args Args) error {
	_, err := call[None](ctx, c, method, args)
	return err
}

// Claim tries to take the host for one turn, and clears what dead agents left
// there. The claim is held until the agent has cleaned up and ended.
func (c *Client) Claim(ctx context.Context) (bool, error) { return call[bool](ctx, c, "Claim", None{}) }

// Tune raises the agent's limit on open files and, if it has the claim, the
// kernel's network limits. They are restored when it ends.
func (c *Client) Tune(ctx context.Context) error { return order(ctx, c, "Tune", None{}) }

// Purge removes the folders, containers and built images of every ended agent, and the fixtures. It needs the claim.
func (c *Client) Purge(ctx context.Context, order PurgeOrder) error {
	_, err := callWithin[None](ctx, c, slowCallTimeout, "Purge", order)
	return err
}

// StopAll stops all that the agent has started and frees its folders, which can
// take longer than an ending agent is given. The agent keeps its claim.
func (c *Client) StopAll(ctx context.Context) error {
	_, err := callWithin[None](ctx, c, slowCallTimeout, "StopAll", None{})
	return err
}

// Survey reads what the host has.
func (c *Client) Survey(ctx context.Context, inquiry Inquiry) (preflight.Survey, error) {
	return call[preflight.Survey](ctx, c, "Survey", inquiry)
}

// Listen opens a port that only accepts, for Reach.
func (c *Client) Listen(ctx context.Context, address netip.Addr) (netip.AddrPort, error) {
	return call[netip.AddrPort](ctx, c, "Listen", address)
}

// Reach returns why the host cannot connect to address, or "".
func (c *Client) Reach(ctx context.Context, address netip.AddrPort) (string, error) {
	return call[string](ctx, c, "Reach", address)
}

// Missing returns those of the programs that the host lacks.
func (c *Client) Missing(ctx context.Context, programs []string) ([]string, error) {
	return call[[]string](ctx, c, "Missing", append([]string{}, programs...))
}

// PrepareSource fetches and builds a source. One agent resolves each ref once.
func (c *Client) PrepareSource(ctx context.Context, order SourceOrder) (Prepared, error) {
	return callWithin[Prepared](ctx, c, slowCallTimeout, "PrepareSource", order)
}

// Assign gives the agent its post. The calls below need one.
func (c *Client) Assign(ctx context.Context, post Assignment) error {
	return order(ctx, c, "Assign", post)
}

// PrepareImages pulls or builds what a container target runs from.
func (c *Client) PrepareImages(ctx context.Context, order ImageOrder) (Prepared, error) {
	return callWithin[Prepared](ctx, c, slowCallTimeout, "PrepareImages", order)
}

// StartOrigins starts origins of the profile's pool, and returns their addresses.
func (c *Client) StartOrigins(ctx context.Context, order OriginOrder) ([]netip.AddrPort, error) {
	return callWithin[[]netip.AddrPort](ctx, c, slowCallTimeout, "StartOrigins", order)
}

// OriginCounts returns what the origins served, if they are the embedded ones.
func (c *Client) OriginCounts(ctx context.Context) ([]store.OriginCounts, error) {
	return call[[]store.OriginCounts](ctx, c, "OriginCounts", None{})
}

// StartTarget starts a target and waits until it answers.
func (c *Client) StartTarget(ctx context.Context, order TargetOrder) (TargetStart, error) {
	return callWithin[TargetStart](ctx, c, slowCallTimeout, "StartTarget", order)
}

// Inspect reads back who holds the target's port, and the limits in force.
func (c *Client) Inspect(ctx context.Context) (Inspection, error) {
	return call[Inspection](ctx, c, "Inspect", None{})
}

// StopTarget stops the target's whole process tree. Vacate reports what could not be stopped.
func (c *Client) StopTarget(ctx context.Context) (TargetEnd, error) {
	return call[TargetEnd](ctx, c, "StopTarget", None{})
}

// Output returns the end of what the running target has printed.
func (c *Client) Output(ctx context.Context) (string, error) {
	return call[string](ctx, c, "Output", None{})
}

// StartLoad has the generator connect and warm up. Poll then follows it.
func (c *Client) StartLoad(ctx context.Context, load generator.Order) error {
	return order(ctx, c, "StartLoad", load)
}

// Begin tells a generator that is ready when, by this process's clock, the schedule starts.
func (c *Client) Begin(ctx context.Context, start time.Time) error {
	return order(ctx, c, "Begin", start.Sub(c.epoch))
}

// StopLoad ends the load now. The next Poll has its last windows.
func (c *Client) StopLoad(ctx context.Context) error { return order(ctx, c, "StopLoad", None{}) }

// Poll takes a sample, stamped by this process's clock, and returns it with whatever else is new.
func (c *Client) Poll(ctx context.Context) (Status, error) {
	news, err := call[Status](ctx, c, "Poll", None{})
	news.Sample.Time = c.epoch.Add(news.Clock).UTC()
	return news, err
}
