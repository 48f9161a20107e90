package control

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/conduct"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/fleet"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/preflight"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/proof"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// instance is one start of a target and its origins.
type instance struct {
	Plan
	session  *fleet.Session
	progress *conduct.Progress
	// scenario is the one being played, if any.
	scenario string
	secrets  secrets
	// key is what the embedded origins prove their replies with.
	key []byte
	// unfit says why the hosts cannot hold the limits, if they cannot.
	unfit string

	// serving holds the agents that were given a server to run: the origins', and last the target's.
	serving []*fleet.Agent
	// originsOn counts the origins that each of them runs.
	originsOn map[*fleet.Agent]int
	// launched is set once the target has been told to start, and so may be the cause of a failure.
	launched bool
	started  agent.TargetStart
	// peers is where the load goes.
	peers []netip.AddrPort
	// application is nil for a target that needs no set-up.
	application *setUp
}

func newInstance(plan Plan) *instance {
	in := &instance{Plan: plan, originsOn: map[*fleet.Agent]int{}, key: make([]byte, proof.KeySize)}
	in.progress = &conduct.Progress{Show: func(p result.Progress) {
		p.Target, p.Scenario = plan.Target.Name, in.scenario
		plan.Progress(p)
	}}
	for _, e := range plan.Visible.Entries() {
		in.secrets.addRequest(e.Request)
	}
	in.secrets.addURL(plan.Target.URL)
	in.secrets.addVars(plan.Target)
	_, _ = rand.Read(in.key) // never fails
	return in
}

// announce tells of a phase before the first stage.
func (in *instance) announce(phase result.Phase) {
	in.progress.Tell(result.Progress{Phase: phase, Left: in.Length()})
}

// scrub makes text fit to publish that a target or an error may have quoted a request or a variable in.
func (in *instance) scrub(text string) string {
	if in.external() {
		text = withoutAddresses(text)
	}
	return in.Fleet.Scrub(in.secrets.Hide(text))
}

// claimHosts waits for the hosts, and shares out their cores.
func (in *instance) claimHosts(ctx context.Context) error {
	if err := in.session.Claim(ctx, func() { in.announce(result.Waiting) }); err != nil {
		return err
	}
	in.announce(result.Starting)
	in.unfit = in.place(in.Fleet, in.session, in.Limits)
	return nil
}

// admit turns away a target that cannot run here.
func (in *instance) admit(ctx context.Context) error {
	skip := func(why string) error { return conduct.Ending{How: store.Skipped, Cause: why} }
	needs, err := in.session.Target().Needs(ctx, in.Deployment)
	if err != nil {
		return err
	}
	openFiles, err := in.openFiles(in.session, in.Subject)
	switch {
	case err != nil:
		return startFailed(err.Error())
	case len(in.Target.Protocols) > 0 && !slices.Contains(in.Target.Protocols, in.protocol()):
		return skip("it does not speak " + catalog.Title(in.protocol()) + ". If it does, add that protocol to the target's protocols")
	case in.Target.NoFailover && (in.Visible.Retries > 0 || in.Visible.HealthCheck > 0):
		return skip("the profile asks for retries or health checks, and it cannot do them. Measure it under a profile without those")
	case in.Visible.Has(spec.Reload) && in.Target.Kind != spec.Direct && !in.canReload():
		return skip(fmt.Sprintf(`the profile reloads it, and its %s block does not say how: add a block such as reload { signal = "SIGHUP" }`, in.Runtime))
	case len(needs.Missing) > 0:
		return skip("not installed: " + strings.Join(needs.Missing, ", ") + ". Install what is missing on the target's host, or put it on PATH there")
	case openFiles > needs.OpenFileLimit:
		return skip(preflight.TooFewOpenFiles(in.Runtime, openFiles, needs.OpenFileLimit))
	case in.unfit != "":
		return skip(in.unfit)
	case in.Target.Kind == spec.Direct && in.Visible.Origins.Process.Source != "" && (in.TLS != nil || in.protocol() != catalog.HTTP1):
		return skip("direct sends the load straight to the origins, and this profile's origins speak only HTTP/1.1 without TLS. Use the embedded origins to measure it")
	case in.Unsuited != "":
		return skip(in.Unsuited)
	case in.Failure != "":
		return startFailed(in.Failure)
	}
	return nil
}

func (in *instance) canReload() bool {
	if in.Runtime == spec.ContainerRuntime {
		return programs.Program(in.Target.Container).StackReloads()
	}
	return programs.Program(in.Target.Process).Reloads()
}

func (in *instance) protocol() string { return cmp.Or(in.Visible.Protocol, catalog.HTTP1) }

