package spec

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"path"
	"regexp"
	"slices"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

const (
	defaultHealthInterval = time.Second
	defaultHealthTimeout  = time.Minute
)

var (
	imageReference = regexp.MustCompile(`^[a-zA-Z0-9\[][\w.:/@\[\]-]*$`)
	// plainName is fit for a host or a network.
	plainName = regexp.MustCompile(`^[a-zA-Z0-9][\w.-]{0,252}$`)
)

func (s stack) expressions() []hcl.Expression { return slices.Concat(s.all, s.launch.expressions()) }

func (s stack) try(e *evaluation) { s.render(e) }

func (s stack) render(e *evaluation) Stack {
	launch := s.launch.render(e, orNull(asArguments))
	out := Stack{
		Target:         s.target.render(e),
		Compose:        s.compose,
		Port:           evaluate(e, "port", s.target.expr("port"), orNull(asPort)),
		Files:          launch.Files,
		Modes:          launch.Modes,
		VersionCommand: launch.VersionCommand,
		VersionPattern: launch.VersionPattern,
	}
	if len(s.sides) > 0 {
		out.Sides = make(map[string]Container, len(s.sides))
	}
	for _, name := range slices.Sorted(maps.Keys(s.sides)) {
		out.Sides[name] = s.sides[name].render(e)
	}
	return out
}

func (s service) render(e *evaluation) Container {
	c := s.known
	c.Image = evaluateEarly(e, "image", s.expr("image"), asImage)
	if c.Build != nil {
		build := *c.Build
		build.Args = evaluateEarly(e, "args", s.buildArgs, asEnv)
		c.Build = &build
	}
	c.Entrypoint = evaluate(e, "entrypoint", s.expr("entrypoint"), orNull(asArguments))
	c.Command = evaluate(e, "command", s.expr("command"), orNull(asArguments))
	c.Env = evaluate(e, "env", s.expr("env"), asEnv)
	c.User = evaluate(e, "user", s.expr("user"), orNull(asString))
	c.WorkingDir = evaluate(e, "working_dir", s.expr("working_dir"), orNull(asAbsolutePath))
	c.Hosts = evaluate(e, "hosts", s.expr("hosts"), orNull(asHosts))
	paths := map[string]hcl.Expression{}
	for _, label := range slices.Sorted(maps.Keys(s.mounts)) {
		mount := s.mounts[label]
		at := cmp.Or(evaluate(e, "path", mount.expr("path"), asMountPoint), label)
		if earlier, taken := paths[at]; taken {
			// Two labels differ, so one of the two mounts sets path.
			where := cmp.Or(mount.expr("path"), earlier)
			e.diags = append(e.diags, errorAt(where.Range(), "%q is mounted twice", at))
		}
		paths[at] = cmp.Or(mount.expr("path"), paths[at])
		c.Mounts = append(c.Mounts, Mount{
			Path:     at,
			Source:   evaluate(e, "source", mount.expr("source"), asMountSource),
			Volume:   evaluate(e, "volume", mount.expr("volume"), asVolume),
			Engine:   evaluate(e, "engine", mount.expr("engine"), orNull(asBool)),
			ReadOnly: evaluate(e, "read_only", mount.expr("read_only"), orNull(asBool)),
		})
	}
	slices.SortStableFunc(c.Mounts, func(a, b Mount) int { return cmp.Compare(a.Path, b.Path) })
	if s.health != nil {
		c.Health = &Health{
			Command:  evaluate(e, "health.command", s.health.expr("command"), asCommand),
			Interval: cmp.Or(evaluate(e, "health.interval", s.health.expr("interval"), orNull(asWait)), defaultHealthInterval),
			Timeout:  cmp.Or(evaluate(e, "health.timeout", s.health.expr("timeout"), orNull(asWait)), defaultHealthTimeout),
		}
	}
	return c
}

// evaluateEarly is for what decides an image, which is made before any turn has its ports and folders.
func evaluateEarly[T any](e *evaluation, field string, expr hcl.Expression, as func(cty.Value) (T, error)) T {
	if expr != nil {
		for _, variable := range expr.Variables() {
			name := variable.RootName()
			if _, known := e.ctx.Variables[name]; known && name != "profile" && name != "limits" && name != "vars" {
				e.diags = append(e.diags, errorAt(variable.SourceRange(),
					"%s cannot use %s: images are made before the first turn, when only profile, limits and vars are known", field, name))
				var none T
				return none
			}
		}
	}
	return evaluate(e, field, expr, as)
}

// orNull lets null stand for a setting that is left out.
func orNull[T any](as func(cty.Value) (T, error)) func(cty.Value) (T, error) {
	return func(value cty.Value) (T, error) {
		if value.IsNull() {
			var none T
			return none, nil
		}
		return as(value)
	}
}

func asImage(value cty.Value) (string, error) {
	image, err := asString(value)
	if err == nil && !imageReference.MatchString(image) {
		return "", fmt.Errorf(`must be a reference, such as "name:1.2", not %q`, image)
	}
	return image, err
}

func asPort(value cty.Value) (int, error) {
	port, err := asInt(value)
	if err == nil && (port < 1 || port > 65535) {
		return 0, fmt.Errorf("must be from 1 to 65535, not %d", port)
	}
	return port, err
}

func asAbsolutePath(value cty.Value) (string, error) {
	name, err := asString(value)
	if err == nil && !path.IsAbs(name) {
		return "", fmt.Errorf("must be an absolute path, not %q", name)
	}
	return name, err
}

func asMountPoint(value cty.Value) (string, error) {
	at, err := asString(value)
	if err == nil && !isMountPoint(at) {
		return "", fmt.Errorf(`must be an absolute path in the container, such as "/data", not %q`, at)
	}
	return at, err
}

func asHosts(value cty.Value) (map[string]string, error) {
	hosts, err := asMap(asString)(value)
	for _, name := range slices.Sorted(maps.Keys(hosts)) {
		if !plainName.MatchString(name) {
			return nil, fmt.Errorf("cannot hold %q, which is not a host name", name)
		}
		if _, err := netip.ParseAddr(hosts[name]); err != nil && hosts[name] != HostGateway {
			return nil, fmt.Errorf("entry %q must be an IP address or %q, not %q", name, HostGateway, hosts[name])
		}
	}
	return hosts, err
}

func asMountSource(value cty.Value) (string, error) {
	name, err := asString(value)
	if err == nil && !path.IsAbs(name) && !isPlainPath(path.Clean(name)) {
		return "", fmt.Errorf("must be a path inside workdir, or an absolute one, not %q", name)
	}
	return name, err
}

func asVolume(value cty.Value) (string, error) {
	name, err := asString(value)
	if err == nil && !dockerName.MatchString(name) {
		return "", errors.New(dockerNameRule)
	}
	return name, err
}

func asWait(value cty.Value) (time.Duration, error) {
	d, err := asDuration(value)
	if err == nil && (d < 10*time.Millisecond || d > time.Hour) {
		return 0, fmt.Errorf("must be from 10ms to 1h, not %v", d)
	}
	return d, err
}
