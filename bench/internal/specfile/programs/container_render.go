package programs

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/netip"
	"path"
	"regexp"
	"slices"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/eval"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/files"
)

// Stack is a container block with every value filled in.
type Stack struct {
	// Target is the measured container. With Compose, it holds only what the
	// block changes of that file's service.
	Target Container
	// Sides holds the side services, by name. The target starts after all of them.
	Sides map[string]Container
	// Compose is nil unless the services come from a compose file.
	Compose *Compose
	// Port is the container's port to publish on the listen address; 0 is host networking.
	Port int
	// The rest is as in Launch.
	Files          map[string]string
	Modes          map[string]fs.FileMode
	VersionCommand []string
	VersionPattern string
	Reload         *Reload
}

// Container is one container of a stack. What is zero is left as its image has it.
type Container struct {
	// At most one of Image and Build is set.
	Image string
	Build *Build
	// Entrypoint and Command clear the image's when they are empty but not nil.
	Entrypoint, Command []string
	Env                 map[string]string
	User, WorkingDir    string
	Mounts              []Mount
	// Hosts maps further host names to an IP address, or to HostGateway.
	Hosts map[string]string
	// Seccomp is the text of a profile, which replaces the engine's default.
	Seccomp string
	// AllowSyscalls names calls to allow beside those of Docker's default profile.
	AllowSyscalls []string
	// Health and After are for side services. One starts when those that it
	// comes after are healthy or, lacking a check, have started.
	Health *Health
	After  []string
}

// Build is how an image is made.
type Build struct {
	// Context maps a slash-separated path to its text. Dockerfile is one of the paths.
	Context    map[string]string
	Dockerfile string
	Args       map[string]string
}

// Compose is an existing compose file.
type Compose struct {
	// Files holds File and what was included with it, by their paths from its folder.
	Files map[string]string
	File  string
	// Service is the one that is measured.
	Service string
}

// Mount is a file or folder that a container sees at Path. Without Source,
// Volume and Engine, it is an empty volume of that container alone.
type Mount struct {
	Path string
	// Source is a path on the target's host: absolute, or relative to the workdir.
	Source string
	// Volume names a volume that the stack's containers share.
	Volume string
	// Engine mounts the socket of the container engine, wherever that is.
	Engine   bool
	ReadOnly bool
}

// Health is the check that a side service passes when it is ready.
type Health struct {
	Command []string
	// Timeout is how long the check may keep failing, tried once per Interval.
	Interval, Timeout time.Duration
}

// TargetService is the measured container's name among the services of a stack
// that has no compose file.
const TargetService = "target"

// HostGateway stands, in Container.Hosts, for the address at which a container reaches its host.
const HostGateway = "host-gateway"

const (
	defaultHealthInterval = time.Second
	defaultHealthTimeout  = time.Minute
)

var (
	imageReference = regexp.MustCompile(`^[a-zA-Z0-9\[][\w.:/@\[\]-]*$`)

	asImage        = eval.Checked(eval.AsString, imageReference.MatchString, `must be a reference, such as "name:1.2", not %q`)
	asPort         = eval.Checked(eval.AsInt, func(port int) bool { return port >= 1 && port <= 65535 }, "must be from 1 to 65535, not %d")
	asAbsolutePath = eval.Checked(eval.AsString, path.IsAbs, "must be an absolute path, not %q")
	asMountPoint   = eval.Checked(eval.AsString, isMountPoint, `must be an absolute path in the container, such as "/data", not %q`)
	asMountSource  = eval.Checked(eval.AsString, func(name string) bool { return path.IsAbs(name) || files.IsPlainPath(path.Clean(name)) },
		"must be a path inside workdir, or an absolute one, not %q")
)

// RenderStack evaluates a container block.
func (p Program) RenderStack(s Scope) (Stack, error) {
	return render(containerBlock, p, s, stack.render)
}

func (s stack) dryRun(e *evaluation) {
	s.render(e)
	s.launch.openFiles(e)
}

func (s stack) render(e *evaluation) Stack {
	launch := s.launch.render(e, eval.OrNull(asArguments))
	out := Stack{
		Target:         s.target.render(e),
		Compose:        s.compose,
		Port:           evaluate(e, "port", s.target.Expr("port"), eval.OrNull(asPort)),
		Files:          launch.Files,
		Modes:          launch.Modes,
		VersionCommand: launch.VersionCommand,
		VersionPattern: launch.VersionPattern,
		Reload:         launch.Reload,
	}
	for _, name := range slices.Sorted(maps.Keys(s.sides)) {
		put(&out.Sides, name, s.sides[name].render(e))
	}
	return out
}