func startFailed(why string) error { return conduct.Ending{How: store.StartFailed, Cause: why} }

// start brings up what the target's kind calls for, and sets up an application. Even a start that fails has its files.
func (in *instance) start(ctx context.Context) error {
	if in.Target.Kind != spec.Service {
		if err := in.startOrigins(ctx); err != nil || in.Target.Kind == spec.Direct {
			return err
		}
	}
	if err := in.startTarget(ctx); err != nil || in.application == nil {
		return err
	}
	if in.external() {
		return in.application.run(ctx, in.servers(), 0, 0) // it has settled long ago, and its idle use cannot be read
	}
	return in.application.run(ctx, in.servers(), in.Settle, in.Idle)
}

func (in *instance) serve(ctx context.Context, a *fleet.Agent) error {
	in.serving = append(in.serving, a)
	return in.assign(ctx, a)
}

func (in *instance) assign(ctx context.Context, a *fleet.Agent) error {
	var mode store.Mode
	if in.pairing != nil {
		mode = in.pairing.Mode
	}
	return a.AssignRole(ctx, in.Visible, in.Limits, mode)
}

// startOrigins deals the pool out to the origin hosts, and gives each at least one.
func (in *instance) startOrigins(ctx context.Context) error {
	hosts := in.session.Of(spec.OriginRole)
	order := agent.OriginOrder{Key: in.key, Protocol: catalog.Upstream(in.protocol(), in.Visible.UpstreamProtocol)}
	if in.Target.Kind == spec.Direct {
		order.Protocol, order.TLS = in.protocol(), in.TLS
	}
	for i, a := range hosts {
		if err := in.serve(ctx, a); err != nil {
			return err
		}
		order.Count = max((in.Visible.Origins.Count-i+len(hosts)-1)/len(hosts), 1)
		addresses, err := a.StartOrigins(ctx, order)
		if err != nil {
			return err
		}
		in.peers, in.originsOn[a] = append(in.peers, addresses...), len(addresses)
	}
	return nil
}

func (in *instance) startTarget(ctx context.Context) (err error) {
	target := in.session.Target()
	if err := in.serve(ctx, target); err != nil {
		return err
	}
	if in.OnlyApplications || in.Target.Application.Source != "" {
		in.application = &setUp{agent: target, secrets: &in.secrets, announce: in.announce}
		order := agent.ApplicationOrder{Deployment: in.Deployment, Fixtures: in.Fixtures}
		order.Place, order.Spare = in.fixturesFor(in.Target)
		if in.external() {
			order.Fixtures = nil
		}
		if err := in.application.prepare(ctx, order); err != nil {
			return err
		}
	}
	in.launched = true
	in.started, err = target.StartTarget(ctx, agent.TargetOrder{Deployment: in.Deployment, Origins: in.peers, TLS: in.TLS})
	in.secrets.AddEnv(in.started.PrivateEnv...)
	in.peers = []netip.AddrPort{in.started.Listen}
	switch {
	case err != nil:
		return err
	case in.started.Disk != nil:
		return conduct.FullDisk(*in.started.Disk, "as it started ("+in.started.Failure+")")
	case in.started.Failure != "":
		return in.explainFailedStart(ctx)
	}
	return nil
}

// explainFailedStart tells a target that was built without what the profile needs from one that is broken.
func (in *instance) explainFailedStart(ctx context.Context) error {
	if in.Target.UnsupportedOutput != "" {
		output, _ := in.session.Target().Output(ctx)              // without it, the start has simply failed
		pattern, _ := regexp.Compile(in.Target.UnsupportedOutput) // validated
		if said := pattern.FindString(output); said != "" {
			spoken := catalog.Title(in.protocol())
			if in.Visible.UpstreamProtocol == catalog.HTTP2 {
				spoken += ", with HTTP/2 to the origins"
			}
			return conduct.Ending{How: store.Skipped, Cause: fmt.Sprintf("this build cannot serve the profile (%s): it printed %.200q. Install a build that can", spoken, said)}
		}
	}
	return startFailed(in.started.Failure)
}

// route returns a stage as the target takes it.
func (in *instance) route(ctx context.Context, s stage.Stage) (stage.Stage, error) {
	if in.Target.Kind == spec.Direct {
		s.Events = nil // direct shows the rig alone, and has no proxy that could take them
	}
	if in.external() {
		s = withoutDataFolder(s)
	}
	if in.application == nil {
		return s, nil
	}
	return in.application.route(ctx, s, in.Fixtures)
}

// version is what the target says of itself.
func (in *instance) version() string {
	if in.application != nil && in.application.asked {
		return in.application.version
	}
	return in.started.Version
}
