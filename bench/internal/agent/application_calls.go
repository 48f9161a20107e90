package agent

import (
	"context"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/application"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/fixture"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// PrepareApplication starts an application's mock and places its fixtures. The next StartTarget is of that application.
func (c *Client) PrepareApplication(ctx context.Context, order ApplicationOrder) (PreparedApplication, error) {
	return callWithin[PreparedApplication](ctx, c, slowCallTimeout, "PrepareApplication", order)
}

// Version asks a running application for its version. It is empty if that does not say.
func (c *Client) Version(ctx context.Context) (string, error) {
	return callWithin[string](ctx, c, slowCallTimeout, "Version", None{})
}

// RunStep runs the set-up step of that name.
func (c *Client) RunStep(ctx context.Context, name string) (StepResult, error) {
	return callWithin[StepResult](ctx, c, slowCallTimeout, "RunStep", name)
}

// Route renders a request with what the steps have captured.
func (c *Client) Route(ctx context.Context, order RouteOrder) (Routed, error) {
	return call[Routed](ctx, c, "Route", order)
}

// Reset prepares the application's data folder for a run of a task.
func (c *Client) Reset(ctx context.Context, reset spec.Reset) error {
	_, err := callWithin[None](ctx, c, slowCallTimeout, "Reset", reset)
	return err
}

// Check looks at what a run left in the application's data folder.
func (c *Client) Check(ctx context.Context, order CheckOrder) (fixture.Verdict, error) {
	return callWithin[fixture.Verdict](ctx, c, slowCallTimeout, "Check", order)
}

// TimeRequest has a generator time one request, whose start it gives by this process's clock.
func (c *Client) TimeRequest(ctx context.Context, errand application.TimedRequest) (store.TaskRun, error) {
	timed, err := callWithin[TimedRun](ctx, c, errand.Timeout+callTimeout, "TimeRequest", errand)
	timed.Run.Start = c.epoch.Add(timed.Clock).UTC()
	return timed.Run, err
}

// BodyDigest returns the SHA-256 of the body that a generator sends for an errand.
func (c *Client) BodyDigest(ctx context.Context, errand application.TimedRequest) (string, error) {
	return callWithin[string](ctx, c, slowCallTimeout, "BodyDigest", errand)
}

// Prune frees the host's cache of fixtures. It needs the claim.
func (c *Client) Prune(ctx context.Context) error {
	_, err := callWithin[None](ctx, c, slowCallTimeout, "Prune", None{})
	return err
}
