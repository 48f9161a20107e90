package agent

import (
	"context"
	"net/netip"
	"reflect"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/application"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/fixture"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/generator"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/rpc"
	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// How long a caller waits. The slow calls fetch, build, start or free something, and the wait outlasts the agent's own limits.
const (
	quick = time.Minute
	slow  = prepareTimeout + quick
)

// none is the argument or reply of a call that has none.
type none struct{}

// The calls, by the role that answers them. Every build must understand Hello, to be refused in plain words.
var (
	helloCall   = declare[none, Greeting]("Hello", quick)
	pingCall    = declare[none, time.Duration]("Ping", quick)
	pollCall    = declare[none, Status]("Poll", quick)
	stopAllCall = declare[none, none]("StopAll", slow)

	claimCall  = declare[none, bool]("Claim", quick)
	tuneCall   = declare[none, none]("Tune", quick)
	assignCall = declare[Assignment, none]("Assign", quick)
	surveyCall = declare[Inquiry, Survey]("Survey", quick)
	listenCall = declare[netip.Addr, netip.AddrPort]("Listen", quick)
	reachCall  = declare[Route, string]("Reach", quick)
	pruneCall  = declare[none, none]("Prune", slow)
	purgeCall  = declare[none, none]("Purge", slow)

	needsCall         = declare[Deployment, Needs]("Needs", quick)
	prepareCall       = declare[PrepareOrder, Prepared]("Prepare", slow)
	startTargetCall   = declare[TargetOrder, TargetStart]("StartTarget", slow)
	inspectCall       = declare[none, Inspection]("Inspect", quick)
	outputCall        = declare[none, string]("Output", quick)
	startSamplingCall = declare[none, string]("StartSampling", quick)
	stopSamplingCall  = declare[none, CPUProfile]("StopSampling", slow)
	stopTargetCall    = declare[none, TargetEnd]("StopTarget", quick)

	prepareApplicationCall = declare[ApplicationOrder, PreparedApplication]("PrepareApplication", slow)
	versionCall            = declare[none, string]("Version", slow)
	runStepCall            = declare[string, StepResult]("RunStep", slow)
	routeCall              = declare[RouteOrder, Routed]("Route", quick)
	resetCall              = declare[spec.Reset, none]("Reset", slow)
	checkCall              = declare[CheckOrder, fixture.Verdict]("Check", slow)

	startOriginsCall = declare[OriginOrder, []netip.AddrPort]("StartOrigins", slow)
	originCountsCall = declare[none, []store.OriginCounts]("OriginCounts", quick)

	startEventsCall = declare[eventOrder, none]("StartEvents", quick)
	stopEventsCall  = declare[none, none]("StopEvents", quick)

	startLoadCall   = declare[generator.Order, none]("StartLoad", quick)
	beginCall       = declare[time.Duration, none]("Begin", quick)
	stopLoadCall    = declare[none, none]("StopLoad", quick)
	timeRequestCall = declare[application.TimedRequest, timedRun]("TimeRequest", quick)
	bodyDigestCall  = declare[application.TimedRequest, string]("BodyDigest", slow)
)

// signatures holds the types of every call's argument and reply, by its name, for the build's digest.
var signatures = map[string][2]reflect.Type{}

func declare[Args, Reply any](name string, timeout time.Duration) rpc.Method[Args, Reply] {
	name = "Agent." + name
	signatures[name] = [2]reflect.Type{reflect.TypeFor[Args](), reflect.TypeFor[Reply]()}
	return rpc.Method[Args, Reply]{Name: name, Timeout: timeout}
}

func errorOf(_ none, err error) error { return err }

// Poll takes a sample, stamped by this process's clock, and returns it with whatever else is new. No other call delays it.
func (c *Client) Poll(ctx context.Context) (Status, error) {
	status, err := pollCall.Call(ctx, c.rpc, none{})
	status.Sample.Time = c.epoch.Add(status.Clock).UTC()
	return status, err
}

// StopAll stops all that the agent has started and frees its folders, which can
// take longer than an ending agent is given. The agent keeps its claim.
func (c *Client) StopAll(ctx context.Context) error {
	return errorOf(stopAllCall.Call(ctx, c.rpc, none{}))
}

// Claim tries to take the host for one turn, and clears what dead agents left
// there. The claim is held until the agent has cleaned up and ended.
func (c *Client) Claim(ctx context.Context) (bool, error) { return claimCall.Call(ctx, c.rpc, none{}) }

// Tune raises the agent's limit on open files and, if it has the claim, the
// kernel's network limits. They are restored when it ends.
func (c *Client) Tune(ctx context.Context) error { return errorOf(tuneCall.Call(ctx, c.rpc, none{})) }

// Assign gives the agent its role, and pins it to its cores. Starting anything needs that.
func (c *Client) Assign(ctx context.Context, assignment Assignment) error {
	return errorOf(assignCall.Call(ctx, c.rpc, assignment))
}

// Survey reads what the host has.
func (c *Client) Survey(ctx context.Context, inquiry Inquiry) (Survey, error) {
	return surveyCall.Call(ctx, c.rpc, inquiry)
}

// Listen opens a port that only accepts connections and echoes datagrams, for Reach.
func (c *Client) Listen(ctx context.Context, address netip.Addr) (netip.AddrPort, error) {
	return listenCall.Call(ctx, c.rpc, address)
}

// Reach returns why the host cannot take a route, or "".
func (c *Client) Reach(ctx context.Context, route Route) (string, error) {
	return reachCall.Call(ctx, c.rpc, route)
}

// Prune frees the host's cache of fixtures. It needs the claim.
func (c *Client) Prune(ctx context.Context) error { return errorOf(pruneCall.Call(ctx, c.rpc, none{})) }

// Purge is Prune, and also removes the folders, containers and built images of every ended agent, and an installed agent's sources.
func (c *Client) Purge(ctx context.Context) error { return errorOf(purgeCall.Call(ctx, c.rpc, none{})) }

// Needs says what a deployment takes on this host.
func (c *Client) Needs(ctx context.Context, d Deployment) (Needs, error) {
	return needsCall.Call(ctx, c.rpc, d)
}

// Prepare fetches and builds what a target runs from. It needs no Assign, so builds get every core. One agent resolves each ref once.
func (c *Client) Prepare(ctx context.Context, order PrepareOrder) (Prepared, error) {
	return prepareCall.Call(ctx, c.rpc, order)
}

// StartTarget starts a target and waits until it answers.
func (c *Client) StartTarget(ctx context.Context, order TargetOrder) (TargetStart, error) {
	return startTargetCall.Call(ctx, c.rpc, order)
}

// Inspect reads back who holds the target's port, and the limits in force.
func (c *Client) Inspect(ctx context.Context) (Inspection, error) {
	return inspectCall.Call(ctx, c.rpc, none{})
}

// Output returns the end of what the running target has printed.
func (c *Client) Output(ctx context.Context) (string, error) {
	return outputCall.Call(ctx, c.rpc, none{})
}

// StartSampling begins a CPU profile of the running target's whole process tree, or says why the host does not allow one.
func (c *Client) StartSampling(ctx context.Context) (denied string, err error) {
	return startSamplingCall.Call(ctx, c.rpc, none{})
}

// StopSampling ends that profile, and resolves its symbols on the host.
func (c *Client) StopSampling(ctx context.Context) (CPUProfile, error) {
	return stopSamplingCall.Call(ctx, c.rpc, none{})
}

// StopTarget stops the target's whole process tree. StopAll reports what could not be stopped.
func (c *Client) StopTarget(ctx context.Context) (TargetEnd, error) {
	return stopTargetCall.Call(ctx, c.rpc, none{})
}

// PrepareApplication starts an application's mock and places its fixtures. The next StartTarget is of that application.
func (c *Client) PrepareApplication(ctx context.Context, order ApplicationOrder) (PreparedApplication, error) {
	return prepareApplicationCall.Call(ctx, c.rpc, order)
}

// Version asks a running application for its version. It is empty if that does not say.
func (c *Client) Version(ctx context.Context) (string, error) {
	return versionCall.Call(ctx, c.rpc, none{})
}

// RunStep runs the set-up step of that name.
func (c *Client) RunStep(ctx context.Context, name string) (StepResult, error) {
	return runStepCall.Call(ctx, c.rpc, name)
}

// Route renders a request with what the steps have captured.
func (c *Client) Route(ctx context.Context, order RouteOrder) (Routed, error) {
	return routeCall.Call(ctx, c.rpc, order)
}

// Reset prepares the application's data folder for a run of a task.
func (c *Client) Reset(ctx context.Context, reset spec.Reset) error {
	return errorOf(resetCall.Call(ctx, c.rpc, reset))
}

// Check looks at what a run left in the application's data folder.
func (c *Client) Check(ctx context.Context, order CheckOrder) (fixture.Verdict, error) {
	return checkCall.Call(ctx, c.rpc, order)
}

// StartOrigins starts origins of the profile's pool, and returns their addresses.
func (c *Client) StartOrigins(ctx context.Context, order OriginOrder) ([]netip.AddrPort, error) {
	return startOriginsCall.Call(ctx, c.rpc, order)
}

// OriginCounts returns what the origins served, if they are the embedded ones.
func (c *Client) OriginCounts(ctx context.Context) ([]store.OriginCounts, error) {
	return originCountsCall.Call(ctx, c.rpc, none{})
}

// StartEvents has the agent carry out firings by itself, on a schedule that starts at an instant of this process's clock.
// Their origins count among the host's own. Poll tells what became of them.
func (c *Client) StartEvents(ctx context.Context, start time.Time, firings []stage.Firing) error {
	return errorOf(startEventsCall.Call(ctx, c.rpc, eventOrder{start.Sub(c.epoch), firings}))
}

// StopEvents drops the firings that are still to come, brings every origin back, and waits for a reload that is under way.
func (c *Client) StopEvents(ctx context.Context) error {
	return errorOf(stopEventsCall.Call(ctx, c.rpc, none{}))
}

// StartLoad has the generator connect and warm up. Poll then follows it.
func (c *Client) StartLoad(ctx context.Context, order generator.Order) error {
	return errorOf(startLoadCall.Call(ctx, c.rpc, order))
}

// Begin tells a generator that is ready when, by this process's clock, the schedule starts.
func (c *Client) Begin(ctx context.Context, start time.Time) error {
	return errorOf(beginCall.Call(ctx, c.rpc, start.Sub(c.epoch)))
}

// StopLoad ends the load now. The next Poll has its last windows.
func (c *Client) StopLoad(ctx context.Context) error {
	return errorOf(stopLoadCall.Call(ctx, c.rpc, none{}))
}

// TimeRequest has a generator time one request, whose start it gives by this process's clock.
func (c *Client) TimeRequest(ctx context.Context, request application.TimedRequest) (store.TaskRun, error) {
	call := timeRequestCall
	call.Timeout += request.Timeout
	timed, err := call.Call(ctx, c.rpc, request)
	timed.Run.Start = c.epoch.Add(timed.Clock).UTC()
	return timed.Run, err
}

// BodyDigest returns the SHA-256 of the body that a generator sends for a request.
func (c *Client) BodyDigest(ctx context.Context, request application.TimedRequest) (string, error) {
	return bodyDigestCall.Call(ctx, c.rpc, request)
}
