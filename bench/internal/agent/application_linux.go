package agent

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/application"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/container"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/fixture"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/mock"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/process"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store/scrub"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// maxUnknown is how many requests that the mock had no route for are named.
const maxUnknown = 20

var errNoApplication = errors.New("no application was started")

// setting is what surrounds a target that has an application block, or runs a suite.
type setting struct {
	spec.Application
	target  spec.Target
	folder  fixture.Folder
	visitor *application.Visitor
	// placed names the fixture that bench has copied to each path of the data folder.
	placed map[string]string

	mu      sync.Mutex
	unknown []string
}

func (a *agent) PrepareApplication(order ApplicationOrder, reply *PreparedApplication) error {
	return a.locked(func() error {
		p, err := a.prepare()
		if err != nil {
			return err
		}
		mockHost := netip.AddrFrom4([4]byte{127, 0, 0, 1})
		if order.Runtime == spec.ContainerRuntime {
			mockHost = container.HostAddress(a.ctx)
		}
		listener, err := listenBeside(mockHost, p.listen.Port())
		if err != nil {
			return fmt.Errorf("open the mock's port: %w", err)
		}
		p.scope.Mock, p.scope.SourceDir = endpoint(listener.Addr().(*net.TCPAddr).AddrPort()), order.SourceDir
		s := &setting{target: order.Target, placed: map[string]string{}}
		if s.Application, err = order.Target.RenderApplication(p.scope); err != nil {
			reply.Failure = err.Error()
			return listener.Close()
		}
		a.serveMock(s, listener)
		p.setting, a.furnished, reply.Application = s, p, s.Application
		if err := noteNetworks(a.ctx, p.scope.Workdir, s.Networks); err != nil {
			return err
		}
		return s.place(a.ctx, p.scope.Workdir, order)
	})
}

// listenBeside keeps off the port that the target is about to take.
func listenBeside(address netip.Addr, taken uint16) (net.Listener, error) {
	for {
		free, err := freePort(address)
		if err != nil {
			return nil, err
		} else if free.Port() != taken {
			return net.Listen("tcp4", free.String())
		}
	}
}

func (a *agent) serveMock(s *setting, listener net.Listener) {
	if s.Mock == nil {
		_ = listener.Close() // it has served nothing
		return
	}
	server := &http.Server{ReadHeaderTimeout: time.Minute, Handler: mock.Handler(*s.Mock, func(request string) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if len(s.unknown) < maxUnknown {
			s.unknown = append(s.unknown, fmt.Sprintf("\nbench: the mock has no route for %.200s", request))
		}
	})}
	go func() { _ = server.Serve(listener) }() // it ends when it is closed
	a.cleanups = append(a.cleanups, server.Close)
}

// output is the target's, and then what it asked of the mock in vain.
func (p *program) output() string {
	if p.setting == nil {
		return p.Output()
	}
	output := p.Output()
	p.setting.mu.Lock()
	defer p.setting.mu.Unlock()
	return output + strings.Join(p.setting.unknown, "")
}

func (s *setting) place(ctx context.Context, workdir string, order ApplicationOrder) (err error) {
	s.folder = fixture.Folder{Data: workdir, Within: workdir, Fixtures: order.Fixtures}
	for name := range strings.SplitSeq(s.Data, "/") {
		// The target may run as any user.
		s.folder.Data = filepath.Join(s.folder.Data, name)
		if err := errors.Join(os.MkdirAll(s.folder.Data, 0o777), os.Chmod(s.folder.Data, 0o777)); err != nil {
			return err
		}
	}
	if len(order.Fixtures) > 0 {
		if s.folder.Cache, err = makeFixtureCache(filepath.Dir(workdir)); err != nil {
			return err
		}
	}
	if len(order.Fixtures) == 0 && order.Spare == 0 {
		return nil
	}
	for _, name := range order.Place {
		s.placed[name] = name
	}
	if err := s.folder.Place(ctx, order.Place, order.Spare); err != nil {
		return fmt.Errorf("place the fixtures: %w", err)
	}
	// Writing them out must not overlap a scenario.
	return s.folder.Reset(ctx, spec.Reset{Sync: true})
}

