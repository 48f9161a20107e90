package agent

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/application"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/fixture"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/mock"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/process"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/rpc"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store/scrub"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// applicationState is what bench keeps for one application: its steps, its mock and its data folder.
type applicationState struct {
	programs.Application
	order ApplicationOrder
	steps *application.StepRunner
	// mock is nil unless the application has one.
	mock   *mock.Server
	folder dataFolder
	// placed names the fixture that bench has copied to each path of the data folder, and placedBytes is their footprint.
	placed      map[string]string
	placedBytes atomic.Int64
}

type dataFolder interface {
	Reset(context.Context, spec.Reset) error
	Check(ctx context.Context, check spec.DiskCheck, bodyDigest string) (fixture.Verdict, error)
}

// registerApplication adds the calls that set up a target that has an application block or runs a suite, and look
// after its data folder. They belong to the target's role, so that no step or reset overlaps a start or a stop.
func (t *targetService) registerApplication(s rpc.Server) {
	prepareApplicationCall.Handle(s, in(t.role, t.prepareApplication))
	versionCall.Handle(s, onceStarted(t, askVersion))
	runStepCall.Handle(s, onceStarted(t, runStep))
	routeCall.Handle(s, onceStarted(t, route))
	resetCall.Handle(s, onceStarted(t, resetData))
	checkCall.Handle(s, onceStarted(t, checkData))
}

// onceStarted makes a handler a call that needs a running application.
func onceStarted[Args, Reply any](t *targetService, handler func(context.Context, *program, Args) (Reply, error)) func(context.Context, Args) (Reply, error) {
	return in(t.role, func(ctx context.Context, args Args) (reply Reply, _ error) {
		if p := t.running.Load(); p != nil && p.application != nil {
			return handler(ctx, p, args)
		}
		return reply, errors.New("no application was started")
	})
}

func (t *targetService) prepareApplication(ctx context.Context, order ApplicationOrder) (reply PreparedApplication, _ error) {
	runtime, err := t.runtime(order.Deployment)
	if err != nil {
		return reply, err
	}
	p, err := newProgram(t.role, t.assignment())
	if err != nil {
		return reply, err
	}
	// The mock keeps off the port that the target is about to take.
	listener, address, err := listenOnFreePort(runtime.hostAddress(ctx), p.Listen.Port())
	if err != nil {
		return reply, fmt.Errorf("open the mock's port: %w", err)
	}
	p.aim(order.Target)
	p.scope.Mock, p.scope.SourceDir = endpointInScope(address), order.SourceDir
	s := &applicationState{order: order, placed: map[string]string{}}
	if s.Application, err = programs.Program(order.Target.Application).RenderApplication(p.scope); err != nil {
		return PreparedApplication{Failure: err.Error()}, listener.Close()
	}
	if s.Mock == nil {
		_ = listener.Close() // it has served nothing
	} else {
		s.mock = mock.Serve(listener, *s.Mock)
		t.onCleanUp(s.mock.Close)
	}
	s.steps = application.NewStepRunner(p.endpoint, func(ctx context.Context, service string, command []string) (string, error) {
		return t.running.Load().Exec(ctx, service, command)
	})
	p.application, p.awaitReady = s, (*program).awaitApplication
	publish(t.role, &t.reserved, p)
	if err := noteNetworks(ctx, p.Workdir, s.Networks); err != nil {
		return reply, err
	}
	return PreparedApplication{Application: s.Application}, s.placeFixtures(ctx, p.Workdir)
}

// mockOutput lists the target's requests that the mock had no route for.
func (p *program) mockOutput() (output string) {
	if s := p.application; s != nil && s.mock != nil {
		for _, request := range s.mock.Unknown() {
			output += fmt.Sprintf("\nbench: the mock has no route for %.200s", request)
		}
	}
	return output
}