func (s service) render(e *evaluation) Container {
	c := s.known
	c.Image = evaluateEarly(e, "image", s.Expr("image"), asImage)
	if c.Build != nil {
		build := *c.Build
		build.Args = evaluateEarly(e, "args", s.build.Expr("args"), AsEnv)
		c.Build = &build
	}
	c.Entrypoint = evaluate(e, "entrypoint", s.Expr("entrypoint"), eval.OrNull(asArguments))
	c.Command = evaluate(e, "command", s.Expr("command"), eval.OrNull(asArguments))
	c.Env = evaluate(e, "env", s.Expr("env"), AsEnv)
	c.User = evaluate(e, "user", s.Expr("user"), eval.OrNull(eval.AsString))
	c.WorkingDir = evaluate(e, "working_dir", s.Expr("working_dir"), eval.OrNull(asAbsolutePath))
	c.Hosts = evaluate(e, "hosts", s.Expr("hosts"), eval.OrNull(asHosts))
	paths := map[string]hcl.Expression{}
	for _, label := range slices.Sorted(maps.Keys(s.mounts)) {
		mount := s.mounts[label]
		at := cmp.Or(evaluate(e, "path", mount.Expr("path"), asMountPoint), label)
		if earlier, taken := paths[at]; taken {
			// Two labels differ, so one of the two mounts sets path.
			where := cmp.Or(mount.Expr("path"), earlier)
			e.Errorf(where.Range(), "%q is mounted twice", at)
		}
		paths[at] = cmp.Or(mount.Expr("path"), paths[at])
		c.Mounts = append(c.Mounts, Mount{
			Path:     at,
			Source:   evaluate(e, "source", mount.Expr("source"), asMountSource),
			Volume:   evaluate(e, "volume", mount.Expr("volume"), asVolume),
			Engine:   evaluate(e, "engine", mount.Expr("engine"), eval.OrNull(eval.AsBool)),
			ReadOnly: evaluate(e, "read_only", mount.Expr("read_only"), eval.OrNull(eval.AsBool)),
		})
	}
	slices.SortStableFunc(c.Mounts, func(a, b Mount) int { return cmp.Compare(a.Path, b.Path) })
	if s.Has("health") {
		c.Health = &Health{
			Command:  evaluate(e, "health.command", s.health.Expr("command"), AsCommand),
			Interval: cmp.Or(evaluate(e, "health.interval", s.health.Expr("interval"), eval.OrNull(asWait)), defaultHealthInterval),
			Timeout:  cmp.Or(evaluate(e, "health.timeout", s.health.Expr("timeout"), eval.OrNull(asWait)), defaultHealthTimeout),
		}
	}
	return c
}

// evaluateEarly is for what decides an image, which is made before any turn has its ports and folders.
func evaluateEarly[T any](e *evaluation, field string, expr hcl.Expression, as eval.Converter[T]) T {
	if expr != nil {
		for _, variable := range expr.Variables() {
			name := variable.RootName()
			if _, known := e.ctx.Variables[name]; known && name != "profile" && name != "limits" && name != "vars" {
				e.Errorf(variable.SourceRange(),
					"%s cannot use %s: images are made before the first turn, when only profile, limits and vars are known", field, name)
				var none T
				return none
			}
		}
	}
	return evaluate(e, field, expr, as)
}

func asHosts(value cty.Value) (map[string]string, error) {
	hosts, err := eval.AsMap(eval.AsString)(value)
	for _, name := range slices.Sorted(maps.Keys(hosts)) {
		if !plainName.MatchString(name) {
			return nil, fmt.Errorf("cannot contain %q, which is not a host name", name)
		}
		if _, err := netip.ParseAddr(hosts[name]); err != nil && hosts[name] != HostGateway {
			return nil, fmt.Errorf("entry %q must be an IP address or %q, not %q", name, HostGateway, hosts[name])
		}
	}
	return hosts, err
}

func asVolume(value cty.Value) (string, error) {
	name, err := eval.AsString(value)
	if err == nil && !dockerName.MatchString(name) {
		return "", errors.New(dockerNameRule)
	}
	return name, err
}