func (p *program) awaitReady(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case <-p.Done():
			cancel(fmt.Errorf("it ended with %s before it was ready", p.Exit()))
		case <-ctx.Done():
		}
	}()
	p.setting.visitor = application.NewVisitor(p.listen, p.exec)
	return application.AwaitReady(ctx, p.listen, p.setting.Ready, p.setting.ReadyTimeout)
}

// inApplication runs a call that needs a started application.
func (a *agent) inApplication(call func(*program, *setting) error) error {
	return a.locked(func() error {
		if a.target == nil || a.target.setting == nil {
			return errNoApplication
		}
		return call(a.target, a.target.setting)
	})
}

func (a *agent) Version(_ None, version *string) error {
	return a.inApplication(func(p *program, s *setting) error {
		if *version = process.FindVersion("", s.visitor.Version(a.ctx, s.Versions)); *version == "" {
			*version = p.version(a.ctx)
		}
		return nil
	})
}

func (a *agent) RunStep(name string, reply *StepResult) error {
	return a.inApplication(func(p *program, s *setting) error {
		step, err := s.target.RenderStep(name, p.scope, s.visitor.Session)
		if err == nil {
			err = s.visitor.Run(a.ctx, step)
		}
		if reply.Request, reply.Session = step.Request, s.visitor.Session; err != nil {
			reply.Failure = err.Error()
		}
		return a.ctx.Err()
	})
}

func (a *agent) Route(order RouteOrder, reply *Routed) error {
	return a.locked(func() (err error) {
		p := a.furnished
		if p == nil {
			return errNoApplication
		}
		var session spec.Session
		if p.setting.visitor != nil {
			session = p.setting.visitor.Session
		}
		if reply.Route, err = p.setting.target.RenderRoute(order.Name, order.Request, order.Reply, p.scope, session); err != nil {
			reply.Failure = err.Error()
			return nil
		}
		// Rendering again hides a captured value whatever function it has gone through.
		sent := reply.Request
		reply.Public = spec.Request{Method: sent.Method, Path: scrub.Hidden, Headers: masked(sent.Headers), BodySize: sent.BodySize, Chunked: sent.Chunked}
		if public, err := p.setting.target.RenderRoute(order.Name, order.Request, order.Reply, p.scope, spec.Session{Captured: masked(session.Captured), Cookies: masked(session.Cookies)}); err == nil {
			reply.Public.Path = public.Request.Path
		}
		return nil
	})
}

func masked(values map[string]string) map[string]string {
	values = maps.Clone(values)
	for name := range values {
		values[name] = scrub.Hidden
	}
	return values
}

func (a *agent) Reset(reset spec.Reset, _ *None) error {
	return a.inApplication(func(p *program, s *setting) error {
		if len(reset.Remove) > 0 || len(reset.Copy) > 0 {
			if err := regain(a.ctx, p.scope.Workdir); err != nil {
				return err
			}
		}
		maps.Copy(s.placed, reset.Copy)
		return s.folder.Reset(a.ctx, reset)
	})
}

func (a *agent) Check(order CheckOrder, verdict *fixture.Verdict) error {
	return a.inApplication(func(p *program, s *setting) (err error) {
		if err := regain(a.ctx, p.scope.Workdir); err != nil {
			return err
		}
		*verdict, err = s.folder.Check(a.ctx, order.Check, order.BodyDigest)
		return err
	})
}

// TimeRequest takes no lock, so that the generator can be polled meanwhile.
func (a *agent) TimeRequest(errand application.TimedRequest, reply *TimedRun) error {
	reply.Run = errand.Time(a.ctx)
	reply.Clock = reply.Run.Start.Sub(epoch)
	return a.ctx.Err()
}

func (a *agent) BodyDigest(errand application.TimedRequest, digest *string) (err error) {
	*digest, err = errand.BodyDigest()
	return err
}