func (s *applicationState) placeFixtures(ctx context.Context, workdir string) (err error) {
	folder := &fixture.Folder{Data: workdir, Within: workdir, Fixtures: s.order.Fixtures}
	s.folder = folder
	for name := range strings.SplitSeq(s.Data, "/") {
		// The target may run as any user.
		folder.Data = filepath.Join(folder.Data, name)
		if err := errors.Join(os.MkdirAll(folder.Data, 0o777), os.Chmod(folder.Data, 0o777)); err != nil {
			return err
		}
	}
	if len(folder.Fixtures) > 0 {
		if folder.Cache, err = makeFixtureCache(filepath.Dir(workdir)); err != nil {
			return err
		}
	} else if s.order.Spare == 0 {
		return nil
	}
	for _, name := range s.order.Place {
		s.notePlaced(name, name)
	}
	if err := folder.Place(ctx, s.order.Place, s.order.Spare); err != nil {
		return fmt.Errorf("place the fixtures: %w", err)
	}
	// Writing them out must not overlap a scenario.
	return folder.Reset(ctx, spec.Reset{Sync: true})
}

func (s *applicationState) notePlaced(path, name string) {
	if earlier, replaced := s.placed[path]; replaced {
		s.placedBytes.Add(-fixture.Footprint(earlier, s.order.Fixtures))
	}
	s.placed[path] = name
	s.placedBytes.Add(fixture.Footprint(name, s.order.Fixtures))
}

func (p *program) awaitApplication(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case <-p.Done():
			cancel(fmt.Errorf("it ended with %s before it was ready", p.Exit()))
		case <-ctx.Done():
		}
	}()
	return application.AwaitReady(ctx, p.endpoint, spec.Request(p.application.Ready), p.application.ReadyTimeout)
}

func askVersion(ctx context.Context, p *program, _ none) (string, error) {
	if version := process.FindVersion("", p.application.steps.Version(ctx, p.application.Versions)); version != "" {
		return version, nil
	}
	return p.instance.Version(ctx), nil
}

func runStep(ctx context.Context, p *program, name string) (StepResult, error) {
	steps := p.application.steps
	step, err := programs.Program(p.application.order.Target.Application).RenderStep(name, p.scope, steps.Session)
	if err == nil {
		err = steps.Run(ctx, step)
	}
	// The reply is encoded while the next step may be running.
	reply := StepResult{Request: spec.Request(step.Request), Session: programs.Session{Captured: maps.Clone(steps.Captured), Cookies: maps.Clone(steps.Cookies)}}
	if err != nil {
		reply.Failure = err.Error()
	}
	return reply, nil
}

func route(_ context.Context, p *program, order RouteOrder) (reply Routed, err error) {
	target, session := p.application.order.Target, p.application.steps.Session
	if reply.Route, err = programs.Program(target.Application).RenderRoute(order.Name, programs.Request(order.Request), programs.Reply(order.Reply), p.scope, session); err != nil {
		reply.Failure = err.Error()
		return reply, nil
	}
	sent := reply.Request
	reply.Public = spec.Request{Method: sent.Method, Path: scrub.Hidden, Headers: masked(sent.Headers), BodySize: sent.BodySize, Chunked: sent.Chunked}
	// Rendering again hides a captured value whatever function it has gone through.
	session.Captured, session.Cookies = masked(session.Captured), masked(session.Cookies)
	if public, err := programs.Program(target.Application).RenderRoute(order.Name, programs.Request(order.Request), programs.Reply(order.Reply), p.scope, session); err == nil {
		reply.Public.Path = public.Request.Path
	}
	return reply, nil
}

func masked(values map[string]string) map[string]string {
	values = maps.Clone(values)
	for name := range values {
		values[name] = scrub.Hidden
	}
	return values
}

func resetData(ctx context.Context, p *program, reset spec.Reset) (none, error) {
	if len(reset.Remove) > 0 || len(reset.Copy) > 0 {
		if err := regainAccess(ctx, p.Workdir); err != nil {
			return none{}, err
		}
	}
	for path, name := range reset.Copy {
		p.application.notePlaced(path, name)
	}
	return none{}, p.application.folder.Reset(ctx, reset)
}

func checkData(ctx context.Context, p *program, order CheckOrder) (fixture.Verdict, error) {
	if err := regainAccess(ctx, p.Workdir); err != nil {
		return fixture.Verdict{}, err
	}
	return p.application.folder.Check(ctx, order.Check, order.BodyDigest)
}
